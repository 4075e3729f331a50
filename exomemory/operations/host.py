"""Maintenance and consolidation with the conversation's own Claude as the judge, a page of questions at a time."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from exomemory.changes import Change, Op, Report
from exomemory.errors import InputError, Notice
from exomemory.findings.collect import findings_in_store
from exomemory.judge import replies
from exomemory.judge.protocol import NO_MODEL, Chain, Host, JudgeError, Question, Rules
from exomemory.judge.saved import Saved
from exomemory.operations import maintain, runs
from exomemory.operations.consolidate import consolidate_files
from exomemory.operations.maintain import MAINTAIN
from exomemory.operations.pages import HostRun, Page, Queue
from exomemory.pipeline import judging, proposals
from exomemory.pipeline.run import Run
from exomemory.pipeline.step import Snapshot, Step
from exomemory.reasons import because
from exomemory.sources.corpus import Corpus
from exomemory.workspace import Workspace

Round = tuple[Report, Page | None]  # with no page it is the last, and its report covers them all
LookUp = Callable[[Sequence[str]], Snapshot]


def start(work: Workspace, *, dry_run: bool = False) -> Round:
    """Do what needs no judge or what the API answers, and give the first page of the remaining questions."""
    run = Run(judging.store_snapshot(work, work.scope), judging.models(work))
    run.through(MAINTAIN)
    report = maintain.finish(work, run, "maintain", apply=not dry_run)
    if dry_run:
        return maintain.with_findings(work, run, report), None
    if not work.reader.read(lambda index: index.has_others(work.scope)):
        maintain.restart_clock(work)
    page = open_pages(work, run, report, "maintain")
    return report if page else maintain.with_findings(work, run, report), page


def start_on_files(work: Workspace, path: Path) -> Round:
    """A preview of consolidating the files at `path`, and its first page. Answering pages writes none of them."""
    run, report = consolidate_files(work, path, judging.models_or_rules(work))
    drop_no_model_warning(work)
    return report, open_pages(work, run, report, "consolidate")


def drop_no_model_warning(work: Workspace) -> None:
    """Drop the warning that there is no API, since the conversation's Claude is about to answer instead."""
    work.notices[:] = [notice for notice in work.notices if notice.code != NO_MODEL]


def open_pages(work: Workspace, run: Run, report: Report, command: str) -> Page | None:
    """Save what `run` left pending, and give its first page."""
    snapshot = run.snapshot
    record = HostRun(
        command, snapshot.path, time.time(), snapshot.population, (), report.run, replaced=snapshot.replaced
    )
    with work.after_commit("the questions could not be saved"):
        queue = Queue.begin(work.ledger, f"{command} {snapshot.path or work.project_id}", record)
        if run.pending:
            queue.record = record._replace(unsettled=[*run.unsettled], left=len(run.refused))
            queue.add(run.pending)
            return _next_page(work, queue, _look_up(work, record))
    return None


def submit(work: Workspace, ticket: str, reply: str) -> Round:
    """Apply `reply`, the JSON answer to the page `ticket`, through the guard, and give the next page."""
    queue = Queue.holding(work.ledger, ticket)
    step, asked = queue.peek()
    try:
        given = replies.verdicts(step, reply, {question.key: question.ids for question in asked}) if asked else {}
    except JudgeError as failure:
        raise InputError(failure.code, f"{failure.message}; correct it and send it with the same ticket") from failure
    look_up = _look_up(work, queue.record)
    run = Run(look_up([memory.id for question in asked for memory in question.memories]), Host(given))
    current = [question for question in asked if run.snapshot.holds(question.memories)]
    run.ask(current)
    if stale := len(asked) - len(current):
        work.notices.append(Notice("stale_verdict", f"{stale} answer(s) were skipped: their memories have changed"))
    if missing := len(asked) - len(given):
        work.notices.append(Notice("invalid_reply", f"{missing} question(s) had no clear answer, and stay pending"))
    record = queue.record
    skipped = [(q.step, memory.id) for q in asked if q.key not in run.answered for memory in q.memories]
    if record.path:
        report = _keep(work, step, run)
    else:
        report = judging.apply(work, run, record.command, continues=record.run, unsettled=queue.unsettled + skipped)
    with work.after_commit("the next page could not be prepared"):
        _advance(queue, asked, run, report, skipped)
        if page := _next_page(work, queue, look_up):
            return replace(report, proposals=[]), page
        return _whole(work, queue, report), None
    return report, None


