"""What a file says of its notes: their subject, status, scope and date.

It says so by its name, its place and its frontmatter or, as decision records do, in its text: `Status: rejected`.
"""

import datetime
import os
import re
import unicodedata
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from exomemory.markdown.blocks import Shape, heading_text, is_table_rule, split
from exomemory.markdown.front_matter import NO_FRONT_MATTER
from exomemory.memory import Kind
from exomemory.sources.formats.markdown.markdown_file import MarkdownFile
from exomemory.text.context import SCOPE_KEYS
from exomemory.text.dates import parse_date
from exomemory.text.normalise import clean, clip, one_line

CLINE_LOGS = {"activecontext", "progress"}  # what they say is true for a while
CLINE_FILES = {"projectbrief", "productcontext", "systempatterns", "techcontext", "decisionlog", *CLINE_LOGS}
INSTRUCTION_FILES = {"claude", "claudelocal", "agents", "gemini"}
RULE_FILES = {"cursorrules", "windsurfrules", "clinerules", "roorules"}  # plain text, with no suffix
MANY_NOTES = {"memory", *INSTRUCTION_FILES, *RULE_FILES, *CLINE_FILES}  # even when they have frontmatter
_NO_SUBJECT = {"notes", "readme", "index", "rules", "copilotinstructions", "メモ", *MANY_NOTES}
_DATE = re.compile(r"(?<!\d)(?:\d{4}[-_./年]\d{1,2}[-_./月]\d{1,2}|\d{8})(?!\d)")

TOPIC_TYPES = ("user", "feedback", "project", "reference")  # Claude Code's
# Whether a note holds, and where: in the words of ADRs, Claude Code, Cursor, Copilot, Windsurf and Kiro.
_CONDITIONS = {
    key.lower(): key
    for key in (
        *("status", "ステータス", "状態", "superseded_by", "superseded-by", "deprecated", "draft"),
        *("paths", "globs", "alwaysApply", "applyTo", "applies_to", "trigger", "inclusion", "fileMatchPattern"),
    )
}
_FIELDS = {"name", "title", "description", "summary", "tags", "date", "created", "importance", "pinned"}
# The keys that date a note, the most telling first.
_DATES = ("modified", "updated", "last_updated", "last-updated", "更新日", "date", "日付", "created", "作成日")
_TOP_LINES = 8
_INSTRUCTION_NAMES = ("CLAUDE.md", "AGENTS.md", "GEMINI.md")
# Tools write these for themselves.
_BOOKKEEPING = {
    *("id", "uid", "uuid", "permalink", "slug", "layout", "cssclass", "cssclasses", "modified", "updated"),
    *("originsessionid", "node_type", "previous_descriptions"),
}

_STATUS_NAMES = r"status|ステータス|状態"
_DATE_NAMES = r"date|(?:last )?updated|日付|決定日|(?:最終)?更新日?"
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


def name_key(name: str) -> str:
    """A file's name as the sets above spell it: only its letters and digits, in lower case."""
    return "".join(filter(str.isalnum, name.lower()))


class FileName(NamedTuple):
    folder: str  # below the folder that was asked for
    stem: str  # empty if it says what the file is for, as CLAUDE.md does, and not what it is about
    date: datetime.date | None
    shares_title: bool = False  # another file of the folder has the same title, so only their names tell them apart

    @classmethod
    def alone(cls, path: Path) -> "FileName":
        stem = _tidy(path.stem)
        if re.fullmatch(r"[\d-]{1,5}", stem) and (day := _date("/".join((*path.parent.parts[-2:], stem)))):
            return cls("", str(day), day)  # 2026/03/02.md
        return cls("", "" if name_key(stem) in _NO_SUBJECT else stem, _date(stem))

    @classmethod
    def in_folder(cls, name: str, *, shares_title: bool = False) -> "FileName":
        path = PurePosixPath(_tidy(name))
        stem = "" if name_key(path.stem) in {"memory", *CLINE_FILES} else path.stem
        day = _date(path.stem) or _date(str(path))
        return cls("/".join(path.parent.parts), stem, day, shares_title)

    def label(self, heading: str = "") -> str:
        """The path, without the file's own name if `heading` says it."""
        said = bool(heading) and not self.shares_title and _words(self.stem) <= _words(heading)
        return "/".join(filter(None, (self.folder, "" if said else self.stem)))


