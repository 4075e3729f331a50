"""Finds the entries that a person has commented out, metadata comments and all."""

import re

from exomemory.store.entries.labels import BULLET

_HEADING = r"#{1,6} "
_OPENER = re.compile(rf"<!--\s*+(?:{_HEADING}|{BULLET})")
_MARKS = re.compile(r"<!--|-->")
_LINE_END = re.compile(r"[ \t\r]*+$", re.M)
# After a `-->` in the heading or text of a saved entry comes that entry's metadata, or its closing comment.
_INSIDE_AN_ENTRY = re.compile(r"[^\n]*\n<!-- refs:|(?>[^\n]*\n(?!<!--|- ))*+[^\n]*\n<!-- end: ")


def end_of_commented_entries(text: str, start: int) -> int | None:
    """The end of the line that closes the comment at `start`, if that begins with a heading or a bullet.

    HTML would end it at the first `-->`, but whoever puts marks around an entry means the whole of it.
    """
    if not _OPENER.match(text, start):
        return None
    inner = None
    for mark in _MARKS.finditer(text, start + len("<!--")):
        if mark[0] == "<!--":
            if inner is not None or _OPENER.match(text, mark.start()):
                return None  # ours was never closed, and must not swallow the rest of the file
            inner = mark.start()
        elif inner is not None:
            if "\n" in text[inner : mark.start()]:
                return None
            inner = None
        elif _LINE_END.match(text, mark.end()):  # any other is an arrow in the text
            inside = _INSIDE_AN_ENTRY.match(text, mark.end())
            return None if inside else text.find("\n", mark.end()) + 1 or len(text)
    return None
