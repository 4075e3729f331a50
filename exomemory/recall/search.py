"""Recall: Recency × Importance × Relevance."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING, Any

from exomemory.errors import Notice
from exomemory.memory import Memory
from exomemory.recall.matching import match
from exomemory.store.index import Index, visible
from exomemory.text.query import query_terms

if TYPE_CHECKING:
    from exomemory.recall.semantic import Semantic


@dataclass(frozen=True)
class Hit:
    memory: Memory
    score: float
    recency: float
    importance: float
    relevance: float
    warnings: tuple[Notice, ...] = ()
    clear: bool = False

    def to_json(self) -> dict[str, Any]:
        return {
            "memory": self.memory.to_json(),
            "score": self.score,
            "recency": self.recency,
            "importance": self.importance,
            "relevance": self.relevance,
            "warnings": [notice._asdict() for notice in self.warnings],
        }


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
    scores = match(index.db, query_terms(query), exhaustive=True).scores
    scope, values = visible(projects)
    extra, more = where or ("1", ())
    status = "1" if archived else "status IN ('active', 'expired')"
    condition = f"rowid IN (SELECT value FROM json_each(?)) AND {scope} AND {status} AND ({extra})"
    hits = []
    for row in index.rows(condition, [json.dumps(list(scores)), *values, *more]):
        used = row.memory.last_used
        recency = 0.88 + 0.12 * 0.5 ** (max((today - used).days, 0) / 90) if row.memory.fades and used else 1.0
        importance = 0.88 + 0.012 * row.memory.importance
        relevance = scores[row.rowid] / max(scores.values())
        score = recency * importance * relevance
        hits.append(Hit(row.memory, score, recency, importance, relevance, (), relevance > 0.9))
    return sorted(hits, key=lambda hit: -hit.score)[:limit]
