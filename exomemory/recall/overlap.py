"""The active memories that share the rarest terms of a text, found in bounded time whatever the store's size."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from exomemory.recall.matching import rarity
from exomemory.store.index import fulltext
from exomemory.store.index.database import Index, visible
from exomemory.store.index.fulltext import LENGTH_BITS
from exomemory.text.search.query import Term

_SAMPLE = 64  # postings read to tell how common a term is
_POSTINGS = 6000  # postings read in all: a few milliseconds
_FIRST_PAGE = 64


class Overlap(NamedTuple):
    rowid: int
    terms: set[str]  # all of the memory's own


class Overlaps(NamedTuple):
    memories: int  # in the index
    holders: dict[str, float]  # about how many memories hold each term of the text
    best: Iterator[Overlap]


def overlaps(index: Index, terms: Sequence[Term], projects: Sequence[str] | None) -> Overlaps:
    db = index.db
    memories = fulltext.totals(db).memories
    samples = {term.text: fulltext.postings(db, term.text, _SAMPLE) for term in terms}
    holders = {text: _estimate(db, sample, memories) for text, sample in samples.items()}
    scores: dict[int, float] = {}
    left = float(_POSTINGS)
    for term in sorted(terms, key=lambda term: holders[term.text]):
        if left < holders[term.text] and scores:
            break
        keys = set(samples[term.text])
        if len(samples[term.text]) == _SAMPLE:
            keys = set(fulltext.postings(db, term.text, _POSTINGS))
            if len(keys) < _POSTINGS // 2:  # surely all of them
                holders[term.text] = len(keys)
        left -= len(keys)
        worth = term.weight * rarity(holders[term.text], memories)
        for key in keys:
            scores[key] = scores.get(key, 0) + worth
    ranked = sorted(sorted(scores, reverse=True), key=scores.__getitem__, reverse=True)  # the newest of equals first
    return Overlaps(memories, holders, _in_scope(db, ranked, projects))


def _estimate(db: sqlite3.Connection, sample: list[int], memories: int) -> float:
    """Keys ascend, so how far into the store a full sample reaches tells how dense the term is."""
    if len(sample) < _SAMPLE:
        return len(set(sample))
    last = db.execute("SELECT max(rowid) FROM entries").fetchone()[0]
    return float(min(memories, len(set(sample)) * last / (sample[-1] >> LENGTH_BITS)))


def _in_scope(db: sqlite3.Connection, keys: list[int], projects: Sequence[str] | None) -> Iterator[Overlap]:
    scope, values = visible(projects)
    query = f"""SELECT page.value FROM json_each(?) AS page CROSS JOIN entries
                ON entries.rowid = page.value >> {LENGTH_BITS} WHERE status = 'active' AND {scope}"""
    start, size = 0, _FIRST_PAGE
    while start < len(keys):
        for (key,) in db.execute(query, [json.dumps(keys[start : start + size]), *values]).fetchall():
            yield Overlap(key >> LENGTH_BITS, set(fulltext.terms_of(db, key)))
        start, size = start + size, size * 4
