"""Whether a file still says what a memory says, told without parsing it."""

import os
import re
from contextlib import suppress

from exomemory.memory import Memory
from exomemory.text.decoding import decode
from exomemory.text.lists import BULLET, STEP

_MOST_BYTES = 200_000  # a hook has no time for more, and what lies beyond counts as not said


def read(path: str) -> str:
    """Empty if it cannot be read."""
    if os.path.isfile(path):
        with suppress(OSError), open(path, "rb") as file:
            return decode(file.read(_MOST_BYTES)).text
    return ""


def lines_of(text: str) -> set[str]:
    """Without their indents and list marks."""
    return {line.strip() for line in re.sub(rf"(?m)^[ \t]*+(?:{BULLET}|{STEP})", "", text).splitlines()} - {""}


def holds(lines: set[str], memory: Memory) -> bool:
    """Whole lines are compared, since `port 80` is part of `port 8080`."""
    return lines_of(memory.text) <= lines
