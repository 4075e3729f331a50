"""BM25: how well each memory's own words match a query."""

import sqlite3
from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
from functools import cached_property
from math import log
from typing import NamedTuple

from exomemory.store.index import fulltext
from exomemory.store.index.fulltext import LENGTH_BITS, LENGTH_MASK, Totals
from exomemory.text.search.query import Term, is_small_talk, shares
from exomemory.text.search.terms import is_hash

# Below the usual 1.2 and 0.75: in a short note, saying a word twice or saying more means little.
_K1 = 0.6
_B = 0.6
_PREFIX = 0.4  # `postgres` finds PostgreSQL, and a short hash the long one, as this much of an occurrence
_PREFIX_LETTERS = 6  # a shorter stem starts too many unrelated words
_CROWD = 2000  # once this many memories match rarer terms, a commoner term only adds to their scores
_RECENT_TERMS = 256
_WHOLE_PROOF = 0.99  # thirds do not quite add up


class Matches(NamedTuple):
    scores: dict[int, float]  # by rowid, of the memories that match
    parts: dict[str, dict[int, float]]  # what each term adds to the score of each memory that holds it
    rarities: dict[str, float]
    labelled: set[int]  # the memories whose label the query names
    complete: bool  # False: memories that match only the commonest terms were left out


def rarity(holders: float, memories: int) -> float:
    """Inverse document frequency, in the form that stays above zero."""
    return log(1 + (max(memories - holders, 0) + 0.5) / (holders + 0.5))


class _Holders:
    """The memories that hold a term."""

    def __init__(self, db: sqlite3.Connection, term: Term, totals: Totals) -> None:
        self.term = term
        self._counts: Mapping[int, float] = Counter(fulltext.postings(db, term.text))
        may_go_on = term.share == 1 and len(term.text) >= _PREFIX_LETTERS and term.text.isascii()
        if (
            may_go_on
            and (term.text.isalpha() or is_hash(term.text))
            and (longer := fulltext.prefix_postings(db, term.text))
        ):
            self._counts = {**dict.fromkeys(longer, _PREFIX), **self._counts}
        self.count = len(self._counts)
        self.rarity = rarity(max(self.count, 1), totals.memories)
        labels = fulltext.postings(db, fulltext.LABEL + term.text) if self.count and term.proof >= 1 else ()
        self.labelled = {key >> LENGTH_BITS for key in labels}
        self._slope = _K1 * _B / totals.mean_length

    @cached_property
    def scores(self) -> dict[int, float]:
        return self._scores(self._counts.items())

    def scores_among(self, rowids: Container[int]) -> dict[int, float]:
        return self._scores([(key, count) for key, count in self._counts.items() if key >> LENGTH_BITS in rowids])

    def _scores(self, counts: Iterable[tuple[int, float]]) -> dict[int, float]:
        top, base, slope = self.term.weight * self.rarity * (_K1 + 1), _K1 * (1 - _B), self._slope
        return {key >> LENGTH_BITS: top * n / (n + base + slope * (key & LENGTH_MASK)) for key, n in counts}


_recent: dict[tuple[int, Term], _Holders] = {}


def _holders(db: sqlite3.Connection, term: Term, totals: Totals) -> _Holders:
    """A long-lived process is asked about the same few subjects again and again, so their holders are kept."""
    if holders := _recent.get((totals.edition, term)):
        return holders
    holders = _Holders(db, term, totals)
    if holders.count <= _CROWD:
        if len(_recent) >= _RECENT_TERMS:
            _recent.clear()
        _recent[totals.edition, term] = holders
    return holders


def match(db: sqlite3.Connection, terms: Sequence[Term], *, exhaustive: bool = False) -> Matches:
    totals = fulltext.totals(db)
    found = sorted((_holders(db, term, totals) for term in terms), key=lambda each: (not each.term.proof, each.count))
    scores: dict[int, float] = {}
    parts = {}
    proven: set[int] = set()
    proofs: dict[int, float] = {}
    complete = True
    for holders in found:
        term = holders.term
        crowded = len(proven) > _CROWD and not exhaustive
        complete = complete and not (crowded and term.proof)
        part = parts[term.text] = holders.scores_among(scores) if crowded else holders.scores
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
    rarities = {holders.term.text: holders.rarity for holders in found}
    return Matches(scores, parts, rarities, set().union(*(holders.labelled for holders in found)), complete)


def coverage(matches: Matches, terms: Sequence[Term], rowid: int) -> float:
    """The part of the query, from 0 to 1, that a memory holds. Rare words count for more, and small talk for little."""
    worth: dict[str, float] = {}
    for term in terms:
        worth.setdefault(term.word, matches.rarities[term.text] * (0.3 if is_small_talk(term.word) else 1))
    held = {text for text, part in matches.parts.items() if rowid in part}
    have, whole = (sum(worth[word] * share for word, share in shares(terms, of).items()) for of in (held, None))
    return have / whole if whole else 0.0
