"""A Markdown file of the store: finds its entries, reads each as a Memory, and writes a Memory as an entry.

An entry has a heading, a metadata comment and a body. What a person typed or changed overrules what the comment says.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from functools import cached_property
from typing import Any, NamedTuple

from exomemory.memory import JudgedBy, Kind, Memory, Status, new_id
from exomemory.store import layout
from exomemory.store.entries import metadata, preferences, union_repair
from exomemory.store.entries.blocks import BULLET, Block, split
from exomemory.store.entries.metadata import Metadata, written_id
from exomemory.store.entries.syntax import (
    BULLET_METADATA,
    CLOSING,
    conflict_line,
    escape,
    hide_nul,
    show_nul,
    unescape,
    without_conflict_markers,
)
from exomemory.text.dates import split_date
from exomemory.text.normalise import clean, one_line, title_of

# For entries typed by hand, in the order of the original plugin, which weighed episodes below the rest.
_IMPORTANCE = {Kind.EPISODE: 5, Kind.KNOWLEDGE: 7, Kind.DECISION: 7, Kind.PREFERENCE: 7}
_AFTER_DATE = r"(?:\]|\*\*)?(?: ?[(（][月火水木金土日A-Za-z]{1,9}[)）])?(?:[:：]| +[-–—|] | +[:：]| |$)"
_COMMENT_GONE = (
    "this entry's metadata comment is gone, so it is read as global and unpinned; "
    "put the comment back, or delete its `<!-- end: … -->` line to accept that"
)


class Entry(NamedTuple):
    """A block with a name. `key` and `nth` are unique in its file; ids are made unique across files by the index."""

    key: str
    nth: int
    bare: bool  # no id is written in it
    block: Block


class Past(NamedTuple):
    """What is known of an entry's earlier text."""

    is_edited: bool = False
    summary: str = ""  # the one that it had before it was edited by hand


class Parts(NamedTuple):
    heading: str
    comment: str
    body: str  # with the closing comment, if it has one

    @property
    def text(self) -> str:
        return re.sub(rf"(?m)^{CLOSING}\n?", "", self.body) if "<!-- end: " in self.body else self.body

    @property
    def closing(self) -> str:
        found = re.search(f"(?m)^{CLOSING}", self.body)
        return f"{found[0]}\n" if found else ""


