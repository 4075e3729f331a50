"""Cuts Markdown into its top-level blocks, by line number, so that one can be replaced and no other line moves.

It is more forgiving than CommonMark where people are: `・` starts a bullet, and an indented paragraph is a paragraph.
"""

import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from exomemory.markdown.lists import BULLET, STEP, is_marked_label, labels_next_bullet

_HEADING = re.compile(r" {0,3}(#{1,6})(?:[ \t　\xa0]+|$)")
_UNDERLINE = re.compile(r" {0,3}(?:={3,}|-{3,})\s*$")
_RULE = re.compile(r"\s*+([-*_])(?>[ \t]*+\1){2,}+\s*$")
_BULLET = re.compile(rf"\s*+(?:(?:{BULLET})[ \t　\xa0]*|[-*+–]$)")
_STEP = re.compile(rf"\s*+(?:{STEP}|\d{{1,9}}[.)]$)")
_CONFLICT = re.compile(r"(?:<{7}|\|{7}|={7}|>{7})(?: |$)")  # left by a git merge
# A log's entries are often written line under line, each with its stamp: `[2026-03-05 09:30:00] - …`.
STAMP = re.compile(r"\[(\d{4}-\d\d-\d\d)[^\]]{0,24}\](?![(\[])")
FENCE = re.compile(r"\s*+(`{3,}+(?=[^`]*$)|~{3,}+)")
# Alone on its line. The tags of an HTML table, list or picture are part of the text.
_TAG = (
    r"(?i)\s*+<(/?)(?!(?:t(?:able|head|body|[rdh])|[uo]l|li|pre|code|img|a|summary)[ >])"
    r"([^\W\d][\w:.-]{0,63}+)(?: [^<>]{0,130}(?<!/))?>\s*$"
)


class Shape(Enum):
    HEADING = auto()
    LABEL = auto()  # a line such as `【禁止事項】`
    OPENING_TAG = auto()
    CLOSING_TAG = auto()
    BULLET = auto()  # with all that is nested in it
    STEPS = auto()  # a whole numbered list: one step means little without the others
    PARAGRAPH = auto()
    FIGURE = auto()  # a fence or a table
    RULE = auto()  # a line across the page, a conflict marker, or a bullet with nothing in it


class Block(NamedTuple):
    shape: Shape
    start: int  # indices of lines; `end` is past the last that is not blank
    end: int
    level: int = 0  # of a heading


def split(lines: Sequence[str], at: int = 0) -> Iterator[Block]:
    """`lines` have no line ends or comments. Every line that is not blank lands in exactly one block."""
    while at < len(lines):
        if not lines[at].strip():
            at += 1
            continue
        block = _block(lines, at)
        yield block
        at = block.end


def heading_text(line: str) -> str:
    text = line[mark.end() :].strip() if (mark := _HEADING.match(line)) else line.strip()
    bare = text.rstrip("#")
    return bare.strip() if bare[-1:].isspace() else text  # `## Title ##`, but not `## C#`


def match_tag(line: str) -> re.Match[str] | None:
    """A line such as `<frontend>`: the groups are its `/`, if any, and its name."""
    return re.match(_TAG, line) if line.lstrip().startswith("<") else None


def is_table_rule(line: str) -> bool:
    """The line under a table's header."""
    return bool(re.match(r"\s*+\|[\s|:-]*+$", line))


def is_rule(line: str) -> bool:
    return bool(_RULE.match(line))


def bullet_mark(line: str) -> str:
    """The indent, mark and space that start a bullet; "" for any other line."""
    return mark[0] if (mark := _BULLET.match(line)) else ""


def item_mark(line: str) -> str:
    """The same, for a bullet or a numbered step."""
    return mark[0] if (mark := _BULLET.match(line) or _STEP.match(line)) else ""


def items(lines: Sequence[str], steps: Block) -> Iterator[Block]:
    """The steps of a numbered list, each as a bullet."""
    at = steps.start
    while at < steps.end:
        yield (item := Block(Shape.BULLET, at, _item_end(lines, at, item_mark(lines[at]))))
        at = _next_filled(lines, item.end)


def bullet_margin(mark: str) -> int:
    """How far the later lines of a bullet are indented."""
    return max(len(mark.expandtabs(4)), indent_of(mark) + 2)


def bullet_text(lines: Sequence[str]) -> str:
    mark = item_mark(lines[0])
    margin = bullet_margin(mark)
    return "\n".join([lines[0][len(mark) :], *(line[min(margin, _spaces(line)) :] for line in lines[1:])])


