"""Learning from past conversations, with the API, the rules or the conversation's own Claude as the judge."""

from collections.abc import Sequence
from pathlib import Path

from exomemory import config
from exomemory.changes import Op, Report
from exomemory.errors import ExomemoryError
from exomemory.judge.model.budget import expected_price
from exomemory.judge.protocol import Judge
from exomemory.judge.requests import pack
from exomemory.judge.saved import Saved
from exomemory.judge.select import choose
from exomemory.learn.passage import Passage
from exomemory.learn.step import STEP
from exomemory.learn.unread import UnreadTranscripts
from exomemory.operations import host, switch
from exomemory.pipeline import judging, proposals
from exomemory.pipeline.run import Run
from exomemory.store.state.learning import BackgroundRun, BackgroundRuns
from exomemory.workspace import Workspace

_COMMAND = "learn"
_ROUTINE = ("lines_skipped", "verdict_refused")  # warnings that are not worth a line of the briefing


def learn(work: Workspace, path: Path | None = None, *, dry_run: bool = False) -> Report:
    """Learn from the transcripts at `path`, or else from this project's. A dry run's answers serve the real one."""
    return _learn(work, path, judging.models_or_rules(work), apply=not dry_run)[1]


def estimate(work: Workspace, path: Path | None = None) -> Report:
    """A preview that sends nothing. Its `pending`, `pages` and `tokens` say what a run would send."""
    return _learn(work, path, Saved(work.ledger, work.config), apply=False)[1]


def with_host(work: Workspace) -> host.Round:
    """Learn what the API answers, if there is one, and give the first page of the rest."""
    run, report = _learn(work, None, judging.models(work), apply=True)
    host.drop_no_model_warning(work)
    return report, host.open_pages(work, run, report, _COMMAND)


def in_background(home: Path, folder: Path) -> None:
    """Learn for `auto_learn`, and leave the outcome for the next briefing. The rules would only pile up proposals."""
    with Workspace(home, folder).once() as work:
        outcome = BackgroundRun(config.now().timestamp())
        try:
            report = _learn(work, None, judging.models(work), apply=True, unattended=True)[1]
        except ExomemoryError as error:
            outcome = outcome._replace(trouble=error.message)
        else:
            added = sum(change.op is Op.ADD for change in report.changes)
            troubles = (notice.message for notice in work.warnings if notice.code not in _ROUTINE)
            outcome = BackgroundRun(outcome.time, report.run, added, report.cost_usd, next(troubles, ""))
        BackgroundRuns(work.ledger).put({work.project_id or str(folder): outcome})


def _learn(
    work: Workspace, path: Path | None, judge: Judge, *, apply: bool, unattended: bool = False
) -> tuple[Run, Report]:
    switch.require_on(work)
    taken, population = work.reader.read(lambda index: (index.ids(), index.census(work.scope).here))
    snapshot = judging.snapshot(work, (), taken, unattended=unattended)
    snapshot.population = population
    unread = UnreadTranscripts(work, path, snapshot)
    if unread.passages:
        work.progress(f"{unread.conversations:,} conversation(s) to read. {_cost(work, unread.passages)}".strip())
    run = Run(snapshot, judge)
    run.ask(unread.passages)
    report = judging.estimated(run, judging.apply(work, run, _COMMAND)) if apply else judging.preview(work, run)
    if apply:
        unread.note()
        with work.after_commit("the earlier proposals could not be read"):
            learned = (change for change in proposals.waiting(work) if change.op is Op.ADD)
            earlier = [change for change in learned if change.after[0].project in (None, *work.scope)]
            report.proposals = proposals.one_per_subject(report.proposals + earlier)
    return run, report


def _cost(work: Workspace, passages: Sequence[Passage]) -> str:
    """What the API would be sent and paid, if there is one."""
    if not (transport := choose(work.config, work.cwd).transport):
        return ""
    paid = Saved(work.ledger, work.config).answer(STEP, passages).verdicts
    requests = list(pack(STEP, [passage for passage in passages if passage.key not in paid]))
    tokens = sum(request.input_tokens for request in requests)
    usd = expected_price(transport.priced(work.config), requests)
    return f"Estimate: {len(requests):,} request(s), about {tokens:,} tokens and ${usd:.4f}."
