"""The memories that a new note may repeat or replace."""

from collections.abc import Sequence
from datetime import date

from exomemory.memory import Memory
from exomemory.recall.ranking import rank
from exomemory.recall.relevance import Query
from exomemory.recall.search import with_memories
from exomemory.store.index.database import Index
from exomemory.store.index.selection import Selection
from exomemory.text.search.query import query_terms

_READ_CHARS = 4000  # a note says what it is about well before this
_TERMS = 150
_RELATED = 0.3  # of the note's words, by rarity


def nearest(
    index: Index, text: str, projects: Sequence[str] | None, limit: int = 5, *, related_only: bool = False
) -> list[Memory]:
    """Active memories that share the note's rarer words, the most alike first.

    One shared word is enough for a judge, which can tell. With `related_only`, they share much of what the note says.
    """
    terms = [term for term in query_terms(text[:_READ_CHARS]) if term.proof][:_TERMS]
    if not terms:
        return []
    # On the earliest of days nothing has faded: an old episode is as likely to be repeated as a new one.
    ranking = rank(index, Query(text, None, terms), Selection(projects), today=date.min, limit=limit, patient=True)
    coverage = ranking.relevance.matches.coverage
    results = [result for result in ranking.results if not related_only or coverage(result.source) >= _RELATED]
    return [memory for _, memory in with_memories(index, results)]
