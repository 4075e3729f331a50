"""Claude Code's auto memory: a topic file for each note, and MEMORY.md as their index.

A line of the index points to a note: `- [label](name.md) — hook`. `AutoMemory` reads each note with what the index says
of it, and writes the index again once the notes have changed.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, partial
from typing import NamedTuple
from urllib.parse import quote, unquote

from exomemory.limits import NOTE_CHARS
from exomemory.markdown.blocks import bullet_mark, is_table_rule
from exomemory.markdown.front_matter import NO_FRONT_MATTER
from exomemory.markdown.passages import Passage, label, passages
from exomemory.sources.formats.markdown.folder import Folder, Listing, MarkdownSource, document_of, is_one_note
from exomemory.sources.formats.markdown.markdown_file import Document, MarkdownFile
from exomemory.sources.formats.markdown.notefile import NoteFile
from exomemory.sources.formats.markdown.outline import Outline
from exomemory.sources.formats.markdown.properties import TOPIC_TYPES
from exomemory.sources.formats.paths import MARKDOWN_SUFFIXES
from exomemory.sources.formats.source import Files, Outcome
from exomemory.text.normalise import clean, one_line

LINK = re.compile(
    r"(?<!\\)\[((?>\\.|[^\[\]\\\n]|\[[^\[\]\n]{0,80}+\]){0,300}+)\]"
    r"\(<?((?>[^()<>#:\n]|\([^()\n]{0,40}+\)){1,300}+)(?:#[^()\n]{0,200}+)?>?\)"
)
# The link comes first, after any marks: a bullet, a number, a table's bar, bold, an emoji.
_LINK_FIRST = re.compile(rf"[^\w\[!]*+(?:\d{{1,9}}[.)][^\w\[]*+)?(?:{LINK.pattern}|\[\[([^\[\]|#\n]{{1,300}}+)\]\])")

_INDEX = "MEMORY.md"
_INDEX_TITLE = re.compile(r"(?i)\b(?:index|memory)\b|索引|目次|インデックス")


class Pointer(NamedTuple):
    target: str  # as written, from the index's own folder
    label: str
    hook: str


def target(link: re.Match[str]) -> str:
    return posixpath.normpath(unquote(link[2].strip(), errors="surrogateescape"))


def pointers(passage: Passage) -> list[Pointer]:
    """Empty unless the passage does nothing but point to Markdown files."""
    lines = passage.text.split("\n")
    if passage.bullet and not any(bullet_mark(line) or not line.strip() for line in lines[1:]):
        lines = [one_line(passage.text)]
    elif lines[1:] and is_table_rule(lines[1]):
        lines = lines[2:]
    found = [_pointer(line) for line in lines if line.strip()]
    return [pointer for pointer in found if pointer] if all(found) else []


def _pointer(line: str) -> Pointer | None:
    link = _LINK_FIRST.match(line)
    if not link:
        return None
    name = f"{link[3].removesuffix('.md')}.md" if link[3] else target(link)
    if not name.lower().endswith(MARKDOWN_SUFFIXES):
        return None
    hook = re.sub(r"^(?:[—–]+ ?|--? )", "", one_line(clean(line[link.end() :])).lstrip("*").lstrip(" :：|"))
    return Pointer(name, one_line(clean(re.sub(r"\\(\W)", r"\1", link[1] or ""))), hook.rstrip(" |"))


def is_index(page: MarkdownFile) -> bool:
    """MEMORY.md, or a page that is mostly links to notes and does not present itself as a note."""
    lines = [line for line in page.lines[page.body :] if line.strip() and not line.startswith("#")]
    links = sum(_pointer(line) is not None for line in lines)
    if re.search(r"(?i)(?<![a-z])(?:memory|index)(?![a-z])", page.path.stem) and not page.front_matter:
        return links > 0
    return page.path.name.lower() == "memory.md" or links * 2 > max(len(lines), 2 * bool(page.front_matter))


class Targets:
    """Finds the page that a link means. An index that was moved to a subfolder kept its links, so names match too."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._names = set(folder.names)
        self._by_file_name: dict[str, list[str]] = defaultdict(list)
        for name in sorted(self._names, key=lambda name: (name.count("/"), name)):
            self._by_file_name[posixpath.basename(name).lower()].append(name)

    def page(self, index: str, written: str) -> str | None:
        name = _from(index, written)
        if name in self._names:
            return name
        return next(iter(self._by_file_name.get(posixpath.basename(written).lower(), ())), None)

    def is_missing(self, index: str, written: str) -> bool:
        name = _from(index, written)
        inside = not written.startswith("~") and not name.startswith(("/", "../"))
        if not inside or not name.lower().endswith(MARKDOWN_SUFFIXES) or self.page(index, written):
            return False
        return not self._folder.holds(name)


