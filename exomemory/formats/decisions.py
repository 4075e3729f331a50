"""Decision records, whose status and date are written in the text: `Status: rejected`, or under `## Status`."""

import datetime
import re
from collections.abc import Sequence

from exomemory.formats.blocks import Shape, heading_text, split
from exomemory.formats.markdown_file import MarkdownFile
from exomemory.text.dates import parse_date
from exomemory.text.normalise import clip

_STATUS = r"status|ステータス|状態"
_DATE = r"date|日付|決定日"
_DECISION = re.compile(r"(?i)(?:\d+\.? ?)?(?:decision(?: outcome)?|決定(?:事項|内容)?|結論)[:：]?")
_NOT_IN_FORCE = re.compile(
    r"(?i)reject|supersed|deprecat|obsolete|withdrawn|abandon|declined|revert|replaced|propos|draft"
    r"|却下|棄却|否決|不採用|廃止|非推奨|置換|置き換|撤回|取り下げ|提案|保留"
)
_STATUS_CHARS = 80


def is_decision_record(page: MarkdownFile) -> bool:
    """One decision with its status, where each section means little without the others. A log of them is not one."""
    lines = page.lines[page.body :]
    statuses = len(_values(lines, _STATUS))
    if statuses > 1 or not (statuses or (page.front and page.front.text("status"))):
        return False
    headings = [block for block in split(lines) if block.shape is Shape.HEADING]
    decisions = sum(bool(_DECISION.fullmatch(heading_text(lines[block.start]))) for block in headings)
    return decisions == 1 and sum(block.level == 1 for block in headings) <= 1


def status(lines: Sequence[str]) -> str:
    """As a condition of a note's context; empty if the lines state none."""
    return next((f"status: {clip(value, _STATUS_CHARS)}" for value in _values(lines, _STATUS)), "")


def lapsed_status(lines: Sequence[str]) -> str:
    """The same, if it says that a decision is not in force. Elsewhere `Status: 404` may be about anything."""
    return found if _NOT_IN_FORCE.search(found := status(lines)) else ""


def decided_on(lines: Sequence[str]) -> datetime.date | None:
    return next(filter(None, map(parse_date, _values(lines, _DATE))), None)


def _values(lines: Sequence[str], names: str) -> list[str]:
    """What follows a name: after a colon, in a table's next cell, or on the next line below a heading."""
    named = re.compile(rf"(?i)[\s#*_|・+-]*+(?:{names})[*_ ]*+(?:[:：|](.*)|$)")
    filled = [line for line in lines if line.strip()]
    values = []
    for line, following in zip(filled, [*filled[1:], ""], strict=False):
        if found := named.match(line):
            value = (found[1] or "").strip(" *_|　") or ("" if following.startswith("#") else following)
            values.append(re.sub(r"\[([^\[\]]*+)\]\([^()]*+\)", r"\1", value).strip(" *_-・　"))
    return list(filter(None, values))
