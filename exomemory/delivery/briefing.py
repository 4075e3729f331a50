"""The briefing: one line for each memory. It takes as many memories as fit, and then widens their lines."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date
from functools import cache
from itertools import groupby, islice
from typing import NamedTuple

from exomemory.delivery.conversation import Copies
from exomemory.memory import Kind, Memory, Origin
from exomemory.recall import rendering
from exomemory.recall.rendering import SHORT_CHARS, Gist, units
from exomemory.store.index import briefing as stored
from exomemory.store.index.database import Index
from exomemory.text.normalise import SUMMARY_CHARS

_USEFUL_CHARS = 80  # about a clause. Summaries are cut to this to give more memories a line
_LEAST_CHARS = 40  # a few words. Lines are cut to this before a preference is left out
_VITAL = 8  # from this importance on a line is half as wide again, since half a rule is of little use

_PINNED, _PREFERENCES, _OTHERS = "Pinned:", "Preferences:", "Other notes:"
_CLOSING_UNITS = 80  # for the line that counts what is left out
_OVERHEAD = rendering.FRAME_UNITS + units(f"{_PINNED}\n{_PREFERENCES}\n{_OTHERS}\n") + _CLOSING_UNITS


class Line(NamedTuple):
    memory: Memory
    text: str
    whole: bool


class Briefing(NamedTuple):
    lines: list[Line]
    left_out: int

    def framed(self) -> str:
        texts = []
        for heading, lines in groupby(self.lines, lambda line: _heading(line.memory)):
            texts += [heading, *(line.text for line in lines)]
        return rendering.frame(texts, whole=all(line.whole for line in self.lines))

    def text(self) -> str:
        """The lines in their frame, and how many are left out. Empty if there are no memories."""
        closing = f"{self.left_out} more memories are not shown; search them with exomemory's recall tool."
        return "\n".join([self.framed()] * bool(self.lines) + [closing] * bool(self.left_out))


def choose(
    index: Index,
    projects: Sequence[str] | None,
    today: date,
    room: int,
    *,
    omit: Callable[[Memory], bool] = lambda memory: False,
    standing_only: bool = False,
    limit: int | None = None,
) -> Briefing:
    """The briefing whose text fits in `room`. With `standing_only` it has only pinned memories and preferences."""
    total = stored.count(index, projects, standing_only=standing_only)

    def current() -> Iterator[Memory]:
        nonlocal total
        copies = Copies(index.muted(projects))  # a mute holds for the copies too
        for memory in stored.by_value(index, projects, today, standing_only=standing_only):
            if memory.has_ended(today):
                total -= 1
            elif _is_briefed(memory) and not omit(memory):
                if len(copies.add(memory)) == 1:
                    yield memory
                else:
                    total -= 1

    lines = lay_out(islice(current(), limit), room)
    return Briefing(lines, total - len(lines))


def _is_briefed(memory: Memory) -> bool:
    """Left out are muted memories, accounts of conversations and finished work. Recall still finds them."""
    if memory.muted or memory.origin is Origin.ACCOUNT:
        return False
    return not memory.finished or _heading(memory) != _OTHERS


def lay_out(memories: Iterable[Memory], room: int) -> list[Line]:
    """Lines for as many of `memories` as fit. The caller puts pinned memories and preferences first."""
    room -= _OVERHEAD
    drafts: list[_Draft] = []
    roomy = tight = 0  # the size so far with useful lines, and with the shortest
    for draft in map(_Draft, memories):
        size, least = draft.size(_USEFUL_CHARS, squeezed=False), draft.size(_LEAST_CHARS, squeezed=True)
        if (tight + least if draft.standing else roomy + size) > room:
            break
        drafts.append(draft)
        roomy, tight = roomy + size, tight + least
    squeezed = roomy > room
    widths = range(_LEAST_CHARS if squeezed else _USEFUL_CHARS, SHORT_CHARS + 1)

    @cache  # the second search below tries mostly the same widths
    def size_at(width: int) -> int:
        return sum(draft.size(width, squeezed) for draft in drafts)

    def widest(allowed: int) -> list[Line]:
        fitting = bisect_right(widths, allowed, key=size_at)
        return [draft.line(widths[fitting - 1], squeezed) for draft in drafts]

    # Lines are cut between words, so they leave some room unused. A second try gives most of that out.
    lines = widest(room)
    wider = widest(room + (room - _size(lines)) * 3 // 4)
    return wider if _size(wider) <= room else lines


def _size(lines: list[Line]) -> int:
    return units("".join(f"{line.text}\n" for line in lines))


def _heading(memory: Memory) -> str:
    return _PINNED if memory.pinned else _PREFERENCES if memory.kind is Kind.PREFERENCE else _OTHERS


class _Draft:
    """A memory's line before its width is known. Unless lines are `squeezed`, a short memory is whole at any width."""

    def __init__(self, memory: Memory) -> None:
        self.memory, heading = memory, _heading(memory)
        self.standing = heading != _OTHERS
        if heading == _PREFERENCES:  # the heading gives the kind, and a date would take a sixth of each line
            caveats = ", ".join(rendering.caveats(memory))
            self._label = rendering.defused(f"- [{memory.id}]" + f" ({caveats})" * bool(caveats))
        else:
            self._label = rendering.label(memory)
        chars = len(memory.content)
        self._whole = rendering.in_full(memory) if chars <= SHORT_CHARS else ""
        # A rule that nobody has summarised may turn on its last clause.
        self._short = chars <= (SHORT_CHARS if self.standing and not memory.own_summary else SUMMARY_CHARS)
        plain = self._whole and not (memory.context or memory.own_summary)  # its own text is then cut, if need be
        self._gist = Gist("", self._whole) if plain else Gist.of(memory)
        self._gist_chars = len(self._gist.context) + len(": ") + len(self._gist.summary)
        about = self._gist.context + self._gist.summary[:SUMMARY_CHARS]
        self._emoji = units(about) - len(about)
        self._label_units, self._whole_units = units(f"{self._label} \n"), units(self._whole)

    def _is_whole(self, width: int, squeezed: bool) -> bool:
        return 0 < len(self._whole) <= self._gist.width(width) or (self._short and not squeezed)

    def _widened(self, width: int, squeezed: bool) -> int:
        return width * 3 // 2 if self.memory.importance >= _VITAL and not squeezed else width

    def size(self, width: int, squeezed: bool) -> int:
        """The most units that the line takes. Working that out is much faster than making the line."""
        width = self._widened(width, squeezed)
        if self._whole and self._is_whole(width, squeezed):
            return self._label_units + self._whole_units
        chars = min(self._gist.width(min(width, SUMMARY_CHARS)), self._gist_chars)
        return self._label_units + chars + min(self._emoji, chars) + len("…")

    def line(self, width: int, squeezed: bool) -> Line:
        width = self._widened(width, squeezed)
        whole = self._is_whole(width, squeezed)
        text = self._whole if whole else rendering.unfinished(self._gist.within(min(width, SUMMARY_CHARS)))
        return Line(self.memory, f"{self._label} {text}", whole)
