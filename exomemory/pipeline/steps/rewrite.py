"""What promoting and shortening share: one episode's text gives way to another."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace

from exomemory.changes import Change, Plan
from exomemory.judge.protocol import Question, V, Verdict
from exomemory.memory import Memory
from exomemory.pipeline.guard import checks
from exomemory.pipeline.step import Outcome, Snapshot, Step
from exomemory.pipeline.steps import confirm


class Rewrite(Step[Question, V]):
    asks, rewrites = "memories", True

    @abstractmethod
    def is_due(self, memory: Memory, snapshot: Snapshot) -> bool: ...

    @abstractmethod
    def change(self, episode: Memory, verdict: Verdict[V], snapshot: Snapshot) -> Change | None: ...

    def questions(self, snapshot: Snapshot) -> list[Question]:
        return [Question(self.name, (memory,)) for memory in snapshot.changeable if self.is_due(memory, snapshot)]

    def refresh(self, question: Question, snapshot: Snapshot) -> Question | None:
        fresh = super().refresh(question, snapshot)
        return fresh if fresh and self.is_due(fresh.memories[0], snapshot) else None

    def resolve(self, answers: Sequence[tuple[Question, Verdict[V]]], snapshot: Snapshot) -> Outcome:
        plan, again = Plan(), set()
        for question, verdict in answers:
            source = question.memories[0]
            if not (change := self.change(source, verdict, snapshot)):
                continue
            text = change.after[-1].text
            unchanged = text == source.text and not source.pinned
            ruling = checks.Ruling(checks.Decision.APPLY) if unchanged else checks.check_rewrite(source, text)
            if ruling.outcome is checks.Decision.REFUSE:
                change = replace(change, after=())  # the report carries nothing of a text that was refused
                again.add(question.key)
            checks.add_by_ruling(plan, change, ruling)
        return replace(confirm.required(plan), again=again)