def _keep(work: Workspace, step: Step[Any, Any], run: Run) -> Report:
    """Verdicts about files are only saved, until the user agrees to apply them."""
    refused = {question.key for question in run.refused}
    Saved(work.ledger, work.config).keep(
        step, {key: v for key, v in run.answers.verdicts.items() if key not in refused}
    )
    return Report(rejected=run.plan.rejected, path=run.snapshot.path)


def _advance(
    queue: Queue, asked: Sequence[Question], run: Run, report: Report, skipped: Sequence[Sequence[str]]
) -> None:
    """Close the page that was `asked`, and queue the questions that follow from its answers."""
    record, keys = queue.record, {question.key for question in asked}
    queue.record = record._replace(
        run=report.run,
        replaced=run.snapshot.replaced,
        unsettled=[*record.unsettled, *run.unsettled, *skipped],
        rejected=[*record.rejected, *(change.to_json() for change in report.rejected)],
        left=record.left + len(keys - run.answered) + len(run.refused),
    )
    queue.drop_first()
    queue.add(question for question in run.pending if question.key not in keys)


def _next_page(work: Workspace, queue: Queue, look_up: LookUp) -> Page | None:
    if page := queue.next_page(look_up, work.config.run_tokens):
        return page
    if queue.questions_left:
        spent = f"this run has used its {work.config.run_tokens:,} tokens (see run_tokens)"
        work.notices.append(Notice("run_budget_reached", f"{spent}; the next goes on from here"))
    queue.close()
    return None


def _whole(work: Workspace, queue: Queue, last: Report) -> Report:
    """The report on every page together."""
    record = queue.record
    rejected = list(map(Change.from_json, record.rejected))
    if record.path:
        preview = consolidate_files(work, Path(record.path), Chain(Saved(work.ledger, work.config), Rules()))[1]
        return replace(preview, rejected=rejected + preview.rejected)
    return replace(
        last,
        changes=_changes(work, record.run),
        proposals=proposals.waiting(work),
        rejected=rejected,
        pending=record.left + queue.questions_left,
        findings=findings_in_store(work, work.reader.read(lambda index: index.memories(work.scope))),
    )


def _changes(work: Workspace, run_id: str | None) -> list[Change]:
    """The history only names what a run added, so those memories are read from the store."""
    recorded = runs.runs(work, only=run_id) if run_id else []
    added = work.reader.read(lambda index: [index.get(key) for run in recorded for key in run.added])
    additions = []
    for new in filter(None, added):
        reason = because("said_on", day=new.date, words=new.quote) if new.quote else because("added")
        additions.append(Change(Op.ADD, reason, new.judged_by, (), (new,)))
    return [*additions, *(change for run in recorded for change in run.changes)]


def _look_up(work: Workspace, record: HostRun) -> LookUp:
    """A function that gives a snapshot of only the memories with some ids, as they are now."""
    notes = {memory.id: memory for memory in Corpus(work, Path(record.path)).memories} if record.path else None

    def look_up(ids: Sequence[str]) -> Snapshot:
        if notes is None:
            found, taken = work.reader.read(lambda index: (list(map(index.get, dict.fromkeys(ids))), index.ids()))
        else:
            found, taken = list(map(notes.get, ids)), set(notes)
        snapshot = judging.snapshot(work, filter(None, found), taken, path=record.path)
        return replace(snapshot, population=record.population, replaced=record.replaced)

    return look_up
