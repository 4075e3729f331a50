"""Groups Markdown's blocks into passages, each of which makes sense as one note under the labels above it.

This is the one place that says what a bullet stands under: in an imported file, typed into the store, or quoted from a
long note. Without its labels, a bullet under `Never:` would read as advice.

Start at `passages`. It first cuts the page into sections, at headings, labels such as `【禁止事項】` and tags such as
`<frontend>`. It then groups the blocks of each section, where a lead-in such as `Never:` becomes one more label.
"""

import re
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from exomemory.markdown.blocks import STAMP, Block, Shape, bullet_text, heading_text, is_rule, items, match_tag, split
from exomemory.markdown.lists import LABEL_CHARS, announces, ends_in_colon, is_short_label
from exomemory.text.normalise import clean, clip, one_line
from exomemory.text.sentences import sentences

# The parts of one entry in a decision log.
_DECISION_PART = (
    r"(?i)(?:rationale|implementation(?: details)?|implications|consequences|alternatives(?: considered)?"
    r"|理由|根拠|実装詳細|影響)[:：]?$"
)
_POINTS_AHEAD = r"(?i)\b(?:the following|below|these)\b[^.]{0,40}\.?$|(?:以下|下記|次の)[^。]{0,40}。?$"
_LAYOUT_TAGS = ("details", "div", "p", "br", "hr", "center", "section")  # they say nothing

Context = tuple[Block, ...]  # the headings, labels, tags and lead-ins that something stands under, outermost first

_AFTERTHOUGHT = r"(?i)\**(?:why|how to apply|rationale|理由)\**[:：]"
_NESTING = 8  # of lead-ins, and of lists in lists; nobody means a label to apply through more


class _Section(NamedTuple):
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


def _sections(
    lines: Sequence[str], blocks: list[Block], regions: Sequence[range], *, decisions: bool
) -> Iterator[_Section]:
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
                yield _Section(tuple(path), body)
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
        yield _Section(before, body)
        body = []
        if not fits_a_label(lines, block):
            body.append(block._replace(shape=Shape.PARAGRAPH))
        elif block.shape is not Shape.CLOSING_TAG:
            path.append(block)
    yield _Section(tuple(path), body)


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


class Passage(NamedTuple):
    start: int
    end: int
    text: str
    context: Context
    bullet: bool = False  # `text` is that of a single bullet, without the mark
    blocks: tuple[Block, ...] = ()  # what it is made of


def passages(
    lines: Sequence[str],
    first: int = 0,
    *,
    decisions: bool = False,
    regions: Sequence[range] = (),
    comments: Container[int] = (),
    blocks: list[Block] | None = None,
) -> list[Passage]:
    """All the content from line `first` on. A heading or a label with nothing under it is a passage itself.

    `comments` are the lines that are blank only because they were commented out. A caller that knows more about the
    lines than Markdown does may give their `blocks`.
    """
    found: list[Passage] = []
    paths = []
    blocks = list(_with_pointers_apart(lines, list(split(lines, first)) if blocks is None else blocks))
    for path, body in _sections(lines, blocks, regions, decisions=decisions):
        paths.append(path)
        if any(block.shape is Shape.HEADING for block in body):  # a decision, with its parts
            found += _decisions(lines, body, path)
        else:
            found += _grouped(lines, body, path, comments)
    above = {block for each in found for block in each.context} | {block for path in paths for block in path[:-1]}
    used = {label(lines, block) for block in above}
    for path in dict.fromkeys(filter(None, paths)):
        last = path[-1]
        if last.shape is not Shape.OPENING_TAG and (text := label(lines, last)) and text not in used:
            found.append(Passage(last.start, last.end, text, path[:-1], blocks=(last,)))
    return sorted(found, key=lambda each: each.start)


def passage_of(lines: Sequence[str], block: Block, context: Context) -> Passage:
    own = lines[block.start : block.end]
    bullet = block.shape is Shape.BULLET
    return Passage(block.start, block.end, bullet_text(own) if bullet else "\n".join(own), context, bullet, (block,))