def _spaces(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def indent_of(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip())].replace("　", "  ").expandtabs(4))


def _block(lines: Sequence[str], at: int) -> Block:
    line = lines[at]
    if heading := _HEADING.match(line):
        return Block(Shape.HEADING, at, at + 1, len(heading[1]))
    if _RULE.match(line) or _CONFLICT.match(line):
        return Block(Shape.RULE, at, at + 1)
    if mark := bullet_mark(line):
        end = _item_end(lines, at, mark)
        empty = end == at + 1 and (not line[len(mark) :].strip() or _RULE.match(line, len(mark)))
        return Block(Shape.RULE if empty else Shape.BULLET, at, end)
    if _STEP.match(line):
        end = following = at
        while following < len(lines) and (step := _STEP.match(lines[following])):
            end = _item_end(lines, following, step[0])
            following = _next_filled(lines, end)
        return Block(Shape.STEPS, at, end)
    if fence := FENCE.match(line):
        closers = (i for i in range(at + 1, len(lines)) if closes(lines[i], fence[1]))
        return Block(Shape.FIGURE, at, _through(closers, lines))
    if tag := match_tag(line):
        return Block(Shape.CLOSING_TAG if tag[1] else Shape.OPENING_TAG, at, at + 1)
    table = line.lstrip().startswith("|")
    if not table and _is_underlined(lines, at):
        return Block(Shape.HEADING, at, at + 2, 1 if "=" in lines[at + 1] else 2)
    if is_marked_label(line):
        return Block(Shape.LABEL, at, at + 1)
    end = at + 1
    while end < len(lines) and _runs_on(lines, end):
        end += 1
    return Block(Shape.FIGURE if table else Shape.PARAGRAPH, at, end)


def _is_underlined(lines: Sequence[str], at: int) -> bool:
    """A sentence above `---` is followed by a rule, and is no heading."""
    return at + 1 < len(lines) and bool(_UNDERLINE.match(lines[at + 1])) and lines[at].rstrip()[-1:] not in ".。"


def _through(closers: Iterator[int], lines: Sequence[str]) -> int:
    """What is never closed runs to the last line with anything on it."""
    last = next(closers, None)
    return 1 + (next(i for i in reversed(range(len(lines))) if lines[i].strip()) if last is None else last)


def closes(line: str, fence: str) -> bool:
    bare = line.strip()
    return bare.startswith(fence) and not bare.strip(fence[0])


def _runs_on(lines: Sequence[str], at: int) -> bool:
    line = lines[at]
    if at + 1 < len(lines) and lines[at + 1].startswith("===") and _is_underlined(lines, at):
        return False
    starts = (_HEADING, _BULLET, _STEP, _RULE, _CONFLICT, STAMP, FENCE)
    return bool(line.strip()) and not (
        any(start.match(line) for start in starts) or is_marked_label(line) or match_tag(line)
    )


def _wraps(lines: Sequence[str], at: int) -> bool:
    """Whether a line that is not indented is the rest of the item above it."""
    line, following = lines[at], _next_filled(lines, at + 1)
    if not _runs_on(lines, at) or line.lstrip().startswith("|"):
        return False
    above_list = following < len(lines) and (_BULLET.match(lines[following]) or _STEP.match(lines[following]))
    return not (above_list and labels_next_bullet(lines[at - 1], line))


def _next_filled(lines: Sequence[str], at: int) -> int:
    while at < len(lines) and not lines[at].strip():
        at += 1
    return at


def _item_end(lines: Sequence[str], at: int, mark: str) -> int:
    margin = indent_of(lines[at])
    fence = opened[1] if (opened := FENCE.match(lines[at], len(mark))) else ""
    end = at + 1
    while (following := _next_filled(lines, end)) < len(lines):
        line = lines[following]
        indent = indent_of(line)
        if indent <= margin + 1 and not fence and bullet_mark(line):  # one space more is a slip, not a nesting
            break
        if indent <= margin and fence:
            # Code that was pasted without its indent stays in the item, if an indented fence closes it.
            following = next((i for i in range(following, len(lines)) if fence[:3] in lines[i]), at)
            if following == at or indent_of(line := lines[following]) <= margin or not closes(line, fence):
                break
        elif indent <= margin and (following > end or not _wraps(lines, following)):
            break
        if fence:
            fence = "" if closes(line, fence) else fence
        elif opened := FENCE.match(line):
            fence = opened[1]
        end = following + 1
    return end
