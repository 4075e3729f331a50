"""One round of the background judge's work: labels first, then what was said, then merges and the monthly run."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from exomemory.background import consent
from exomemory.changes import Change, Op, Report
from exomemory.judge.model.mod_judge import Mod, ModJudge
from exomemory.judge.protocol import Answers, Chain, JudgeError, Limits, Q, Task
from exomemory.judge.requests import pack
from exomemory.judge.saved import Saved
from exomemory.learn import operation as learning
from exomemory.memory import Origin
from exomemory.operations.maintain import CONSOLIDATE, MAINTAIN
from exomemory.pipeline import judging, proposals
from exomemory.pipeline.run import Run
from exomemory.pipeline.steps import confirm, encode, promote
from exomemory.recall.rendering import flat, safe
from exomemory.store.commit import history
from exomemory.store.state import unattended
from exomemory.store.state.background import Answered, AnsweredIn, Withheld
from exomemory.text.normalise import clip
from exomemory.workspace import Workspace

COMMAND = "background"  # its name in the history
_MOST_REPLIES = 3  # to one question in one conversation; a model that has failed it so often will go on failing it
_ANSWERS_KEPT = 5000
_LESSON_CHARS = 60
_DONE = {
    Op.RECLASSIFY: "labelled",
    Op.MERGE: "merged",
    Op.PROMOTE: "promoted",
    Op.SHORTEN: "shortened",
    Op.EXPIRE: "expired",
    Op.UPDATE: "updated",
}


class Round:
    """Each chore is applied as soon as it is judged, so that a kill loses little. After a failure the rest wait.

    It is also the judge of its own runs. `replies` counts, by question key, the replies in this conversation.
    """

    def __init__(self, work: Workspace, mod: Mod, replies: Counter[str]) -> None:
        self._work, self._replies = work, replies
        model = ModJudge(work.config, work.ledger, mod, Limits(tokens=work.config.run_tokens))
        self._judge = Chain(Saved(work.ledger, work.config), model)
        self._undone = _undone_questions(work)
        self._run: str | None = None  # all the tidying of a round is one run, for one undo
        self._reports: list[Report] = []
        self._waiting = {change.subject for change in proposals.waiting(work)}
        self.failure: JudgeError | None = None
        self.calls, self._has_stopped = 0, False
        self._tried: set[str] = set()  # the notes that this round has asked to have labelled

    def answer(self, task: Task[Q, Any], questions: Sequence[Q]) -> Answers:
        asked = [question for question in questions if self._is_open(question.key)]
        answers = self._judge.answer(task, asked)
        self.calls += answers.calls
        if all(failure.code == "invalid_reply" for failure in answers.failures):
            self._replies.update(question.key for question in asked)
        for failure in answers.failures:
            # A reply that only leaves out some of its answers is no reason to put off the other chores.
            if not self._has_stopped:
                self.failure, self._has_stopped = failure, failure.code != "invalid_reply" or not answers.verdicts
        return answers

    def _is_open(self, key: str) -> bool:
        return key not in self._undone and self._replies[key] < _MOST_REPLIES

    def label(self) -> None:
        """The most important notes first, a few requests at a time. Each note is asked about once in a round."""
        while not self._has_stopped:
            run = self._new_run(self._work.scope)
            unlabelled = encode.about_stored(run.snapshot.active.values())
            due = (q for q in unlabelled if q.key not in self._tried and self._is_open(q.key))
            # The first request of each go is sent alone.
            requests = islice(pack(encode.STEP, due), 1 + self._work.config.concurrency)
            if not (questions := [question for request in requests for question in request.questions]):
                return
            self._tried.update(question.key for question in questions)
            run.ask(questions)
            self._apply(run)

    def learn(self) -> bool:
        """Learn from this project's conversations, and label what was learned. Whether nothing is left to read."""
        if self._has_stopped:
            return False
        work = self._work
        since = consent.readable_since(work.home, work.ledger, work.config)
        skipped = Withheld(work.ledger).keys() if since else ()
        self._reports.append(learning.with_judge(work, self, since=since, skip=skipped, command=COMMAND))
        is_finished = not self.failure and all(notice.code != "busy" for notice in work.notices)
        if self._reports[-1].changes:
            self.label()
        return is_finished

    def tidy(self) -> None:
        """Second readings, promotions and merges here, and whatever the monthly run has left in any project."""
        if self._has_stopped:
            return
        work = self._work
        monthly = unattended.last_run(work.home, work.ledger)
        monthly = monthly if monthly and monthly.pending and work.config.auto_maintenance else None
        run = self._new_run(None if monthly else work.scope)
        run.ask(check for check in confirm.missed(proposals.waiting(work)) if run.snapshot.holds(check.memories))
        run.through(MAINTAIN if monthly else (promote.STEP, *CONSOLIDATE))
        report = self._apply(run)
        if monthly and monthly.pending != report.pending:
            unattended.LastUnattendedRun(work.ledger).put(monthly._replace(pending=report.pending))

    def _new_run(self, projects: Sequence[str] | None) -> Run:
        return Run(judging.store_snapshot(self._work, projects, unattended=True), self)

    def _apply(self, run: Run) -> Report:
        report = judging.apply(self._work, run, COMMAND, continues=self._run)
        self._run = report.run
        self._reports.append(report)
        if report.changes and report.run:
            table = AnsweredIn(self._work.ledger)
            table.put(dict.fromkeys(run.answered, Answered(report.run)))
            table.keep_newest(_ANSWERS_KEPT)
        return report

    def news(self) -> str:
        """One line for the user on what has changed, and how to take it back. Empty if there is nothing to tell."""
        by_run: dict[str, list[Change]] = {}
        learned = {change.result for report in self._reports for change in report.changes if change.op is Op.ADD}
        for report in self._reports:
            worth_telling = (c for c in report.changes if c.op is not Op.RECLASSIFY or c.result not in learned)
            by_run.setdefault(report.run or "", []).extend(worth_telling)
        told = {run: done for run, changes in by_run.items() if (done := ", ".join(_described(changes)))}
        parts = [f"{done[0].upper()}{done[1:]} (to undo, tell Claude “undo {run}”)." for run, done in told.items()]
        new = {change.subject for report in self._reports for change in report.proposals} - self._waiting
        if new and not self._has_stopped:  # or they may only be waiting for their second reading
            parts.append(f"{len(new)} proposal(s) wait for you; ask Claude to review them.")
        return " ".join(parts)


def _described(changes: Sequence[Change]) -> Iterator[str]:
    """A conversation's own episode is kept up to date in silence."""
    changes = [change for change in changes if all(memory.origin is not Origin.ACCOUNT for memory in change.after)]
    if lessons := [change.after[0] for change in changes if change.op is Op.ADD]:
        more = f" and {len(lessons) - 1} more" if lessons[1:] else ""
        yield f"learned “{clip(flat(safe(lessons[0].text)), _LESSON_CHARS)}”{more}"
    for op, count in Counter(change.op for change in changes if change.op in _DONE).items():
        yield f"{_DONE[op]} {count} {'memory' if count == 1 else 'memories'}"


def _undone_questions(work: Workspace) -> set[str]:
    undone = {f"r{number}" for number in history.undone(history.names(work.home))}
    return {key for key, each in AnsweredIn(work.ledger).items().items() if each.run in undone} if undone else set()
