"""The entries of a preferences file that a person has typed in.

The Markdown reader says what the bullets are and what they stand under, as it does for an import. This module first
hides from it what only the store knows about, since a saved entry may hold any text at all.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate, pairwise

from exomemory.markdown import blocks as markdown
from exomemory.markdown.blocks import Shape
from exomemory.markdown.comments import Uncommented, without_comments
from exomemory.markdown.lists import LABEL_CHARS, announces, ends_in_colon, labels_next_bullet
from exomemory.markdown.passages import Context, fits_a_label, label, passages, placed, short_label
from exomemory.store.entries import blocks
from exomemory.store.entries.blocks import (
    ANY_PLACEHOLDER,
    APPENDED,
    BULLET,
    LIST_END,
    SAVED_BULLET,
    Block,
    has_words,
    label_words,
)
from exomemory.store.entries.syntax import CLOSING, CONFLICT, HEADING, METADATA, conflict_line

_EMPTY_BULLET = rf"(?:{BULLET})(?:{ANY_PLACEHOLDER})?[ \t\r]*+(?:\n(?![ \t]++\S)|\Z)"
_AFTER_LEAD_IN = (Shape.HEADING, Shape.BULLET, Shape.STEPS)


def entries(text: str, *, titled: bool) -> list[Block]:
    return sorted(_Entries(_Typed(text), titled))


class _Typed:
    """A file as the Markdown reader is to see it: `lines` are its lines without the store's marks and saved texts."""

    def __init__(self, text: str) -> None:
        self.text, self.written = text, text.split("\n")
        self.offsets = list(accumulate((len(line) + 1 for line in self.written), initial=0))
        self.lines = [line.rstrip("\r") for line in self.written]
        self.hidden: dict[int, str] = {}  # the lines that are left blank, with any comment that they held
        self.saved: dict[int, bool] = {}  # the first line of each saved bullet, and whether a command appended it
        self.list_ends: set[int] = set()
        self.headed: list[Block] = []  # entries that were moved here from another file, heading and all
        if re.search(f"(?m)^{METADATA}", text):
            self.headed = [entry for entry in blocks.split(text, bullets=True, dated=True) if entry.comment]
        self._hide_marks()
        self.blocks = list(self._split())

    def _hide(self, start: int, end: int) -> None:
        for at in range(bisect_left(self.offsets, start), bisect_left(self.offsets, end)):
            self.lines[at] = self.hidden[at] = ""

    def _hide_marks(self) -> None:
        text, lines, done = self.text, self.lines, 0
        for entry in self.headed:
            self._hide(entry.start, entry.end)
            lines[bisect_left(self.offsets, entry.start)] = "##"
        nothing = rf"{_EMPTY_BULLET}|{CONFLICT}.*" if conflict_line(text) else _EMPTY_BULLET
        marks = re.compile(rf"(?m)^(?:(?P<saved>{SAVED_BULLET})|(?P<nothing>{nothing})|(?P<heading>{HEADING})|<!--)")
        while found := marks.search(text, done):
            at, done = bisect_left(self.offsets, found.start()), found.end()
            if at in self.hidden:
                continue
            if found["saved"]:
                self._hide_saved_text(at, bisect_left(self.offsets, done), len(found["mark"]))
            elif found["nothing"]:
                self._hide(*found.span())
            elif found["heading"]:
                lines[at] = f"{found[0]} {lines[at][len(found[0]) :]}"  # in the store, `##禁止` is a heading too
            elif lines[at].startswith(LIST_END):
                lines[at] = "* * *"  # a line across the page, which also starts as a bullet does
                self.list_ends.add(at)
            elif re.match(CLOSING, lines[at]) and lines[at - 1].startswith(" "):
                lines[at] = "  saved"  # the end of an entry whose metadata comment was deleted
            elif end := blocks.end_of_commented_entries(text, found.start()):
                self._hide(found.start(), done := end)

    def _hide_saved_text(self, first: int, end: int, mark: int) -> None:
        """Only a bullet that was typed, and got its comment later, can be a label such as `- Never:`."""
        line = self.lines[first]
        words = line[mark : line.rfind("<!--")].strip()
        self.saved[first] = appended = bool(re.match(APPENDED, line))
        may_label = not appended and ends_in_colon(words) and words.lstrip("*_")[:1].isalnum()
        self.lines[first] = f"- {words}" if may_label else f"- x{words.rstrip(':：*_ ')}"
        self.lines[first + 1 : end] = [line.strip() and "  saved" for line in self.lines[first + 1 : end]]

    def _split(self) -> Iterator[markdown.Block]:
        """Each saved bullet starts afresh, so that no open fence or comment above it can swallow it."""
        lines, below_prose = self.lines, False
        for start, end in pairwise(sorted({0, *self.saved, len(lines)})):
            lines[start:end], comments, _ = without_comments(lines[start:end])
            self.hidden |= {start + at: comment for at, comment in comments.items()}
            for block in _with_open_fences_as_text(lines[start : end + 1]):
                block = block._replace(start=start + block.start, end=min(start + block.end, end))
                if block.start >= end:
                    break
                if below_prose and self.saved.get(block.start):
                    yield block._replace(shape=Shape.RULE)  # nobody wrote that paragraph about this bullet
                elif block.start in self.list_ends:
                    yield block._replace(shape=Shape.BULLET)  # it stands in for the bullets that are gone
                yield block
                below_prose = block.shape is Shape.PARAGRAPH and not ends_in_colon(lines[block.end - 1])


