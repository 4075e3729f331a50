"""The model judge that calls the API itself: at once, or in batches, which cost half and may take hours.

Every batch is noted in the ledger before it is sent, so that an interrupted command collects it when run again.
"""

import json
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing
from typing import Any

import anthropic

from exomemory import reasons
from exomemory.config import Config, now
from exomemory.judge.model import api as messages_api
from exomemory.judge.model.api import Api, worth_retrying
from exomemory.judge.model.budget import Budget, Hold, price
from exomemory.judge.model.judge import TIMEOUT, ModelJudge, Result
from exomemory.judge.model.transports.base import Transport
from exomemory.judge.protocol import JudgeError, Limits, Q, Task
from exomemory.judge.requests import Request, pack
from exomemory.reasons import because
from exomemory.store.lock import Lock
from exomemory.store.state.api_use import ApiHealth, Batch, Health, OpenBatches
from exomemory.store.state.ledger import Ledger
from exomemory.text.normalise import digest

_NOT_API_FAILURES = ("budget_reached", "run_budget_reached", "batch_outstanding")

MAX_REQUESTS = 100_000  # in one batch
MAX_BYTES = 250_000_000  # the API takes 256 MB
_KEPT_SECONDS = 29 * 86_400  # how long the API keeps results
_FIRST_POLL, _LONGEST_POLL = 1.0, 60.0
_CLOCK_SKEW = 300  # seconds that this machine and the API may disagree by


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
        """Note the API's health. One success is enough to clear `failing`."""
        time, record = now().isoformat(timespec="seconds"), ApiHealth(self._ledger)
        failure = None if result.verdicts else result.failure
        if result.verdicts or (failure and failure.code not in _NOT_API_FAILURES):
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
        batches = Batches(api, self._ledger, self._budget, self._config, self._progress)
        # Or a second process would take a batch that is still being sent for a lost one, and send it again.
        with Lock(self._ledger.home, "batch.lock").hold():
            batches.find_lost()
            requests = self._unsent(task, questions)
            self._estimate(requests)
            yield from batches.send(requests)
        yield from batches.collect(task, {question.key for question in questions})

    def _unsent(self, task: Task[Q, Any], questions: Sequence[Q]) -> list[Request]:
        # A batch that went to another provider cannot be collected from this one, so its questions are asked anew.
        sent = _outstanding(self._ledger) if self._transport.batches else set()
        return list(pack(task, (question for question in questions if question.key not in sent)))


def _outstanding(ledger: Ledger) -> set[str]:
    """The keys of the questions that were sent in a batch and not collected."""
    return {key for note in OpenBatches(ledger).items().values() if not _too_old(note) for key in _keys(note)}


def _keys(note: Batch) -> set[str]:
    return {key for shape in note.shapes.values() for key in shape}


def _too_old(note: Batch) -> bool:
    return time.time() - note.sent > _KEPT_SECONDS


