"""The jobs that a hook may start in a detached process, with `store.jobs.start`. Overdue maintenance is the largest."""

from collections import Counter
from contextlib import closing
from datetime import timedelta
from pathlib import Path

from exomemory import config
from exomemory.delivery import faults
from exomemory.errors import ExomemoryError
from exomemory.operations.maintain import maintain_unattended
from exomemory.sources.following.catch_up import catch_up
from exomemory.store.jobs import claim_file
from exomemory.store.lock import Lock
from exomemory.store.reader import Reader
from exomemory.store.state.api_use import ApiHealth
from exomemory.store.state.unattended import (
    UNFINISHED,
    LastUnattendedRun,
    UnattendedRun,
    due,
    last_maintained,
    last_run,
)
from exomemory.workspace import Workspace


def work(folder: str, job: str, *arguments: str) -> None:
    """The detached process."""
    home = Path(folder)
    try:
        if job == "maintain":
            maintain_if_due(home)
        elif job == "learn":
            from exomemory.learn import operation

            operation.in_background(home, Path(*arguments))
        elif job == "catch-up":
            with Workspace(home, Path(*arguments)).once() as caught_up:
                catch_up(caught_up)
                if failed := [notice for notice in caught_up.notices if notice.code == "catch_up_failed"]:
                    raise ExomemoryError(*failed[0])
        else:
            with closing(Reader(home)) as reader:
                reader.with_index(lambda index: None)
            if unusable := [notice for notice in reader.notices if notice.code == "index_unavailable"]:
                raise ExomemoryError(*unusable[0])
    except Exception as error:  # noqa: BLE001 - nobody sees this process's traceback
        faults.record(f"background {job}", error)
    else:
        claim_file(home, job).unlink(missing_ok=True)


def maintain_if_due(home: Path) -> None:
    """Maintain the store if that is still due, and no other process is at it."""
    try:
        with Lock(home, "unattended.lock").hold(patience=0), Workspace(home, home).once() as work:
            catch_up(work)
            if due(home, work.ledger, work.config):
                _attempt(work)
    except ExomemoryError as error:
        if error.code != "locked":
            raise


def _attempt(work: Workspace) -> None:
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


def _save(work: Workspace, record: UnattendedRun) -> None:
    LastUnattendedRun(work.ledger).put(record._replace(maintained=last_maintained(work.home)))
