"""One version of a store's Markdown, taken apart into its memories and the lines between them."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from exomemory.memory import Memory
from exomemory.store import layout
from exomemory.store.entries import metadata, union_repair
from exomemory.store.entries.draft import read_text
from exomemory.store.entries.entries import Entry, Past, StoreFile
from exomemory.store.entries.syntax import conflict_line
from exomemory.store.index import shared_ids
from exomemory.store.index.database import Row

Files = Mapping[str, bytes]  # by their names in the store


class Version(NamedTuple):
    """A memory as one version of the store has it."""

    memory: Memory
    store_file: StoreFile
    entry: Entry

    @property
    def file(self) -> str:
        return self.store_file.name

    @property
    def source(self) -> str:
        return self.store_file.text[self.entry.block.start : self.entry.block.end]

    @property
    def unknown(self) -> list[str]:
        return self.store_file.unknown(self.entry.block)

    @property
    def restorations(self) -> int:
        return metadata.restorations(self.unknown) if "restored: " in self.source else 0

    def is_like(self, other: "Version | None") -> bool:
        return other is not None and (self.memory, self.file, self.source) == (other.memory, other.file, other.source)


class Piece(NamedTuple):
    """An entry, or a line outside any entry."""

    space: str  # the blank lines before it
    text: str
    id: str | None = None


class StoreVersion:
    def __init__(self, files: Files) -> None:
        self.files = files
        self.store_files = {
            name: _store_file(name, data) for name, data in sorted(files.items()) if name != layout.CONTENTS
        }
        found = [
            Version(memory, store_file, entry)
            for store_file in self.store_files.values()
            for entry in store_file.entries()
            if (memory := store_file.read(entry.block, entry.key)[0]).text
        ]
        rows = [Row(n, v.file, v.entry.key, v.entry.nth, v.entry.bare, False, v.memory) for n, v in enumerate(found)]
        restored = {number: version.restorations for number, version in enumerate(found)}
        self.versions: dict[str, Version] = {}
        self._placed: dict[str, list[tuple[Entry, str | None]]] = {name: [] for name in self.store_files}
        for row, own, shadowed in sorted(shared_ids.settle(rows, restored), key=lambda each: each[0].rowid):
            version = found[row.rowid]
            self._placed[row.file].append((version.entry, None if shadowed else own))
            if not shadowed:
                self.versions[own] = version if own == row.key else version._replace(memory=replace(row.memory, id=own))

    @cached_property
    def memories(self) -> dict[str, Memory]:
        return {key: version.memory for key, version in self.versions.items()}

    def past(self, memory: Memory) -> Past:
        version = self.versions[memory.id]
        return version.store_file.past(version.entry.block)

    def pieces(self, name: str) -> list[Piece]:
        """The file from top to bottom, without the spare copies of entries."""
        if name not in self.store_files:
            return []
        text, pieces, done = self.store_files[name].text, [], 0
        for entry, key in self._placed[name]:
            gap = text[done : entry.block.start]
            pieces += loose_lines(gap)
            if key:
                space = gap[gap.find("\n", len(gap.rstrip())) + 1 :] if gap.strip() else gap
                pieces.append(Piece(space, text[entry.block.start : entry.block.end], key))
            done = entry.block.end
        return pieces + loose_lines(text[done:])


def loose_lines(text: str) -> list[Piece]:
    pieces, space = [], ""
    for line in re.findall(r".*\n", text):
        if line.strip():
            pieces.append(Piece(space, line))
        space = "" if line.strip() else space + line
    return pieces


def plain_text(data: bytes) -> str:
    """A file's text, with every line ended by LF however it was saved."""
    text = read_text(data)[0].replace("\r\n", "\n")
    return text if text.endswith("\n") or not text else f"{text}\n"


def _store_file(name: str, data: bytes) -> StoreFile:
    text = plain_text(data)
    return StoreFile(name, text if conflict_line(text) else union_repair.repair(name, text).text)
