"""Which memories a listing or a search is about, and what ranking needs to know of them without loading each."""

import json
from collections.abc import Iterable, Sequence
from datetime import date
from typing import NamedTuple

from exomemory.memory import Kind, Memory, Status
from exomemory.store.index.database import Index, visible

GLOBAL = "global"

_TAGGED = """EXISTS (SELECT 1 FROM records, json_each(record, '$.tags')
                     WHERE records.rowid = entries.rowid AND lower(value) = lower(?))"""

Condition = tuple[str, list[object]]  # on `entries`, with its values
_AMONG = "IN (SELECT value FROM json_each(?))"
_SOURCE = "json_extract(record, '$.source')"


class Selection(NamedTuple):
    projects: Sequence[str] | None  # whose memories are seen, besides the global ones; None: all
    statuses: Sequence[Status] = (Status.ACTIVE,)
    kind: Kind | None = None
    tag: str | None = None
    owners: Sequence[str] = ()  # parts of the ids of the only projects wanted; or `global`
    since: date | None = None
    until: date | None = None

    def condition(self) -> Condition:
        scope, projects = visible(self.projects)
        only_global, owners = GLOBAL in self.owners, self.owners and json.dumps(list(self.owners))
        given: dict[str, object] = {
            "kind = ?": self.kind and self.kind.value,
            _TAGGED: self.tag,
            "(project IS NULL AND ?)": only_global,
            "EXISTS (SELECT 1 FROM json_each(?) WHERE instr(project, value))": not only_global and owners,
            "date >= ?": self.since and self.since.toordinal(),
            "date <= ?": self.until and self.until.toordinal(),
        }
        used = {condition: value for condition, value in given.items() if value}
        statuses = f"status IN ({', '.join('?' * len(self.statuses))})"
        return " AND ".join([scope, statuses, *used]), [*projects, *map(str, self.statuses), *used.values()]

    def memories(self, index: Index) -> list[Memory]:
        """In the order of saving."""
        return [row.memory for row in index.rows(*self.condition())]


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
        """Those of `rowids` that are listed, or whose successor may be."""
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
            if candidate.rowid in seen or not (successors := self._select("id = ?", [candidate.replaced_by])):
                return None
            seen.add(candidate.rowid)
            candidate = successors[0]
        return candidate if seen and candidate.status != "forgotten" else None

    def dated(self, first: date, last: date) -> list[int]:
        """The rowids of all memories of these days, whatever their project."""
        query = "SELECT json_group_array(rowid) FROM entries WHERE date BETWEEN ? AND ?"
        return list(json.loads(self._db.execute(query, [first.toordinal(), last.toordinal()]).fetchone()[0]))


def source_files(index: Index) -> set[str]:
    """The files that memories were imported from."""
    return {source for (source,) in index.db.execute(f"SELECT DISTINCT {_SOURCE} FROM records") if source}


def from_files(index: Index, sources: Iterable[str]) -> list[Memory]:
    """In the order of saving, archive included."""
    where = f"NOT shadowed AND {_SOURCE} IN (SELECT value FROM json_each(?))"
    return [row.memory for row in index.rows(where, [json.dumps(list(sources))])]
