"""Maintenance that nobody asked for: when it is due, and the run itself. Hooks import this, so it starts light."""

from collections import Counter
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

from exomemory import config
from exomemory.errors import ExomemoryError
from exomemory.store import layout
from exomemory.store.lock import Lock
from exomemory.store.state.ledger import Ledger

if TYPE_CHECKING:
    from exomemory.service.workspace import Workspace

UNFINISHED = "it is still running, or was interrupted"
_DAY = 86_400


def last_run(home: Path, ledger: Ledger) -> dict[str, Any] | None:
    """The record of the last unattended run, unless someone has run maintenance since."""
    last = ledger.get("unattended", "last")
    return last if last and last.get("maintained") == _maintained(home) else None


def overdue(home: Path, settings: config.Config) -> bool:
    since = config.now().timestamp() - (_maintained(home) or 0)  # the original plugin may have left no date
    # A date far ahead comes from a wrong clock, and must not put maintenance off for years.
    return layout.is_store(home) and abs(since) >= settings.maintenance_days * _DAY


def due(home: Path, ledger: Ledger, settings: config.Config) -> bool:
    if not settings.auto_maintenance:
        return False
    last = last_run(home, ledger)
    if last and last["next_try"]:
        return config.now() >= datetime.fromisoformat(last["next_try"])
    return overdue(home, settings)


def run(home: Path) -> None:
    """Maintain the store if that is still due, and no other process is at it."""
    from exomemory.service.facade import Exomemory

    try:
        with (
            Lock(home, "unattended.lock").hold(patience=0),
            Exomemory(home, cwd=home) as memory,
            memory._operation() as work,
        ):
            if due(home, work.ledger, work.config):
                _attempt(work)
    except ExomemoryError as error:
        if error.code != "locked":
            raise


def _attempt(work: "Workspace") -> None:
    from exomemory.service.maintain import maintain

    started = config.now()
    failures = (last_run(work.home, work.ledger) or {}).get("failures", 0) + 1
    wait = timedelta(days=min(2 ** (failures - 1), work.config.maintenance_days))
    record: dict[str, Any] = {"time": started.isoformat(timespec="seconds"), "run": None, "counts": {}}
    record |= {"pending": 0, "proposals": 0, "error": UNFINISHED, "failures": failures}
    record["next_try"] = (started + wait).isoformat(timespec="seconds")
    _save(work, record)  # as a failure first, so that a run which is killed backs off like any other
    try:
        report = maintain(work, unattended=True)
    except ExomemoryError as error:
        record["error"] = error.message
    else:
        record |= {"run": report.run, "counts": Counter(change.op.value for change in report.changes)}
        record |= {"pending": report.pending, "proposals": len(report.proposals)}
        if report.calls and work.ledger.get("judge", "failing"):
            record["error"] = work.ledger.get("judge", "last_failure")["message"]
        else:
            record |= {"error": None, "next_try": None, "failures": 0}
    _save(work, record)


def _save(work: "Workspace", record: dict[str, Any]) -> None:
    work.ledger.put("unattended", {"last": record | {"maintained": _maintained(work.home)}})


def _maintained(home: Path) -> int | None:
    return layout.read_number(home / layout.LAST_MAINTENANCE)
