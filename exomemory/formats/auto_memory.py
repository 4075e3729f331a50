"""Claude Code's auto memory: a file for each note, and MEMORY.md as their index."""

import os
import posixpath
import re
from collections import defaultdict
from typing import NamedTuple
from urllib.parse import quote, unquote

from exomemory.formats.blocks import bullet_mark
from exomemory.formats.folder import Folder, Markdown
from exomemory.formats.markdown_file import Document
from exomemory.formats.notefile import NoteFile
from exomemory.formats.outline import Outline
from exomemory.formats.passages import Passage, label
from exomemory.formats.source import Files, Outcome
from exomemory.memory import Memory
from exomemory.text.normalise import clean, one_line

_INDEX = "MEMORY.md"
_TYPES = ("user", "feedback", "project", "reference")
_LINK = re.compile(
    r"(?<!\\)\[((?:\\.|[^\[\]\\\n]|\[[^\[\]\n]{0,80}+\]){0,300}+)\]"
    r"\(<?((?:[^()<>#:\n]|\([^()\n]{0,40}+\)){1,300}+)(?:#[^()\n]{0,200}+)?>?\)"
)


class _Listing(NamedTuple):
    """An index line: `- [label](name) — hook`."""

    passage: Passage
    label: str
    hook: str


def _find_index(folder: Folder) -> str | None:
    return next(
        (name for name in (_INDEX, *folder.pages) if name in folder.pages and name.lower() == "memory.md"), None
    )


def is_auto_memory(folder: Folder) -> bool:
    fronts = [page.front for page in folder.pages.values()]
    typed = bool(fronts) and all(
        front and front.text("name") and front.text("type").lower() in _TYPES for front in fronts
    )
    return typed or _find_index(folder) is not None


class AutoMemory(Markdown):
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._index_name = _find_index(folder)
        self._listings: dict[str, list[_Listing]] = defaultdict(list)
        self._index = Outline(folder.pages[self._index_name], skip=self._take_listing) if self._index_name else None
        documents: dict[str, Document] = {}
        for name, page in folder.pages.items():
            if self._index and name == self._index_name:
                documents[name] = self._index
            elif page.front:
                listings = self._listings.get(name, [])
                said = tuple(part for listing in listings for part in (listing.label, listing.hook))
                documents[name] = NoteFile(page, page.front, said, self._headings(listings))
            else:
                documents[name] = Outline(page, name_is_context=True)
        super().__init__("auto-memory", folder.root, documents, folder)
        if self._index:
            for number, line in enumerate(self._index.page.lines, 1):
                missing = (name for link in _LINK.finditer(line) if self._is_missing(name := _target(link)))
                self.problems += [
                    self._index.page.file.problem(number, f"links to {name}, which does not exist") for name in missing
                ]

    def _take_listing(self, passage: Passage) -> bool:
        """A line that only points to a note belongs to that note. Any other is content, and a note itself."""
        first, *rest = passage.text.split("\n")
        link = _LINK.match(first, len(first) - len(first.lstrip("*")))
        if not link or not passage.bullet or any(bullet_mark(line) or not line.strip() for line in rest):
            return False
        page = self._folder.pages.get(name := _target(link))
        hook = one_line(clean(passage.text[link.end() :])).lstrip("*").lstrip(" :：")
        if (
            not page
            or not page.front
            or name == self._index_name
            or any(_target(other) in self._folder.pages for other in _LINK.finditer(hook))
        ):
            return False
        hook = re.sub(r"^(?:[—–]+ ?|--? )", "", hook)
        self._listings[name].append(_Listing(passage, one_line(clean(re.sub(r"\\(\W)", r"\1", link[1]))), hook))
        return True

    def _headings(self, listings: list[_Listing]) -> tuple[str, ...]:
        if not self._index:
            return ()
        blocks = (block for listing in listings for block in listing.passage.context if block != self._index.name)
        return tuple(clean(label(self._index.page.lines, block)) for block in blocks)

    def _is_missing(self, name: str) -> bool:
        inside = not name.startswith(("/", "~", "../"))
        return inside and name.lower().endswith(".md") and not os.path.exists(self.root / name)

    def _render(self, outcome: Outcome) -> Files:
        files = super()._render(outcome)
        same = all(memory and memory.text == note.text for note, memory in zip(self.notes, outcome, strict=True))
        if same or _INDEX in self._others:  # an index that could not be read is not replaced
            return files
        return files | {self._index_name or _INDEX: self._rebuilt_index(self._shares(outcome), files)}

    def _rebuilt_index(self, shares: dict[str, Outcome], files: Files) -> bytes:
        index, edits, removed, added = self._index, [], [], []
        lines = index.page.lines if index else []
        linked = {_target(link) for line in lines for link in _LINK.finditer(line)}
        for name, document in self._documents.items():
            if not isinstance(document, NoteFile) or not document.notes:
                continue
            memory, listings = shares[name][0], self._listings.get(name, [])
            if memory is None:
                removed += [listing.passage for listing in listings]
            elif name not in linked:
                added.append(_line("- ", name, document.name, document, memory))
            elif index and memory.text != document.notes[0].text:
                for passage, text, _ in listings:
                    line = _line(bullet_mark(lines[passage.start]), name, text, document, memory)
                    edits.append(index.page.edit(passage.start, passage.end, line))
        if not index or not self._index_name:
            return "".join(added).encode()
        edits += index.edits(shares[self._index_name], removed)
        if added:
            gap = "\n" if lines and lines[-1].strip() and not bullet_mark(lines[-1]) else ""
            edits.append(index.page.edit(len(lines), len(lines), gap + "".join(added)))

        def unlink(link: re.Match[str]) -> str:
            """A link to what is gone keeps its words."""
            name = _target(link)
            return link[1] if files.get(name, b"") is None or self._is_missing(name) else link[0]

        return index.page.file.encoded(_LINK.sub(unlink, index.page.file.spliced(edits)))


def _target(link: re.Match[str]) -> str:
    return posixpath.normpath(unquote(link[2].strip(), errors="surrogateescape"))


def _line(mark: str, name: str, text: str, document: NoteFile, memory: Memory) -> str:
    text = re.sub(r"([\[\]\\])", r"\\\1", text[:140] or document.page.path.stem)
    target = re.sub(r"[\s()<>#%:\udc80-\udcff]", lambda char: quote(char[0], errors="surrogateescape"), name)
    hook = document.described(memory).replace("](", "]\\(")
    return f"{mark}[{text}]({target}) — {hook}\n"
