"""The standard streams and the user's editor. Whatever comes from a memory goes out as plain text."""

import io
import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from exomemory.errors import ExomemoryError, InputError
from exomemory.text.decoding import decode
from exomemory.text.normalise import one_line, printable


def prepare() -> None:
    """A pipe or a file gets UTF-8, where Windows would give it the code page, unless the user has chosen otherwise."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            as_it_is = stream.isatty() or os.environ.get("PYTHONIOENCODING")
            stream.reconfigure(encoding=None if as_it_is else "utf-8", errors="backslashreplace")


def styled(text: object, **style: Any) -> str:
    """Text for `say`: its control characters are made harmless, and then it is coloured."""
    safe = printable(str(text))
    return click.style(safe, **style) if style and not os.environ.get("NO_COLOR") else safe


def say(*pieces: str) -> None:
    click.echo(" ".join(filter(None, pieces)))


def complain(label: str, message: str) -> None:
    colour = "red" if label == "error" else "yellow"
    click.echo(f"{styled(f'{label}:', fg=colour)} {styled(one_line(message))}", err=True)


def progress(line: str) -> None:
    click.echo(styled(line, dim=True), err=True)


def print_json(value: object) -> None:
    """JSON is UTF-8 everywhere."""
    click.echo(json.dumps(value, ensure_ascii=False).encode("utf-8", "backslashreplace"))


def read_stdin(most_bytes: int) -> str:
    data = sys.stdin.buffer.read(most_bytes + 1)
    if len(data) > most_bytes:
        raise InputError("too_long", f"standard input has more than the limit of {most_bytes:,} bytes; split it")
    decoded = decode(data)
    if decoded.binary and "\0" in decoded.text:
        raise InputError("not_text", "standard input is not text")
    return decoded.text


def is_interactive() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def table(header: list[str], rows: list[list[str]]) -> None:
    """Columns that line up in Japanese too. In a terminal the last is cut to fit; a pipe gets all of it."""
    from rich.cells import cell_len, set_cell_size

    cells = [[printable(one_line(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(cell_len(row[column]) for row in cells) for column in range(len(header) - 1)]
    room = max(os.get_terminal_size().columns - sum(widths) - 2 * len(widths), 20) if sys.stdout.isatty() else 0
    for number, (*fixed, last) in enumerate(cells):
        if room and cell_len(last) > room:
            last = set_cell_size(last, room - 1) + "…"
        line = "  ".join([*map(set_cell_size, fixed, widths), last]).rstrip()
        say(styled(line, bold=True) if number == 0 else line)


@contextmanager
def edited(text: str, given: str | None = None) -> Iterator[str]:
    """Let the user edit `text` in their editor, unless the new text is `given`.

    If the caller then fails to save it, the error names the file that still holds what they typed.
    """
    if given is not None:
        yield given
        return
    import tempfile  # `remember` and `recall` load this module too, and do not need it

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
