"""Comments, which a reader of the page never sees. They are no part of a note, and they stay in the file."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from exomemory.markdown.blocks import FENCE, bullet_mark, closes
from exomemory.text.comments import as_html

_CODE_OR_COMMENT = re.compile(r"(`++)[^`]*+\1|<!--")
_REGION_MARK = re.compile(r"(?i)(?<![a-z])(?:(?P<start>start|begin)|end)(?![a-z])|(?P<ja>開始|ここから)|終了|ここまで")
_MARKER_CHARS = 120


class Uncommented(NamedTuple):
    lines: list[str]  # as many as there were
    hidden: dict[int, str]  # by the index of a line, what was taken out of it
    unclosed: int | None = None  # the line of a comment that never ends, which is read as text


def without_comments(lines: Sequence[str], first: int = 0) -> Uncommented:
    lines = [*lines[:first], *as_html("\n".join(lines[first:])).split("\n")][: len(lines)]
    shown, hidden, unclosed = list(lines), dict[int, str](), None
    closers = _next_closers(lines) if any("<!--" in line for line in lines) else []
    fence, inside = "", False
    for at in range(first, len(closers)):
        line = lines[at]
        if fence:
            fence = "" if closes(line, fence) else fence
        elif not inside and (opened := FENCE.match(line, len(bullet_mark(line)))):
            fence = opened[1]
        elif inside or "<!--" in line:
            closer, before_blank = closers[at]
            # As in Markdown, a comment that starts in the middle of a paragraph must end within it.
            opens_line = line[len(bullet_mark(line)) :].lstrip().startswith("<!--")
            shown[at], taken, inside = _cut(line, inside, may_stay_open=closer and (opens_line or before_blank))
            if taken:
                hidden[at] = taken
            elif opens_line and unclosed is None:
                unclosed = at
    return Uncommented(shown, hidden, unclosed)


def regions(found: Uncommented) -> list[range]:
    """The lines between markers such as `<!-- gen:start -->` and `<!-- gen:end -->`, which a tool writes."""
    spans, start = [], None
    for at, comment in found.hidden.items():
        if len(comment) > _MARKER_CHARS or found.lines[at].strip() or not (mark := _REGION_MARK.search(comment)):
            continue
        if mark.lastgroup:
            start = at
        elif start is not None:
            spans.append(range(start, at))
            start = None
    return spans


def _next_closers(lines: Sequence[str]) -> list[tuple[bool, bool]]:
    """For each line: whether a later one holds `-->`, and whether one does before the next blank line."""
    found, anywhere, near = [], False, False
    for line in reversed(lines):
        found.append((anywhere, near))
        anywhere, near = anywhere or "-->" in line, (near or "-->" in line) and bool(line.strip())
    return found[::-1]


def _cut(line: str, inside: bool, *, may_stay_open: bool) -> tuple[str, str, bool]:
    """What is left of the line, what was taken out, and whether a comment is open at its end."""
    spans = [(0, _end(line, 0))] if inside else []
    at = spans[0][1] if spans else 0
    while at >= 0 and (found := _CODE_OR_COMMENT.search(line, at)):
        at = found.end() if found[1] else _end(line, found.start())
        if not found[1] and (at >= 0 or may_stay_open):
            spans.append((found.start(), at))
    still_open = bool(spans) and spans[-1][1] < 0
    spans = [(start, len(line) if end < 0 else end) for start, end in spans]
    edges = [0, *(edge for span in spans for edge in span), len(line)]
    head, *rest = (line[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    tail = "".join(rest)
    left = head + (tail.lstrip() if not head or head[-1].isspace() else tail)
    return left.rstrip(), " ".join(line[start:end] for start, end in spans), still_open


def _end(line: str, start: int) -> int:
    closer = line.find("-->", start)
    return closer + len("-->") if closer >= 0 else -1