class StoreFile:
    """One Markdown file of the store, as text."""

    def __init__(self, name: str, text: str) -> None:
        self.name, self.text = name, text
        self.kind = layout.kind_of(name)
        self.archived = layout.is_archive(name)
        self.conflict = conflict_line(text) is not None

    def blocks(self, start: int = 0, *, for_ids: bool = False) -> Iterator[Block]:
        bullets, dated = self.kind is Kind.PREFERENCE, self.kind is not Kind.KNOWLEDGE
        titled = not self.archived and self.name not in layout.FILES.values()
        if bullets and not for_ids:
            return iter(preferences.split(self.text, titled=titled))
        return split(self.text, bullets=bullets, dated=dated, titled=titled, start=start, for_ids=for_ids)

    def entries(self) -> Iterator[Entry]:
        seen: Counter[object] = Counter()
        for block in self.blocks():
            key = self._written_id(block)
            bare = key is None
            if key is None:
                key = self._orphaned_id(block) or self._made_ids.get(block.start) or self._made_id(block, seen)
            yield Entry(key, seen[key], bare, block)
            seen[key] += 1

    def _written_id(self, block: Block) -> str | None:
        return written_id(self.text[slice(*block.comment)] if block.comment else self.parts(block).comment)

    @cached_property
    def _made_ids(self) -> dict[int, str]:
        """The ids of the entries that have none written, by where they start."""
        seen: Counter[object] = Counter()
        bare = (
            block for block in self.blocks(for_ids=True) if not (self._written_id(block) or self._orphaned_id(block))
        )
        return {block.start: self._made_id(block, seen) for block in bare}

    @property
    def has_entangled_ids(self) -> bool:
        """Whether the id of one typed entry may depend on another, since release 0.3.0 cut the file in other places."""
        spans = {block[:2] for block in self.blocks(for_ids=True)}
        return "\n</" in self.text or any(block[:2] not in spans for block in self.blocks())

    def _made_id(self, block: Block, seen: Counter[object]) -> str:
        memory = self.read(block, "")[0]
        label = memory.title if block.shape == "heading" else memory.text
        name = memory.date, f"{block.context}\n{label}" if block.context else label
        seen[name] += 1
        return new_id(self.name, *name, seen[name] - 1)

    @cached_property
    def _written_ids(self) -> set[str | None]:
        return {written_id(self.parts(block).comment) for block in self.blocks()}

    def _orphaned_id(self, block: Block) -> str | None:
        """The id in the closing comment of an entry whose metadata comment was deleted."""
        if block.comment:
            return None
        parts = self.parts(block)
        written = None if parts.comment or block.shape == "loose" else union_repair.Written.of(parts.closing)
        if not written or not (written.had_heading(parts.heading) or written.began_with(parts.text)):
            return None  # the second half of an entry that was split by hand has the closing comment too
        return None if written.key in self._written_ids else written.key

    def find(self, key: str) -> Block | None:
        """A quick way to an entry as a commit wrote it, without splitting the file. None does not mean absent."""
        mark = f" | id: {key} |"
        position = self.text.find(mark)
        if position < 0 or self.text.find(mark, position + 1) >= 0:
            return None
        start = self.text.rfind("\n", 0, position) + 1
        if self.kind is not Kind.PREFERENCE or not self.text.startswith("- ", start):
            start = self.text.rfind("\n", 0, max(start - 1, 0)) + 1
            if not self.text.startswith("## ", start):
                return None
        if self.kind is Kind.PREFERENCE:
            block = preferences.entry_at(self.text, start)
        else:
            block = next(self.blocks(start), None)
        return block if block and written_id(self.parts(block).comment) == key else None

    def parts(self, block: Block) -> Parts:
        return _parts_of(self.text, block, has_conflict=self.conflict)

    def read(self, block: Block, key: str) -> tuple[Memory, list[str]]:
        """The memory in `block`, and what is wrong with how it is written. Its text is empty if it has none."""
        memory, meta = self._read(block, key)
        return memory, meta.faults

    def unknown(self, block: Block) -> list[str]:
        """The metadata that is no field of the memory, which has to go wherever the entry goes."""
        return self._read(block, "")[1].unknown

    def past(self, block: Block) -> Past:
        return Past(_is_edited(block, self.parts(block)), metadata.outdated_summary(self.unknown(block)))

    def _read(self, block: Block, key: str) -> tuple[Memory, Metadata]:
        parts = self.parts(block)
        lost_comment = not parts.comment and bool(self._orphaned_id(block))
        return _read_entry(block, parts, key, kind=self.kind, archived=self.archived, lost_comment=lost_comment)

    def render(
        self, memory: Memory, unknown: list[str] | None = None, closing: str = "", *, titled: bool = False
    ) -> str:
        """`memory` as a new entry of this file. A bullet that is `titled` takes no title from the lines above it."""
        if self.kind is Kind.PREFERENCE:
            first, *rest = hide_nul(memory.text).split("\n")
            entry = f"- {first} {self._comment(memory, unknown, headed=False, titled=titled)}\n"
            body = "\n".join(f"  {line}" if line else "" for line in rest)
            return f"{entry}{body}\n{closing or union_repair.closing(memory.id, '', body)}" if rest else entry
        heading, body = f"## {_heading_of(memory)}", escape(hide_nul(memory.text))
        comment = self._comment(memory, unknown, headed=True)
        return f"{heading}\n{comment}\n{body}\n{union_repair.closing(memory.id, heading, body)}"

    def revise(self, block: Block, memory: Memory, unknown: list[str] | None = None) -> str:
        """The entry in `block`, changed to hold `memory`. A heading or a text that stays the same keeps its form.

        The closing comment stays as it is: it keeps this change apart from what another machine appends after it.
        """
        parts = self.parts(block)
        if f"<!-- end: {memory.id} " not in parts.body:  # left from an entry that was split or copied by hand
            parts = parts._replace(body=parts.text)
        heading, comment, body = parts
        old, meta = self._read(block, memory.id)
        unknown = meta.unknown if unknown is None else unknown
        if block.shape == "bullet" or (block.shape == "loose" and self.kind is Kind.PREFERENCE):
            was_prose = block.shape == "loose"
            apart = "\n" * (was_prose and bool(self.text[block.end : block.end + 1].strip()))  # from a label under it
            return self.render(memory, unknown, parts.closing, titled=was_prose or "title" in meta.fields) + apart
        shown = _read_heading(show_nul(clean(heading)), [])[1] or old.title
        retitled = (old.date, shown) != (memory.date, memory.title)
        if heading and retitled:
            heading = f"{'#' * (len(heading) - len(heading.lstrip('#')))} {_heading_of(memory)}"
        if old.text != memory.text or (retitled and not parts.text.strip()):
            body = f"{escape(hide_nul(memory.text))}\n{parts.closing}"
        # A heading that a command changed no longer has its checksum, and must not be taken for a hand edit.
        written = union_repair.Written.of(parts.closing)
        noted = bool(written and "title" not in memory.fixed and not written.had_heading(heading))
        comment = self._comment(memory, unknown, headed=bool(heading), titled=noted)
        if block.shape == "loose" and not block.comment:
            heading = "<!-- untitled -->"  # or the comment would seem to belong to a file's title above it
        return (f"{heading}\n" if heading else "") + f"{comment}\n{body}"

    def _comment(self, memory: Memory, unknown: list[str] | None, *, headed: bool, titled: bool = False) -> str:
        also: tuple[str, ...] = ("kind", "status", "replaced_by") if self.archived else ()
        if not headed:
            also += ("date",) if memory.title == title_of(memory.text) and not titled else ("date", "title")
        elif titled:
            also += ("title",)
        return metadata.render(memory, also, unknown)


