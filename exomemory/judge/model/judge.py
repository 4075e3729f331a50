"""Claude as a judge, whatever carries the requests: a few at once, within the day's budget and the run's."""

import queue
import re
import threading
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from exomemory.config import Config
from exomemory.errors import ExomemoryError
from exomemory.judge import replies
from exomemory.judge.model.budget import Budget, Hold, expected_price, price
from exomemory.judge.protocol import Answers, JudgeError, Limits, Q, Shape, Task, Verdict
from exomemory.judge.requests import Request
from exomemory.judge.saved import Saved
from exomemory.memory import JudgedBy
from exomemory.reasons import because
from exomemory.store.state.ledger import Ledger

TIMEOUT = 120.0  # seconds for one try; a full request has up to 16,000 tokens to write
_LARGE_RUN = 3  # requests, from which an estimate and progress are shown
_FAILURES_IN_A_ROW = 3  # after so many, the rest would only be paid for in vain
_FENCED = re.compile(r"```(?:json)?\s*\n(.*)\n\s*```", re.DOTALL)  # how a reply may come where no schema is enforced


class Result(NamedTuple):
    """What came of one request. A reply that cannot be used is still paid for."""

    verdicts: dict[str, Verdict[Any]]
    failure: JudgeError | None
    usd: float = 0.0
    calls: int = 0
    tokens: int = 0  # sent and received, where they are counted

    @classmethod
    def of(cls, text: str, task: Task[Any, Any], shape: Shape, usd: float) -> "Result":
        """The result of a request that the model answered with `text`."""
        if not text.lstrip().startswith("{") and (fenced := _FENCED.search(text)):
            text = fenced[1]
        try:
            found = replies.verdicts(task, text, shape)
        except JudgeError as failure:
            return cls({}, failure, usd)
        missing = len(shape) - len(found)
        partial = JudgeError("invalid_reply", because("reply_incomplete", count=missing, total=len(shape)))
        verdicts = {key: Verdict(JudgedBy.CLAUDE, each) for key, each in found.items()}
        return cls(verdicts, partial if missing else None, usd)


Send = Callable[[Request], Result]  # called from several threads at once


class ModelJudge(ABC):
    """One run's judge. A subclass says how the questions reach the model."""

    def __init__(self, config: Config, ledger: Ledger, progress: Callable[[str], None], limits: Limits) -> None:
        self._config, self._ledger, self._progress, self._limits = config, ledger, progress, limits
        self._budget, self._saved = Budget(ledger, config.budget_usd), Saved(ledger, config)
        self._tokens, self._usd, self._stopped = 0, 0.0, False

    def answer(self, task: Task[Q, Any], questions: Sequence[Q]) -> Answers:
        answers = Answers()
        try:
            self._saved.drop_old()
            for result in () if self._stopped else self._ask(task, questions):
                failures = [result.failure] if result.failure else []
                answers.add(Answers(result.verdicts, failures, result.calls, result.usd))
                self._usd += result.usd
                self._stopped |= any(failure.fatal for failure in failures)
                if self._limits.keep:
                    self._saved.keep(task, result.verdicts)
                self._record(task, result)
        except ExomemoryError as error:  # spend that cannot be recorded is not allowed
            answers.failures.append(JudgeError(error.code, error.message))
        return answers

    @abstractmethod
    def _ask(self, task: Task[Q, Any], questions: Sequence[Q]) -> Iterator[Result]:
        """The results, as they arrive."""

    @abstractmethod
    def _record(self, task: Task[Any, Any], result: Result) -> None:
        """Note how a request went, for `status`."""

    def _ask_now(self, send: Send, wanted: Sequence[Request]) -> Iterator[Result]:
        requests = self._within_run_budget(wanted)
        self._estimate(requests)
        for done, result in enumerate(
            _in_parallel(send, requests, self._budget, self._config, self._limits.deadline), 1
        ):
            yield result
            if len(requests) >= _LARGE_RUN and result.calls:
                self._progress(f"{requests[0].task.name}: {done} of {len(requests)} requests done, ${self._usd:.4f}")
        if len(requests) < len(wanted):
            spent = f"this run has sent its {self._limits.tokens:,} tokens (see run_tokens)"
            yield Result({}, JudgeError("run_budget_reached", f"{spent}; the next goes on from here"))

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


def _in_parallel(
    send: Send, requests: Sequence[Request], budget: Budget, config: Config, deadline: float
) -> Iterator[Result]:
    """The result of each request that was made, as it arrives. It stops early if the model or the budget gives out."""
    waiting = deque(enumerate(requests))
    flying: dict[int, Hold] = {}
    arrived: queue.SimpleQueue[tuple[int, Result]] = queue.SimpleQueue()
    failures, width = 0, 1  # the first request goes alone, so that a bad key costs one call

    def deliver(number: int, request: Request) -> None:
        result = Result({}, JudgeError("api_error", because("failed_unexpectedly"), fatal=True), calls=1)
        try:
            result = send(request)
        finally:
            arrived.put((number, result))

    while waiting or flying:
        while waiting and len(flying) < width:
            number, request = waiting[0]
            try:
                flying[number] = budget.hold(price(config, request.input_tokens, request.max_tokens))
            except JudgeError as exhausted:
                if flying:
                    break  # what they do not spend may make room
                yield Result({}, exhausted)
                return
            # A daemon, so that neither Ctrl-C nor the deadline has to wait for a server that trickles.
            threading.Thread(target=deliver, args=waiting.popleft(), daemon=True).start()
        try:
            number, result = arrived.get(timeout=min(max(deadline - time.monotonic(), 0), threading.TIMEOUT_MAX))
        except queue.Empty:
            for hold in flying.values():
                budget.settle(hold, hold.usd, 1)  # it may yet be billed
            yield Result({}, JudgeError("timeout", because("timed_out"), fatal=True), calls=len(flying))
            return
        hold = flying.pop(number)
        timed_out = result.failure and result.failure.code == "timeout"  # it may have been billed all the same
        budget.settle(hold, hold.usd if timed_out else result.usd, result.calls)
        failures, width = 0 if result.verdicts else failures + 1, config.concurrency if result.verdicts else width
        if failures >= _FAILURES_IN_A_ROW or (result.failure and result.failure.fatal):
            waiting.clear()
        yield result
