"""Small groups of related memories, so that a judge sees only those that might be merged.

Long notes are compared passage by passage, to find a conflict deep in one. A judge is shown their summary and the
passages that matter.
"""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property

from exomemory.markdown.blocks import Shape
from exomemory.markdown.lists import is_heading
from exomemory.markdown.passages import Labels
from exomemory.memory import Memory
from exomemory.pipeline.steps.merge.neighbours import Link, links
from exomemory.text.normalise import clip
from exomemory.text.secrets import mask
from exomemory.text.sentences import sentences

# Small enough for a model to compare every pair, and for six groups to fill a request.
GROUP_SIZE = 8
# A memory is in at most one group of each round, so a judge is sent at most this many times the store's text.
ROUNDS = 2
# Embeddings give even unrelated texts a high cosine. Scaled by this, their pairs rank below near copies.
_EMBEDDING_WEIGHT = 0.5

# Any two long notes of one project share many words, so they must be more alike than short ones to be worth a look.
_LEAST_SIMILARITY = 0.3
_NEAR_COPY = 0.8
_PASSAGE_BYTES = 25  # a shorter one states no fact by itself
_LINK = re.compile(r"\\?\[\\?\[[^]\n]*+\]\\?\]|\]\([^)\n]*+\)")  # two notes that point to a third do not say the same
_PASSAGES_OF_A_PAIR = 2
_BOILERPLATE = 4  # notes that hold the very same passage
# What the weaker pairs of long notes may add to a run: this share of the new notes' text, or what fits a request.
_SHARE, _LEAST_BYTES = 1 / 3, 18_000

_LONG_CHARS = 600  # under this, a summary and a few passages would save little
_PASSAGE_CHARS = 300
_OPENING_SHARE, _OPENING_CHARS = 1 / 4, range(300, 800)
_GAP = "…"


def groups(
    memories: Sequence[Memory],
    extra_pairs: Iterable[tuple[int, int, float]] = (),
    judged: Callable[[int, int], bool] = lambda one, other: False,
) -> list[tuple[tuple[Memory, ...], dict[str, str]]]:
    """Groups within one project, each oldest first and with the excerpts of its long memories.

    The likeliest come first, in case the budget runs out. `extra_pairs` are two places in `memories` and their cosine,
    for pairs already known to be related. A pair that has been `judged` makes no group.
    """
    projects = defaultdict(list)
    for at, memory in enumerate(memories):
        projects[memory.project].append(at)
    pairing = Pairing(memories)
    found = [
        (cosine * _EMBEDDING_WEIGHT, one, other)
        for one, other, cosine in extra_pairs
        if one != other and memories[one].project == memories[other].project
    ]
    for places in projects.values():
        found += pairing.links(places)
    found = sorted((link for link in found if not judged(*link[1:])), key=lambda link: -link[0])
    found = pairing.affordable(found, is_new=lambda at: not judged(at, at))

    def age(at: int) -> tuple[int, int]:
        day = memories[at].date
        return day.toordinal() if day else 0, at

    return [(tuple(memories[at] for at in sorted(group, key=age)), pairing.excerpts(group)) for group in _cover(found)]


def _cover(found: list[Link]) -> Iterator[list[int]]:
    """Join along the strongest links while groups stay small. Links that this cuts get another round."""
    for _ in range(ROUNDS):
        group_of: dict[int, list[int]] = {}
        cut = []
        for link in found:
            one, other = (group_of.setdefault(at, [at]) for at in link[1:])
            if one is other:
                continue
            if len(one) + len(other) > GROUP_SIZE:
                cut.append(link)
                continue
            one += other
            group_of.update(dict.fromkeys(other, one))
        yield from {members[0]: members for members in group_of.values() if len(members) > 1}.values()
        found = cut


