"""How the last background maintenance went."""

from typing import NamedTuple

from exomemory.store.state.table import Latest


class UnattendedRun(NamedTuple):
    time: str
    run: str | None
    counts: dict[str, int]  # of changes, by op
    pending: int
    proposals: int
    error: str | None
    failures: int  # in a row
    next_try: str | None
    maintained: int | None = None  # the store's time of last maintenance, as this run left it


class LastUnattendedRun(Latest[UnattendedRun]):
    name, key, record = "unattended", "last", UnattendedRun
