"""Which memories a listing or a search is about."""

import json
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from exomemory.memory import Kind, Memory, Status
from exomemory.store.index.database import Index, visible

GLOBAL = "global"

_TAGGED = """EXISTS (SELECT 1 FROM records, json_each(record, '$.tags')
                     WHERE records.rowid = entries.rowid AND lower(value) = lower(?))"""

Condition = tuple[str, list[object]]  # on `entries`, with its values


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
