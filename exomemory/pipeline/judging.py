"""What every command that runs the pipeline shares: its judges, its snapshot, and the one way to apply a run."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date
from functools import cache
from typing import TYPE_CHECKING

from exomemory import switch
from exomemory.changes import Report
from exomemory.errors import Notice
from exomemory.judge.protocol import Chain, Judge, Limits, Rules
from exomemory.judge.saved import Saved
from exomemory.judge.select import choose
from exomemory.memory import Memory
from exomemory.pipeline import proposals
from exomemory.pipeline.run import Run, by_step
from exomemory.pipeline.step import Pairs, Snapshot, named
from exomemory.store.index.database import Index
from exomemory.store.state.hooks import Matches
from exomemory.store.state.judgements import Judgements, SavedVerdicts
from exomemory.store.store import Commit
from exomemory.workspace import Workspace

if TYPE_CHECKING:
    from exomemory.pipeline.past_calls import PastCalls


def models(work: Workspace, *, batch: bool = False) -> Judge:
    """A judge that answers from saved verdicts first, and then asks the API within the run's budget."""
    if batch and (why := _no_batch(work)):
        work.notices.append(Notice("batch_unused", f"nothing is sent in a batch, because {why}"))
    return Chain(Saved(work.ledger, work.config), work.model(Limits(tokens=work.config.run_tokens, batch=batch)))


def _no_batch(work: Workspace) -> str:
    """Why requests cannot go in a batch. Empty if they can."""
    transport, reason, *_ = choose(work.config, work.cwd)
    if transport is None:
        return reason
    return "" if transport.batches else f"{transport.title} takes none; requests go at once, at the full price"


def models_or_rules(work: Workspace, *, batch: bool = False) -> Judge:
    return Chain(models(work, batch=batch), Rules())


def snapshot(
    work: Workspace,
    memories: Iterable[Memory],
    taken: Iterable[str],
    *,
    path: str | None = None,
    unattended: bool = False,
) -> Snapshot:
    active = {memory.id: memory for memory in memories if memory.active}

    def similar(some: Sequence[Memory]) -> Pairs:
        return work.semantic.pairs(some) if not unattended and work.semantic else ()

    @cache
    def past_calls() -> "PastCalls":
        from exomemory.pipeline.past_calls import PastCalls  # the transcript reader, which most runs never need

        return PastCalls(work)

    return Snapshot(
        active,
        {*taken, *active},
        work.today,
        work.config,
        Judgements(work.ledger, path),
        population=len(active),
        path=path,
        unattended=unattended,
        matched=lambda: matched(work),
        similar=similar,
        allows_trigger=lambda memory, trigger: past_calls().allows(memory, trigger),
        stored=lambda: work.reader.read(lambda index: index.memories(work.scope, archived=True)),
    )


def matched(work: Workspace) -> dict[str, date]:
    """When a hook last matched each episode."""
    return {key: date.fromisoformat(match.day) for key, match in Matches(work.ledger).items().items()}


def store_snapshot(work: Workspace, projects: Sequence[str] | None, *, unattended: bool = False) -> Snapshot:
    """The global memories and those of `projects`; with None, those of every project that is not off."""
    off = switch.off_projects(work)

    def read(index: Index) -> tuple[list[Memory], set[str]]:
        work.tell_problems(index.problems())
        return [memory for memory in index.memories(projects) if memory.project not in off], index.ids()

    return snapshot(work, *work.reader.read(read), unattended=unattended)


def apply(
    work: Workspace,
    run: Run,
    command: str,
    *,
    continues: str | None = None,
    repair: bool = False,
    unsettled: Iterable[Sequence[str]] = (),
) -> Report:
    """Commit the run's changes to the store, as a new run of `command` or as more of the one that it `continues`."""
    commit = work.store.commit(command, run.plan.changes, repair=repair, continues=continues)
    settle(work, run, commit, unsettled)
    return report(work, run, commit._replace(run=commit.run or continues))


def settle(work: Workspace, run: Run, commit: Commit, unsettled: Iterable[Sequence[str]] = ()) -> None:
    """What follows every commit of a run: its proposals are kept for `review`, and what was judged is noted.

    `unsettled` has the step and id of each memory that a later run is still to ask about.
    """
    run.came_too_late(commit.stale)
    proposals.fulfilled(work, commit.applied)
    proposals.keep(work, run.proposals, run.snapshot.path)
    if run.answered or run.pending:
        with work.after_commit("what was judged could not be noted"):
            run.note_judgements(unsettled)
            SavedVerdicts(work.ledger).delete(run.answered)


def preview(work: Workspace, run: Run, *, repair: bool = False) -> Report:
    """What `apply` would do, and what it would take to put the pending questions to a model."""
    changes = run.plan.changes
    commit = Commit(None, changes, []) if run.snapshot.path else work.store.preview(changes, repair=repair)
    return estimated(run, report(work, run, commit))


def report(work: Workspace, run: Run, commit: Commit) -> Report:
    answers, rejected = run.answers, run.plan.rejected
    work.notices += answers.notices()
    if rejected:
        outcome = "those memories stay" if any(change.before for change in rejected) else "they are not saved"
        work.notices.append(Notice("verdict_refused", f"{len(rejected)} change(s) were refused; {outcome}"))
    return Report(
        changes=commit.applied,
        proposals=run.proposals,
        rejected=[*rejected, *commit.stale],
        run=commit.run,
        pending=len(run.pending) + len(run.refused),
        calls=answers.calls,
        cost_usd=answers.cost_usd,
        path=run.snapshot.path,
    )


def estimated(run: Run, report: Report) -> Report:
    """`report`, with the requests and tokens that the pending questions would take, second readings aside."""
    from exomemory.judge.requests import pack  # loading the prompts takes YAML, which `remember` has no time for

    requests = [request for name, own in by_step(run.pending).items() for request in pack(named(name), own)]
    return replace(report, pages=len(requests), tokens=sum(request.input_tokens for request in requests))
