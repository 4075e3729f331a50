"""Steps in order, on a snapshot. Each sees what those before it would leave, and nothing is written to the store."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from exomemory.changes import Change, Plan
from exomemory.judge.protocol import Answers, Judge, Question, Verdict
from exomemory.memory import JudgedBy
from exomemory.pipeline.step import Rule, Snapshot, Step, named
from exomemory.store.state.judgements import Judgement


class Run:
    def __init__(self, snapshot: Snapshot, judge: Judge) -> None:
        self.snapshot, self._judge = snapshot, judge
        self.plan = Plan()
        self.answers = Answers()
        self._steps: set[str] = set()
        self._answered: list[tuple[Question, Verdict[Any]]] = []  # by a model
        self._unanswered: list[Question] = []
        self._again: set[str] = set()  # keys of the questions whose answer was refused
        self._unsettled: set[str] = set()  # ids that were only partly compared, or whose changes came too late
        self._judgements: dict[str, Judgement] = {}

    def through(self, steps: Iterable[Step[Any, Any] | Rule]) -> None:
        for step in steps:
            if isinstance(step, Step):
                self._steps.add(step.name)
                self.ask(step.questions(self.snapshot))
            else:
                self.take(step(self.snapshot))

    def ask(self, questions: Iterable[Question]) -> None:
        """Put questions of any steps to the judge, and then those that follow from its answers."""
        while asked := by_step(q for q in questions if not self.snapshot.judgements.is_settled(q.key)):
            questions = [more for name, own in asked.items() for more in self._ask(named(name), own)]

    def _ask(self, step: Step[Any, Any], questions: Sequence[Question]) -> list[Question]:
        answers = self._judge.answer(step, questions)
        self._steps.add(step.name)
        self.answers.add(answers)
        heard = [
            (question, answers.verdicts[question.key]) for question in questions if question.key in answers.verdicts
        ]
        by_model = {question.key: (question, v) for question, v in heard if v.judged_by is not JudgedBy.RULES}
        self._answered += by_model.values()
        self._unanswered += [question for question in questions if question.key not in by_model]
        outcome = step.resolve(heard, self.snapshot)
        outcome.plan.extend(
            step.unanswered([question for question in questions if question.key not in answers.verdicts])
        )
        self._again |= outcome.again
        self._unsettled |= outcome.unsettled
        self._judgements |= outcome.judgements
        self.take(outcome.plan)
        return outcome.follow_ups

    def take(self, plan: Plan) -> None:
        """Add a step's plan to the whole, less what the user has declined or must consent to."""
        declined = self.snapshot.judgements.is_declined
        plan = replace(plan, changes=[change for change in plan.changes if not declined(change)])
        if any(change.retires_by_model for change in plan.changes):
            from exomemory.pipeline.guard import consent  # the guard is slow to import, and `remember` seldom needs it

            plan = consent.required(plan, self.snapshot)
        self.came_too_late([change for change in map(self._placed, plan.changes) if not self.accept(change)])
        self.plan.proposals += [self._placed(change) for change in plan.proposals if not declined(change)]
        self.plan.rejected += map(self._placed, plan.rejected)

    def accept(self, change: Change) -> bool:
        """Make `change` part of the plan, unless another has already changed one of its memories."""
        possible = self.snapshot.holds(change.before)
        if possible:
            self.snapshot.apply([change])
            self.plan.changes.append(change)
        return possible

    def _placed(self, change: Change) -> Change:
        return replace(change, path=self.snapshot.path) if self.snapshot.path else change

    @property
    def proposals(self) -> list[Change]:
        """The plan's proposals, without repeats and without those whose memories the plan has changed."""
        current = {c.subject: c for c in reversed(self.plan.proposals) if self.snapshot.holds(c.before)}
        return list(reversed(current.values()))

    @property
    def pending(self) -> list[Question]:
        """The questions that no model has answered, unless the plan has reworded or retired their memories."""
        standing = (q for q in self._unanswered if len(self.snapshot.relabelled(q.memories)) == len(q.memories))
        return list({question.key: question for question in standing}.values())

    @property
    def refused(self) -> list[Question]:
        """The questions whose answer the guard refused. A later run asks them again."""
        return [question for question, _ in self._answered if question.key in self._again]

    def came_too_late(self, changes: Iterable[Change]) -> None:
        """These changes were not made, since their memories had changed meanwhile."""
        self._unsettled.update(key for change in changes for key in change.ids)

    @property
    def unsettled(self) -> set[tuple[str, str]]:
        """The step and id of each memory whose answer was refused, or came too late."""
        return {(name, key) for name in self._steps for key in self._unsettled} | _about(self.refused)

    @property
    def answered(self) -> set[str]:
        """The keys of the questions that a model answered."""
        return {question.key for question, _ in self._answered}

    def note_judgements(self, unsettled: Iterable[Sequence[str]]) -> None:
        """Record which questions models have answered, so that they are not asked again. Call it after the commit."""
        judgements = self.snapshot.judgements
        waiting: dict[str, set[str]] = defaultdict(set)
        for name, key in (*unsettled, *self.unsettled, *_about(self._unanswered)):
            waiting[name].add(key)
        for name in self._steps:
            ids = waiting[name]
            for change in self.plan.changes:
                if change.result and not ids.isdisjoint(change.ids):
                    ids.add(change.result)
            settled = [(q, v.value) for q, v in self._answered if q.step == name and q.key not in self._again]
            judgements.put(named(name).judgements(settled, ids, self.snapshot))
        judgements.put({question.key: judgements.refused_again(question.key) for question in self.refused})
        judgements.put(self._judgements)
        judgements.note_made(change for change in self.plan.changes if change.retires_by_model)


def by_step(questions: Iterable[Question]) -> dict[str, list[Question]]:
    found = defaultdict(list)
    for question in questions:
        found[question.step].append(question)
    return found


def _about(questions: Iterable[Question]) -> set[tuple[str, str]]:
    return {(question.step, memory.id) for question in questions for memory in question.memories}
