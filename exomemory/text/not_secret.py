"""The mark that a user writes after a value to say that it is no secret.

It is part of the text, so it holds wherever the text goes: into an export, a request or another machine's store.
"""

import re
from collections.abc import Sequence

MARK = "[not-secret]"
HOW_TO_KEEP = f"if it is no secret, write {MARK} right after the value"

_MARK = r"[ 　]?\\?\[(?i:not[- ]secret)"  # MEMORY.md escapes its bracket
_WORD_CHARS = 200  # the mark may follow the rest of the value's word, as in a URL


def may_hold_mark(text: str) -> bool:
    return "[not" in text.lower()


def marked_values(text: str, spans: Sequence[tuple[int, int]]) -> set[str]:
    """Those of the values at `spans`, which are in order, that have a mark. One speaks only for the last before it."""
    inside, after = re.compile(_MARK), re.compile(rf"[^\s\[]{{0,{_WORD_CHARS}}}+{_MARK}")
    limits = [start for start, _ in spans[1:]] + [len(text)]
    values = set()
    for (start, end), limit in zip(spans, limits, strict=False):
        if mark := inside.search(text, start, end):
            values |= {text[start:end], text[start : mark.start()]}
        elif after.match(text, end, limit):
            values.add(text[start:end])
    return values


def safe_cut(line: str, cut: int) -> int:
    """Where to cut `line`, at or before `cut`, so that no value is left without its mark."""
    near = line[: cut + _WORD_CHARS]
    if may_hold_mark(near):
        for marked in re.finditer(rf"(?<![!-~])[!-~]+?[^\s!-~]{{0,8}}{_MARK}\]", near):
            if marked.start() < cut < marked.end():
                return marked.start()
    return cut
