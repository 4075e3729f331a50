"""Editing a text in the user's editor."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from exomemory.errors import ExomemoryError
from exomemory.text.decoding import decode


@contextmanager
def edited(text: str, given: str | None = None) -> Iterator[str]:
    """`given`, or else `text` as the user leaves it. If saving it then fails, the error says where their work is."""
    if given is not None:
        yield given
        return
    descriptor, name = tempfile.mkstemp(prefix="exomemory-", suffix=".md")
    with os.fdopen(descriptor, "wb") as file:
        file.write(f"{text}\n".encode())
    path = Path(name)
    try:
        click.edit(filename=name)
    except click.ClickException as error:
        path.unlink()
        raise ExomemoryError("editor_failed", f"{error.message}; nothing was changed (set $EDITOR)") from error
    new = decode(path.read_bytes()).text
    try:
        yield new
    except ExomemoryError as error:
        if new.strip():
            raise type(error)(error.code, f"{error.message}; your text is in {path}") from error
        path.unlink()
        raise
    path.unlink()