def _with_open_fences_as_text(lines: list[str]) -> list[markdown.Block]:
    """A fence that is never closed hides none of the bullets that are typed below it."""
    found = list(markdown.split(lines))
    last = found[-1] if found and found[-1].shape is Shape.FIGURE else None
    fence = last and markdown.FENCE.match(lines[last.start])
    if last and fence and not (last.end > last.start + 1 and markdown.closes(lines[last.end - 1], fence[1])):
        found[-1:] = markdown.split([line.replace(fence[1][:3], "x") for line in lines], last.start)
    return found


class _Entries:
    """Sorts the lines of a file into labels, bullets and loose text."""

    def __init__(self, typed: _Typed, titled: bool) -> None:
        self._typed, self._lines = typed, typed.lines
        regions = Uncommented(typed.lines, dict(sorted(typed.hidden.items()))).regions()
        found = passages(typed.lines, blocks=typed.blocks, regions=regions, comments=typed.hidden)
        self._contexts = placed(typed.lines, found)
        rules = (block for block in typed.blocks if block.shape is Shape.RULE)
        self._order = sorted({*self._contexts, *rules}, key=lambda block: (block.start, block.shape is Shape.RULE))
        first_heading = next((block for block in typed.blocks if block.shape is Shape.HEADING), None)
        self._title = first_heading if first_heading and not titled and self._names_the_file(first_heading) else None

    def __iter__(self) -> Iterator[Block]:
        typed = self._typed
        taken = {*typed.list_ends, *self._labels(), *(at for at in typed.hidden if not typed.lines[at].strip())}
        yield from typed.headed
        for block in [block for block in self._order if self._is_entry(block) and block.start not in taken]:
            end, context = self._bullet_end(block, taken), self._contexts[block]
            taken.update(range(block.start, end))
            yield self._entry(block.start, end, "bullet", context)._replace(holds_label=_needs_its_list(context))
        starts = [block.start for block in self._order]
        for before, end in pairwise(sorted({-1, *taken, len(typed.lines)})):
            if has_words(typed.written[before + 1 : end]):
                start = next(at for at in range(before + 1, end) if typed.written[at].strip())
                at = bisect_left(starts, start)
                near = (self._contexts[block] for block in self._order[at : at + 2] if block in self._contexts)
                context = tuple(block for block in next(near, ()) if block.start < start)
                ends_list = at > 0 and _needs_its_list(self._contexts.get(self._order[at - 1], ()))
                yield self._entry(start, end, "loose", context)._replace(ends_list=ends_list)

    def _entry(self, start: int, end: int, shape: str, context: Context) -> Block:
        typed = self._typed
        while not typed.written[end - 1].strip(" \t\r"):
            end -= 1
        headings_first = sorted(context, key=lambda block: block.shape is not Shape.HEADING)
        words = (label_words(short_label(typed.lines, block)) for block in headings_first if block != self._title)
        span = typed.offsets[start], min(typed.offsets[end], len(typed.text))
        return Block(*span, shape, context=": ".join(filter(None, words)))

    def _is_entry(self, block: markdown.Block) -> bool:
        return block.shape is Shape.BULLET and bool(re.match(BULLET, self._typed.written[block.start]))

    def _bullet_end(self, bullet: markdown.Block, taken: set[int]) -> int:
        """Whatever is indented below a bullet belongs to it. A quotation or a comment at the margin does not."""
        written, end = self._typed.written, bullet.start + 1
        for at in range(end, len(written)):
            at_margin = bool(written[at][:1].strip(" \t\r"))
            if at_margin and (at >= bullet.end or at in taken or written[at].startswith((">", "==="))):
                break
            if written[at].strip() and at not in taken:
                end = at + 1
        return end

    def _names_the_file(self, heading: markdown.Block) -> bool:
        words = label(self._lines, heading)
        if heading.level != 1 or "preferences" in words.lower():
            return heading.level == 1
        from exomemory.text.compare.words import is_negated

        return _is_hash_heading(heading) and not is_negated(words)

    def _labels(self) -> Iterator[int]:
        """The lines that only say what the entries below them mean."""
        typed = self._typed
        above = {block for context in self._contexts.values() for block in context}
        for at, block in enumerate(typed.blocks):
            following = typed.blocks[at + 1].shape if at + 1 < len(typed.blocks) else Shape.HEADING
            last = typed.lines[block.end - 1]
            if _is_hash_heading(block) or block.shape is Shape.CLOSING_TAG or self._is_closed_tag(block):
                yield block.start
            elif following is Shape.OPENING_TAG and block in above and announces(last):
                yield block.end - 1
            elif following in _AFTER_LEAD_IN and block.shape is not Shape.FIGURE and _is_lead_in(last):
                yield block.end - 1  # `Never:` is no preference, even while it has no list
                if at and block.end == block.start + 1 and typed.blocks[at - 1].shape is Shape.LABEL:
                    yield typed.blocks[at - 1].start
        for at, block in enumerate(self._order):
            is_typed = self._is_entry(block) and not typed.saved.get(block.start)
            if is_typed or (block.start in typed.list_ends and block.shape is Shape.BULLET):
                yield from self._labels_right_above(at)

    def _is_closed_tag(self, block: markdown.Block) -> bool:
        tag = markdown.match_tag(self._lines[block.start]) if block.shape is Shape.OPENING_TAG else None
        return tag is not None and self._typed.text.find(f"</{tag[2]}>", self._typed.offsets[block.start]) > 0

    def _labels_right_above(self, at: int) -> Iterator[int]:
        """The lines of the labels right above a bullet. A label higher up, or a whole sentence, is a memory too."""
        lines, context = self._lines, self._contexts[self._order[at]]
        for block in reversed(self._order[max(at - len(context), 0) : at]):
            if block not in context or block.start in self._typed.saved or _is_hash_heading(block):
                return
            first = block.end - 1 if block.shape is Shape.PARAGRAPH else block.start
            while first > block.start and not labels_next_bullet(lines[first - 1], lines[first]):
                first -= 1
            if short_label(lines, block).endswith(label(lines, block._replace(start=first))):
                yield from range(first, block.end)
            if first > block.start or not fits_a_label(lines, block):
                return


def _is_lead_in(line: str) -> bool:
    return ends_in_colon(line) and len(line) <= LABEL_CHARS and not (line[0].isspace() or markdown.item_mark(line))


def _is_hash_heading(block: markdown.Block) -> bool:
    return block.shape is Shape.HEADING and block.end == block.start + 1


def _needs_its_list(context: Context) -> bool:
    """Whether the innermost label would be read as ordinary text if the bullets below it were gone."""
    return bool(context) and context[-1].shape is not Shape.OPENING_TAG and not _is_hash_heading(context[-1])