def placed(lines: Sequence[str], found: Sequence[Passage]) -> dict[Block, Context]:
    """The context of each single block, step and label. It includes the lead-ins inside the block's own passage."""
    contexts = {block: each.context[:at] for each in found for at, block in enumerate(each.context)}
    for passage in found:
        lead_in: Context = ()
        for block in passage.blocks:
            is_paragraph = block.shape is Shape.PARAGRAPH
            if is_paragraph:
                announced = lead_in and introduces(lines, lead_in[-1]) and not _is_afterthought(lines, block)
                lead_in = lead_in[-1:] if announced else ()
            parts = list(items(lines, block)) if block.shape is Shape.STEPS else [block]
            contexts |= dict.fromkeys(parts, passage.context + lead_in)
            last = parts[-1]
            if is_paragraph or (
                last.shape is Shape.BULLET and last.end == last.start + 1 and announces(lines[last.start])
            ):
                lead_in = (*(above for above in lead_in if above.shape is Shape.PARAGRAPH), last)
    return contexts


def labels_above(text: str, quoted: str) -> list[str]:
    """The headings, labels, lead-ins and outer bullets above the `quoted` part of a note, outermost first."""
    start = text.find(quoted.removesuffix("…"))
    return list(Labels(text.split("\n")).above(text.count("\n", 0, start)).values()) if start > 0 else []


class Labels:
    """What each line of a note stands under."""

    def __init__(self, lines: Sequence[str], depth: int = 0) -> None:
        self._lines, self._depth = lines, depth
        self._contexts = placed(lines, passages(lines))

    def above(self, line: int) -> dict[Block, str]:
        """Each label with its words, outermost first."""
        lines = self._lines
        own = next((block for block in self._contexts if block.start <= line < block.end), None)
        found = {block: short_label(lines, block).replace("**", "") for block in self._contexts[own]} if own else {}
        if own and own.shape is Shape.BULLET and line > own.start and self._depth < _NESTING:
            inside = bullet_text(lines[own.start : own.end]).split("\n")
            for block, words in Labels(inside, self._depth + 1).above(line - own.start).items():
                # A bullet that is a sentence of its own says too little about those that are nested in it.
                if block.start or announces(inside[block.end - 1]) or is_short_label(words):
                    found[block._replace(start=own.start + block.start, end=own.start + block.end)] = words
        return {block: words for block, words in found.items() if any(map(str.isalnum, words))}


def short_label(lines: Sequence[str], block: Block) -> str:
    """What `block` says as a label. Of a long paragraph, the last sentence says most about what follows."""
    words = label(lines, block)
    return words if len(words) <= LABEL_CHARS else clip(sentences(words)[-1], LABEL_CHARS)


def _with_pointers_apart(lines: Sequence[str], blocks: list[Block]) -> Iterator[Block]:
    """`Avoid these.` labels the list below it alone, if the sentence above it is about something else."""
    for block, following in zip(blocks, [*blocks[1:], None], strict=False):
        if (
            block.shape is Shape.PARAGRAPH
            and block.end == block.start + 2
            and following
            and following.shape is Shape.BULLET
        ):
            first, last = (line.strip() for line in lines[block.start : block.end])
            if (
                first.endswith((".", "。"))
                and last.endswith((".", "。"))
                and points_ahead(last)
                and not points_ahead(first)
            ):
                yield block._replace(end=block.end - 1)
                block = block._replace(start=block.end - 1)
        yield block


def _decisions(lines: Sequence[str], body: list[Block], path: Context) -> Iterator[Passage]:
    """A decision with its rationale and other parts. An entry that is stamped with another day is another decision."""
    start, end, day = next(block.start for block in body if block.shape is not Shape.RULE), 0, ""
    for block in (each for each in body if each.shape not in (Shape.RULE, Shape.HEADING)):
        stamp = STAMP.match(bullet_text(lines[block.start : block.start + 1]))
        if stamp and day and stamp[1] != day:
            yield passage_of(lines, Block(Shape.PARAGRAPH, start, end), path)
            start = block.start
        end, day = block.end, stamp[1] if stamp else day
    if end:
        yield passage_of(lines, Block(Shape.PARAGRAPH, start, end), path)


