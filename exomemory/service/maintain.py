"""Maintenance and consolidation of the store."""

from collections.abc import Sequence

from exomemory import config
from exomemory.changes import Report, subject
from exomemory.errors import Notice
from exomemory.judge.panel import NO_KEY, Panel, api_key
from exomemory.service import proposals
from exomemory.service.sweep import Sweep
from exomemory.service.workspace import Workspace
from exomemory.store import layout
from exomemory.store.index.database import Index


def maintain(work: Workspace, *, dry_run: bool = False, unattended: bool = False) -> Report:
    """Unattended, it only expires, drops exact repeats and repairs the index, unless config.toml allows the API."""
    settings = work.config._replace(judge="rules") if unattended and not work.config.unattended_api else work.config
    panel = work.panel(config=settings, keep=True)
    sweep = load(work, panel, None, fallback=not unattended, unattended=unattended)
    sweep.maintain()
    return finish(work, sweep, "maintain", apply=not dry_run)


def consolidate(work: Workspace, panel: Panel, *, apply: bool, accept: Sequence[str]) -> tuple[Sweep, Report]:
    sweep = load(work, panel, None)
    sweep.consolidate()
    sweep.accept(accept)
    return sweep, finish(work, sweep, "consolidate", apply=apply)


def merging_panel(work: Workspace, *, batch: bool) -> Panel:
    if batch and not api_key(work.config):
        why = "the judge is set to rules" if work.config.judge == "rules" else NO_KEY
        work.notices.append(Notice("batch_unused", f"nothing is sent in a batch, because {why}"))
    return work.panel(keep=True, in_batch=batch)


def load(
    work: Workspace,
    panel: Panel,
    projects: Sequence[str] | None,
    *,
    fallback: bool = True,
    unattended: bool = False,
    replaced: int = 0,
) -> Sweep:
    def snapshot(index: Index) -> Sweep:
        work.tell_problems(index.problems())
        return Sweep(
            work,
            index.memories(projects),
            index.ids(),
            panel,
            fallback=fallback,
            unattended=unattended,
            replaced=replaced,
        )

    return work.reader.read(snapshot)


def finish(work: Workspace, sweep: Sweep, command: str, *, apply: bool, everywhere: bool = True) -> Report:
    """Commit the sweep's plan as one run, or preview it. Only a sweep of `everywhere` restarts the monthly clock."""
    store, whole = work.store, command == "maintain"
    changes = sweep.plan.changes
    commit = store.commit(command, changes, repair=whole) if apply else store.preview(changes, repair=whole)
    report = sweep.report(commit.applied, commit.stale, commit.run)
    if apply:
        proposals.keep(work, report.proposals)
    sweep.remember_judgements(commit.stale, applied=apply)
    with work.after_commit("the run's bookkeeping is incomplete"):
        retired = {memory.id for change in commit.applied for memory in change.after if not memory.active}
        earlier = [change for change in proposals.waiting(work) if retired.isdisjoint(change.ids)]
        report.proposals = list({subject(change.before): change for change in report.proposals + earlier}.values())
        if apply and whole and everywhere and layout.is_store(work.home):
            store.mark_maintained(config.now())
    return report
