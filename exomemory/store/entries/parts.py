"""Cuts an entry into its heading, its metadata comment and its body."""

import re
from typing import NamedTuple

from exomemory.store.entries import metadata, union_repair
from exomemory.store.entries.blocks import BULLET, Block
from exomemory.store.entries.conflicts import without_conflict_markers
from exomemory.store.entries.escaping import CLOSING, METADATA, escape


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
