"""Maintenance that nobody asked for: when it is due, and the run itself. Hooks import this, so it starts light."""

from collections import Counter
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from exomemory import config
from exomemory.errors import ExomemoryError
from exomemory.store import layout
from exomemory.store.lock import Lock
from exomemory.store.state.api_use import ApiHealth
from exomemory.store.state.ledger import Ledger
from exomemory.store.state.unattended import LastUnattendedRun, UnattendedRun

if TYPE_CHECKING:
    from exomemory.workspace import Workspace

UNFINISHED = "it is still running, or was interrupted"
_DAY = 86_400


def last_run(home: Path, ledger: Ledger) -> UnattendedRun | None:
    """The record of the last unattended run, unless someone has run maintenance since."""
    last = LastUnattendedRun(ledger).get()
    return last if last and last.maintained == _maintained(home) else None


def overdue(home: Path, settings: config.Config) -> bool:
    since = config.now().timestamp() - (_maintained(home) or 0)  # the original plugin may have left no date
    # A date far ahead comes from a wrong clock, and must not put maintenance off for years.
    return layout.is_store(home) and abs(since) >= settings.maintenance_days * _DAY


def due(home: Path, ledger: Ledger, settings: config.Config) -> bool:
    if not settings.auto_maintenance:
        return False
    last = last_run(home, ledger)
    if last and last.next_try:
        return config.now() >= datetime.fromisoformat(last.next_try)
    return overdue(home, settings)


def run(home: Path) -> None:
    """Maintain the store if that is still due, and no other process is at it."""
    from exomemory.sources.following.catch_up import catch_up
    from exomemory.workspace import Workspace

    try:
        with Lock(home, "unattended.lock").hold(patience=0), Workspace(home, home).once() as work:
            catch_up(work)
            if due(home, work.ledger, work.config):
                _attempt(work)
    except ExomemoryError as error:
        if error.code != "locked":
            raise


def _attempt(work: "Workspace") -> None:
    from exomemory.operations.maintain import maintain_unattended

    started = config.now()
    last = last_run(work.home, work.ledger)
    failures = (last.failures if last else 0) + 1
    wait = timedelta(days=min(2 ** (failures - 1), work.config.maintenance_days))
    time, next_try = (moment.isoformat(timespec="seconds") for moment in (started, started + wait))
    record = UnattendedRun(time, None, {}, 0, 0, UNFINISHED, failures, next_try)
    _save(work, record)  # as a failure first, so that a run which is killed backs off like any other
    try:
        report = maintain_unattended(work)
    except ExomemoryError as error:
        record = record._replace(error=error.message)
    else:
        counts = Counter(change.op.value for change in report.changes)
        record = record._replace(run=report.run, counts=counts, pending=report.pending, proposals=len(report.proposals))
        if report.calls and (health := ApiHealth(work.ledger).get()) and health.failing:
            record = record._replace(error=health.failure_message)
        else:
            record = record._replace(error=None, next_try=None, failures=0)
    _save(work, record)


def _save(work: "Workspace", record: UnattendedRun) -> None:
    LastUnattendedRun(work.ledger).put(record._replace(maintained=_maintained(work.home)))


def _maintained(home: Path) -> int | None:
    return layout.read_number(home / layout.LAST_MAINTENANCE)
