"""The part of a long note that answers a query."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from math import fsum

from exomemory.markdown.lists import is_heading
from exomemory.text.search.terms import WHOLE, fold, is_sound, words_sounding
from exomemory.text.sentences import sentences

PASSAGE_CHARS = 400  # three of these, with their summaries, fit in the 2,000 characters that a prompt may get
_SHORTEST_STEM = 3  # fewer letters are part of too many other words

Span = tuple[int, int]


def best_passage(text: str, worth: Mapping[str, float]) -> str:
    """The run of whole sentences whose terms are `worth` the most, as it was written. A short text is given whole."""
    if len(text) <= PASSAGE_CHARS:
        return text
    spans = _spans(text)
    held = _held([fold(text[start:end]) for start, end in spans], worth)
    # A term that runs through the whole note is its subject, and says little about where to look.
    spread = Counter(term for own in held for term in own)
    value = {term: worth[term] / count**0.5 for term, count in spread.items()}
    runs = [range(first, _end_of_run(spans, first)) for first, own in enumerate(held) if own] or [
        range(_end_of_run(spans, 0))
    ]

    def total(found: set[str]) -> float:
        return fsum(map(value.__getitem__, found))  # exact, so that a set's order cannot break a tie

    def merit(run: range) -> tuple[float, float]:
        # Of equal runs, the one that starts on the match: what follows a symptom or a question is its answer.
        return total(set().union(*held[run.start : run.stop])), total(held[run.start])

    run = max(runs, key=merit)
    last = run.stop - 1
    while last > run.start and not held[last] and is_heading(text[slice(*spans[last])]):
        last -= 1
    return text[spans[run.start][0] : spans[last][1]]


def _held(parts: list[str], terms: Iterable[str]) -> list[set[str]]:
    """The `terms` in each part, found by substring. Splitting a long note into terms would take half a hook's time."""
    lowered = [part.lower() for part in parts]
    held: list[set[str]] = [set() for _ in parts]
    for term, spelling in _spellings("\n".join(parts), list(terms)):
        places = [at for at, part in enumerate(lowered) if spelling in part]
        if places and len(spelling) < _SHORTEST_STEM and spelling.isascii():
            whole = re.compile(f"(?<![a-z0-9]){re.escape(spelling)}(?![a-z0-9])")
            places = [at for at in places if whole.search(lowered[at])]
        for at in places:
            held[at].add(term)
    return held


def _spellings(text: str, terms: list[str]) -> Iterator[tuple[str, str]]:
    """Each term, with the letters to look for in `text` to find it."""
    if sounds := set(filter(is_sound, terms)):
        yield from words_sounding(text, sounds)
    for term in terms:
        if not is_sound(term):  # the stemmer writes `retry` as `retri`
            yield term, (term.removesuffix("i") if len(term) > _SHORTEST_STEM else term).removeprefix(WHOLE)


@lru_cache(maxsize=256)  # `replay` meets the same long notes at prompt after prompt
def _spans(text: str) -> list[Span]:
    """Where each sentence is. One that is too long for a passage, such as a block of code, is cut into lines."""
    spans = []
    end = 0
    for sentence in sentences(text):
        start = text.index(sentence, end)
        end = start + len(sentence)
        while end - start > PASSAGE_CHARS:
            limit = start + PASSAGE_CHARS
            cuts = (text.find("\n", start + 1, limit), *(text.rfind(mark, start + 1, limit) + 1 for mark in "、 "))
            cut = next((cut for cut in cuts if cut > start), limit)
            spans.append((start, cut))
            start = cut + (text[cut] == "\n")
        spans.append((start, end))
    return spans or [(0, 0)]


def _end_of_run(spans: list[Span], first: int) -> int:
    """The end of the longest run of sentences from `first` that fits in a passage."""
    stop = first + 1
    while stop < len(spans) and spans[stop][1] - spans[first][0] <= PASSAGE_CHARS:
        stop += 1
    return stop