def _parts_of(text: str, block: Block, *, has_conflict: bool) -> Parts:
    """`text` is the whole file's."""
    if block.shape == "bullet":
        return _bullet_parts(text[block.start : block.end].replace("\r\n", "\n"))
    begin, end = block.comment or (block.end, block.end)
    heading, before = "", text[block.start : begin]
    if block.shape == "heading":
        heading, _, before = before.partition("\n")
    versions = [line for line in text[begin:end].split("\n") if line.startswith("<!--")] or [""]
    pieces = [line.rstrip().partition("-->") for line in versions]
    comments = [comment + closer for comment, closer, _ in pieces]
    remarks = "".join(dict.fromkeys(f"{escape(remark)}\n" for _, _, remark in pieces if remark))
    body = before + remarks + text[end : block.end]
    return Parts(heading, metadata.join(comments), without_conflict_markers(body) if has_conflict else body)


def _bullet_parts(source: str) -> Parts:
    first, _, rest = re.sub(f"^(?:{BULLET})", "", source).partition("\n")
    comment = ""
    # The last comment on the line is the metadata; any before it are the user's text.
    if (opener := first.rfind("<!--")) >= 0 and re.match(BULLET_METADATA, first[opener:]):
        comment, closer, remark = first[opener:].partition("-->")
        first, comment = first[:opener].removesuffix(" ") + remark.rstrip(), comment + closer
    return Parts("", comment, f"  {first}\n{rest}")


def _is_edited(block: Block, parts: Parts) -> bool:
    """Whether the text has changed since it was saved. A bullet's first line has no checksum to tell."""
    written = union_repair.Written.of(parts.closing)
    return bool(
        written and not written.had_text(parts.text.partition("\n")[2] if block.shape == "bullet" else parts.text)
    )


