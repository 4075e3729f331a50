"""What stands in the API judge's place while the SDK is not imported."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from exomemory.judge.protocol import NO_MODEL, Answers, Judge, JudgeError, Q, Task


class Deferred:
    """A judge that is made when the first question comes."""

    def __init__(self, make: Callable[[], Judge]) -> None:
        self._made = cache(make)

    def answer(self, task: Task[Q, Any], questions: Sequence[Q]) -> Answers:
        return self._made().answer(task, questions)


class Absent:
    def __init__(self, reason: str) -> None:
        self._reason = reason

    def answer(self, task: Task[Q, Any], questions: Sequence[Q]) -> Answers:
        return Answers(failures=[JudgeError(NO_MODEL, self._reason)])
