"""Groups Markdown's blocks into passages, each of which makes sense as one note under the labels above it."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from exomemory.markdown.blocks import Block, Shape, bullet_text, is_rule, split
from exomemory.markdown.sections import fits_a_label, introduces, label, sections
from exomemory.text.lists import announces, is_short_label

_AFTERTHOUGHT = re.compile(r"(?i)\**(?:why|how to apply|rationale|理由)\**[:：]")


class Passage(NamedTuple):
    start: int
    end: int
    text: str
    context: tuple[Block, ...]  # the headings, labels, tags and lead-in that it stands under, outermost first
    bullet: bool = False  # `text` is that of a single bullet, without the mark


def passages(
    lines: Sequence[str], first: int = 0, *, decisions: bool = False, regions: Sequence[range] = ()
) -> list[Passage]:
    """All the content from line `first` on. A heading or a label with nothing under it is a passage itself."""
    found: list[Passage] = []
    paths = []
    for path, body in sections(lines, list(split(lines, first)), regions, decisions=decisions):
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
        introduced = bool(groups) and before is not None and groups[-1][0].start < before.start < groups[-1][0].end
        shapes = [following.shape for following in body[index + 1 : index + 3]]
        if block.shape is Shape.RULE:
            whole_list, outer = False, path
            if before and before.shape is Shape.BULLET and is_rule(lines[block.start]):
                context = path
            continue
        if block.shape is Shape.BULLET:
            if before and before.shape is Shape.STEPS:  # they are parts of its last step, or go on with its list
                whole_list = whole_list or introduced or before.end == block.start or announces(lines[before.end - 1])
            joins = whole_list
            if not joins and shapes[:1] == [Shape.BULLET] and _is_label_bullet(lines, block):
                context = (*(above for above in context if above.shape is not Shape.BULLET), block)
                continue
        else:
            more_figures = introduced and before is not None and before.shape is block.shape is Shape.FIGURE
            joins = before is not None and (more_figures or _belongs(lines, block, before))
            whole_list = False
            if before and not joins and introduces(lines, block) and not (over_lists and _is_short(lines, block)):
                outer = path
            # An example between two bullets does not end their list.
            if not (before and before.shape is Shape.BULLET and (joins or block.shape is Shape.FIGURE)):
                context = outer
        if block.shape is Shape.PARAGRAPH:
            may_label = not joins and fits_a_label(lines, block) and not _is_import(lines, block)
            if shapes[:1] == [Shape.BULLET]:
                if may_label:
                    context = (*(outer[:-1] if _ends_label(lines, block, body, outer) else outer), block)
                    continue
                stands_apart = _AFTERTHOUGHT.match(lines[block.start]) or _is_import(lines, block)
                whole_list = not stands_apart or announces(lines[block.end - 1])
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
    return block.end == block.start + 1 and is_short_label(lines[block.start]) and not _is_import(lines, block)


def _is_label_bullet(lines: Sequence[str], block: Block) -> bool:
    """`- Never:`, whose items were not indented."""
    ends_in_colon = lines[block.start].rstrip("*_ ").endswith((":", "："))
    is_above_item = block.end == block.start + 1 and bool(lines[block.end].strip())
    return is_above_item and ends_in_colon and fits_a_label(lines, block)


def _is_import(lines: Sequence[str], block: Block) -> bool:
    return all(re.fullmatch(r"@\S+\.\w+\s*", line) for line in lines[block.start : block.end])
