"""What ranking needs to know about memories, read without the cost of making each Memory."""

import json
from collections.abc import Iterable, Sequence
from datetime import date
from typing import NamedTuple

from exomemory.store.index.database import Index, visible
from exomemory.store.index.selection import Selection

_AMONG = "IN (SELECT value FROM json_each(?))"


class Candidate(NamedTuple):
    rowid: int
    status: str
    replaced_by: str | None
    seq: int
    importance: int
    fades: bool
    date: int | None  # this and `last_used` are ordinals
    last_used: int | None
    day: str | None  # an episode's date and project
    listed: bool  # False: it may lead to another memory, but is no result itself


class Candidates:
    """The memories of the projects that one search can see. Those that it selects are `listed`."""

    def __init__(self, index: Index, selection: Selection) -> None:
        self._db = index.db
        self._scope, projects = visible(selection.projects)
        self._listed, values = selection.condition()
        self._values = [*values, *projects]

    def _select(self, condition: str, values: Sequence[object], order: str = "") -> list[Candidate]:
        query = f"""SELECT rowid, status, replaced_by, seq, importance, kind = 'episode' AND NOT pinned, date,
                    last_used, CASE kind WHEN 'episode' THEN date || ' ' || ifnull(project, '') END,
                    ({self._listed}) AS listed FROM entries WHERE {self._scope} AND {condition} {order}"""
        return list(map(Candidate._make, self._db.execute(query, [*self._values, *values])))

    def among(self, rowids: Sequence[int]) -> list[Candidate]:
        """Those of `rowids` that are listed, or that may live on in one which is."""
        return self._select(f"rowid {_AMONG} AND (listed OR replaced_by IS NOT NULL)", [json.dumps(rowids)])

    def most_important(self, rowids: Sequence[int], limit: int) -> list[Candidate]:
        order = "ORDER BY status != 'active', importance DESC, last_used DESC, rowid DESC LIMIT ?"
        return self._select(f"rowid {_AMONG} AND listed", [json.dumps(rowids), limit], order)

    def newest(self, since: date | None, limit: int) -> list[Candidate]:
        """Those with no date come last, and only without `since`."""
        order = "ORDER BY date DESC, seq DESC, rowid DESC LIMIT ?"
        return self._select("listed AND ifnull(date, 0) >= ?", [since.toordinal() if since else 0, limit], order)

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
        """The rowids of all memories of these days, whatever their project."""
        query = "SELECT json_group_array(rowid) FROM entries WHERE date BETWEEN ? AND ?"
        return list(json.loads(self._db.execute(query, [first.toordinal(), last.toordinal()]).fetchone()[0]))