def _from(index: str, written: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(index), written))


def index_line(mark: str, name: str, label: str, hook: str) -> str:
    label = re.sub(r"([\[\]\\])", r"\\\1", label[:140])
    written = re.sub(r"[\s()<>#%:\udc80-\udcff]", lambda char: quote(char[0], errors="surrogateescape"), name)
    hook = hook.replace("](", "]\\(")
    return f"{mark}[{label}]({written}) — {hook}\n"


class _IndexEntry(NamedTuple):
    index_name: str
    passage: Passage
    pointer: Pointer
    own_line: bool  # the passage is about this note alone, so it can be rewritten or removed with the note


def _find_index(folder: Folder) -> str | None:
    return min((name for name in folder.names if name.lower() == "memory.md"), default=None)


def is_auto_memory(folder: Folder) -> bool:
    return _find_index(folder) is not None or set(_roles(folder).values()) - {"index"} == {"typed"}


def role_of(page: MarkdownFile) -> str:
    if is_index(page):
        return "index"
    front_matter = page.front_matter or NO_FRONT_MATTER
    return "typed" if front_matter.text("name") and front_matter.text("type").lower() in TOPIC_TYPES else ""


def _roles(folder: Folder) -> dict[str, str]:
    unread = {name: seen.role for name, seen in folder.unopened.items()}
    return unread | {name: role_of(page) for name, page in folder.pages.items()}


