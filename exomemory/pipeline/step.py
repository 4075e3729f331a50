"""What a step is, what it reads (a snapshot) and what it gives (an outcome).

A step is named like its prompt, and its module holds it as STEP.
"""

from abc import abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from importlib import import_module
from typing import Any

from exomemory.changes import Change, Plan, wording
from exomemory.config import Config
from exomemory.judge.protocol import Q, Question, Task, V, Verdict
from exomemory.memory import Memory
from exomemory.store.state.judgements import Judgement, Judgements
from exomemory.trigger import Trigger

Pairs = Iterable[tuple[int, int, float]]  # two places in a list of memories, and how alike they are

_STEPS: dict[str, "Step[Any, Any]"] = {}


@dataclass
class Snapshot:
    """The memories that a run works on, as the steps so far would leave them."""

    active: dict[str, Memory]
    taken: set[str]  # every id in use, the archive's too
    today: date
    config: Config
    judgements: Judgements
    population: int  # active memories when the command began, against which consent is measured
    replaced: int = 0  # retired as out of date since then
    path: str | None = None  # of the files that the memories come from, if not the store
    unattended: bool = False
    matched: Callable[[], Mapping[str, date]] = dict  # when a hook last matched each episode
    similar: Callable[[Sequence[Memory]], Pairs] = lambda memories: ()  # by meaning, with the semantic extra
    stored: Callable[[], Sequence[Memory]] = lambda: ()  # this project's and the global ones, archived too
    allows_trigger: Callable[[Memory, Trigger], bool] = lambda memory, trigger: True  # that a model wrote

    @property
    def changeable(self) -> list[Memory]:
        """The memories that maintenance may rewrite or retire. A followed file's memories it may only label."""
        return [memory for memory in self.active.values() if not memory.followed]

    def add(self, memories: Iterable[Memory]) -> None:
        self.active.update((memory.id, memory) for memory in memories)

    def apply(self, changes: Iterable[Change]) -> None:
        for change in changes:
            self.replaced += change.replaces
            for memory in change.after:
                self.taken.add(memory.id)
                if memory.active:
                    self.active[memory.id] = memory
                else:
                    self.active.pop(memory.id, None)

    def holds(self, memories: Iterable[Memory]) -> bool:
        """Whether a verdict about `memories` would still be up to date."""
        return all(
            (now := self.active.get(old.id)) and (now is old or now.fingerprint == old.fingerprint) for old in memories
        )

    def relabelled(self, memories: Iterable[Memory]) -> tuple[Memory, ...]:
        """Those of `memories` that still say the same, with the labels that they now have."""
        pairs = ((old, self.active.get(old.id)) for old in memories)
        return tuple(now for old, now in pairs if now and (now is old or wording(now) == wording(old)))


Rule = Callable[[Snapshot], Plan]  # a step that needs no judge


@dataclass
class Outcome:
    plan: Plan = field(default_factory=Plan)
    follow_ups: list[Question] = field(default_factory=list)  # of any step, asked next
    again: set[str] = field(default_factory=set)  # keys of the questions whose answer was refused
    unsettled: set[str] = field(default_factory=set)  # ids that must not be recorded as fully compared
    judgements: dict[str, Judgement] = field(default_factory=dict)  # to record after the commit, whoever answered


class Step(Task[Q, V]):
    def __init__(self) -> None:
        _STEPS[self.name] = self

    def questions(self, snapshot: Snapshot) -> list[Q]:
        """What the step has to ask. A step that only follows up on other steps returns none."""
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
        """What to record of a model's `settled` answers. `unsettled` has the ids still to be asked about."""
        return {q.key: Judgement.of(q.memories) for q, _ in settled if snapshot.holds(q.memories)}


def named(name: str) -> Step[Any, Any]:
    """The step with this name. One in `steps` is imported here; any other must have been imported already."""
    if name not in _STEPS:
        import_module(f"exomemory.pipeline.steps.{name}")
    return _STEPS[name]
