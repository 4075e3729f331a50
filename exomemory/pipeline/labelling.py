"""The run that saves new notes: they are labelled as drafts, and then committed."""

from collections.abc import Sequence
from dataclasses import replace

from exomemory.changes import Change, Plan
from exomemory.judge.protocol import Chain, Judge, Limits, Rules, Verdict
from exomemory.judge.saved import Saved
from exomemory.memory import JudgedBy, Memory
from exomemory.note import Note
from exomemory.pipeline import judging, proposals
from exomemory.pipeline.drafting import kept_from_fading
from exomemory.pipeline.run import Run
from exomemory.pipeline.steps import encode
from exomemory.pipeline.steps.encode import Labels
from exomemory.store.store import Commit
from exomemory.workspace import Workspace


class Labelling:
    """`model` is asked first, and the rules label whatever it leaves."""

    def __init__(self, work: Workspace, model: Judge) -> None:
        self._work, self._judge = work, Chain(model, Rules())
        self._run = Run(judging.snapshot(work, (), ()), self._judge)

    @classmethod
    def of_many(cls, work: Workspace, *, keep: bool) -> "Labelling":
        """With `keep`, verdicts are saved as they arrive, so that an interrupted command does not pay again."""
        saved = [Saved(work.ledger, work.config)] if keep else []
        return cls(work, Chain(*saved, work.model(Limits(keep=keep))))

    def label_one(self, question: encode.NoteQuestion) -> tuple[Memory, Verdict[Labels]]:
        """The draft with its labels, and the whole verdict, which may also name a memory that the note replaces."""
        (labelled,) = self._ask([question])
        return labelled, self._run.answers.verdicts[question.key]

    def label(self, drafts: Sequence[Memory]) -> list[Memory]:
        labelled, answers = self._ask([encode.about(draft) for draft in drafts]), self._run.answers
        if answers.calls:
            self._work.progress(f"{answers.calls} call(s) to Claude, ${answers.cost_usd:.4f}")
        return labelled

    def label_notes(self, drafted: Sequence[tuple[Note, Memory]]) -> list[Memory]:
        """The memory that each note becomes. Only those that came with no labels of their own are put to a judge."""
        unjudged = [draft for note, draft in drafted if draft.judged_by is JudgedBy.RULES and not note.judged_by]
        judged = {memory.id: memory for memory in self.label(unjudged)}
        return [kept_from_fading(note, judged.get(draft.id, draft)) for note, draft in drafted]

    def _ask(self, questions: Sequence[encode.NoteQuestion]) -> list[Memory]:
        run, drafts = self._run, [question.memories[0] for question in questions]
        run.snapshot.add(drafts)
        run.ask(questions)
        self._work.notices += run.answers.notices()
        labelled = {memory.id: memory for change in run.plan.changes for memory in change.after}
        return [labelled.get(draft.id, draft) for draft in drafts]

    def confirmed(self, plan: Plan) -> Plan:
        """`plan` after its second reading: a change that needs one and does not get a yes is a proposal."""
        from exomemory.pipeline.steps import confirm  # the guard is slow to import, and the rules never need it

        run = Run(judging.snapshot(self._work, (old for c in plan.changes for old in c.before), ()), self._judge)
        outcome = confirm.required(plan)
        run.take(outcome.plan)
        run.ask(outcome.follow_ups)
        self._work.notices += run.answers.notices()
        return run.plan

    def save(self, command: str, plan: Plan, continues: str | None = None) -> Commit:
        """Commit `plan`, which brings the labelled drafts into the store. If all of it is stale, nothing is kept."""
        work, run = self._work, self._run
        commit = work.store.commit(command, plan.changes, continues=continues)
        if commit.applied or not commit.stale:
            end_dates = self._about_saved(run.plan.proposals, commit.applied)
            proposals.tell(work, Plan([], end_dates, self._about_saved(run.plan.rejected, commit.applied)))
            run.plan = Plan(commit.applied, plan.proposals + end_dates)
            run.snapshot.add(old for change in run.plan.proposals for old in change.before)
            judging.settle(work, run, commit)
        return commit

    def _about_saved(self, end_dates: Sequence[Change], made: Sequence[Change]) -> list[Change]:
        """End dates that the guard held back for drafts, as changes to the memories that those drafts became."""
        ids = {new.text: new.id for change in made if (new := change.outcome)} if end_dates else {}
        saved = (
            (change, self._work.find(ids[change.before[0].text]))
            for change in end_dates
            if change.before[0].text in ids
        )
        return [replace(c, before=(new,), after=(replace(new, expires=c.after[0].expires),)) for c, new in saved]