class AutoMemory(MarkdownSource):
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._index_name = _find_index(folder)
        self._entries: dict[str, list[_IndexEntry]] = defaultdict(list)
        # MEMORY.md counts even with no link in it, or a new index would be written over its notes.
        self._index_names = [
            name for name, role in _roles(folder).items() if role == "index" or name == self._index_name
        ]
        self._index_names.sort(key=lambda name: (name != self._index_name, name.split("/")))  # the one in use is first
        self._indexes: dict[str, Outline] = {}
        self._indexes_unchanged = self._only_topics_changed()
        if not self._indexes_unchanged:
            self._read_indexes()
        documents = {name: self._indexes.get(name) or self._document(name) for name in folder.pages}
        super().__init__("auto-memory", folder.root, documents, folder)
        for name, index in self._indexes.items():
            dead = [
                index.page.file.problem(number, f"links to {target(link)}, which does not exist")
                for number, line in enumerate(index.page.lines, 1)
                for link in LINK.finditer(line)
                if self._targets.is_missing(name, target(link))
            ]
            self.problems += dead
            self.dead_links += dead if name == self._index_name else []

    @cached_property
    def _targets(self) -> Targets:
        return Targets(self._folder)

    def _only_topics_changed(self) -> bool:
        """Whether the indexes say of each page what they said at the last reading."""
        folder = self._folder
        return folder.seen.keys() == set(folder.names) and all(
            folder.seen[name].listing and name not in self._index_names and self._is_topic(name)
            for name in folder.pages
        )

    def _read_indexes(self) -> None:
        folder = self._folder
        folder.open(self._index_names)
        for name in filter(folder.pages.__contains__, self._index_names):
            self._indexes[name] = Outline(
                folder.pages[name], folder.file_name(name), skip=partial(self._claim_index_line, name)
            )
        relisted = (name for name, seen in folder.unopened.items() if self._listing(name) != (seen.listing or [[]]))
        folder.open(relisted)

    def listing(self, name: str) -> Listing | None:
        """What the indexes say of a page that was read. None unless it is one note."""
        if self._indexes_unchanged:
            return self._folder.seen[name].listing
        listed = name in self._entries and self._is_topic(name)
        one_note = name not in self._index_names and (listed or is_one_note(self._folder.pages[name]))
        return self._listing(name) if one_note else None

    def _listing(self, name: str) -> Listing:
        entries = self._entries.get(name, [])
        headings = [heading for entry in entries for heading in self._headings_above(entry)]
        return [headings, *([entry.pointer.label, entry.pointer.hook] for entry in entries)]

    def _document(self, name: str) -> Document:
        page, file_name = self._folder.pages[name], self._folder.file_name(name)
        headings, *lines = self.listing(name) or [[]]
        return NoteFile(page, file_name, lines, headings) if lines else document_of(page, file_name)

    def _headings_above(self, entry: _IndexEntry) -> Iterator[str]:
        """Without the index's own title, or those of other indexes that were pasted into it."""
        page = self._folder.pages[entry.index_name]
        for block in entry.passage.context:
            text = label(page.lines, block)
            if not (block.level == 1 and (text == page.heading or _INDEX_TITLE.search(text))):
                yield text

    def _is_topic(self, name: str) -> bool:
        """Whether a file that an index lists is one note. Without frontmatter, a page of bullets is many."""
        if (seen := self._folder.unopened.get(name)) and seen.listing:
            return True
        self._folder.open([name])
        if (page := self._folder.pages.get(name)) is None or is_one_note(page):
            return True
        found = passages(page.lines, page.body)
        bullets = sum(passage.bullet for passage in found)
        return bool(found) and len(page.file.text) <= NOTE_CHARS and bullets * 2 <= max(len(found), 2)

    def _claim_index_line(self, index: str, passage: Passage) -> bool:
        """A line that points to a note belongs to that note, even a deleted one. Any other is a note itself."""
        found = pointers(passage)
        if not found:
            return False
        names = [self._targets.page(index, pointer.target) for pointer in found]
        if not all(self._belongs(index, pointer, name) for pointer, name in zip(found, names, strict=True)):
            return False
        for pointer, name in zip(found, names, strict=True):
            own_line = passage.bullet and len(found) == 1 and not LINK.search(pointer.hook)
            if name:
                self._entries[name].append(_IndexEntry(index, passage, pointer, own_line))
        return True

    def _belongs(self, index: str, pointer: Pointer, name: str | None) -> bool:
        """The words after a link to a page of many notes fit none of them, so that line stays a note."""
        if name is None:
            return self._targets.is_missing(index, pointer.target)
        return name in self._index_names or not pointer.hook or self._is_topic(name)

    def _render(self, outcome: Outcome) -> Files:
        files = super()._render(outcome)
        same = all(memory and memory.text == note.text for note, memory in zip(self.notes, outcome, strict=True))
        if same or _INDEX in self._others:  # an index that could not be read is not replaced
            return files
        return files | {self._index_name or _INDEX: self._rebuilt_index(self._by_document(outcome), files)}

    def _rebuilt_index(self, outcomes: dict[str, Outcome], files: Files) -> bytes:
        index_name = self._index_name or _INDEX
        index, edits, removed, added = self._indexes.get(index_name), [], [], []
        lines = index.page.lines if index else []
        linked = {self._targets.page(index_name, target(link)) for line in lines for link in LINK.finditer(line)}
        for name, document in self._documents.items():
            if not isinstance(document, NoteFile) or not document.notes:
                continue
            memory, stem = outcomes[name][0], document.page.path.stem
            entries = [entry for entry in self._entries.get(name, []) if entry.index_name == index_name]
            own_lines = [entry for entry in entries if entry.own_line]
            if memory is None:
                removed += [entry.passage for entry in own_lines]
            elif name not in linked and not entries:
                added.append(index_line("- ", name, document.page.title or stem, document.described(memory)))
            elif index and memory.text != document.notes[0].text:
                for _, passage, pointer, _ in own_lines:
                    mark = bullet_mark(lines[passage.start])
                    line = index_line(mark, name, pointer.label or stem, document.described(memory))
                    edits.append(index.page.edit(passage.start, passage.end, line))
        if not index:
            return "".join(added).encode()
        edits += index.edits(outcomes[index_name], removed)
        if added:
            gap = "\n" if lines and lines[-1].strip() and not bullet_mark(lines[-1]) else ""
            edits.append(index.page.edit(len(lines), len(lines), gap + "".join(added)))

        def unlink(link: re.Match[str]) -> str:
            """A link to what is gone keeps its words."""
            name = target(link)
            return link[1] if files.get(name, b"") is None or self._targets.is_missing(index_name, name) else link[0]

        return index.page.file.encoded(LINK.sub(unlink, index.page.file.spliced(edits)))
