"""Each text's most similar others, found in near-linear time through the rare words that they share."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise

from exomemory.text.compare.topics import topics
from exomemory.text.compare.words import KANJI, is_ideographic, parts, runs
from exomemory.text.normalise import repeat_key
from exomemory.text.sentences import sentences, unmarked

Link = tuple[float, int, int]  # similarity, a text, its neighbour

NEIGHBOURS = 4
# Under this cosine, two notes of ordinary length share less than one fairly rare word.
_LEAST_SIMILARITY = 0.1
# A neighbour with less than this part of the first one's similarity is a coincidence.
_RUNNER_UP = 0.35
# In a tiny store every word looks common, so rarity is judged as if there were at least this many texts.
_LEAST_CORPUS = 256
# Index entries read for one text, and candidates then compared in full. A small store can afford to look further.
_LARGE_STORE = 4096
_EFFORT, _EFFORT_IF_LARGE = (600, 40), (80, 6)
# A kanji is half a word, and notes often share a number or a letter by chance.
_WEAK_TERM = 0.4
# A number with the first letter of its unit says far more than either: `30 s` and `30 seconds`, `3 回`.
_AMOUNT = re.compile(f"[0-9]{{1,9}}+ ?[A-Za-z%{KANJI}]")


def links(texts: Sequence[str]) -> list[Link]:
    """For each text, up to NEIGHBOURS others that are like it, the most alike first."""
    documents, weights, postings = _index(texts)
    weigh = weights.__getitem__
    norms = [math.sqrt(sum(map(weigh, document))) or 1.0 for document in documents]
    most_entries, compared = _EFFORT_IF_LARGE if len(texts) > _LARGE_STORE else _EFFORT
    adjacent = _adjacent(texts, documents)
    containers = dict(_containers(texts))
    found: list[Link] = []
    for at, document in enumerate(documents):
        own = set(document)
        candidates = _candidates(document, postings, most_entries, compared).union(adjacent[at])
        candidates.discard(at)
        shared, norm = own.intersection, norms[at]
        scores = [(sum(map(weigh, shared(documents[other]))) / (norm * norms[other]), other) for other in candidates]
        # Among equals the nearest in the input wins, or one note would be the neighbour of all its lookalikes.
        scores.sort(key=lambda scored: (-scored[0], abs(scored[1] - at), scored[1]))
        if at in containers:
            found.append((1.0, at, containers[at]))
        least = max(_LEAST_SIMILARITY, scores[0][0] * _RUNNER_UP) if scores else 0
        found += [(score, at, other) for score, other in scores[:NEIGHBOURS] if score >= least]
    return found


class _Vocabulary(dict[str, tuple[int, ...]]):
    """From a run of letters to the numbers of its terms, worked out the first time that the run is seen."""

    def __init__(self) -> None:
        self.terms: dict[str, int] = {}

    def document(self, text: str) -> tuple[int, ...]:
        found = chain.from_iterable(map(self.__getitem__, runs(text)))
        amounts = (self._number(amount.replace(" ", "")) for amount in _AMOUNT.findall(text))
        return tuple(dict.fromkeys(chain(found, amounts)))

    def _number(self, term: str) -> int:
        return self.terms.setdefault(term, len(self.terms))

    def __missing__(self, run: str) -> tuple[int, ...]:
        terms = list(parts(run))
        if terms and is_ideographic(run):
            terms += map("".join, pairwise(run))
        terms += topics(run)
        self[run] = numbers = tuple(map(self._number, terms))
        return numbers


def _index(texts: Sequence[str]) -> tuple[list[tuple[int, ...]], list[float], list[list[int]]]:
    """Each text's terms, rarest first; each term's squared weight; and the texts that hold it."""
    vocabulary = _Vocabulary()
    documents = [vocabulary.document(text) for text in texts]
    postings: list[list[int]] = [[] for _ in vocabulary.terms]
    for at, document in enumerate(documents):
        for term in document:
            postings[term].append(at)
    counts = list(map(len, postings))
    # Rounded up to a power of two, so that one more note does not shift every weight.
    corpus = max(_LEAST_CORPUS, 1 << len(texts).bit_length())
    weights = [
        math.log(1 + corpus / max(count, 2)) ** 2 * (_WEAK_TERM if len(term) == 1 or term.isdigit() else 1)
        for term, count in zip(vocabulary.terms, counts, strict=True)
    ]
    for at, document in enumerate(documents):
        documents[at] = tuple(sorted(document, key=counts.__getitem__))
    return documents, weights, postings


def _candidates(document: tuple[int, ...], postings: list[list[int]], most_entries: int, compared: int) -> set[int]:
    """The texts that hold the most of a document's rarest terms."""
    holders: list[int] = []
    for term in document:
        posting = postings[term]
        if len(holders) + len(posting) > most_entries:
            break
        if len(posting) > 1:
            holders += posting
    if len(holders) <= compared:
        return set(holders)
    hits = Counter(holders)
    # The sort is stable, so among equals those found through a rarer term come first.
    return set(sorted(hits, key=hits.__getitem__, reverse=True)[: compared + 1])


def _adjacent(texts: Sequence[str], documents: list[tuple[int, ...]]) -> list[list[int]]:
    """Neighbours in sorted order, which find near copies even where no word is rare."""
    adjacent: list[list[int]] = [[] for _ in texts]
    for order in (
        sorted(range(len(texts)), key=texts.__getitem__),
        sorted(range(len(texts)), key=documents.__getitem__),
    ):
        for one, other in pairwise(order):
            adjacent[one].append(other)
            adjacent[other].append(one)
    return adjacent


def _containers(texts: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Texts whose every sentence is in another. By cosine, a sentence is not much like the page that holds it."""
    keys = [tuple(repeat_key(unmarked(sentence)) for sentence in sentences(text)) for text in texts]
    counts = Counter(chain.from_iterable(keys))
    fullest: dict[str, int] = {}
    for at in sorted(range(len(texts)), key=lambda at: len(keys[at])):
        fullest.update((key, at) for key in keys[at] if counts[key] > 1)
    held: dict[int, frozenset[str]] = {}
    for at, own in enumerate(keys):
        other = fullest.get(min(own, key=counts.__getitem__), at) if own else at
        if other != at and len(keys[other]) > len(own):
            if other not in held:
                held[other] = frozenset(keys[other])
            if held[other].issuperset(own):
                yield at, other