def _tidy(name: str) -> str:
    return one_line(clean(unicodedata.normalize("NFC", name)))  # macOS stores が as two characters


def _words(text: str) -> set[str]:
    return {word.lstrip("0") for word in re.findall(r"\d+|[^\W\d_]+", text.lower())}


def _date(name: str) -> datetime.date | None:
    days = (parse_date(found.replace("_", "-")) for found in reversed(_DATE.findall(name)))
    return next(filter(None, days), None) or parse_date(name)


class Properties(NamedTuple):
    conditions: list[str]
    others: list[str]


def properties(page: MarkdownFile) -> Properties:
    """Each as `key: value`."""
    fields = dict((page.front_matter or NO_FRONT_MATTER).fields)
    if isinstance(nested := fields.get("metadata"), dict):
        del fields["metadata"]
        fields = nested | fields
    said = {key: text for key, value in fields.items() if (text := one_line(clean(_text(value))))}
    if said.get("globs") and said.get("alwaysapply", "").lower() == "false":
        del said["alwaysapply"]  # the globs say so
    for key in ("type", "kind"):
        if said.get(key, "").lower() in (*TOPIC_TYPES, *Kind):
            del said[key]
    if "expires" in said and end_date(page):
        del said["expires"]
    if not any(key.lower() in said for key in SCOPE_KEYS) and (folder := _governed_folder(page.path)):
        said["paths"] = f"{folder}/**"
    conditions = [f"{spelling}: {said.pop(key)}" for key, spelling in _CONDITIONS.items() if key in said]
    others = [f"{key}: {value}" for key, value in said.items() if key not in _FIELDS and key not in _BOOKKEEPING]
    return Properties(conditions, others)


def stated_date(page: MarkdownFile) -> datetime.date | None:
    """When the page says that it was written: in its frontmatter, or in a line near its top."""
    front_matter = page.front_matter or NO_FRONT_MATTER
    days = filter(None, map(parse_date, filter(None, map(front_matter.text, _DATES))))
    return next(days, None) or written_date(opening(page.lines[page.body : page.body + _TOP_LINES]))


def end_date(page: MarkdownFile) -> datetime.date | None:
    """Only of a topic file, as `share` writes them. Elsewhere `expires:` may be said of a certificate or a lease."""
    front_matter = page.front_matter or NO_FRONT_MATTER
    return parse_date(front_matter.text("expires")) if front_matter.text("type").lower() in TOPIC_TYPES else None


def _governed_folder(path: Path) -> str:
    """The folder of a nested CLAUDE.md or AGENTS.md, from the top of its project. Its rules apply only below there."""
    if name_key(path.stem) not in INSTRUCTION_FILES:
        return ""
    folder = Path(os.path.realpath(path.parent))
    folder = folder.parent if folder.name.startswith(".") else folder  # such as `.claude`
    top = next((each for each in (folder, *folder.parents) if os.path.exists(each / ".git")), None)
    if top is None:  # without git, the top is known by instructions of its own
        above = (each for each in folder.parents if not Path.home().is_relative_to(each))
        top = next((each for each in above if any(os.path.isfile(each / name) for name in _INSTRUCTION_NAMES)), folder)
    return "" if top in (folder, Path.home()) else folder.relative_to(top).as_posix()


def _text(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key}: {_text(item)}" for key, item in value.items())
    return ", ".join(map(_text, value)) if isinstance(value, list) else str(value or "")


def is_decision_record(page: MarkdownFile) -> bool:
    """One decision with its status, where each section means little without the others. A log of them is not one."""
    lines = page.lines[page.body :]
    statuses = len(_values(lines, _STATUS_NAMES))
    if statuses > 1 or not (statuses or (page.front_matter and page.front_matter.text("status"))):
        return False
    headings = [block for block in split(lines) if block.shape is Shape.HEADING]
    decisions = sum(bool(_DECISION.fullmatch(heading_text(lines[block.start]))) for block in headings)
    return decisions == 1 and sum(block.level == 1 for block in headings) <= 1


def status(lines: Sequence[str]) -> str:
    """As a condition of a note's context; empty if the lines state none."""
    return next((f"status: {clip(value, _STATUS_CHARS)}" for value in _values(lines, _STATUS_NAMES)), "")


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
    return next(filter(None, map(parse_date, _values(lines, _DATE_NAMES))), None)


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
