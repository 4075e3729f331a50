"""What the ledger remembers of past judging, so that a model is not paid twice for the same work."""

from collections.abc import Iterable

from exomemory.changes import Change, subject
from exomemory.judge.questions import Question, Step
from exomemory.service import proposals
from exomemory.service.workspace import Workspace

_REFUSALS = 3  # of answers to one question, after which asking again is unlikely to be worth its price


class Marks:
    """A set of keys, of four sorts.

    A question's key: it was answered, and nothing came of it. A memory's fingerprint: every group that held it was
    judged; groups shift as a store changes, and one of such memories alone is not asked about. And a note of each
    refused answer, and of each change that a model made.
    """

    def __init__(self, work: Workspace, path: str | None) -> None:
        self._ledger, self._space = work.ledger, proposals.marks_space(path)
        self._keys = work.ledger.keys(self._space)

    def is_settled(self, question: Question) -> bool:
        if not self._keys:
            return False
        grouped = question.step is Step.MERGE and all(memory.fingerprint in self._keys for memory in question.memories)
        return grouped or question.key in self._keys or self.refusal(question) is None

    def refusal(self, question: Question) -> str | None:
        """The mark for one more refused answer to `question`; None once it has had its last."""
        marks = (f"refused {number} {question.key}" for number in range(_REFUSALS))
        return next((mark for mark in marks if mark not in self._keys), None)

    def was_taken_back(self, change: Change) -> bool:
        """Whether this was done once before. Only the user can have brought its memories back."""
        return bool(self._keys) and self.made(change) in self._keys

    @staticmethod
    def made(change: Change) -> str:
        return f"made {subject(change.before)}"

    def add(self, keys: Iterable[str]) -> None:
        self._ledger.put(self._space, dict.fromkeys(set(keys) - self._keys, True))
