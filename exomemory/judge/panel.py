"""Puts questions to whichever judge can answer: a model if there is one, and the rules for what it leaves."""

import os
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from exomemory.config import Config
from exomemory.errors import ExomemoryError, Notice
from exomemory.judge.questions import Answer, Question, Verdict
from exomemory.judge.rules import answers
from exomemory.store.state.ledger import Ledger

if TYPE_CHECKING:
    from exomemory.judge.model.claude import Claude

NO_KEY = "ANTHROPIC_API_KEY is not set"


def api_key(config: Config) -> str:
    """The key, if Claude is to be asked. No other credential of the SDK's counts, so that no call is a surprise."""
    return "" if config.judge == "rules" else os.environ.get("ANTHROPIC_API_KEY", "").strip()


class Panel:
    """The judges of one run."""

    def __init__(
        self,
        config: Config,
        ledger: Ledger,
        progress: Callable[[str], None],
        *,
        seconds: float = float("inf"),  # for all the calls together
        keep: bool = False,
        in_batch: bool = False,
        given: Mapping[str, Verdict] | None = None,  # from the conversation's Claude, by question key
    ) -> None:
        self._config, self._ledger, self._progress = config, ledger, progress
        self._deadline = time.monotonic() + seconds
        self._keep, self._in_batch = keep, in_batch
        self._given = given or {}
        self._key = api_key(config)
        self._claude: Claude | None = None
        self._fell_back = False
        self._trouble: list[Notice] = []
        self.pending: list[Question] = []  # what no model has answered

    @property
    def calls(self) -> int:
        return self._claude.calls if self._claude else 0

    @property
    def cost_usd(self) -> float:
        return self._claude.cost_usd if self._claude else 0.0

    def ask(self, questions: Sequence[Question], *, fallback: bool = True) -> list[Answer]:
        """Verdicts for questions of one step, in their order. Without `fallback`, only a model's."""
        verdicts = dict(self._given)
        if self._key and (unanswered := [question for question in questions if question.key not in verdicts]):
            verdicts |= self._ask_claude(unanswered)
        given = [verdicts.get(question.key) if verdicts else None for question in questions]
        left = [question for question, verdict in zip(questions, given, strict=True) if verdict is None]
        self.pending += left
        if fallback and left:
            self._fell_back = True
            ruled = iter(answers.answers(left))
            given = [verdict or next(ruled) for verdict in given]
        return [(question, verdict) for question, verdict in zip(questions, given, strict=True) if verdict]

    def _ask_claude(self, questions: Sequence[Question]) -> dict[str, Verdict]:
        if self._claude is None:
            from exomemory.judge.model.claude import Claude  # the SDK takes two seconds to import

            self._claude = Claude(
                self._config, self._ledger, self._key, self._progress, keep=self._keep, in_batch=self._in_batch
            )
        try:
            return self._claude.answer(questions, self._deadline)
        except ExomemoryError as error:  # spend that cannot be recorded is not allowed
            self._trouble.append(Notice(error.code, f"Claude was not used: {error.message}"))
            return {}

    def forget(self, keys: Iterable[str]) -> None:
        """Let go of saved verdicts, so that these questions are asked afresh if they come up again."""
        if self._claude:
            self._claude.forget(keys)

    def notices(self) -> list[Notice]:
        """Why a model did not answer, once for each cause."""
        outcome = "the rules judged instead" if self._fell_back else "that work stays pending"
        if self._fell_back and not self._key and self._config.judge != "rules":
            return [Notice("no_api_key", f"{NO_KEY}, so the rules judged instead of Claude")]
        causes = {failure.code: failure.message for failure in self._claude.failures} if self._claude else {}
        failures = [Notice(code, f"no usable answer from Claude: {why}; {outcome}") for code, why in causes.items()]
        return failures + self._trouble
