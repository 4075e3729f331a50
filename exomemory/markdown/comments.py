"""Blocks that are commented out, with `<!-- -->`, Obsidian's `%% %%` or `[//]: # ( )`.

They are no part of a note, and they stay in the file. A comment starts its line. A marker inside a sentence or in code
is text, since a rule may well be about `<!-- toc -->` or `%%i`.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from exomemory.markdown.blocks import FENCE, bullet_mark, closes, indent_of, item_mark

_OPENERS = ("<!--", "%%", "[//]:", "[comment]:")
_ONE_LINE = r"(?>(?:<!--.*?-->|%%.*?%%)\s*)++(?:-->\s*)?|\[(?://|comment)\]: (?:#|<>) .*"
_REGION_MARK = r"(?i)(?<![a-z])(?:(?P<start>start|begin)|end)(?![a-z])|(?P<ja>開始|ここから)|終了|ここまで"
_MARKER_CHARS = 120
_CODE_INDENT = 4


class Uncommented(NamedTuple):
    lines: list[str]  # as many as there were
    comments: dict[int, str]  # by the index of a line, what was taken out of it
    unclosed: int | None = None  # the line of a comment that never ends, which is read as text

    def regions(self) -> list[range]:
        """The lines between markers such as `<!-- gen:start -->` and `<!-- gen:end -->`, which a tool writes."""
        spans, start = [], None
        for at, comment in self.comments.items():
            if len(comment) > _MARKER_CHARS or self.lines[at].strip() or not (mark := re.search(_REGION_MARK, comment)):
                continue
            if mark.lastgroup:
                start = at
            elif start is not None:
                spans.append(range(start, at))
                start = None
        return spans


def without_comments(lines: Sequence[str], first: int = 0) -> Uncommented:
    """`lines`, with those that are commented out from `first` on left blank."""
    shown, comments, unclosed = list(lines), dict[int, str](), None
    text = "\n".join(lines)
    if not any(opener in text for opener in _OPENERS):
        return Uncommented(shown, comments)
    fence, in_list, in_code = "", False, False
    for at, line in enumerate(lines[first:], first):
        if at in comments or not line.strip():
            continue
        if fence:
            fence = "" if closes(line, fence) else fence
            continue
        mark, indent = item_mark(line), indent_of(line)
        in_list = bool(mark) or (in_list and indent > 0)
        in_code = indent >= _CODE_INDENT and not in_list and (in_code or not at or not lines[at - 1].strip())
        rest = line[len(mark) :].strip()
        if opened := FENCE.match(rest):
            fence = opened[1]
        elif rest.startswith(_OPENERS) and not in_code:
            if end := _end(lines, at, rest):
                last, column = end
                comments |= {each: lines[each] for each in range(at, last)} | {last: lines[last][:column]}
                shown[at : last + 1] = [""] * (last - at) + [lines[last][column:].strip()]
                if mark and last + 1 < len(lines) and lines[last + 1].strip() and indent_of(lines[last + 1]) > indent:
                    shown[at], comments[at] = mark.rstrip(), rest  # what is nested in the item must not join another
            elif unclosed is None and not mark and rest.startswith("<!--") and "-->" not in rest:
                unclosed = at
    return Uncommented(shown, comments, unclosed)


def _end(lines: Sequence[str], at: int, opening: str) -> tuple[int, int] | None:
    """The line and column where the comment that starts with `opening` ends. None if it is text."""
    if re.fullmatch(_ONE_LINE, opening):
        return at, len(lines[at])
    opener, closer = ("%%", "%%") if opening.startswith("%%") else ("<!--", "-->")
    if not opening.startswith(opener) or closer in opening[len(opener) :]:
        return None
    is_item = bool(item_mark(lines[at]))
    may_be_a_word = opener == "%%" and bool(opening[2:3].strip())  # such as `%%time`
    for last in range(at + 1, len(lines)):
        line = lines[last]
        leaves_item = is_item and item_mark(line) and indent_of(line) <= indent_of(lines[at])
        if leaves_item or (may_be_a_word and (bullet_mark(line) or not line.strip())):
            return None
        if opener == "%%":
            if "%%" in line:
                return (last, len(line)) if line.count("%%") == 1 and line.rstrip().endswith("%%") else None
            continue
        # Whoever puts marks around some lines means all of them, even if one holds a comment of its own.
        depth = 0
        for mark in re.finditer("<!--|-->", line):
            if mark[0] == closer and not depth:
                return last, mark.end()
            depth = int(mark[0] == opener)
        if depth:
            return None  # this one was never closed, and must not take the end of the next
    return None
