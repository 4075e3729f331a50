"""Changes that wait for the user's consent."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from exomemory.store.state.ledger import Table


class Proposal(NamedTuple):
    path: str | None  # of the files that it is about, if not the store
    change: dict[str, Any]


class Proposals(Table[Proposal]):
    name, record = "proposals", Proposal

    def count_for(self, projects: Sequence[str]) -> int:
        """How many are about global memories or those of `projects`. None is loaded."""
        before, after = (f"json_extract(value, '$.change.{side}[0].project')" for side in ("before", "after"))
        here = (
            f"json_extract(value, '$.path') IS NULL AND coalesce({before}, {after}, '') IN (''{', ?' * len(projects)})"
        )
        return self._ledger.count(self._space, here, projects)
