"""The lines above a list of preferences that say what its bullets mean, such as `【禁止事項】` or `Never do these.`"""

import re
from typing import NamedTuple

from exomemory.text import lists
from exomemory.text.normalise import clip

BULLET = rf"{lists.BULLET}|{lists.STEP}"
NEUTRAL_HEADING = "Other Preferences"
LIST_END = "<!-- end of list -->"  # keeps a label from what follows, once the entry that did so is gone
PLACEHOLDERS = ("(not configured yet)", "(no entries yet)")
# These say nothing about the bullets under them. The first three are the original plugin's.
_NEUTRAL = ("communication style", "code style", "workflow", NEUTRAL_HEADING.lower())
# A command puts its bullets at the end of the file, whatever stands there, and gives them a `seq` or a `restored`.
_TYPED = rf"(?:{BULLET})(?![^\n]*\| (?:seq|restored): \d)[ \t]*+(?!{'|'.join(map(re.escape, PLACEHOLDERS))})\S"
LABELLED = re.compile(rf"\s*+(?:{_TYPED}|{LIST_END})")  # what a label can stand above


class Label(NamedTuple):
    start: int  # of its lines, which are no memory
    marked: str  # such as `【禁止事項】`, which holds until the next one
    lead_in: str  # holds for one list


def words(line: str) -> str:
    """A heading's or a label's words, without emphasis or the colon. Empty if they are neutral."""
    said = clip(line.strip().rstrip(":：*_ ").lstrip("*_ "), lists.LABEL_CHARS)
    return "" if said.lower() in _NEUTRAL else said


def at_end(text: str, start: int, end: int, *, marked_only: bool = False) -> Label:
    """The label that the text from `start` to `end` ends in, given that a list or a lead-in comes next."""
    lines = text[start:end].rstrip().split("\n")
    first = len(lines)
    if not marked_only and re.search(r"\w", lines[-1]) and not lists.is_marked_label(lines[-1]):
        first -= 1
        while first and _is_wrapped(lines[first - 1], lines[first]):
            first -= 1
    lead_in = " ".join(lines[first:])
    if len(lead_in) > lists.LABEL_CHARS:  # a memory of its own, whose end says most about the list
        return Label(end, "", words(re.split(r"(?<=[.!?] )|(?<=[。！？])(?=.)", lead_in.strip())[-1]))
    above = next((number for number in reversed(range(first)) if lines[number].strip()), None)
    marked = ""
    if above is not None and lists.is_marked_label(lines[above]):
        first, marked = above, words(lines[above])
    if first == len(lines):
        return Label(end, "", "")
    return Label(start + sum(len(line) + 1 for line in lines[:first]), marked, words(lead_in))


def _is_wrapped(previous: str, line: str) -> bool:
    is_text = bool(previous.strip()) and not lists.is_marked_label(previous)
    return is_text and not lists.labels_next_bullet(previous, line)