def _grouped(lines: Sequence[str], body: list[Block], path: Context, comments: Container[int]) -> Iterator[Passage]:
    groups: list[tuple[list[Block], Context]] = []
    context = outer = path  # `outer` also has a lead-in that governs several paragraphs or lists
    whole_list = False  # the list's introduction cannot be a label, so the two stay together
    over_lists = False
    for index, block in enumerate(body):
        before = body[index - 1] if index and body[index - 1] not in outer else None
        introduced = bool(groups) and len(groups[-1][0]) > 1 and groups[-1][0][-1] == before
        shapes = [following.shape for following in body[index + 1 : index + 3]]
        if block.shape is Shape.RULE:
            whole_list, outer = False, path
            if before and before.shape is Shape.BULLET and is_rule(lines[block.start]):
                context = path
            continue
        previous = context
        if block.shape is Shape.BULLET:
            if before and before.shape is Shape.STEPS:  # they are parts of its last step, or go on with its list
                whole_list = whole_list or introduced or before.end == block.start or announces(lines[before.end - 1])
            joins = whole_list
            if not joins and shapes[:1] == [Shape.BULLET] and _is_label_bullet(lines, block, body[index + 1], comments):
                context = (*(above for above in context if above.shape is not Shape.BULLET), block)
                continue
        else:
            more_figures = introduced and before is not None and before.shape is block.shape is Shape.FIGURE
            joins = before is not None and (more_figures or _belongs(lines, block, before))
            whole_list = False
            if before and not joins and introduces(lines, block) and not (over_lists and _is_short(lines, block)):
                outer = path
            # An example or a numbered step between two bullets does not end their list.
            if not (before and before.shape is Shape.BULLET and (joins or block.shape is not Shape.PARAGRAPH)):
                context = outer
        if block.shape is Shape.PARAGRAPH:
            may_label = not joins and fits_a_label(lines, block) and not _is_import(lines, block)
            if shapes[:1] == [Shape.BULLET]:
                if may_label:
                    context = (*_above_lead_in(lines, block, before, body, outer, previous), block)
                    continue
                stands_apart = _is_afterthought(lines, block) or _is_import(lines, block)
                whole_list = not stands_apart or announces(lines[block.end - 1])
            elif may_label and shapes[:1] == [Shape.PARAGRAPH] and introduces(lines, block):
                over_lists = shapes[1:] == [Shape.BULLET] and fits_a_label(lines, body[index + 1])
                if (over_lists or _is_short(lines, block)) and len(outer) < len(path) + _NESTING:
                    outer = (*outer, block)
                    continue
        if joins:
            groups[-1][0].append(block)
        else:
            groups.append(([block], context))
    for blocks, above in groups:
        whole = Block(Shape.PARAGRAPH, blocks[0].start, blocks[-1].end) if blocks[1:] else blocks[0]
        yield passage_of(lines, whole, above)._replace(blocks=tuple(blocks))


def _belongs(lines: Sequence[str], block: Block, before: Block) -> bool:
    if before.shape is Shape.RULE:
        return False
    if block.shape is Shape.PARAGRAPH and _is_afterthought(lines, block):
        return True
    if block.shape is Shape.PARAGRAPH:
        return before.shape is Shape.PARAGRAPH and (introduces(lines, before) or _is_short(lines, before))
    return before.shape is Shape.PARAGRAPH or (before.shape is Shape.BULLET and announces(lines[before.end - 1]))


def _above_lead_in(
    lines: Sequence[str], lead_in: Block, before: Block | None, body: list[Block], outer: Context, previous: Context
) -> Context:
    """What still applies when a new list starts with `lead_in`. `previous` is the context of the list before it."""
    if announces(lines[lead_in.end - 1]):
        return outer  # `In the DB:` may only narrow `【禁止】`
    # A plain line between two bullets may be a wrapped one after all, so it does not end what `Never:` began.
    if before and before.shape is Shape.BULLET and before.end == lead_in.start and not introduces(lines, lead_in):
        announced = [above for above in previous[len(outer) :] if announces(lines[above.end - 1])]
        if announced:
            return (*outer, *announced)
    # `【禁止】`, once it has had a list, gives way to the next list's label.
    had_its_list = bool(outer) and outer[-1].shape is Shape.LABEL and body[0].shape is Shape.BULLET
    return outer[:-1] if had_its_list and (introduces(lines, lead_in) or _is_short(lines, lead_in)) else outer


def _is_afterthought(lines: Sequence[str], block: Block) -> bool:
    return bool(re.match(_AFTERTHOUGHT, lines[block.start]))


def _is_short(lines: Sequence[str], block: Block) -> bool:
    line = lines[block.start]
    return block.end == block.start + 1 and is_short_label(line) and not (STAMP.match(line) or _is_import(lines, block))


def _is_label_bullet(lines: Sequence[str], block: Block, following: Block, comments: Container[int]) -> bool:
    """`- Never:`, whose items were not indented."""
    if block.end != block.start + 1 or not ends_in_colon(lines[block.start]):
        return False
    between = range(block.end, following.start)
    return (not between or any(at in comments for at in between)) and fits_a_label(lines, block)


def _is_import(lines: Sequence[str], block: Block) -> bool:
    return all(line.startswith("@") and re.fullmatch(r"@\S+\.\w+\s*", line) for line in lines[block.start : block.end])