class Pairing:
    """Finds the pairs of memories that resemble each other. A memory is named by its index in `memories`."""

    def __init__(self, memories: Sequence[Memory]) -> None:
        self._memories = memories
        self._passages = {at: LongNote(memory) for at, memory in enumerate(memories) if _is_long(memory)}
        self._kept: set[frozenset[int]] = set()  # pairs with a long memory that are worth asking about
        self._matches: dict[tuple[int, int], list[int]] = defaultdict(list)  # one's passages that are like the other

    def links(self, places: Sequence[int]) -> list[Link]:
        whole = [(score, places[a], places[b]) for score, a, b in links([self._memories[at].content for at in places])]
        if self._passages.keys().isdisjoint(places):
            return whole
        found = whole + self._by_passage(places)
        return [link for link in found if link[0] >= _LEAST_SIMILARITY or self._passages.keys().isdisjoint(link[1:])]

    def _by_passage(self, places: Sequence[int]) -> list[Link]:
        units = [
            (at, number, text)
            for at in places
            for number, text in enumerate(
                _LINK.sub("", each)
                for each in (self._passages[at].pieces if at in self._passages else [self._memories[at].text])
            )
            if at not in self._passages or (len(text.encode()) >= _PASSAGE_BYTES and not is_heading(text))
        ]
        copies = Counter(text for _, _, text in units)
        units = [unit for unit in units if copies[unit[2]] < _BOILERPLATE]
        found = []
        for score, a, b in sorted(links([text for _, _, text in units]), reverse=True):
            (one, own, _), (other, theirs, _) = units[a], units[b]
            if score >= _LEAST_SIMILARITY and one != other and (one in self._passages or other in self._passages):
                found.append((score, one, other))
                for pair, number in (((one, other), own), ((other, one), theirs)):
                    if number not in self._matches[pair] and len(self._matches[pair]) < _PASSAGES_OF_A_PAIR:
                        self._matches[pair].append(number)
        return found

    def affordable(self, found: Sequence[Link], is_new: Callable[[int], bool]) -> list[Link]:
        """`found`, strongest first, without the weakest pairs of long notes once those would send too much."""
        room = max(
            sum(len(self._memories[at].text.encode()) for at in self._passages if is_new(at)) * _SHARE, _LEAST_BYTES
        )
        kept, seen = [], self._kept
        introduced: set[int] = set()
        for score, one, other in found:
            long = [at for at in (one, other) if at in self._passages]
            if long and (pair := frozenset((one, other))) not in seen:
                if room <= 0 and score < _NEAR_COPY:
                    continue
                seen.add(pair)
                room -= sum(len(self._excerpt(at, (one, other)).encode()) for at in long)
                room -= sum(len(self._memories[at].summary.encode()) for at in long if at not in introduced)
                introduced.update(long)
            elif long:
                continue
            kept.append((score, one, other))
        return kept

    def excerpts(self, group: Sequence[int]) -> dict[str, str]:
        """What to show of each long memory in `group`, by id."""
        paired = {
            at: [other for other in group if frozenset((at, other)) in self._kept]
            for at in group
            if at in self._passages
        }
        return {self._memories[at].id: self._excerpt(at, others) for at, others in paired.items()}

    def _excerpt(self, at: int, others: Sequence[int]) -> str:
        numbers = [number for other in others for number in self._matches.get((at, other), ())]
        return self._passages[at].excerpt(numbers) if numbers else self._passages[at].outline()


def _is_long(memory: Memory) -> bool:
    return len(memory.text) > _LONG_CHARS


class LongNote:
    """A note's sentences and lines. Secrets are masked first, since a piece of one may no longer be recognised."""

    def __init__(self, memory: Memory) -> None:
        self._text = mask(memory.text).text
        self.pieces = sentences(self._text)
        self._labels_of = cache(self._label_places)

    @cached_property
    def _labels(self) -> Labels:
        return Labels(self._text.split("\n"))

    @cached_property
    def _lines(self) -> list[int]:
        """The line on which each piece starts."""
        lines, start, end = [0], 0, 0
        for piece in self.pieces:
            previous, start = start, self._text.index(piece, end)
            lines.append(lines[-1] + self._text.count("\n", previous, start))
            end = start + len(piece)
        return lines[1:]

    def _label_places(self, at: int) -> list[int]:
        """One piece for each label above piece `at`: the first of a heading, and the last of a paragraph."""
        labels = self._labels.above(self._lines[at])
        ends = (block.start + 1 if block.shape is Shape.HEADING else block.end for block in labels)
        return [bisect_left(self._lines, end) - 1 for end in ends]

    def excerpt(self, chosen: Iterable[int]) -> str:
        """The `chosen` pieces in their order, each under its labels, with a mark where something is left out."""
        places = {place for at in chosen for place in (*self._labels_of(at), at)}
        lines = []
        for at in sorted(places):
            if at > 0 and at - 1 not in places:
                lines.append(_GAP)
            lines.append(clip(self.pieces[at], _PASSAGE_CHARS))
        return "\n".join(lines)

    def outline(self) -> str:
        """Enough to tell what the note is about: how it starts, and then its headings, each with the piece after it."""
        pieces = self.pieces
        room = min(max(len(self._text) * _OPENING_SHARE, _OPENING_CHARS.start), _OPENING_CHARS.stop)
        after_headings = [at + 1 for at, piece in enumerate(pieces[:-1]) if is_heading(piece)]
        chosen: list[int] = []
        for at in dict.fromkeys([*range(min(2, len(pieces))), *after_headings, *range(len(pieces))]):
            if chosen and len(self.excerpt([*chosen, at])) > room:
                break
            chosen.append(at)
        return self.excerpt(chosen)
