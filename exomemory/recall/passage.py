"""The part of a long note that answers a query."""

from collections import Counter
from collections.abc import Mapping
from math import fsum

from exomemory.text.search.terms import sounds, terms
from exomemory.text.sentences import is_heading, sentences

PASSAGE_CHARS = 400  # three of these, with their summaries, fit in the 2,000 characters that a prompt may get

Span = tuple[int, int]


def best_passage(text: str, worth: Mapping[str, float]) -> str:
    """The run of whole sentences whose terms are `worth` the most, as it was written. A short text is given whole."""
    if len(text) <= PASSAGE_CHARS:
        return text
    spans = _spans(text)
    held = [terms_in(text[start:end], worth) for start, end in spans]
    # A term that runs through the whole note is its subject, and says little about where to look.
    spread = Counter(term for own in held for term in own)
    value = {term: worth[term] / count**0.5 for term, count in spread.items()}
    runs = [range(first, _reach(spans, first)) for first, own in enumerate(held) if own] or [range(_reach(spans, 0))]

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


def terms_in(text: str, worth: Mapping[str, float]) -> set[str]:
    return worth.keys() & (*terms(text), *sounds(text))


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


def _reach(spans: list[Span], first: int) -> int:
    """The end of the longest run of sentences from `first` that fits in a passage."""
    stop = first + 1
    while stop < len(spans) and spans[stop][1] - spans[first][0] <= PASSAGE_CHARS:
        stop += 1
    return stop