def _read_entry(
    block: Block, parts: Parts, key: str, *, kind: Kind, archived: bool, lost_comment: bool
) -> tuple[Memory, Metadata]:
    """`kind` and `archived` are its file's. With `lost_comment`, its metadata comment was deleted by hand."""
    meta = Metadata(clean(parts.comment))
    text = show_nul(clean(_dedent(parts.text)) if block.shape == "bullet" else unescape(clean(parts.text)))
    day, title = _read_heading(show_nul(clean(parts.heading)), meta.faults)
    if lost_comment:
        meta.faults.append(_COMMENT_GONE)
    fields: dict[str, Any] = {"kind": kind, "importance": _IMPORTANCE[kind]}
    if "judged_by" not in meta.fields:
        fields |= {"judged_by": JudgedBy.USER, "fixed": ("kind", "title") if title else ("kind",)}
    fields |= meta.fields
    if block.context and text and _takes_context(meta):
        title = _title_from(show_nul(clean(block.context)), text)
        fields["fixed"] = tuple(sorted({*fields.get("fixed", ()), "title"}))
    fields |= {"id": key, "text": text or title, "title": title or fields.get("title") or title_of(text)}
    if day:
        fields["date"] = day
    if not archived:  # moving an entry by hand changes its kind, or restores it
        fields |= {"kind": kind, "status": Status.ACTIVE, "replaced_by": None}
    elif fields.get("status", Status.ACTIVE) is Status.ACTIVE:
        fields["status"] = Status.EXPIRED
    if meta.guess:
        edited = [name for name, was in zip(("kind", "importance"), meta.guess, strict=True) if fields[name] != was]
        fields["fixed"] = tuple(sorted({*fields.get("fixed", ()), *edited}))
    if meta.triggers_were_edited and "triggers" not in fields.get("fixed", ()):
        fields["fixed"] = tuple(sorted((*fields.get("fixed", ()), "triggers")))
    memory = Memory(**fields)
    if title and text and "title" not in memory.fixed and title != title_of(text):
        memory = _after_hand_edit(memory, parts, meta)
    return meta.without_outdated(memory, lambda: block.shape == "bullet" or _is_edited(block, parts)), meta


def _takes_context(meta: Metadata) -> bool:
    """Whether the lines above a bullet apply to it: not if a command put it there, or wrote its title down."""
    placed = "id" in meta.fields and ("seq" in meta.fields or metadata.restorations(meta.unknown))
    return not placed and "title" not in meta.fields


def _after_hand_edit(memory: Memory, parts: Parts, meta: Metadata) -> Memory:
    """A heading that a person changed is their title. One made from the text follows the text."""
    written = union_repair.Written.of(parts.closing)
    if not written or written.key != meta.fields.get("id"):
        return memory
    as_written = written.had_heading(parts.heading) or written.had_heading(f"## {_heading_of(memory)}")
    if not as_written and memory.title != meta.fields.get("title"):
        return replace(memory, fixed=tuple(sorted((*memory.fixed, "title"))))
    if memory.judged_by in (JudgedBy.RULES, JudgedBy.USER) and not written.began_with(parts.text):
        return replace(memory, title=title_of(memory.text))
    return memory


def _title_from(context: str, text: str) -> str:
    """`Memory.content` leaves out a title that the text begins with, but “Good names” does not say “Go”."""
    return f"{context}:" if text.startswith(context) and text[len(context) :][:1].isalnum() else context


def _dedent(text: str) -> str:
    return re.sub(r"(?m)^(?: {1,2}|\t)", "", text)


def _read_heading(heading: str, faults: list[str]) -> tuple[date | None, str]:
    title = one_line(heading.lstrip("#"))
    if title.startswith("\\"):
        return None, title[1:]
    try:
        day, rest = split_date(title.lstrip("[*"))
    except ValueError as fault:
        faults.append(f"{fault}; the entry is read as undated")
        return None, title
    if day is None:
        return None, title
    separator = re.match(_AFTER_DATE, rest)
    return day, (rest[separator.end() :] if separator else rest).strip()


def _heading_of(memory: Memory) -> str:
    title = hide_nul(memory.title)
    if memory.date:
        return f"{memory.date}: {title}"
    faults: list[str] = []
    misread = _read_heading(f"# {memory.title}", faults) != (None, memory.title) or faults
    return f"\\{title}" if misread else title
