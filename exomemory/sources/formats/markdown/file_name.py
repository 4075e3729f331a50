"""What a file's name says about its notes: their subject, their date, and whether it holds one or many."""

import datetime
import re
import unicodedata
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from exomemory.text.dates import parse_date
from exomemory.text.normalise import clean, one_line

CLINE_LOGS = {"activecontext", "progress"}  # what they say is true for a while
CLINE_FILES = {"projectbrief", "productcontext", "systempatterns", "techcontext", "decisionlog", *CLINE_LOGS}
INSTRUCTION_FILES = {"claude", "claudelocal", "agents", "gemini"}
RULE_FILES = {"cursorrules", "windsurfrules", "clinerules", "roorules"}  # plain text, with no suffix
MANY_NOTES = {"memory", *INSTRUCTION_FILES, *RULE_FILES, *CLINE_FILES}  # even when they have frontmatter
_NO_SUBJECT = {"notes", "readme", "index", "rules", "copilotinstructions", "メモ", *MANY_NOTES}
_DATE = re.compile(r"(?<!\d)(?:\d{4}[-_./年]\d{1,2}[-_./月]\d{1,2}|\d{8})(?!\d)")


def role(name: str) -> str:
    """A name as the sets above spell it."""
    return re.sub(r"[\W_]", "", name.lower())


class FileName(NamedTuple):
    folder: str  # below the folder that was asked for
    stem: str  # empty if it says what the file is for, as CLAUDE.md does, and not what it is about
    date: datetime.date | None
    namesake: bool = False  # another file of the folder has the same title, so only their names tell them apart

    @classmethod
    def alone(cls, path: Path) -> "FileName":
        stem = _tidy(path.stem)
        if re.fullmatch(r"[\d-]{1,5}", stem) and (day := _date("/".join((*path.parent.parts[-2:], stem)))):
            return cls("", str(day), day)  # 2026/03/02.md
        return cls("", "" if role(stem) in _NO_SUBJECT else stem, _date(stem))

    @classmethod
    def in_folder(cls, name: str, *, namesake: bool = False) -> "FileName":
        path = PurePosixPath(_tidy(name))
        stem = "" if role(path.stem) in {"memory", *CLINE_FILES} else path.stem
        day = _date(path.stem) or _date(str(path))
        return cls("/".join(path.parent.parts), stem, day, namesake)

    def label(self, heading: str = "") -> str:
        """The path, without the file's own name if `heading` says it."""
        said = bool(heading) and not self.namesake and _words(self.stem) <= _words(heading)
        return "/".join(filter(None, (self.folder, "" if said else self.stem)))


def _tidy(name: str) -> str:
    return one_line(clean(unicodedata.normalize("NFC", name)))  # macOS stores が as two characters


def _words(text: str) -> set[str]:
    return {word.lstrip("0") for word in re.findall(r"\d+|[^\W\d_]+", text.lower())}


def _date(name: str) -> datetime.date | None:
    days = (parse_date(found.replace("_", "-")) for found in reversed(_DATE.findall(name)))
    return next(filter(None, days), None) or parse_date(name)
