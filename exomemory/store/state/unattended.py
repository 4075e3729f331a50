"""How the last background maintenance went, and when the next is due."""

from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from exomemory import config
from exomemory.store import layout
from exomemory.store.state.ledger import Latest, Ledger

UNFINISHED = "it is still running, or was interrupted"
_DAY = 86_400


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


def last_run(home: Path, ledger: Ledger) -> UnattendedRun | None:
    """The record of the last unattended run, unless someone has run maintenance since."""
    last = LastUnattendedRun(ledger).get()
    return last if last and last.maintained == last_maintained(home) else None


def overdue(home: Path, settings: config.Config) -> bool:
    since = config.now().timestamp() - (last_maintained(home) or 0)  # the original plugin may have left no date
    # A date far ahead comes from a wrong clock, and must not put maintenance off for years.
    return layout.is_store(home) and abs(since) >= settings.maintenance_days * _DAY


def due(home: Path, ledger: Ledger, settings: config.Config) -> bool:
    if not settings.auto_maintenance:
        return False
    last = last_run(home, ledger)
    if last and last.next_try:
        return config.now() >= datetime.fromisoformat(last.next_try)
    return overdue(home, settings)


def last_maintained(home: Path) -> int | None:
    return layout.read_number(home / layout.LAST_MAINTENANCE)
