"""The judge that needs no model: deterministic, and always there."""

from collections.abc import Sequence
from typing import Any

from exomemory.judge.protocol import Answers, Q, Task, Verdict
from exomemory.memory import JudgedBy


class Rules:
    def answer(self, task: Task[Q, Any], questions: Sequence[Q]) -> Answers:
        values = ((question, task.fallback(question)) for question in questions)
        return Answers({q.key: Verdict(JudgedBy.RULES, value) for q, value in values if value is not None})
