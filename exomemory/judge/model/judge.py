"""Claude as a judge, through the API: directly or in batches, within the day's budget and the run's."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from typing import Any

from exomemory.config import Config
from exomemory.errors import ExomemoryError
from exomemory.judge.model import batch, direct
from exomemory.judge.model.api import Api, Result
from exomemory.judge.model.budget import Budget, expected_price, record_outcome
from exomemory.judge.model.limits import Limits
from exomemory.judge.model.transports.base import Transport
from exomemory.judge.protocol import Answers, JudgeError, Q, Task
from exomemory.judge.requests import Request, pack
from exomemory.judge.saved import Saved
from exomemory.store.lock import Lock
from exomemory.store.state.ledger import Ledger

_TIMEOUT = 120.0  # seconds for one try; a full request has up to 16,000 tokens to write
_LARGE_RUN = 3  # requests, from which an estimate and progress are shown
_NOT_THE_APIS = ("budget_reached", "run_budget_reached", "batch_outstanding")


class ModelJudge:
    def __init__(
        self, config: Config, ledger: Ledger, transport: Transport, progress: Callable[[str], None], limits: Limits
    ) -> None:
        self._config, self._ledger, self._transport, self._progress = config, ledger, transport, progress
        self._limits = limits._replace(batch=limits.batch and transport.batches)
        self._budget, self._saved = Budget(ledger, config.budget_usd), Saved(ledger, config)
        self._tokens, self._usd, self._stopped = 0, 0.0, False

    def answer(self, task: Task[Q, Any], questions: Sequence[Q]) -> Answers:
        answers = Answers()
        try:
            self._saved.drop_old()
            for result in () if self._stopped else self._ask(task, questions):
                answers.add(
                    Answers(result.verdicts, [result.failure] if result.failure else [], result.calls, result.usd)
                )
                self._account(task, result)
        except ExomemoryError as error:  # spend that cannot be recorded is not allowed
            answers.failures.append(JudgeError(error.code, error.message))
        return answers

    def _account(self, task: Task[Any, Any], result: Result) -> None:
        failure = result.failure
        self._usd += result.usd
        self._stopped |= bool(failure and failure.fatal)
        if self._limits.keep:
            self._saved.keep(task, result.verdicts)
        if result.verdicts or (failure and failure.code not in _NOT_THE_APIS):
            record_outcome(self._ledger, None if result.verdicts else failure)

    def _ask(self, task: Task[Q, Any], questions: Sequence[Q]) -> Iterator[Result]:
        try:
            api = Api(self._config, self._transport, timeout=_TIMEOUT, deadline=self._limits.deadline)
            with closing(api.client):
                yield from (self._ask_in_batch if self._limits.batch else self._ask_now)(api, task, questions)
        except JudgeError as failure:
            yield Result({}, failure)

    def _ask_now(self, api: Api, task: Task[Q, Any], questions: Sequence[Q]) -> Iterator[Result]:
        unsent = self._unsent(task, questions)
        if sum(len(request.questions) for request in unsent) < len(questions):
            message = "some of this is waiting in a batch; `exomemory consolidate --batch` collects it"
            yield Result({}, JudgeError("batch_outstanding", message))
        requests = self._within_run_budget(unsent)
        self._estimate(requests)
        for done, result in enumerate(direct.ask(api, requests, self._budget, self._config, self._limits.deadline), 1):
            yield result
            if len(requests) >= _LARGE_RUN and result.calls:
                self._progress(f"{task.name}: {done} of {len(requests)} requests done, ${self._usd:.4f}")
        if len(requests) < len(unsent):
            message = (
                f"this run has sent its {self._limits.tokens:,} tokens (see run_tokens); the next goes on from here"
            )
            yield Result({}, JudgeError("run_budget_reached", message))

    def _ask_in_batch(self, api: Api, task: Task[Q, Any], questions: Sequence[Q]) -> Iterator[Result]:
        batches = batch.Batches(api, self._ledger, self._budget, self._config, self._progress)
        # Or a second process would take a batch that is still being sent for a lost one, and send it again.
        with Lock(self._ledger.home, "batch.lock").hold():
            batches.find_lost()
            requests = self._unsent(task, questions)
            self._estimate(requests)
            yield from batches.send(requests)
        yield from batches.collect(task, {question.key for question in questions})

    def _unsent(self, task: Task[Q, Any], questions: Sequence[Q]) -> list[Request]:
        # A batch that went to another provider cannot be collected from this one, so its questions are asked anew.
        sent = batch.outstanding(self._ledger) if self._transport.batches else set()
        return list(pack(task, (question for question in questions if question.key not in sent)))

    def _within_run_budget(self, requests: Sequence[Request]) -> list[Request]:
        allowed = []
        for request in requests:
            if not request.fits(self._tokens, self._limits.tokens):
                break
            self._tokens += request.input_tokens
            allowed.append(request)
        return allowed

    def _estimate(self, requests: Sequence[Request]) -> None:
        if len(requests) >= (1 if self._limits.batch else _LARGE_RUN):
            usd = expected_price(self._config, requests, batch=self._limits.batch)
            left = f"${max(self._budget.left(), 0):.2f} of today's budget is left"
            self._progress(f"Estimate: {len(requests)} requests to {self._config.model}, about ${usd:.4f} ({left})")
