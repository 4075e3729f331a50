"""Recall: the memories that answer a query, each with its best passage."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING, Any

from exomemory.errors import Notice
from exomemory.memory import Memory
from exomemory.recall.passage import best_passage
from exomemory.recall.ranking import Ranking, Result, rank, with_memories
from exomemory.recall.relevance import Query
from exomemory.store.index.database import Index
from exomemory.store.index.selection import Candidates, Selection

if TYPE_CHECKING:
    from exomemory.recall.semantic import Semantic

_MOST_CLEAR = 3
_CLEAR_RELEVANCE = 0.75
_FAR_BEHIND = 0.5  # of the best match
_MOST_RESULTS = 2**31  # SQL's LIMIT takes no larger number


@dataclass(frozen=True)
class Hit:
    """A memory that matched, and the factors of its score."""

    memory: Memory
    score: float
    recency: float
    importance: float
    relevance: float
    warnings: tuple[Notice, ...] = ()
    clear: bool = False  # a match so good that finding it counts as using it
    passage: str = ""  # the part of the text that matched best; all of a short text
    weak: bool = False  # far behind the best result or slight in itself, so not worth a place in Claude's context

    def to_json(self) -> dict[str, Any]:
        return {
            "memory": self.memory.to_json(),
            "score": self.score,
            "recency": self.recency,
            "importance": self.importance,
            "relevance": self.relevance,
            "passage": self.passage,
            "warnings": [notice._asdict() for notice in self.warnings],
        }


def search(
    index: Index, text: str, selection: Selection, *, today: date, limit: int = 10, semantic: "Semantic | None" = None
) -> list[Hit]:
    """The best matches first. A query that only says "recently" or "since Monday" gets the newest first."""
    limit = min(limit, _MOST_RESULTS)
    if limit < 1 or not text.strip():
        return []
    query = Query.read(text, today)
    if query.period and query.period.ongoing and not query.has_subject:
        newest = Candidates(index, selection).newest(None if query.period.vague else query.period.first, limit)
        results = [Result.of(candidate, today, 1.0, candidate.rowid) for candidate in newest]
        return [_hit(result, memory, result.strength, {}) for result, memory in with_memories(index, results)]
    ranking = rank(index, query, selection, today=today, limit=limit, semantic=semantic, thorough=True)
    found = _hits(ranking, with_memories(index, ranking.results))
    return sorted(found, key=lambda hit: -hit.score)  # the same order, but for rounding


def _hits(ranking: Ranking, chosen: Sequence[tuple[Result, Memory]]) -> list[Hit]:
    """The `chosen` results of a ranking, as they are shown."""
    strongest = max((result.strength for result in ranking.results), default=1)
    best_match = max((result.match for result in ranking.results), default=1)
    matches = ranking.relevance.matches
    found = []
    for place, (result, memory) in enumerate(chosen):
        relevance = result.strength / strongest
        clear = place < _MOST_CLEAR and relevance >= _CLEAR_RELEVANCE and ranking.relevance.is_clear(result.source)
        weak = result.match < _FAR_BEHIND * best_match or ranking.relevance.is_slight(result.source)
        found.append(_hit(result, memory, relevance, matches.worth(result.source), clear=clear, weak=weak))
    return found


def _hit(
    result: Result,
    memory: Memory,
    relevance: float,
    worth: Mapping[str, float],
    *,
    clear: bool = False,
    weak: bool = False,
) -> Hit:
    score, passage = result.recency * result.importance * relevance, best_passage(memory.text, worth)
    return Hit(memory, score, result.recency, result.importance, relevance, _warnings(memory), clear, passage, weak)


def _warnings(memory: Memory) -> tuple[Notice, ...]:
    if memory.active:
        return ()
    if memory.replaced_by:
        return (Notice(memory.status.value, f"{memory.status}; see {memory.replaced_by}"),)
    return (Notice(memory.status.value, f"{memory.status}; `exomemory restore {memory.id}` makes it active again"),)
