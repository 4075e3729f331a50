"""Groups Markdown's blocks into passages, each of which makes sense as one note under the headings above it."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from exomemory.formats.blocks import Block, Shape, bullet_text, heading_text, split

_LABEL_CHARS = 200  # a longer line is prose, and would swamp the title of every note under it
_AFTERTHOUGHT = re.compile(r"(?i)\**(?:why|how to apply|rationale|理由)\**[:：]")
# The parts of one entry in a decision log.
_DECISION_PART = re.compile(
    r"(?i)(?:rationale|implementation(?: details)?|implications|consequences|alternatives(?: considered)?"
    r"|理由|根拠|実装詳細|影響)[:：]?$"
)


class Passage(NamedTuple):
    start: int
    end: int
    text: str
    context: tuple[Block, ...]  # the headings and the lead-in that it stands under, outermost first
    bullet: bool = False  # `text` is that of a single bullet, without the mark


def label(lines: Sequence[str], block: Block) -> str:
    """What a heading or a lead-in says."""
    return heading_text(lines[block.start])


def passages(lines: Sequence[str], first: int = 0, *, decisions: bool = False) -> list[Passage]:
    """All the content from line `first` on. A heading with nothing under it is a passage itself."""
    blocks = list(split(lines, first))
    found: list[Passage] = []
    headings: list[tuple[Block, tuple[Block, ...]]] = []
    path: tuple[Block, ...] = ()
    for heading, body in _sections(lines, blocks, decisions):
        if heading and len(lines[heading.start]) > _LABEL_CHARS:
            body = [heading._replace(shape=Shape.PARAGRAPH), *body]
            path = tuple(above for above in path if above.level < heading.level)
        elif heading:
            path = tuple(above for above in path if above.level < heading.level)
            headings.append((heading, path))
            path = (*path, heading)
        if any(block.shape is Shape.HEADING for block in body):  # a decision, with its parts
            content = [block for block in body if block.shape not in (Shape.RULE, Shape.HEADING)]
            start = next(block.start for block in body if block.shape is not Shape.RULE)
            if content:
                found.append(_passage(lines, Block(Shape.PARAGRAPH, start, content[-1].end), path))
        else:
            found += _grouped(lines, body, path)
    used = {label(lines, block) for block in {block for passage in found for block in passage.context}}
    used.update(label(lines, block) for block in {block for _, above in headings for block in above})
    for heading, above in headings:
        text = label(lines, heading)
        if text and text not in used:
            found.append(Passage(heading.start, heading.end, text, above))
    return sorted(found, key=lambda passage: passage.start)


def _sections(lines: Sequence[str], blocks: list[Block], decisions: bool) -> Iterator[tuple[Block | None, list[Block]]]:
    heading: Block | None = None
    body: list[Block] = []
    for block in blocks:
        if block.shape is Shape.HEADING and not (decisions and heading and _DECISION_PART.match(label(lines, block))):
            yield heading, body
            heading, body = block, []
        else:
            body.append(block)
    yield heading, body


def _grouped(lines: Sequence[str], body: list[Block], path: tuple[Block, ...]) -> Iterator[Passage]:
    groups: list[tuple[Block, tuple[Block, ...]]] = []
    context = path
    whole_list = False  # the list's introduction is too long for a title, so the two stay together
    for index, block in enumerate(body):
        before = body[index - 1] if index else None
        following = body[index + 1] if index + 1 < len(body) else None
        if block.shape is Shape.RULE:
            whole_list = False
            continue
        if block.shape is Shape.BULLET:
            joins = whole_list
        else:
            joins = before is not None and _belongs(lines, block, before)
            whole_list = False
            if not (joins and before and before.shape is Shape.BULLET):
                context = path
        if block.shape is Shape.PARAGRAPH and following and following.shape is Shape.BULLET and _leads_in(lines, block):
            if not joins and block.end == block.start + 1 and len(lines[block.start]) <= _LABEL_CHARS:
                context = (*path, block)
                continue
            whole_list = True
        if joins:
            first, above = groups[-1]
            groups[-1] = Block(Shape.PARAGRAPH, first.start, block.end), above
        else:
            groups.append((block, context))
    return (_passage(lines, block, above) for block, above in groups)


def _belongs(lines: Sequence[str], block: Block, before: Block) -> bool:
    if before.shape is Shape.RULE:
        return False
    if block.shape is Shape.PARAGRAPH and _AFTERTHOUGHT.match(lines[block.start]):
        return True
    if block.shape is Shape.PARAGRAPH:
        return before.shape is Shape.PARAGRAPH and _leads_in(lines, before)
    if lines[block.start].lstrip().startswith("<!--"):
        return False
    return before.shape is Shape.PARAGRAPH or (before.shape is Shape.BULLET and _leads_in(lines, before))


def _leads_in(lines: Sequence[str], block: Block) -> bool:
    last = lines[block.end - 1].strip()
    bold = last.startswith("**") and last.endswith("**") and last.count("**") == 2
    return bold or last.rstrip("*_").endswith((":", "："))


def _passage(lines: Sequence[str], block: Block, context: tuple[Block, ...]) -> Passage:
    own = lines[block.start : block.end]
    bullet = block.shape is Shape.BULLET
    return Passage(block.start, block.end, bullet_text(own) if bullet else "\n".join(own), context, bullet)
