"""Maintenance and consolidation of the store."""

from collections.abc import Sequence
from typing import Any

from exomemory import config
from exomemory.changes import Report
from exomemory.findings.collect import findings_in_store
from exomemory.judge.protocol import Chain, Judge
from exomemory.pipeline import judging, proposals
from exomemory.pipeline.run import Run
from exomemory.pipeline.step import Rule, Step
from exomemory.pipeline.steps import encode, merge, promote, shorten
from exomemory.pipeline.steps.expire import expire
from exomemory.pipeline.steps.repeats import repeats
from exomemory.store import layout
from exomemory.workspace import Workspace

Steps = tuple[Step[Any, Any] | Rule, ...]

# The steps of each command, in order. Labels come first, since every later step goes by them.
CONSOLIDATE: Steps = (repeats, merge.STEP)
# Promoting and shortening can each make a new exact repeat.
MAINTAIN: Steps = (encode.STEP, repeats, promote.STEP, expire, *CONSOLIDATE, shorten.STEP, repeats)


def maintain(work: Workspace, *, dry_run: bool = False) -> Report:
    run = Run(judging.store_snapshot(work, None), judging.models_or_rules(work))
    run.through(MAINTAIN)
    report = with_findings(work, run, finish(work, run, "maintain", apply=not dry_run))
    if not dry_run:
        restart_clock(work)
    return report


def maintain_unattended(work: Workspace) -> Report:
    """It only expires, drops exact repeats and repairs the index, unless config.toml allows the API."""
    judge = judging.models(work) if work.config.unattended_api else Chain()
    run = Run(judging.store_snapshot(work, None, unattended=True), judge)
    run.through(MAINTAIN)
    report = finish(work, run, "maintain", apply=True)
    restart_clock(work)
    return report


def consolidate(work: Workspace, judge: Judge, *, apply: bool, accept: Sequence[str]) -> tuple[Run, Report]:
    run = Run(judging.store_snapshot(work, None), judge)
    run.through(CONSOLIDATE)
    proposals.accept_in(work, run, accept)
    return run, with_findings(work, run, finish(work, run, "consolidate", apply=apply))


def finish(work: Workspace, run: Run, command: str, *, apply: bool) -> Report:
    """Commit the plan as one run, or preview it. The report's proposals include those that were waiting before."""
    repair = command == "maintain"
    report = judging.apply(work, run, command, repair=repair) if apply else judging.preview(work, run, repair=repair)
    with work.after_commit("the earlier proposals could not be read"):
        retired = {memory.id for change in report.changes for memory in change.after if not memory.active}
        earlier = [change for change in proposals.waiting(work) if retired.isdisjoint(change.ids)]
        report.proposals = proposals.one_per_subject(report.proposals + earlier)
    return report


def with_findings(work: Workspace, run: Run, report: Report) -> Report:
    with work.after_commit("the memories were not checked for conflicts and dead links"):
        report.findings = findings_in_store(work, list(run.snapshot.active.values()))
    return report


def restart_clock(work: Workspace) -> None:
    """The next maintenance is due a month from now."""
    with work.after_commit("the time of this maintenance was not noted"):
        if layout.is_store(work.home):
            work.store.mark_maintained(config.now())
