"""The model judge that calls the Messages API itself: now, or in batches at half the price."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from typing import Any

from exomemory import reasons
from exomemory.config import Config, now
from exomemory.judge.model import batch
from exomemory.judge.model.api import Api
from exomemory.judge.model.judge import TIMEOUT, ModelJudge, Result
from exomemory.judge.model.transports.base import Transport
from exomemory.judge.protocol import JudgeError, Limits, Q, Task
from exomemory.judge.requests import Request, pack
from exomemory.store.lock import Lock
from exomemory.store.state.api_use import ApiHealth, Health
from exomemory.store.state.ledger import Ledger

_NOT_THE_APIS = ("budget_reached", "run_budget_reached", "batch_outstanding")


class ApiJudge(ModelJudge):
    def __init__(
        self, config: Config, ledger: Ledger, transport: Transport, progress: Callable[[str], None], limits: Limits
    ) -> None:
        super().__init__(config, ledger, progress, limits._replace(batch=limits.batch and transport.batches))
        self._transport = transport

    def _ask(self, task: Task[Q, Any], questions: Sequence[Q]) -> Iterator[Result]:
        try:
            api = Api(self._config, self._transport, timeout=TIMEOUT, deadline=self._limits.deadline)
            with closing(api.client):
                yield from (self._ask_in_batch if self._limits.batch else self._ask_directly)(api, task, questions)
        except JudgeError as failure:
            yield Result({}, failure)

    def _record(self, task: Task[Any, Any], result: Result) -> None:
        """One success ends `failing`."""
        time, record = now().isoformat(timespec="seconds"), ApiHealth(self._ledger)
        failure = None if result.verdicts else result.failure
        if result.verdicts or (failure and failure.code not in _NOT_THE_APIS):
            with self._ledger.transaction():
                health = record.get() or Health()
                if failure:
                    reason = reasons.to_json(failure.message)
                    record.put(Health(True, health.last_success, time, failure.code, failure.message, reason))
                else:
                    record.put(health._replace(failing=False, last_success=time))

    def _ask_directly(self, api: Api, task: Task[Q, Any], questions: Sequence[Q]) -> Iterator[Result]:
        unsent = self._unsent(task, questions)
        if sum(len(request.questions) for request in unsent) < len(questions):
            message = "some of this is waiting in a batch; `exomemory consolidate --batch` collects it"
            yield Result({}, JudgeError("batch_outstanding", message))
        yield from self._ask_now(api.ask, unsent)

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
