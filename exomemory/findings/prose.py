"""The part of a note that states things, and a place in it."""

import re
from typing import NamedTuple

from exomemory.memory import Memory

_FENCED = re.compile(r"^[ \t]*+(`{3,}+(?!.*`)|~{3,}+).*+(?s:.*?)(?:^[ \t]*+\1|\Z)|<!--(?s:.*?)(?:-->|\Z)", re.M)
_CODE_SPAN = re.compile(r"(`{1,2}+)[^`\n]{1,300}+\1")


class Spot(NamedTuple):
    memory: Memory
    offset: int  # in its text
    detail: str = ""  # what to say after the file and line


def prose(text: str) -> str:
    """`text` with its fenced code and comments blanked, so that an offset in one holds in the other."""
    return _FENCED.sub(_blank, text) if "```" in text or "~~~" in text or "<!--" in text else text


def without_code(text: str) -> str:
    """`prose`, with code spans blanked too."""
    return _CODE_SPAN.sub(_blank, prose(text))


def line_at(text: str, offset: int) -> str:
    end = text.find("\n", offset)
    return text[text.rfind("\n", 0, offset) + 1 : end if end >= 0 else None]


def _blank(found: re.Match[str]) -> str:
    return "\n" * len(found[0]) if "\n" in found[0] else " " * len(found[0])
