"""An entry of a Markdown file as a Memory, and a Memory as an entry."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import date
from typing import Any, NamedTuple

from exomemory.memory import JudgedBy, Kind, Memory, Status, new_id
from exomemory.store import layout, metadata
from exomemory.store.blocks import BULLET, Block, has_conflict, split, without_conflict_markers, written_id
from exomemory.store.escaping import METADATA, escape, unescape
from exomemory.store.metadata import Metadata
from exomemory.text.dates import split_date
from exomemory.text.normalise import clean, one_line, title_of

# For entries typed by hand, in the order of the original plugin, which weighed episodes below the rest.
_IMPORTANCE = {Kind.EPISODE: 5, Kind.KNOWLEDGE: 7, Kind.DECISION: 7, Kind.PREFERENCE: 7}
_AFTER_DATE = r"(?:\]|\*\*)?(?: ?[(（][月火水木金土日A-Za-z]{1,9}[)）])?(?:[:：]| +[-–—|] | +[:：]| |$)"


class Entry(NamedTuple):
    """A block with a name. `key` and `nth` are unique in its file; ids are made unique across files by the index."""

    key: str
    nth: int
    bare: bool  # no id is written in it
    block: Block


class Parts(NamedTuple):
    heading: str
    comment: str
    body: str


class Page:
    """One Markdown file of the store, as text."""

    def __init__(self, name: str, text: str) -> None:
        self.name, self.text = name, text
        self.kind = layout.kind_of(name)
        self.archived = layout.is_archive(name)
        self.conflict = has_conflict(text)

    def blocks(self, start: int = 0) -> Iterator[Block]:
        return split(self.text, bullets=self.kind is Kind.PREFERENCE, dated=self.kind != Kind.KNOWLEDGE, start=start)

    def entries(self) -> Iterator[Entry]:
        seen: Counter[object] = Counter()
        for block in self.blocks():
            key = written_id(self.text[slice(*block.comment)] if block.comment else self.parts(block).comment)
            bare = key is None
            if key is None:
                memory = self.read(block, "")[0]
                name = memory.date, memory.title if block.shape == "heading" else memory.text
                key = new_id(self.name, *name, seen[name])
                seen[name] += 1
            yield Entry(key, seen[key], bare, block)
            seen[key] += 1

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
        block = next(self.blocks(start), None)
        return block if block and written_id(self.parts(block).comment) == key else None

    def parts(self, block: Block) -> Parts:
        if block.shape == "bullet":
            return _bullet_parts(self.text[block.start : block.end].replace("\r\n", "\n"))
        begin, end = block.comment or (block.end, block.end)
        heading, before = "", self.text[block.start : begin]
        if block.shape == "heading":
            heading, _, before = before.partition("\n")
        versions = [line for line in self.text[begin:end].split("\n") if line.startswith("<!--")] or [""]
        latest = max(versions, key=_use) if len(versions) > 1 else versions[0]
        comment, closer, remark = latest.rstrip().partition("-->")
        body = before + (f"{remark}\n" if remark else "") + self.text[end : block.end]
        return Parts(heading, comment + closer, without_conflict_markers(body) if self.conflict else body)

    def read(self, block: Block, key: str) -> tuple[Memory, list[str]]:
        """The memory in `block`, and what is wrong with how it is written. Its text is empty if it has none."""
        heading, comment, body = self.parts(block)
        meta = Metadata(clean(comment))
        text = clean(body) if block.shape == "bullet" else unescape(clean(body))
        day, title = _read_heading(clean(heading), meta.faults)
        fields: dict[str, Any] = {"kind": self.kind, "importance": _IMPORTANCE[self.kind]}
        if "judged_by" not in meta.fields:
            fields |= {"judged_by": JudgedBy.USER, "fixed": ("kind", "title") if title else ("kind",)}
        fields |= meta.fields
        fields |= {"id": key, "text": text or title, "title": title or fields.get("title") or title_of(text)}
        if day:
            fields["date"] = day
        if not self.archived:  # moving an entry by hand changes its kind, or restores it
            fields |= {"kind": self.kind, "status": Status.ACTIVE, "replaced_by": None}
        elif fields.get("status", Status.ACTIVE) is Status.ACTIVE:
            fields["status"] = Status.EXPIRED
        if meta.guess:
            edited = [name for name, was in zip(("kind", "importance"), meta.guess, strict=True) if fields[name] != was]
            fields["fixed"] = tuple(sorted({*fields.get("fixed", ()), *edited}))
        return Memory(**fields), meta.faults

    def render(self, memory: Memory, unknown: list[str] | None = None) -> str:
        """`memory` as a new entry of this file."""
        if self.kind is Kind.PREFERENCE:
            first, *rest = memory.text.split("\n")
            comment = self._comment(memory, unknown, headed=False)
            return f"- {first} {comment}\n" + "".join(f"  {line}\n" if line else "\n" for line in rest)
        return f"## {_heading(memory)}\n{self._comment(memory, unknown, headed=True)}\n{escape(memory.text)}\n"

    def revise(self, block: Block, memory: Memory) -> str:
        """The entry in `block`, changed to hold `memory`. A heading or a text that stays the same keeps its form."""
        heading, comment, body = self.parts(block)
        unknown, old = Metadata(comment).unknown, self.read(block, memory.id)[0]
        if block.shape == "bullet" or (block.shape == "loose" and self.kind is Kind.PREFERENCE):
            return self.render(memory, unknown)
        retitled = (old.date, old.title) != (memory.date, memory.title)
        if heading and retitled:
            heading = f"{'#' * (len(heading) - len(heading.lstrip('#')))} {_heading(memory)}"
        if old.text != memory.text or (retitled and not body.strip()):
            body = f"{escape(memory.text)}\n"
        comment = self._comment(memory, unknown, headed=bool(heading))
        return (f"{heading}\n" if heading else "") + f"{comment}\n{body}"

    def _comment(self, memory: Memory, unknown: list[str] | None, *, headed: bool) -> str:
        also: tuple[str, ...] = ("kind", "status", "replaced_by") if self.archived else ()
        if not headed:
            also += ("date",) if memory.title == title_of(memory.text) else ("date", "title")
        return metadata.render(memory, also, unknown)


def _use(comment: str) -> tuple[bool, date, int]:
    fields = Metadata(comment).fields
    return "id" in fields, fields.get("last_ref") or date.min, fields.get("refs", 0)


def _bullet_parts(source: str) -> Parts:
    first, _, rest = re.sub(f"^(?:{BULLET})", "", source).partition("\n")
    comment = ""
    # The last comment on the line is the metadata; any before it are the user's text.
    if (opener := first.rfind("<!--")) >= 0 and re.match(METADATA, first[opener:]):
        comment, closer, remark = first[opener:].partition("-->")
        first, comment = first[:opener].removesuffix(" ") + remark, comment + closer
    return Parts("", comment, f"{first}\n" + re.sub(r"(?m)^(?: {1,2}|\t)", "", rest))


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


def _heading(memory: Memory) -> str:
    if memory.date:
        return f"{memory.date}: {memory.title}"
    faults: list[str] = []
    misread = _read_heading(f"# {memory.title}", faults) != (None, memory.title) or faults
    return f"\\{memory.title}" if misread else memory.title
