"""The fallback classifier: a note's kind and importance, with no model call."""

import re

from exomemory.memory import Kind

_CUES = (
    (Kind.DECISION, 6, re.compile(r"\b(?:chose|decided|went with)\b|ことにした|採用|決めた|決定")),
    (Kind.PREFERENCE, 6, re.compile(r"\b(?:always|never|prefers?|don't|do not)\b|ください|ほしい|好む|必ず|こと。?$")),
    (Kind.EPISODE, 4, re.compile(r"^\w+ed\b|\b(?:yesterday|today)\b|\d{4}-\d\d-\d\d|昨日|今日|した。?$")),
)


def classify(text: str) -> tuple[Kind, int]:
    """The kind of a note and its importance, from 1 to 10."""
    head = text[:400].lower()
    return next(((kind, importance) for kind, importance, cue in _CUES if cue.search(head)), (Kind.KNOWLEDGE, 5))
