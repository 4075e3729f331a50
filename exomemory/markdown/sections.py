"""Finds what each block stands under: headings, labels such as `【禁止事項】`, and tags such as `<frontend>`."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from exomemory.markdown.blocks import Block, Shape, bullet_text, heading_text, match_tag
from exomemory.markdown.lists import LABEL_CHARS, announces
from exomemory.text.normalise import clean, one_line

# The parts of one entry in a decision log.
_DECISION_PART = (
    r"(?i)(?:rationale|implementation(?: details)?|implications|consequences|alternatives(?: considered)?"
    r"|理由|根拠|実装詳細|影響)[:：]?$"
)
_POINTS_AHEAD = r"(?i)\b(?:the following|below|these)\b[^.]{0,40}\.?$|(?:以下|下記|次の)[^。]{0,40}。?$"
_LAYOUT_TAGS = ("details", "div", "p", "br", "hr", "center", "section")  # they say nothing


class Section(NamedTuple):
    path: tuple[Block, ...]  # outermost first
    body: list[Block]


def label(lines: Sequence[str], block: Block) -> str:
    """What a heading, a tag or a lead-in says."""
    if block.shape is Shape.OPENING_TAG:
        return "" if _tag_name(lines, block) in _LAYOUT_TAGS else clean(lines[block.start].strip()[1:-1])
    if block.shape is Shape.HEADING:
        return clean(heading_text(lines[block.start]))
    if block.shape is Shape.BULLET:
        return clean(bullet_text(lines[block.start : block.end]))
    return re.sub(r"</?summary>", "", one_line(clean(" ".join(lines[block.start : block.end]))))


def fits_a_label(lines: Sequence[str], block: Block) -> bool:
    return sum(len(line.strip()) for line in lines[block.start : block.end]) <= LABEL_CHARS


def points_ahead(line: str) -> bool:
    """`Avoid these.` or `次の操作は禁止。`"""
    return bool(re.search(_POINTS_AHEAD, line.strip()[-LABEL_CHARS:]))


def introduces(lines: Sequence[str], block: Block) -> bool:
    """Whether a paragraph says that it is about what follows."""
    last = lines[block.end - 1].strip()
    return block.shape is Shape.PARAGRAPH and (announces(last) or points_ahead(last))


def sections(
    lines: Sequence[str], blocks: list[Block], regions: Sequence[range], *, decisions: bool
) -> Iterator[Section]:
    """One for each change of path, even if it has no body. A heading in one of the `regions` ends with it."""
    path: list[Block] = []
    body: list[Block] = []
    ahead = list(reversed(regions))
    outside: list[Block] | None = None  # while in a region, the path before it
    after_tag = False
    for block in _with_tags_paired(lines, blocks):
        if after_tag and block.shape is not Shape.OPENING_TAG and path and path[-1].shape is Shape.PARAGRAPH:
            path.pop()  # it introduced the tags that have just ended
        after_tag = block.shape is Shape.CLOSING_TAG
        while ahead and block.start >= ahead[-1].stop:
            if outside is not None and outside != path and body:
                yield Section(tuple(path), body)
                path, body = outside, []
            ahead.pop()
            outside = None
        if ahead and outside is None and block.start in ahead[-1]:
            outside = list(path)
        part = decisions and path and block.shape is Shape.HEADING and re.match(_DECISION_PART, label(lines, block))
        if part or block.shape not in (Shape.HEADING, Shape.LABEL, Shape.OPENING_TAG, Shape.CLOSING_TAG):
            body.append(block)
            continue
        before = tuple(path)
        _leave(lines, path, block, empty=not body)
        # `Never do the following:` also governs the smaller headings, or the tags, right below it.
        deeper = len(path) == len(before) and block.shape is not Shape.CLOSING_TAG and block.level != 1
        if deeper and body and introduces(lines, body[-1]) and fits_a_label(lines, body[-1]):
            path.append(body.pop()._replace(level=max(block.level - 1, 0)))
        yield Section(before, body)
        body = []
        if not fits_a_label(lines, block):
            body.append(block._replace(shape=Shape.PARAGRAPH))
        elif block.shape is not Shape.CLOSING_TAG:
            path.append(block)
    yield Section(tuple(path), body)


def _leave(lines: Sequence[str], path: list[Block], block: Block, *, empty: bool) -> None:
    """Takes from `path` what `block` ends. `empty`: nothing stood between the last of `path` and `block`."""
    if block.shape is Shape.CLOSING_TAG:
        while path and path.pop().shape is not Shape.OPENING_TAG:
            pass
    elif block.shape is Shape.HEADING:
        while path and path[-1].shape is not Shape.OPENING_TAG and not 0 < path[-1].level < block.level:
            path.pop()
    elif block.shape is Shape.LABEL:
        marks: list[str] = []  # of the labels that `path` ends with, innermost first
        while len(marks) < len(path) and (above := path[-1 - len(marks)]).shape is Shape.LABEL:
            marks.append(label(lines, above)[0])
        mark = label(lines, block)[0]
        ended = marks.index(mark) + 1 if mark in marks else int(bool(marks) and not empty)
        del path[len(path) - ended :]


def _tag_name(lines: Sequence[str], block: Block) -> str:
    return found[2].lower() if (found := match_tag(lines[block.start])) else ""


def _with_tags_paired(lines: Sequence[str], blocks: list[Block]) -> list[Block]:
    """A tag that is never closed, such as `<禁止事項>`, is a label. One that closes nothing is only a break."""
    result, opened = list(blocks), list[tuple[str, int]]()
    for at, block in enumerate(blocks):
        if block.shape is Shape.OPENING_TAG:
            name = _tag_name(lines, block)
            opened.append((name, at))
            result[at] = block._replace(shape=Shape.RULE if name in _LAYOUT_TAGS else Shape.LABEL)
        elif block.shape is Shape.CLOSING_TAG:
            name = _tag_name(lines, block)
            depth = next((depth for depth in reversed(range(len(opened))) if opened[depth][0] == name), None)
            if depth is None:
                result[at] = block._replace(shape=Shape.RULE)
            else:
                result[opened[depth][1]] = blocks[opened[depth][1]]
                del opened[depth:]
    return result
