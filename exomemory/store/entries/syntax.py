"""The lines that give a store file its structure, git's conflict markers among them, and how text is kept apart.

A line that looks like structure gets one more leading backslash, as Markdown itself would have it. Inside a closed
code fence only what would end the entry even there is escaped, so that code reads as it was written.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from exomemory.errors import ExomemoryError

# A metadata comment, even a damaged one. The original plugin's specimen entry has the literal YYYY-MM-DD.
METADATA = r"<!--(?i:[ \t]*(?:refs\b|(?:last_ref|id)[ \t]*:)|[^\n]*?\|[ \t]*(?:last_ref|id)\b)"
# At the end of a bullet, a person may also type triggers alone. Elsewhere earlier releases saved such a line as text.
BULLET_METADATA = rf"(?:{METADATA}|<!--[ \t]*(?i:triggers?)[ \t]*[:：])"
CLOSING = r"<!-- end: [\w-]{1,64} [0-9a-f]++ -->[ \t\r]*+(?![^\n])"  # an entry's last line; see union_repair.py
FENCE = r"(?:`{3,}+(?![^\n]*`)|~{3,}+)"
CONFLICT = r"(?:<{7}|\|{7}|={7}|>{7})(?![^ \r\n])"
HEADING = r"#{1,6}(?![\x21-\x7e])"

_ANYWHERE = rf"{METADATA}|{CLOSING}|{CONFLICT}"
_IN_PROSE = rf"{HEADING}|<!--|{CONFLICT}|```|~~~"


class Fences:
    """Finds where code fences close, without searching twice for a closer that is not there."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._unclosed: dict[tuple[str, int], int] = {}

    def end(self, opener: str, start: int, limit: int) -> int | None:
        """The end of the line that closes the fence `opener`, between `start` and `limit`."""
        key = opener[0], limit
        if len(opener) < self._unclosed.get(key, len(opener) + 1):
            longest = 0
            for closer in re.compile(rf"\n({opener[0]}{{3,}}+)[ \t\r]*+$", re.M).finditer(self._text, start, limit):
                if len(closer[1]) >= len(opener):
                    return closer.end()
                longest = max(longest, len(closer[1]))
            self._unclosed[key] = longest + 1
        return None


def _stretches(text: str) -> Iterator[tuple[str, str]]:
    """The text in pieces, each with the pattern of the lines that are special in it."""
    fences, done = Fences(text), 0
    for opener in re.finditer(f"^{FENCE}", text, re.M):
        if opener.start() >= done and (end := fences.end(opener[0], opener.end(), len(text))):
            yield text[done : opener.start()], _IN_PROSE
            yield text[opener.start() : end], _ANYWHERE
            done = end
    yield text[done:], _IN_PROSE


def hide_nul(text: str) -> str:
    """NUL as an HTML character reference. A file that holds one is binary to git, grep and editors."""
    return (re.sub("&(?=(?>amp;)*+#0;)", "&amp;", text) if "#0;" in text else text).replace("\0", "&#0;")


def show_nul(text: str) -> str:
    return re.sub("&amp;(?=(?>amp;)*+#0;)", "&", text.replace("&#0;", "\0")) if "#0;" in text else text


def escape(text: str) -> str:
    if "\n" not in text and text[:1] not in "\\#<`~|=>":
        return text
    return "".join(re.sub(rf"(?m)^(?=\\*+(?:{special}))", r"\\", piece) for piece, special in _stretches(text))


def unescape(text: str) -> str:
    if "\\" not in text:
        return text
    return "".join(re.sub(rf"(?m)^\\(?=\\*+(?:{special}))", "", piece) for piece, special in _stretches(text))


def conflict_line(text: str) -> int | None:
    """The line of the first conflict marker, counted from 1."""
    marker = re.search(r"^(?:<{7}|>{7}) ", text, re.M) if "<<<<<<< " in text or ">>>>>>> " in text else None
    return text.count("\n", 0, marker.start()) + 1 if marker else None


def check_resolved(path: Path, text: str) -> None:
    if line := conflict_line(text):
        raise ExomemoryError("git_conflict", f"{path}:{line}: resolve the git conflict there first")


def without_conflict_markers(text: str) -> str:
    return re.sub(rf"(?m)^{CONFLICT}.*\n?", "", text)
