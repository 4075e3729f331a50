"""Decision records, whose status and date are written in the text: `Status: rejected`, or under `## Status`."""

import datetime
import re
from collections.abc import Sequence
from itertools import takewhile

from exomemory.markdown.blocks import Shape, heading_text, is_table_rule, split
from exomemory.sources.formats.markdown.markdown_file import MarkdownFile
from exomemory.text.dates import parse_date
from exomemory.text.normalise import clip

_STATUS = r"status|ステータス|状態"
_DATE = r"date|(?:last )?updated|日付|決定日|(?:最終)?更新日?"
_DECISION = re.compile(r"(?i)(?:\d+\.? ?)?(?:decision(?: outcome)?|決定(?:事項|内容)?|結論)[:：]?")
_NOT_IN_FORCE = re.compile(
    r"(?i)reject|super[sc]ed|deprecat|obsolete|withdrawn|abandon|declined|revert|replaced|propos|draft"
    r"|却下|棄却|否決|不採用|廃止|非推奨|置換|置き換|撤回|取り下げ|提案|保留"
)
# Not `Supersedes 4`, which is said of the decision that holds.
_LAPSES = re.compile(
    r"(?i)[\W\d]*+(?:super[sc]eded|replaced|deprecated|rejected|withdrawn|廃止|却下|撤回)|.*置き?換えられ"
)
_OUTDATED = re.compile(
    r"(?i)\b(?:old|outdated|obsolete|deprecated|superseded|rejected|retired)\b|廃止|却下|非推奨|(?<!復)旧"
)
_LINK = r"\[([^\[\]]*+)\]\([^()]*+\)"
_STATUS_CHARS = 80
_STATUS_LINES = 5  # read under a heading


def is_decision_record(page: MarkdownFile) -> bool:
    """One decision with its status, where each section means little without the others. A log of them is not one."""
    lines = page.lines[page.body :]
    statuses = len(_values(lines, _STATUS))
    if statuses > 1 or not (statuses or (page.front_matter and page.front_matter.text("status"))):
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


def opening(lines: Sequence[str]) -> list[str]:
    """A status or a date further down a note is that of some part of it."""
    return re.split(r"(?i)\n#++ (?!status|ステータス)", "\n".join(lines).strip(), maxsplit=1)[0].split("\n")


def says_outdated(heading: str) -> bool:
    return bool(_OUTDATED.search(heading))


def written_date(lines: Sequence[str]) -> datetime.date | None:
    """The day in a line such as `Date: 2026-03-05` or `最終更新：2026年3月5日`."""
    return next(filter(None, map(parse_date, _values(lines, _DATE))), None)


def _values(lines: Sequence[str], names: str) -> list[str]:
    """What follows a name: after a colon, below a heading, or in a table's next cell or row."""
    named = re.compile(rf"(?i)(?:.{{1,40}} [·•] )?[\s#*_|>・+-]*+(?:{names})[*_ ]*+(?:(?:::?|[：|=])(.*)|$)")
    filled = [line for line in lines if line.strip()]
    values = []
    for at, line in enumerate(filled):
        below = filled[at + 1 : at + 1 + _STATUS_LINES]
        if below[1:] and is_table_rule(below[0]) and (column := _column(named, line, below[1])):
            values.append(column)
        elif found := named.match(line):
            values.append((found[1] or "").strip(" *_|　") or _latest(below))
    return list(filter(None, (re.sub(_LINK, r"\1", value).strip(' *_-・　"') for value in values)))


def _column(named: re.Pattern[str], header: str, row: str) -> str:
    """`| Status | Date |` names columns, where `| Status | Rejected |` above a rule is a name and its value."""
    cells = dict(zip(*(line.strip().strip("|").split("|") for line in (header, row)), strict=False))
    if len(cells) == 2 and _NOT_IN_FORCE.search(header):
        return ""
    return next((value for name, value in cells.items() if named.fullmatch(name)), "")


def _latest(below: Sequence[str]) -> str:
    """Tools leave `Accepted` in place and add `Superseded by 9` under it."""
    section = list(takewhile(lambda line: not line.startswith("#"), below))
    lapsed = (line for line in section[1:] if _LAPSES.match(line))
    return next(lapsed, section[0] if section else "")
