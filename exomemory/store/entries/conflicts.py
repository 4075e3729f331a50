"""The conflict markers that a git merge leaves in a file."""

import re
from pathlib import Path

from exomemory.errors import ExomemoryError
from exomemory.store.entries.escaping import CONFLICT


def conflict_line(text: str) -> int | None:
    """The line of the first conflict marker, counted from 1."""
    marker = re.search(r"^(?:<{7}|>{7}) ", text, re.M) if "<<<<<<< " in text or ">>>>>>> " in text else None
    return text.count("\n", 0, marker.start()) + 1 if marker else None


def check_resolved(path: Path, text: str) -> None:
    if line := conflict_line(text):
        raise ExomemoryError("git_conflict", f"{path}:{line}: resolve the git conflict there first")


def without_conflict_markers(text: str) -> str:
    return re.sub(rf"(?m)^{CONFLICT}.*\n?", "", text)
