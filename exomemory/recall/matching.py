"""BM25F: how well each memory's own words match a query. The index has already weighted the fields."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from math import log

from exomemory.store.index import fulltext
from exomemory.store.index.database import Index
from exomemory.store.index.fulltext import LENGTH_BITS, LENGTH_MASK
from exomemory.text.search.query import Term, is_small_talk, shares
from exomemory.text.search.terms import is_hash

_K1, _B = 1.2, 0.75  # the textbook's
# Rarity is reckoned as if the store had this many more memories, on other subjects. Among a few dozen notes, being in
# one rather than in five says little about a word.
_UNSEEN_MEMORIES = 300
# Beside one-liners a long note would be a hundred times the usual length, and never found. So a memory is measured
# against a share of its own length if that is more, up to the length of an ordinary long note.
_OWN_LENGTH, _LONG_NOTE = 0.4, 1000
_PREFIX = 0.4  # `postgres` finds PostgreSQL, and a short hash the long one, as this much of an occurrence
_PREFIX_LETTERS = 6  # a shorter stem starts too many unrelated words
_POSTINGS = 8000  # occurrences read for one query, the rarest terms' first: a few milliseconds
_WHOLE_PROOF = 0.99  # in place of 1, since three thirds may be rounded down
_SMALL_TALK = 0.3  # of its rarity, in `coverage`


class _Damping(dict[int, float]):
    """By a memory's length: the number of mentions at which a term scores half of its most."""

    def __init__(self, mean_length: float) -> None:
        self._mean = mean_length

    def __missing__(self, length: int) -> float:
        usual = max(self._mean, min(_OWN_LENGTH * length, _LONG_NOTE))
        self[length] = damping = _K1 * (1 - _B + _B * length / usual)
        return damping


class WordMatches:
    """The memories that match `terms`. A score of 1 is one mention, at the usual length, of a word that no other has.

    In a large store the commonest terms are `unread`: they bring in no memory, and `finish` adds them to a few scores.
    """

    def __init__(self, index: Index, terms: Sequence[Term], *, effort: float = 1) -> None:
        self._db = index.db
        self.terms = terms
        self.totals = fulltext.totals(index.db)
        self.scores: dict[int, float] = {}  # by rowid
        self.parts: dict[str, dict[int, float]] = {}  # what each term adds to the score of each memory that holds it
        self.rarities: dict[str, float] = {}
        self.unread: list[Term] = []
        self._damping = _Damping(self.totals.mean_length)
        self._finished: set[int] = set()
        counts = {term.text: fulltext.count(index.db, term.text) for term in terms}
        read = 0
        for term in sorted(terms, key=lambda term: (not term.proof, counts[term.text].occurrences)):
            count = counts[term.text]
            if read and read + count.occurrences > effort * _POSTINGS:
                self.rarities[term.text] = self._rarity(count.holders)
                self.unread.append(term)
            else:
                read += count.occurrences
                held = self._postings(term)
                self.rarities[term.text] = self._rarity(len(held))
                self.parts[term.text] = self._scores(term, held)
        self._add_up()

    def worth(self, rowid: int | None = None) -> dict[str, float]:
        """What one mention scores, of each term, or of each that a memory holds."""
        terms = (term for term in self.terms if rowid is None or rowid in self.parts.get(term.text, ()))
        return {term.text: term.weight * self.rarities[term.text] for term in terms}

    def labelled(self) -> set[int]:
        """The memories whose label the query names."""
        words = (term.text for term in self.terms if term.proof >= 1 and self.parts.get(term.text) != {})
        return {key >> LENGTH_BITS for word in words for key in fulltext.postings(self._db, fulltext.LABEL + word)}

    def finish(self, rowids: Iterable[int]) -> dict[int, float]:
        """Add the unread terms to the scores of these memories, and say how much each one gained."""
        gains: dict[int, float] = {}
        waiting = set(rowids) - self._finished if self.unread else set()
        self._finished |= waiting
        held = fulltext.postings_among(self._db, (term.text for term in self.unread), waiting)
        for term in self.unread:
            if term.text in held:
                part = self._scores(term, held[term.text])
                self.parts.setdefault(term.text, {}).update(part)
                gains |= {rowid: gains.get(rowid, 0) + score for rowid, score in part.items()}
        self.scores |= {rowid: self.scores.get(rowid, 0) + gains.get(rowid, 0) for rowid in waiting}
        return gains

    def held(self, rowid: int) -> set[str]:
        return {text for text, part in self.parts.items() if rowid in part}

    def coverage(self, rowid: int) -> float:
        """The part of the query, from 0 to 1, that a memory holds. Rare words count for more, small talk for little."""
        worth: dict[str, float] = {}
        for term in self.terms:
            worth.setdefault(term.word, self.rarities[term.text] * (_SMALL_TALK if is_small_talk(term.word) else 1))
        have, whole = (
            sum(worth[word] * share for word, share in shares(self.terms, of).items())
            for of in (self.held(rowid), None)
        )
        return have / whole if whole else 0.0

    def _rarity(self, holders: int) -> float:
        """Inverse document frequency, as a share of the highest that the store allows."""
        memories = self.totals.memories + _UNSEEN_MEMORIES + 1
        return log(memories / (max(holders, 1) + 0.5)) / log(memories / 1.5)

    def _postings(self, term: Term) -> Mapping[int, float]:
        """How often each memory holds `term`, by key."""
        counts = Counter(fulltext.postings(self._db, term.text))
        may_go_on = term.share == 1 and len(term.text) >= _PREFIX_LETTERS and term.text.isascii()
        if may_go_on and (term.text.isalpha() or is_hash(term.text)):
            longer = fulltext.prefix_postings(self._db, term.text, _POSTINGS)
            return {**dict.fromkeys(longer, _PREFIX), **counts} if longer else counts
        return counts

    def _scores(self, term: Term, counts: Mapping[int, float]) -> dict[int, float]:
        top = term.weight * self.rarities[term.text] * (_K1 + 1)
        damping = self._damping
        return {key >> LENGTH_BITS: top * n / (n + damping[key & LENGTH_MASK]) for key, n in counts.items()}

    def _add_up(self) -> None:
        """Sum each memory's parts. It matches only if the `proof` of the terms that it holds comes to 1."""
        scores = self.scores
        proven: set[int] = set()
        proofs: dict[int, float] = {}
        for term in sorted(self.terms, key=lambda term: not term.proof):
            part = self.parts.get(term.text, {})
            sums = {rowid: scores[rowid] + part[rowid] for rowid in part.keys() & scores.keys()}
            if term.proof:
                scores.update(part)
            scores.update(sums)
            if term.proof >= 1:
                proven.update(part)
            elif term.proof:
                proofs.update({rowid: proofs.get(rowid, 0) + term.proof for rowid in part})
        for rowid in proofs.keys() - proven:
            if proofs[rowid] < _WHOLE_PROOF:
                del scores[rowid]
