"""The conversation's own Claude as a judge. Its verdicts have already arrived, through MCP."""

from collections.abc import Mapping, Sequence
from typing import Any

from exomemory.judge.protocol import Answers, Q, Task, Verdict
from exomemory.memory import JudgedBy


class Host:
    def __init__(self, given: Mapping[str, object]) -> None:
        """`given` has the verdicts by question key."""
        self._given = given

    def answer(self, task: Task[Q, Any], questions: Sequence[Q]) -> Answers:
        return Answers({q.key: Verdict(JudgedBy.HOST, self._given[q.key]) for q in questions if q.key in self._given})
