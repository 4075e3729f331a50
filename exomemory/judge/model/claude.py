"""Claude as a judge, through the API: directly or in batches, within the budget, never asked the same thing twice."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import asdict

from exomemory.config import Config
from exomemory.judge import prompts
from exomemory.judge.model import batch, direct
from exomemory.judge.model.api import Api, Result
from exomemory.judge.model.budget import Budget, price, record_outcome
from exomemory.judge.questions import JudgeError, Question, Verdict
from exomemory.judge.requests import Request, pack
from exomemory.store.lock import Lock
from exomemory.store.state.ledger import Ledger

_TIMEOUT = 120.0  # seconds for one try; a full request has up to 16,000 tokens to write
_HURRIED_TIMEOUT = 5.0
_LARGE_RUN = 3  # requests, from which an estimate and progress are shown
_KEPT_SECONDS = 30 * 86_400  # a day more than the API keeps a batch's results


class Claude:
    def __init__(
        self, config: Config, ledger: Ledger, key: str, progress: Callable[[str], None], *, keep: bool, in_batch: bool
    ) -> None:
        """With `keep`, verdicts are saved until `forget`, so that applying a preview costs nothing more."""
        self._config, self._ledger, self._key, self._progress = config, ledger, key, progress
        self._keep, self._in_batch = keep, in_batch
        self._budget = Budget(ledger, config.budget_usd)
        self.calls = 0
        self.cost_usd = 0.0
        self.failures: list[JudgeError] = []

    def answer(self, questions: Sequence[Question], deadline: float) -> dict[str, Verdict]:
        """Verdicts by question key, for questions of one step. `failures` tells why any is missing."""
        edition = f"{self._config.model} {prompts.load(questions[0].step).version}"
        saved = self._ledger.items("verdicts") if self._keep else {}
        self._ledger.delete("verdicts", [k for k, v in saved.items() if time.time() - v["time"] > _KEPT_SECONDS])
        verdicts = {
            question.key: Verdict.from_json(kept["verdict"])
            for question in questions
            if (kept := saved.get(question.key)) and kept["edition"] == edition
        }
        unasked = {question.key: question for question in questions if question.key not in verdicts}
        stopped = any(failure.fatal for failure in self.failures)
        for result in self._ask(unasked, deadline) if unasked and not stopped else ():
            verdicts |= result.verdicts
            self._account(result)
            if self._keep:
                stamp = {"edition": edition, "time": time.time()}
                self._ledger.put("verdicts", {k: {"verdict": asdict(v)} | stamp for k, v in result.verdicts.items()})
        return verdicts

    def forget(self, keys: Iterable[str]) -> None:
        self._ledger.delete("verdicts", keys)

    def _account(self, result: Result) -> None:
        self.calls += result.calls
        self.cost_usd += result.usd
        failure = result.failure
        if failure:
            self.failures.append(failure)
        if result.verdicts or (failure and failure.code not in ("budget_reached", "batch_outstanding")):
            record_outcome(self._ledger, None if result.verdicts else failure)

    def _ask(self, questions: dict[str, Question], deadline: float) -> Iterator[Result]:
        timeout = _TIMEOUT if deadline == float("inf") else _HURRIED_TIMEOUT
        try:
            api = Api(self._config, self._key, timeout=timeout, deadline=deadline)
            with closing(api.client):
                yield from (
                    self._ask_in_batch(api, questions) if self._in_batch else self._ask_now(api, questions, deadline)
                )
        except JudgeError as failure:
            yield Result({}, failure)

    def _ask_now(self, api: Api, questions: dict[str, Question], deadline: float) -> Iterator[Result]:
        requests = self._unsent(questions)
        if sum(len(request.questions) for request in requests) < len(questions):
            message = "some of this is waiting in a batch; `exomemory consolidate --batch` collects it"
            yield Result({}, JudgeError("batch_outstanding", message))
        for done, result in enumerate(direct.ask(api, requests, self._budget, self._config, deadline), 1):
            yield result
            if len(requests) >= _LARGE_RUN and result.calls:
                self._progress(f"{requests[0].step}: {done} of {len(requests)} requests done, ${self.cost_usd:.4f}")

    def _ask_in_batch(self, api: Api, questions: dict[str, Question]) -> Iterator[Result]:
        batches = batch.Batches(api, self._ledger, self._budget, self._config, self._progress)
        # Or a second process would take a batch that is still being sent for a lost one, and send it again.
        with Lock(self._ledger.home, "batch.lock").hold():
            batches.find_lost()
            yield from batches.send(self._unsent(questions))
        yield from batches.collect(questions.keys())

    def _unsent(self, questions: dict[str, Question]) -> list[Request]:
        sent = batch.outstanding(self._ledger)
        requests = list(pack(question for key, question in questions.items() if key not in sent))
        if len(requests) >= (1 if self._in_batch else _LARGE_RUN):
            # Answers seldom take more than half of the room that they are given.
            usd = sum(price(self._config, r.input_tokens, r.answer_tokens / 2, batch=self._in_batch) for r in requests)
            left = f"${max(self._budget.left(), 0):.2f} of today's budget is left"
            self._progress(f"Estimate: {len(requests)} requests to {self._config.model}, about ${usd:.4f} ({left})")
        return requests
