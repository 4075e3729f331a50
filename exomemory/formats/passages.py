"""Groups Markdown's blocks into passages, each of which makes sense as one note under the labels above it."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from exomemory.formats.blocks import Block, Shape, bullet_text, split
from exomemory.formats.sections import fits_a_label, introduces, label, sections
from exomemory.text.lists import announces, is_short_label

_AFTERTHOUGHT = re.compile(r"(?i)\**(?:why|how to apply|rationale|理由)\**[:：]")


class Passage(NamedTuple):
    start: int
    end: int
    text: str
    context: tuple[Block, ...]  # the headings, labels, tags and lead-in that it stands under, outermost first
    bullet: bool = False  # `text` is that of a single bullet, without the mark


def passages(lines: Sequence[str], first: int = 0, *, decisions: bool = False) -> list[Passage]:
    """All the content from line `first` on. A heading or a label with nothing under it is a passage itself."""
    found: list[Passage] = []
    paths = []
    for path, body in sections(lines, list(split(lines, first)), decisions=decisions):
        paths.append(path)
        if any(block.shape is Shape.HEADING for block in body):  # a decision, with its parts
            content = [block for block in body if block.shape not in (Shape.RULE, Shape.HEADING)]
            start = next(block.start for block in body if block.shape is not Shape.RULE)
            if content:
                found.append(passage_of(lines, Block(Shape.PARAGRAPH, start, content[-1].end), path))
        else:
            found += _grouped(lines, body, path)
    above = {block for each in found for block in each.context} | {block for path in paths for block in path[:-1]}
    used = {label(lines, block) for block in above}
    for path in dict.fromkeys(filter(None, paths)):
        last = path[-1]
        if last.shape is not Shape.OPENING_TAG and (text := label(lines, last)) and text not in used:
            found.append(Passage(last.start, last.end, text, path[:-1]))
    return sorted(found, key=lambda each: each.start)


def passage_of(lines: Sequence[str], block: Block, context: tuple[Block, ...]) -> Passage:
    own = lines[block.start : block.end]
    bullet = block.shape is Shape.BULLET
    return Passage(block.start, block.end, bullet_text(own) if bullet else "\n".join(own), context, bullet)


def _grouped(lines: Sequence[str], body: list[Block], path: tuple[Block, ...]) -> Iterator[Passage]:
    groups: list[tuple[Block, tuple[Block, ...]]] = []
    context = outer = path  # `outer` also has a lead-in that governs several paragraphs or lists
    whole_list = False  # the list's introduction cannot be a label, so the two stay together
    over_lists = False
    for index, block in enumerate(body):
        before = body[index - 1] if index and body[index - 1] not in outer else None
        shapes = [following.shape for following in body[index + 1 : index + 3]]
        if block.shape is Shape.RULE:
            whole_list, outer = False, path
            continue
        if block.shape is Shape.BULLET:
            joins = whole_list
        else:
            joins = before is not None and _belongs(lines, block, before)
            whole_list = False
            if before and not joins and introduces(lines, block) and not (over_lists and _is_short(lines, block)):
                outer = path
            if not (joins and before and before.shape is Shape.BULLET):
                context = outer
        if block.shape is Shape.PARAGRAPH:
            may_label = not joins and fits_a_label(lines, block)
            if shapes[:1] == [Shape.BULLET]:
                if may_label:
                    context = (*(outer[:-1] if _ends_label(lines, block, body, outer) else outer), block)
                    continue
                whole_list = not _AFTERTHOUGHT.match(lines[block.start]) or announces(lines[block.end - 1])
            elif may_label and shapes[:1] == [Shape.PARAGRAPH] and introduces(lines, block):
                over_lists = shapes[1:] == [Shape.BULLET] and fits_a_label(lines, body[index + 1])
                if over_lists or _is_short(lines, block):
                    outer = (*outer, block)
                    continue
        if joins:
            first, above = groups[-1]
            groups[-1] = Block(Shape.PARAGRAPH, first.start, block.end), above
        else:
            groups.append((block, context))
    return (passage_of(lines, block, above) for block, above in groups)


def _belongs(lines: Sequence[str], block: Block, before: Block) -> bool:
    if before.shape is Shape.RULE:
        return False
    if block.shape is Shape.PARAGRAPH and _AFTERTHOUGHT.match(lines[block.start]):
        return True
    if block.shape is Shape.PARAGRAPH:
        return before.shape is Shape.PARAGRAPH and (introduces(lines, before) or _is_short(lines, before))
    return before.shape is Shape.PARAGRAPH or (before.shape is Shape.BULLET and announces(lines[before.end - 1]))


def _ends_label(lines: Sequence[str], lead_in: Block, body: list[Block], outer: tuple[Block, ...]) -> bool:
    """`【禁止】`, once it has had a list, gives way to the next list's label. `In the DB:` may only narrow it."""
    had_its_list = bool(outer) and outer[-1].shape is Shape.LABEL and body[0].shape is Shape.BULLET
    labels = introduces(lines, lead_in) or _is_short(lines, lead_in)
    return had_its_list and labels and not announces(lines[lead_in.end - 1])


def _is_short(lines: Sequence[str], block: Block) -> bool:
    line = lines[block.start]
    return block.end == block.start + 1 and is_short_label(line) and not line.startswith("@")  # `@path` is an import
