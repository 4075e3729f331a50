"""A spot in a note's prose, and the file and line at which it stands."""

import json
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from exomemory.errors import InputError
from exomemory.memory import Kind, Memory
from exomemory.sources.formats.paths import MARKDOWN_SUFFIXES
from exomemory.sources.formats.source import TextFile
from exomemory.store import layout
from exomemory.text.secrets import mask

_MASK = re.compile(r"\[masked:[\w-]+\]")
_FENCED = re.compile(r"^[ \t]*+(`{3,}+(?!.*`)|~{3,}+).*+(?s:.*?)(?:^[ \t]*+\1|\Z)|<!--(?s:.*?)(?:-->|\Z)", re.M)
_CODE_SPAN = re.compile(r"(`{1,2}+)[^`\n]{1,300}+\1")


class Spot(NamedTuple):
    memory: Memory
    offset: int  # in its text
    detail: str = ""  # what to say after the file and line


def prose(text: str) -> str:
    """`text` with its fenced code and comments blanked, so that an offset in one holds in the other."""
    return _FENCED.sub(_blank, text) if "```" in text or "~~~" in text or "<!--" in text else text


def without_code(text: str) -> str:
    """`prose`, with code spans blanked too."""
    return _CODE_SPAN.sub(_blank, prose(text))


def line_at(text: str, offset: int) -> str:
    end = text.find("\n", offset)
    return text[text.rfind("\n", 0, offset) + 1 : end if end >= 0 else None]


def _blank(found: re.Match[str]) -> str:
    return "\n" * len(found[0]) if "\n" in found[0] else " " * len(found[0])


class Places(ABC):
    def __init__(self) -> None:
        self._texts: dict[Path, str] = {}

    @abstractmethod
    def page(self, memory: Memory) -> Path | None:
        """The Markdown file that `memory` was read from, which its links start at."""

    @abstractmethod
    def folder(self, page: Path) -> Path:
        """The folder of notes that `page` is one of."""

    @abstractmethod
    def shown(self, path: Path) -> str: ...

    @abstractmethod
    def _holders(self, memory: Memory) -> Iterator[Path]:
        """The files that may hold `memory`, the best to name first."""

    def name(self, spot: Spot) -> str:
        """`file:line`."""
        memory = spot.memory
        if not memory.id:
            return f"{self.shown(Path(memory.title))}:{memory.text.count(chr(10), 0, spot.offset) + 1}"
        for path in self._holders(memory):
            if line := _line(self._text(path), spot):
                return f"{self.shown(path)}:{line}"
        return f"memory {memory.id}"

    def whole(self, path: Path) -> Memory:
        """A whole file, masked, as a memory with no id."""
        text = "" if path.resolve().parent != path.parent else mask(self._text(path)).text
        return Memory("", Kind.KNOWLEDGE, str(path), text, source=str(path))

    def _text(self, path: Path) -> str:
        if path not in self._texts:
            try:
                text = TextFile(path).text if os.path.isfile(path) else ""
            except InputError:  # whatever read the notes has said so, or the next holder is tried
                text = ""
            self._texts[path] = text.replace("\r\n", "\n").replace("\r", "\n")
        return self._texts[path]


class FilePlaces(Places):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path = path
        self._root = path if path.is_dir() else path.parent

    def page(self, memory: Memory) -> Path | None:
        page = _markdown_source(memory)
        return page if page and page.is_relative_to(self._path) else None

    def folder(self, page: Path) -> Path:
        return self._root

    def shown(self, path: Path) -> str:
        return path.relative_to(self._root).as_posix()

    def _holders(self, memory: Memory) -> Iterator[Path]:
        if page := self.page(memory):
            yield page
        elif self._path == self._root:  # an exported note's `source` is where it first came from
            yield from (path for path in sorted(self._root.rglob("*.md")) if not path.is_symlink())
        else:
            yield self._path


class StorePlaces(Places):
    def __init__(self, home: Path) -> None:
        super().__init__()
        self._home = home

    def page(self, memory: Memory) -> Path | None:
        page = _markdown_source(memory)
        return page if page and os.path.isfile(page) else None

    def folder(self, page: Path) -> Path:
        return page.parent

    def shown(self, path: Path) -> str:
        return str(path)

    def _holders(self, memory: Memory) -> Iterator[Path]:
        if page := self.page(memory):
            yield page
        usual = layout.FILES[memory.kind]
        yield self._home / usual
        yield from (self._home / name for name in self._files if name != usual)

    @cached_property
    def _files(self) -> list[str]:
        return [name for name in layout.scan(self._home) if name != layout.CONTENTS and not layout.is_archive(name)]


def _markdown_source(memory: Memory) -> Path | None:
    source = memory.source or ""
    plain = os.path.isabs(source) and os.path.normpath(source) == source and "\0" not in source
    return Path(source) if plain and source.lower().endswith(MARKDOWN_SUFFIXES) else None


def _line(text: str, spot: Spot) -> int | None:
    """Where `text` has the spot's line: of several such places, the one nearest to the rest of its memory."""
    memory = spot.memory
    words = max(_MASK.split(line_at(memory.text, spot.offset)), key=len).strip()
    if (start := text.find(memory.text)) >= 0 and text.find(memory.text, start + 1) < 0:
        return text.count("\n", 0, start + spot.offset) + 1
    near = max(text.find(memory.id), 0) or max(text.find(memory.context.rpartition(" > ")[2]), 0)
    for spelling in (words, json.dumps(words, ensure_ascii=False)[1:-1], json.dumps(words)[1:-1]):
        if found := [at for at in (text.find(spelling, near), text.rfind(spelling, 0, near)) if at >= 0]:
            return text.count("\n", 0, min(found, key=lambda at: abs(at - near))) + 1
    return None
