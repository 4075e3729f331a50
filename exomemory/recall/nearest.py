"""The memories that a new note may repeat or replace."""

from collections.abc import Sequence
from itertools import islice

from exomemory.memory import Memory
from exomemory.recall.matching import rarity
from exomemory.recall.overlap import Overlap, overlaps
from exomemory.store.index.database import Index
from exomemory.text.search.query import query_terms

_READ_CHARS = 4000  # a note says what it is about well before this
_TERMS = 150
_CANDIDATES = 40


def nearest(index: Index, text: str, projects: Sequence[str] | None, limit: int = 5) -> list[Memory]:
    """Active memories that share the note's rarer words, the most alike first."""
    terms = [term for term in query_terms(text[:_READ_CHARS]) if term.proof][:_TERMS]
    found = overlaps(index, terms, projects)
    worth = {term.text: term.weight * rarity(found.holders[term.text], found.memories) for term in terms}

    def likeness(overlap: Overlap) -> float:
        own = overlap.terms
        # A long memory shares words with everything, so its length counts against it, gently.
        return float(sum(worth[term] for term in own & worth.keys()) / (len(own) + len(worth)) ** 0.5)

    best = sorted(islice(found.best, max(_CANDIDATES, limit)), key=likeness, reverse=True)[:limit]
    memories = {row.rowid: row.memory for row in index.rows_with("rowid", [overlap.rowid for overlap in best])}
    return [memories[overlap.rowid] for overlap in best]
