"""Learning from past conversations, by command, through a skill, or unattended."""

from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from datetime import datetime
from pathlib import Path

from exomemory import config, switch
from exomemory.changes import Change, Op, Plan, Report
from exomemory.errors import ExomemoryError, Notice
from exomemory.judge.model.budget import expected_price
from exomemory.judge.protocol import Judge
from exomemory.judge.requests import pack
from exomemory.judge.saved import Saved
from exomemory.judge.select import choose
from exomemory.learn.records import BackgroundRun, BackgroundRuns
from exomemory.learn.step import STEP, Passage
from exomemory.learn.unread import UnreadTranscripts, Wanted
from exomemory.memory import JudgedBy, Memory, Status
from exomemory.operations import host
from exomemory.pipeline import judging, proposals
from exomemory.pipeline.run import Run
from exomemory.reasons import because
from exomemory.store.lock import PATIENCE, Lock
from exomemory.text.normalise import digest
from exomemory.workspace import Workspace

_COMMAND = "learn"
# Warnings that are not worth a line of the briefing.
_ROUTINE = ("lines_skipped", "verdict_refused", "said_while_off", "busy")


def learn(work: Workspace, path: Path | None = None, *, dry_run: bool = False) -> Report:
    """Learn from the transcripts at `path`, or else from this project's. A dry run's answers serve the real one."""
    return _attended(work, path, judging.models_or_rules(work), apply=not dry_run)[1]


def estimate(work: Workspace, path: Path | None = None) -> Report:
    """A preview that sends nothing. Its `pending`, `pages` and `tokens` say what a run would send."""
    return _attended(work, path, Saved(work.ledger, work.config), apply=False)[1]


def with_host(work: Workspace) -> host.Round:
    """Learn what the API answers, if there is one, and give the first page of the rest."""
    run, report = _attended(work, None, judging.models(work), apply=True)
    host.drop_no_model_warning(work)
    return report, host.open_pages(work, run, report, _COMMAND)


def with_judge(
    work: Workspace,
    judge: Judge,
    transcripts: Sequence[Path] | None = None,
    *,
    since: datetime | None = None,
    skip: Collection[str] = (),
    command: str = _COMMAND,
) -> Report:
    """Learn, unattended, what was said from `since` on in these transcripts, or else in all of this project's.

    `skip` has the ids of conversations that are not to be read, and `command` names the run in the history. If another
    process is learning here, this does nothing, and warns `busy`.
    """
    switch.require_on(work)
    with ExitStack() as held:
        try:
            held.enter_context(_lock(work, patience=0))
        except ExomemoryError as error:
            if error.code != "locked":
                raise
            work.notices.append(Notice("busy", "another process is learning from this project's conversations"))
            return Report()
        wanted = Wanted(transcripts, since.timestamp() if since else 0, skip)
        return _run(work, wanted, judge, command, unattended=True)[1]


def in_background(home: Path, folder: Path) -> None:
    """Learn for `auto_learn`, and leave the outcome for the next briefing. The rules would only pile up proposals."""
    with Workspace(home, folder).once() as work:
        outcome = BackgroundRun(config.now().timestamp())
        try:
            report = with_judge(work, judging.models(work))
        except ExomemoryError as error:
            outcome = outcome._replace(trouble=error.message)
        else:
            added = sum(change.op is Op.ADD for change in report.changes)
            troubles = (notice.message for notice in work.warnings if notice.code not in _ROUTINE)
            outcome = BackgroundRun(outcome.time, report.run, added, report.cost_usd, next(troubles, ""))
        BackgroundRuns(work.ledger).put({work.project_id or str(folder): outcome})


def _attended(work: Workspace, path: Path | None, judge: Judge, *, apply: bool) -> tuple[Run, Report]:
    """The user is there, so the report also lists what earlier runs left for them to decide."""
    switch.require_on(work)
    with _lock(work, PATIENCE) if apply else nullcontext():
        run, report = _run(work, Wanted(path), judge, _COMMAND if apply else None)
    if apply:
        with work.after_commit("the earlier proposals could not be read"):
            learned = (change for change in proposals.waiting(work) if change.op is Op.ADD)
            earlier = [change for change in learned if change.after[0].project in (None, *work.scope)]
            report.proposals = proposals.one_per_subject(report.proposals + earlier)
    return run, report


def _lock(work: Workspace, patience: float) -> AbstractContextManager[None]:
    """Held from before a run reads what is unread until it has noted its answers, so that nothing is judged twice."""
    return Lock(work.home, f"learn-{digest(work.project_id)}.lock").hold(patience)


def _run(
    work: Workspace, wanted: Wanted, judge: Judge, command: str | None, *, unattended: bool = False
) -> tuple[Run, Report]:
    """With no `command` to apply it as, the run is a preview."""
    taken, population = work.reader.read(lambda index: (index.ids(), index.census(work.scope).here))
    snapshot = judging.snapshot(work, (), taken, unattended=unattended)
    snapshot.population = population
    unread = UnreadTranscripts(work, wanted, snapshot)
    if unread.passages and not unattended:
        work.progress(f"{unread.conversations:,} conversation(s) to read. {_cost(work, unread.passages)}".strip())
    run = Run(snapshot, judge)
    snapshot.add(unread.rewound)
    run.take(Plan(proposals=list(map(_forgetting, unread.rewound))))
    run.ask(unread.passages)
    if not command:
        return run, judging.preview(work, run)
    report = judging.estimated(run, judging.apply(work, run, command))
    unread.note()
    return run, report


def _forgetting(memory: Memory) -> Change:
    """This is only ever proposed, since a turn is often rewound just to reword it, and its lesson then still holds."""
    reason = because("turn_was_rewound")
    return Change.update(Op.FORGET, memory, reason, JudgedBy.RULES, status=Status.FORGOTTEN)


def _cost(work: Workspace, passages: Sequence[Passage]) -> str:
    """What the API would be sent and paid, if there is one."""
    if not (transport := choose(work.config, work.cwd).transport):
        return ""
    paid = Saved(work.ledger, work.config).answer(STEP, passages).verdicts
    requests = list(pack(STEP, [passage for passage in passages if passage.key not in paid]))
    tokens = sum(request.input_tokens for request in requests)
    usd = expected_price(transport.priced(work.config), requests)
    return f"Estimate: {len(requests):,} request(s), about {tokens:,} tokens and ${usd:.4f}."
