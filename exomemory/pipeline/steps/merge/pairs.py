"""Which memories resemble each other. Long notes are compared passage by passage, to find a conflict deep in one."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from exomemory.markdown.lists import is_heading
from exomemory.memory import Memory
from exomemory.pipeline import excerpts
from exomemory.pipeline.steps.merge.neighbours import Link, links

# Any two long notes of one project share many words, so they must be more alike than short ones to be worth a look.
_LEAST_SIMILARITY = 0.3
_NEAR_COPY = 0.8
_PASSAGE_BYTES = 25  # a shorter one states no fact by itself
_LINK = re.compile(r"\\?\[\\?\[[^]\n]*+\]\\?\]|\]\([^)\n]*+\)")  # two notes that point to a third do not say the same
_PASSAGES_OF_A_PAIR = 2
_BOILERPLATE = 4  # notes that hold the very same passage
# What the weaker pairs of long notes may add to a run: this share of the new notes' text, or what fits a request.
_SHARE, _LEAST_BYTES = 1 / 3, 18_000


class Pairing:
    """Memories are named by their places in one list."""

    def __init__(self, memories: Sequence[Memory]) -> None:
        self._memories = memories
        self._passages = {
            at: excerpts.Passages(memory) for at, memory in enumerate(memories) if excerpts.is_long(memory)
        }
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
