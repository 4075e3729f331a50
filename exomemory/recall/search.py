"""Recall: Recency × Importance × Relevance."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING, Any, NamedTuple

from exomemory.errors import Notice
from exomemory.memory import Memory
from exomemory.recall import context
from exomemory.recall.candidates import Candidate, Candidates
from exomemory.recall.evidence import Evidence, gather
from exomemory.recall.passage import best_passage
from exomemory.store.index.database import Index

if TYPE_CHECKING:
    from exomemory.recall.semantic import Semantic

# What is left of a match, by status. A retired memory stays below its successor whatever their other factors.
_STANDING = {"active": 1.0, "expired": 0.8, "merged": 0.5, "superseded": 0.5, "forgotten": 0.5}
_INHERITED = 0.9  # of a retired memory's match goes to its successor
_MOST_CLEAR = 3
_CLEAR_RELEVANCE = 0.75
_MOST_RESULTS = 2**31  # SQL's LIMIT takes no larger number


@dataclass(frozen=True)
class Hit:
    memory: Memory
    score: float
    recency: float
    importance: float
    relevance: float
    warnings: tuple[Notice, ...] = ()
    clear: bool = False  # a match so good that finding it counts as using it
    passage: str = ""  # the part of the text that matched best; all of a short text
    weak: bool = False  # far behind the best result, and not worth a place in Claude's context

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


class _Result(NamedTuple):
    candidate: Candidate
    strength: float  # its relevance, before that is scaled to the best result's
    source: int  # the rowid of the memory that matched


def search(
    index: Index,
    query: str,
    *,
    today: date,
    projects: Sequence[str] | None,
    limit: int = 10,
    archived: bool = False,
    where: tuple[str, Sequence[object]] | None = None,
    semantic: "Semantic | None" = None,
) -> list[Hit]:
    """The best matches first. `where` is a further SQL condition on `entries`, and its values."""
    limit = min(limit, _MOST_RESULTS)
    if limit < 1 or not query.strip():
        return []
    candidates = Candidates(index, today, projects, archived, where)
    evidence = gather(index, query, today, candidates, semantic, exhaustive=False)
    best, enough = candidates.best(evidence.scores, limit)
    if not enough and not evidence.matches.complete:  # the rarer words matched mostly outside the scope
        evidence = gather(index, query, today, candidates, semantic, exhaustive=True)
        best, _ = candidates.best(evidence.scores, limit)
    pool, scores = _in_context(best, evidence, candidates)
    return _hits(index, _results(pool, scores, candidates, limit), evidence)


def _in_context(
    best: list[Candidate], evidence: Evidence, candidates: Candidates
) -> tuple[list[Candidate], dict[int, float]]:
    own = evidence.scores
    if not evidence.matches.parts:
        return best, own
    best = sorted(best, key=lambda candidate: -own[candidate.rowid])
    places = context.places_near(best) - {candidate.seq for candidate in best}
    pool = best + [candidate for candidate in (candidates.at(places) if places else ()) if candidate.rowid in own]
    listed = [candidate for candidate in pool if candidate.listed]
    gains = context.gains(listed, evidence.matches.parts.values())
    if not gains:
        return pool, own
    plain = {candidate.rowid: own[candidate.rowid] for candidate in listed}
    shared = {rowid: score + gains.get(rowid, 0) * evidence.boosts.get(rowid, 1) for rowid, score in plain.items()}
    return pool, {candidate.rowid: own[candidate.rowid] for candidate in best} | context.keep_best_first(plain, shared)


def _results(pool: list[Candidate], scores: dict[int, float], candidates: Candidates, limit: int) -> list[_Result]:
    """The best memories that may be listed, each by its own match or by that of a memory which lives on in it."""
    leads = [(candidate, scores[candidate.rowid], candidate.rowid) for candidate in pool if candidate.listed]
    for retired in pool:
        if retired.replaced_by and (heir := candidates.successor(retired)) and heir.listed:
            leads.append((heir, scores[retired.rowid] * _INHERITED, retired.rowid))
    leads.sort(
        key=lambda lead: (lead[0].recency * lead[0].importance * _STANDING[lead[0].status] * lead[1], lead[0].seq)
    )
    results: dict[int, _Result] = {}
    while leads and len(results) < limit:
        candidate, score, source = leads.pop()
        results.setdefault(candidate.rowid, _Result(candidate, score * _STANDING[candidate.status], source))
    return list(results.values())


def _hits(index: Index, ranked: list[_Result], evidence: Evidence) -> list[Hit]:
    rows = index.rows_with("rowid", [result.candidate.rowid for result in ranked])
    memories = {row.rowid: row.memory for row in rows}
    strongest = max((result.strength for result in ranked), default=1)
    hits = []
    for place, (candidate, strength, source) in enumerate(ranked):
        memory, relevance = memories[candidate.rowid], strength / strongest
        clear = place < _MOST_CLEAR and relevance >= _CLEAR_RELEVANCE and evidence.is_clear(source)
        score = candidate.recency * candidate.importance * relevance
        factors = score, candidate.recency, candidate.importance, relevance
        passage = best_passage(memory.text, evidence.matches.rarities)
        hits.append(Hit(memory, *factors, _warnings(memory), clear, passage, relevance < 0.5))
    return sorted(hits, key=lambda hit: -hit.score)  # the same order, but for rounding


def _warnings(memory: Memory) -> tuple[Notice, ...]:
    if memory.active:
        return ()
    if memory.replaced_by:
        return (Notice(memory.status.value, f"{memory.status}; see {memory.replaced_by}"),)
    return (Notice(memory.status.value, f"{memory.status}; `exomemory restore {memory.id}` makes it active again"),)
