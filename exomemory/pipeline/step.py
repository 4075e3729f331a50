"""What a step is. It is named like its prompt, and its module holds it as STEP."""

from abc import abstractmethod
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from importlib import import_module
from typing import Any

from exomemory.changes import Plan
from exomemory.judge.protocol import Q, Question, Task, V, Verdict
from exomemory.pipeline.snapshot import Snapshot
from exomemory.store.state.judgements import Judgement

Rule = Callable[[Snapshot], Plan]  # a step that needs no judge
_STEPS: dict[str, "Step[Any, Any]"] = {}


@dataclass
class Outcome:
    plan: Plan = field(default_factory=Plan)
    follow_ups: list[Question] = field(default_factory=list)  # of any step, asked next
    again: set[str] = field(default_factory=set)  # keys of the questions whose answer was refused
    unsettled: set[str] = field(default_factory=set)  # ids that the follow-ups look at only in passing
    judgements: dict[str, Judgement] = field(default_factory=dict)  # to remember with the plan, whoever answered


class Step(Task[Q, V]):
    def __init__(self) -> None:
        _STEPS[self.name] = self

    def questions(self, snapshot: Snapshot) -> list[Q]:
        """What the step has to ask. One that only follows up on others has nothing."""
        return []

    @abstractmethod
    def resolve(self, answers: Sequence[tuple[Q, Verdict[V]]], snapshot: Snapshot) -> Outcome:
        """From verdicts to changes, through the guard."""

    def unanswered(self, questions: Sequence[Q]) -> Plan:
        """What becomes of the questions that no judge answered."""
        return Plan()

    def refresh(self, question: Q, snapshot: Snapshot) -> Q | None:
        """A saved question with the labels that its memories now have; None if it no longer stands."""
        memories = snapshot.relabelled(question.memories)
        return replace(question, memories=memories) if len(memories) == len(question.memories) else None

    def judgements(
        self, settled: Sequence[tuple[Q, V]], unsettled: Collection[str], snapshot: Snapshot
    ) -> dict[str, Judgement]:
        """What to remember of a model's `settled` answers. `unsettled` has the ids still to be asked about."""
        return {q.key: Judgement.of(q.memories) for q, _ in settled if snapshot.holds(q.memories)}


def named(name: str) -> Step[Any, Any]:
    """A step in `steps` is imported when first needed. A feature with a step of its own imports that itself."""
    if name not in _STEPS:
        import_module(f"exomemory.pipeline.steps.{name}")
    return _STEPS[name]
