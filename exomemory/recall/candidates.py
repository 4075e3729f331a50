"""What ranking needs to know about memories, read from the index for those that may reach the results."""

import json
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from typing import NamedTuple

from exomemory.store.index.database import Index, visible

# Recency and importance stay between this and 1, so that they order close matches and never bury the answer.
_FLOOR = 0.88
_HALF_FADED_DAYS = 90

_RECENCY = f"""CASE WHEN kind = 'episode' AND NOT pinned AND last_used < {{today}}
    THEN {_FLOOR} + {1 - _FLOOR} / (1 + ({{today}} - last_used) / {_HALF_FADED_DAYS}.0) ELSE 1.0 END"""
_IMPORTANCE = f"min({_FLOOR} + {1 - _FLOOR} * importance / 10, 1.0)"
_DAY = "CASE kind WHEN 'episode' THEN date || ' ' || ifnull(project, '') END"
_AMONG = "IN (SELECT value FROM json_each(?))"
_POOL = 20  # the fewest best matches that are ranked in full
_CLOSE = 0.85  # a match this close to the last result may overtake it by being newer or more important
_MOST_CLOSE = 5000


class Candidate(NamedTuple):
    rowid: int
    status: str
    replaced_by: str | None
    seq: int
    day: str | None  # an episode's date and project
    recency: float
    importance: float
    listed: bool  # False: it may lead to another memory, but is no result itself


class Candidates:
    """The memories that one search can see."""

    def __init__(
        self,
        index: Index,
        today: date,
        projects: Sequence[str] | None,
        archived: bool,
        where: tuple[str, Sequence[object]] | None,
    ) -> None:
        self._db = index.db
        self._scope, self._projects = visible(projects)
        condition, self._values = where or ("1", ())
        self._listed = f"({condition})" if archived else f"(status IN ('active', 'expired') AND ({condition}))"
        self._recency = _RECENCY.format(today=today.toordinal())

    def _select(self, condition: str, values: Sequence[object], order: str = "") -> list[Candidate]:
        query = f"""SELECT rowid, status, replaced_by, seq, {_DAY},
                    {self._recency} AS recency, {_IMPORTANCE} AS weight, {self._listed} AS listed
                    FROM entries WHERE {self._scope} AND {condition} {order}"""
        return list(map(Candidate._make, self._db.execute(query, [*self._values, *self._projects, *values])))

    def best(self, scores: Mapping[int, float], limit: int) -> tuple[list[Candidate], bool]:
        """Those of `scores` that may be among the first `limit` results, and whether there were enough of them."""
        ranked = sorted(
            sorted(scores, reverse=True), key=scores.__getitem__, reverse=True
        )  # the newest of equals first
        found: list[Candidate] = []
        listed: list[float] = []
        start, size = 0, max(_POOL, 2 * limit)
        while start < len(ranked) and len(listed) < max(_POOL, limit):
            page = json.dumps(ranked[start : start + size])
            found += self._select(f"rowid {_AMONG} AND (listed OR replaced_by IS NOT NULL)", [page])
            listed = [scores[candidate.rowid] for candidate in found if candidate.listed]
            start, size = start + size, size * 4
        if len(listed) < limit:
            return found, False
        bar = _CLOSE * sorted(listed)[-limit]
        if start < len(ranked) and scores[ranked[start]] >= bar:
            close = [rowid for rowid in ranked[start : start + _MOST_CLOSE] if scores[rowid] >= bar]
            order = f"ORDER BY status != 'active', recency * weight DESC, rowid DESC LIMIT {limit:d}"
            found += self._select(f"rowid {_AMONG} AND listed", [json.dumps(close)], order)
        return found, True

    def among(self, rowids: Sequence[int]) -> list[Candidate]:
        return self._select(f"rowid {_AMONG}", [json.dumps(rowids)])

    def at(self, seqs: Iterable[int]) -> list[Candidate]:
        return self._select(f"seq {_AMONG} AND listed", [json.dumps(list(seqs))])

    def successor(self, candidate: Candidate) -> Candidate | None:
        """The memory in which a merged or superseded one lives on, unless that was forgotten."""
        seen = set()
        while candidate.status in ("merged", "superseded"):
            if candidate.rowid in seen or not (heirs := self._select("id = ?", [candidate.replaced_by])):
                return None
            seen.add(candidate.rowid)
            candidate = heirs[0]
        return candidate if seen and candidate.status != "forgotten" else None

    def dated(self, first: date, last: date) -> list[int]:
        query = "SELECT json_group_array(rowid) FROM entries WHERE date BETWEEN ? AND ?"
        return list(json.loads(self._db.execute(query, [first.toordinal(), last.toordinal()]).fetchone()[0]))
