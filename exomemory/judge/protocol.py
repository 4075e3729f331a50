"""What every judge does: questions in; verdicts, failures and cost out."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, Protocol

from exomemory.errors import Notice
from exomemory.judge.questions import Q, Task, V
from exomemory.memory import JudgedBy

NO_MODEL = "no_api_key"


@dataclass(frozen=True)
class Verdict(Generic[V]):
    judged_by: JudgedBy
    value: V


class JudgeError(Exception):
    """A model gave no usable answer. With `fatal`, asking it anything else in this run would fail the same way."""

    def __init__(self, code: str, message: str, *, fatal: bool = False) -> None:
        super().__init__(message)
        self.code, self.message, self.fatal = code, message, fatal


@dataclass
class Answers:
    verdicts: dict[str, Verdict[Any]] = field(default_factory=dict)  # by question key
    failures: list[JudgeError] = field(default_factory=list)  # why any is missing, or is the rules'
    calls: int = 0
    cost_usd: float = 0.0

    def add(self, other: "Answers") -> None:
        self.verdicts |= other.verdicts
        self.failures += other.failures
        self.calls += other.calls
        self.cost_usd += other.cost_usd

    def notices(self) -> list[Notice]:
        """Why a model did not answer, once for each cause."""
        fell_back = any(verdict.judged_by is JudgedBy.RULES for verdict in self.verdicts.values())
        outcome = "the rules judged instead" if fell_back else "that work stays pending"
        causes = {failure.code: failure.message for failure in self.failures}
        missing = causes.pop(NO_MODEL, None)
        notices = (
            [Notice(NO_MODEL, f"{missing}, so the rules judged instead of Claude")] if missing and fell_back else []
        )
        return notices + [
            Notice(code, f"no usable answer from Claude: {why}; {outcome}") for code, why in causes.items()
        ]


class Judge(Protocol):
    def answer(self, task: Task[Q, Any], questions: Sequence[Q]) -> Answers:
        """Verdicts for as many of `questions` as it can answer. It raises nothing."""


class Chain:
    """Judges in turn, each asked only what those before it left."""

    def __init__(self, *judges: Judge) -> None:
        self._judges = judges

    def answer(self, task: Task[Q, Any], questions: Sequence[Q]) -> Answers:
        answers = Answers()
        for judge in self._judges:
            if left := [question for question in questions if question.key not in answers.verdicts]:
                answers.add(judge.answer(task, left))
        return answers
