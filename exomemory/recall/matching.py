"""BM25: how well each memory's own words match a query."""

import sqlite3
from collections import Counter
from collections.abc import Sequence
from math import log
from typing import NamedTuple

from exomemory.store import fulltext
from exomemory.store.fulltext import LENGTH_BITS, LENGTH_MASK
from exomemory.text.query import Term

P = dict(k1=0.9, b=0.4, prefix=0.5, pmin=4)
_CROWD = 3000  # once this many memories match rarer terms, a commoner term only adds to their scores


class Match(NamedTuple):
    term: Term
    worth: float  # the term's weight times its rarity
    holders: dict[int, float]  # what it adds to the score of each memory, by rowid


class Matches(NamedTuple):
    scores: dict[int, float]  # by rowid, of the memories that match
    terms: list[Match]
    labelled: set[int]  # memories whose label the query names
    complete: bool  # False: some memories that match only common terms were left out


def rarity(holders: float, memories: int) -> float:
    """Inverse document frequency, in the form that stays above zero."""
    return log(1 + (max(memories - holders, 0) + 0.5) / (holders + 0.5))


def match(db: sqlite3.Connection, terms: Sequence[Term], *, exhaustive: bool = False) -> Matches:
    memories, mean_length = fulltext.totals(db)
    K1, B = P["k1"], P["b"]
    base, slope = K1 * (1 - B), K1 * B / mean_length
    scores: dict[int, float] = {}
    proven: set[int] = set()
    proofs: dict[int, float] = {}
    matches = []
    labelled: set[int] = set()
    keys: set[int] = set()
    complete = True
    for term, counts in sorted(((term, _counts(db, term)) for term in terms), key=lambda pair: len(pair[1])):
        worth = term.weight * rarity(len(counts), memories)
        if len(proven) > _CROWD and not exhaustive:
            counts, complete = {key: counts[key] for key in counts.keys() & keys}, False
        keys.update(counts)
        top = worth * (K1 + 1)
        holders = {key >> LENGTH_BITS: top * n / (n + base + slope * (key & LENGTH_MASK)) for key, n in counts.items()}
        for rowid in holders.keys() & scores.keys():
            holders_score = holders[rowid]
            scores[rowid] += holders_score
        scores = holders | scores
        if term.proof >= 1:
            proven.update(holders)
        elif term.proof:
            for rowid in holders:
                proofs[rowid] = proofs.get(rowid, 0) + term.proof
        if holders and term.proof >= 1:
            labelled.update(key >> LENGTH_BITS for key in fulltext.postings(db, fulltext.LABEL + term.text))
        matches.append(Match(term, worth, holders))
    proven.update(rowid for rowid, proof in proofs.items() if proof > 0.99)
    if len(proven) < len(scores):
        scores = {rowid: scores[rowid] for rowid in proven}
    return Matches(scores, matches, labelled, complete)


def _counts(db: sqlite3.Connection, term: Term) -> dict[int, float]:
    counts: dict[int, float] = dict(Counter(fulltext.postings(db, term.text)))
    if term.weight >= 1 and len(term.text) >= P["pmin"] and term.text.isascii() and term.text.isalpha():
        counts = dict.fromkeys(fulltext.prefix_postings(db, term.text), P["prefix"]) | counts
    return counts
