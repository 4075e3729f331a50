"""Reads one entry as a Memory: its heading, its metadata comment and its body.

What a person typed or changed by hand overrules what the comment says.
"""

import re
from dataclasses import replace
from datetime import date
from typing import Any, NamedTuple

from exomemory.memory import JudgedBy, Kind, Memory, Status
from exomemory.store.entries import metadata, union_repair
from exomemory.store.entries.blocks import BULLET, Block
from exomemory.store.entries.metadata import Metadata
from exomemory.store.entries.syntax import (
    CLOSING,
    METADATA,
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


def parts_of(text: str, block: Block, *, has_conflict: bool) -> Parts:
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
    if (opener := first.rfind("<!--")) >= 0 and re.match(METADATA, first[opener:]):
        comment, closer, remark = first[opener:].partition("-->")
        first, comment = first[:opener].removesuffix(" ") + remark.rstrip(), comment + closer
    return Parts("", comment, f"  {first}\n{rest}")


def is_edited(block: Block, parts: Parts) -> bool:
    """Whether the text has changed since it was saved. A bullet's first line has no checksum to tell."""
    written = union_repair.Written.of(parts.closing)
    return bool(
        written and not written.had_text(parts.text.partition("\n")[2] if block.shape == "bullet" else parts.text)
    )


def read_entry(
    block: Block, parts: Parts, key: str, *, kind: Kind, archived: bool, lost_comment: bool
) -> tuple[Memory, Metadata]:
    """`kind` and `archived` are its file's. With `lost_comment`, its metadata comment was deleted by hand."""
    meta = Metadata(clean(parts.comment))
    text = show_nul(clean(_dedent(parts.text)) if block.shape == "bullet" else unescape(clean(parts.text)))
    day, title = read_heading(show_nul(clean(parts.heading)), meta.faults)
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
    return meta.without_outdated(memory, lambda: block.shape == "bullet" or is_edited(block, parts)), meta


def _takes_context(meta: Metadata) -> bool:
    """Whether the lines above a bullet apply to it: not if a command put it there, or wrote its title down."""
    placed = "id" in meta.fields and ("seq" in meta.fields or metadata.restorations(meta.unknown))
    return not placed and "title" not in meta.fields


def _after_hand_edit(memory: Memory, parts: Parts, meta: Metadata) -> Memory:
    """A heading that a person changed is their title. One made from the text follows the text."""
    written = union_repair.Written.of(parts.closing)
    if not written or written.key != meta.fields.get("id"):
        return memory
    as_written = written.had_heading(parts.heading) or written.had_heading(f"## {heading_of(memory)}")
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


def read_heading(heading: str, faults: list[str]) -> tuple[date | None, str]:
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


def heading_of(memory: Memory) -> str:
    title = hide_nul(memory.title)
    if memory.date:
        return f"{memory.date}: {title}"
    faults: list[str] = []
    misread = read_heading(f"# {memory.title}", faults) != (None, memory.title) or faults
    return f"\\{title}" if misread else title
