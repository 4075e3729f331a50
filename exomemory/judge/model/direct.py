"""Asks Claude now, a bounded number of requests at once."""

import queue
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence

from exomemory.config import Config
from exomemory.judge.model.api import Api, Result
from exomemory.judge.model.budget import Budget, Hold, price
from exomemory.judge.protocol import JudgeError
from exomemory.judge.requests import Request

_FAILURES_IN_A_ROW = 3  # after so many, the rest would only be paid for in vain


def ask(api: Api, requests: Sequence[Request], budget: Budget, config: Config, deadline: float) -> Iterator[Result]:
    """The result of each request that was made, as it arrives. It stops early when the API or the budget gives out."""
    waiting = deque(enumerate(requests))
    flying: dict[int, Hold] = {}
    arrived: queue.SimpleQueue[tuple[int, Result]] = queue.SimpleQueue()
    failures, width = 0, 1  # the first request goes alone, so that a bad key costs one call

    def send(number: int, request: Request) -> None:
        result = Result({}, JudgeError("api_error", "the request failed unexpectedly", fatal=True), calls=1)
        try:
            result = api.ask(request)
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
            threading.Thread(target=send, args=waiting.popleft(), daemon=True).start()
        try:
            number, result = arrived.get(timeout=min(max(deadline - time.monotonic(), 0), threading.TIMEOUT_MAX))
        except queue.Empty:
            for hold in flying.values():
                budget.settle(hold, hold.usd, 1)  # it may yet be billed
            yield Result({}, JudgeError("timeout", "the API timed out", fatal=True), calls=len(flying))
            return
        hold = flying.pop(number)
        timed_out = result.failure and result.failure.code == "timeout"  # it may have been billed all the same
        budget.settle(hold, hold.usd if timed_out else result.usd, result.calls)
        failures, width = 0 if result.verdicts else failures + 1, config.concurrency if result.verdicts else width
        if failures >= _FAILURES_IN_A_ROW or (result.failure and result.failure.fatal):
            waiting.clear()
        yield result
