"""The record of what was erased, which keeps it from coming back from a followed file, a transcript or a sync.

Each erasure is a file of its own in `erased/`, so git carries it and never has to merge it. The file has a line for
each memory, with three short hashes: of its id, its text and its project. It holds no text.
"""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from exomemory.memory import Memory
from exomemory.store import layout
from exomemory.text.normalise import digest, repeat_key

FOLDER = "erased"
UNKNOWN = "-"  # in place of a hash
_KEY_BYTES = 5  # as in an id


class Mark(NamedTuple):
    """What is kept of an erased memory."""

    id: str
    text: str
    project: str

    @classmethod
    def of(cls, memory: Memory) -> "Mark":
        return cls(id_key(memory.id), text_key(memory.text), project_key(memory.project))


def id_key(memory_id: str) -> str:
    return digest("erased", memory_id)


def text_key(text: str) -> str:
    return digest("erased", repeat_key(text).lower(), size=_KEY_BYTES)


def project_key(project: str | None) -> str:
    return digest("erased", project, size=_KEY_BYTES)


def new_file(marks: Iterable[Mark]) -> dict[str, bytes]:
    """The name is random, because erasing a memory that was saved again is another erasure."""
    lines = "".join(f"{' '.join(mark)}\n" for mark in marks)
    return {f"{FOLDER}/{os.urandom(8).hex()}.txt": lines.encode()} if lines else {}


def is_record(name: str) -> bool:
    return name.startswith(f"{FOLDER}/") and name.endswith(".txt")


def marks_in(files: Mapping[str, bytes]) -> set[Mark]:
    lines = (line.split() for data in files.values() for line in data.decode("utf-8-sig", "replace").splitlines())
    return {Mark(*words) for words in lines if len(words) == len(Mark._fields)}


def read_files(home: Path) -> dict[str, bytes]:
    names = (f"{FOLDER}/{each}" for each in layout.names_in(home / FOLDER))
    return {name: layout.read(home / name) or b"" for name in names if is_record(name)}