class Batches:
    """Sends, finds and collects batches, and keeps the ledger's record of those that are open."""

    def __init__(
        self, api: Api, ledger: Ledger, budget: Budget, config: Config, progress: Callable[[str], None]
    ) -> None:
        self._api, self._ledger, self._budget, self._config, self._progress = api, ledger, budget, config, progress
        self._open = OpenBatches(ledger)
        self._batches = api.client.messages.batches

    def send(self, requests: Sequence[Request]) -> Iterator[Result]:
        """Send as many of `requests` as the budget allows. Yields only calls and failures."""
        chunk: dict[str, tuple[Request, dict[str, Any]]] = {}
        size, usd, left = 0, 0.0, self._budget.left()
        for request in requests:
            params = self._api.options.params(request)
            length = len(json.dumps(params)) + 100
            cost = price(self._config, request.input_tokens, request.max_tokens, batch=True)
            if (left := left - cost) < 0:
                yield Result({}, self._budget.exhausted())
                break
            if chunk and (len(chunk) == MAX_REQUESTS or size + length > MAX_BYTES):
                yield self._create(chunk, usd)
                chunk, size, usd = {}, 0, 0.0
            chunk[digest(*request.shape, size=16)] = request, params
            size, usd = size + length, usd + cost
        if chunk:
            yield self._create(chunk, usd)

    def _create(self, chunk: dict[str, tuple[Request, dict[str, Any]]], usd: float) -> Result:
        name = digest(*chunk)
        body: list[Any] = [{"custom_id": custom_id, "params": params} for custom_id, (_, params) in chunk.items()]
        try:
            hold = self._budget.hold(usd)
        except JudgeError as exhausted:
            return Result({}, exhausted)
        shapes = {custom_id: request.shape for custom_id, (request, _) in chunk.items()}
        step = next(iter(chunk.values()))[0].task.name
        note = Batch(None, time.time(), hold, step, shapes)
        self._open.put({name: note})
        try:
            batch_id = self._api.call(
                lambda: self._batches.create(requests=body).id,
                retry_if=lambda error: worth_retrying(error) and _was_turned_away(error),
            )
        except JudgeError as failure:
            if _was_turned_away(failure.__cause__):
                self._close(name, hold, 0.0, 0)
            return Result({}, failure)
        self._open.put({name: note._replace(id=batch_id)})
        self._progress(f"Sent batch {batch_id}. If you stop now, the same command collects it later.")
        return Result({}, None, calls=len(chunk))

    def find_lost(self) -> None:
        """Learn the id of each batch that was being sent when its process died, or forget it if it never arrived."""
        notes = self._open.items()
        known = {note.id for note in notes.values()}
        for name, note in notes.items():
            if _too_old(note):
                self._open.delete([name])
            elif note.id is None:
                candidates = [
                    batch.id
                    for batch in self._api.call(lambda: self._batches.list(limit=100).data)
                    if batch.id not in known
                    and abs(batch.created_at.timestamp() - note.sent) < _CLOCK_SKEW
                    and _size(batch) == len(note.shapes)
                ]
                if candidates:
                    known.add(candidates[-1])
                    self._open.put({name: note._replace(id=candidates[-1])})
                else:
                    self._close(name, Hold(*note.hold), 0.0, 0)

    def collect(self, task: Task[Any, Any], keys: Collection[str]) -> Iterator[Result]:
        """Wait for each batch that holds one of the questions `keys`, and yield its results.

        The step's other ended batches are collected too: their notes may have changed, so that no command waits.
        """
        for name, note in self._open.items().items():
            try:
                if note.step != task.name or not note.id:
                    continue
                if _keys(note).isdisjoint(keys) and not self._has_ended(note.id):
                    continue
                results = self._results(task, note.id, note)
            except JudgeError as failure:
                if isinstance(failure.__cause__, anthropic.NotFoundError):
                    self._close(name, Hold(*note.hold), 0.0, 0)
                yield Result({}, failure)
                continue
            yield from results  # the caller has saved their verdicts before the batch is forgotten
            self._close(name, Hold(*note.hold), sum(result.usd for result in results), len(note.shapes))

    def _has_ended(self, batch_id: str) -> bool:
        return self._api.call(lambda: self._batches.retrieve(batch_id).processing_status == "ended")

    def _results(self, task: Task[Any, Any], batch_id: str, note: Batch) -> list[Result]:
        pause, told = _FIRST_POLL, ""
        while not self._has_ended(batch_id):
            # The API counts no request as done until the whole batch is, so only the time can be told.
            minutes = int(time.time() - note.sent) // 60
            sent = f"{minutes} min ago" if minutes > 0 else "just now"
            progress = f"Batch {batch_id}: waiting for {len(note.shapes)} request(s), sent {sent}; it may take a day"
            if progress != told:
                self._progress(told := progress)
            messages_api.sleep(pause)
            pause = min(pause * 1.5, _LONGEST_POLL)
        items = self._api.call(lambda: {item.custom_id: item.result for item in self._batches.results(batch_id)})
        results = []
        for custom_id, shape in note.shapes.items():
            item = items.get(custom_id)
            if item and item.type == "succeeded":
                results.append(self._api.read(item.message, task, shape, batch=True))
            else:
                fate = item.type if item else "lost"
                message = because("batch_request_failed", batch=note.id, fate=fate)
                results.append(Result({}, JudgeError(f"batch_{fate}", message)))
        return results

    def _close(self, name: str, hold: Hold, usd: float, count: int) -> None:
        with self._ledger.transaction():
            if self._open.get(name):  # or another process has just collected it
                self._budget.settle(hold, usd, count)
                self._open.delete([name])


def _was_turned_away(error: BaseException | None) -> bool:
    """After any other failure the batch may exist, and sending it again would be paid for twice."""
    return isinstance(error, anthropic.APIStatusError) and (error.status_code < 500 or error.status_code == 529)


def _size(batch: anthropic.types.messages.MessageBatch) -> int:
    counts = batch.request_counts
    return counts.processing + counts.succeeded + counts.errored + counts.canceled + counts.expired
