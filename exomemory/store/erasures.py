"""The record of what was erased, which keeps it from coming back from a followed file, a transcript or a sync.

Each erasure is a file of its own in `erased/`, so git carries it and never has to merge it. The file has a line for
each memory, with three short hashes: of its id, its text and its project. It holds no text.
"""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from exomemory.errors import file_error
from exomemory.memory import Memory
from exomemory.store import layout
from exomemory.store.state.ledger import Ledger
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
        return cls(id_key(memory.id), text_key(memory.text), _project_key(memory.project))


def id_key(memory_id: str) -> str:
    return digest("erased", memory_id)


def text_key(text: str) -> str:
    return digest("erased", repeat_key(text).lower(), size=_KEY_BYTES)


def _project_key(project: str | None) -> str:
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
    try:
        listed = os.listdir(home / FOLDER) if os.path.isdir(home / FOLDER) else []
    except OSError as cause:
        raise file_error("read", home / FOLDER, cause) from cause
    return {name: layout.read(home / name) or b"" for each in listed if is_record(name := f"{FOLDER}/{each}")}


class ErasedTexts:
    """For whatever reads notes from files or transcripts. Only `remember` saves an erased text again."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._marks = {(mark.text, mark.project) for mark in marks_in(read_files(ledger.home))}

    def __bool__(self) -> bool:
        return bool(self._marks or self._in_ledger)

    def holds(self, text: str, projects: Sequence[str | None]) -> bool:
        """Whether a memory with this text was erased, which was global or belonged to one of `projects`."""
        owners = {None, *projects}
        if self._marks and (key := text_key(text)) and any((key, _project_key(each)) in self._marks for each in owners):
            return True
        if not self._in_ledger:
            return False
        said = repeat_key(text)
        earlier = [digest("erased", said), *(f"erased {digest(each, said.lower(), size=5)}" for each in owners)]
        return not self._in_ledger.isdisjoint(earlier)

    @cached_property
    def _in_ledger(self) -> set[str]:
        """Release 0.4.0 kept its hashes in the ledger: some for followed files, and others for transcripts."""
        followed = {key for record in self._ledger.items("erased notes").values() for key in record["digests"]}
        return followed | {key for key in self._ledger.keys("judgements") if key.startswith("erased ")}
