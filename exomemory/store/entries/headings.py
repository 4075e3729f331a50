"""An entry's heading, which holds its date and its title."""

import re
from datetime import date

from exomemory.memory import Memory
from exomemory.store.entries.escaping import hide_nul
from exomemory.text.dates import split_date
from exomemory.text.normalise import one_line

_AFTER_DATE = r"(?:\]|\*\*)?(?: ?[(（][月火水木金土日A-Za-z]{1,9}[)）])?(?:[:：]| +[-–—|] | +[:：]| |$)"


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
