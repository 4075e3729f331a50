"""Labels for notes that are about to be saved, and what follows from those labels once they are."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from exomemory.changes import Plan
from exomemory.judge.model.limits import Limits
from exomemory.judge.protocol import Answers, Chain, Judge, Verdict
from exomemory.judge.rules.judge import Rules
from exomemory.judge.saved import Saved
from exomemory.memory import JudgedBy, Memory
from exomemory.pipeline import proposals
from exomemory.pipeline.saving.drafting import kept_from_fading
from exomemory.pipeline.saving.labels import Labels, labelled
from exomemory.pipeline.steps import encode
from exomemory.store.state.judgements import Judgements, SavedVerdicts
from exomemory.workspace import Workspace

if TYPE_CHECKING:
    from exomemory.sources.matching.reimport import Arrival


class Labelling:
    """One command's use of the encode step."""

    def __init__(self, work: Workspace, model: Judge) -> None:
        self._work, self._model = work, model
        self._answers = Answers()
        self._heard: dict[str, Verdict[Labels]] = {}  # from a model, by memory id

    @classmethod
    def of_many(cls, work: Workspace, *, keep: bool) -> "Labelling":
        """With `keep`, a command that is interrupted does not pay again."""
        saved = [Saved(work.ledger, work.config)] if keep else []
        return cls(work, Chain(*saved, work.model(Limits(keep=keep))))

    def verdicts(self, questions: Sequence[encode.NoteQuestion]) -> list[Verdict[Labels]]:
        answers = Chain(self._model, Rules()).answer(encode.STEP, questions)
        self._account(answers)
        found = [answers.verdicts[question.key] for question in questions]
        self._heard |= {q.ids[0]: v for q, v in zip(questions, found, strict=True) if v.judged_by is not JudgedBy.RULES}
        return found

    def label(self, drafts: Sequence[Memory]) -> list[Memory]:
        verdicts = self.verdicts([encode.about(draft) for draft in drafts])
        if self._answers.calls:
            self._work.progress(f"{self._answers.calls} call(s) to Claude, ${self._answers.cost_usd:.4f}")
        return [labelled(draft, v.value, v.judged_by) for draft, v in zip(drafts, verdicts, strict=True)]

    def label_arrivals(self, arrivals: Sequence["Arrival"]) -> list[Memory]:
        """The memory that each becomes. Only those that came with no labels of their own are put to a judge."""
        unjudged = [draft for note, draft, _ in arrivals if draft.judged_by is JudgedBy.RULES and not note.judged_by]
        judged = {memory.id: memory for memory in self.label(unjudged)}
        return [kept_from_fading(note, judged.get(draft.id, draft)) for note, draft, _ in arrivals]

    def confirmed(self, plan: Plan) -> Plan:
        """`plan`, with each change that needs a second reading and does not get a yes made a proposal."""
        from exomemory.pipeline.steps import confirm  # the guard is slow to import, and the rules never need it

        sure, checks = confirm.split(plan)
        answers = Chain(self._model).answer(confirm.STEP, checks)
        self._account(answers)
        sure.extend(confirm.STEP.plan([(q, answers.verdicts[q.key]) for q in checks if q.key in answers.verdicts]))
        sure.extend(confirm.STEP.unanswered([check for check in checks if check.key not in answers.verdicts]))
        return sure

    def after_saving(self, saved: dict[str, Memory], command: str, run: str | None) -> None:
        """Set the end dates that a model found, as part of `run`. `saved` has the memories by their drafts' ids."""
        work = self._work
        if not self._heard:
            return
        from exomemory.pipeline.saving import end_dates

        plan = Plan()
        for key in saved.keys() & self._heard.keys():
            plan.extend(end_dates.from_judge(saved[key], self._heard[key], work.today))
        with work.after_commit("what the judge found could not all be saved"):
            plan = self.confirmed(plan)
            work.store.commit(command, plan.changes, continues=run)
            proposals.keep(work, plan.proposals)
            proposals.tell(work, plan)
            Judgements(work.ledger).put(encode.cues_asked(saved.values()))
            SavedVerdicts(work.ledger).delete(self._answers.verdicts)

    def _account(self, answers: Answers) -> None:
        self._answers.add(answers)
        self._work.notices += answers.notices()
