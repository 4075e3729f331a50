"""This end of the pipe to the mod (plugin/hooks/relay.ts). Each message is one line of JSON with a `type`.

To the mod: `ask` (a request for the model), `show` (a dim line for the user), `pick` (notes for Claude's next step
in this turn) and `idle`. From the mod: `reply`, `given` (a pick reached Claude), and the events `start`, `prompt`,
`turn-end` and `compact`. Each of those also has the session's id, the turn's number and the plan's limits.
"""

import json
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import count
from typing import Any, BinaryIO

from exomemory import config
from exomemory.errors import ExomemoryError
from exomemory.judge.protocol import JudgeError
from exomemory.store.state.background import Activity, LastActivity
from exomemory.store.state.ledger import Ledger

Message = dict[str, Any]

_ABORTED: Message = {"isAnswered": False, "reason": "aborted"}
_NEAR_LIMIT = 90  # percent of a window; the rest is left for the user's own work
_SLACK_SECONDS = 10  # the mod ends a late request itself, so this only matters if the mod has stopped
_FIRST_WAIT, _LONGEST_WAIT = 60.0, 3600.0  # seconds after a failure; each wait is twice the one before
_NOT_SENT = ("budget_reached", "run_budget_reached", "plan_limit", "no_consent")  # these do not lengthen the wait


class Relay:
    """Any thread may send. One thread reads, through `events`."""

    def __init__(self, output: BinaryIO, has_consent: Callable[[], bool]) -> None:
        self.applies_schemas, self.is_closed, self.turn = False, False, 0
        self._has_consent = has_consent
        self._output, self._writing = output, threading.Lock()
        self._numbers = count(1)
        self._asked: dict[int, Future[Message]] = {}
        self._limits: list[Message] = []

    def events(self, lines: Iterable[bytes]) -> Iterator[Message]:
        """The mod's messages until it closes the pipe. Replies go to the threads that wait for them instead."""
        for line in lines:
            message = json.loads(line.decode("utf-8", "replace"))
            self.turn, self._limits = max(self.turn, message["turn"]), message["limits"]
            if message["type"] != "reply":
                yield message
            elif waiting := self._asked.pop(message["id"], None):
                waiting.set_result(message["result"])
        self.is_closed = True
        for waiting in list(self._asked.values()):
            waiting.set_result(_ABORTED)

    def send(self, kind: str, **fields: object) -> None:
        line = json.dumps({"type": kind, **fields}).encode() + b"\n"
        with self._writing:
            self._output.write(line)
            self._output.flush()

    def complete(self, request: Mapping[str, Any]) -> Message:
        if not self._has_consent():
            raise JudgeError("no_consent", "it was switched off", fatal=True)
        if reason := self._near_limit():
            raise JudgeError("plan_limit", reason, fatal=True)
        number = next(self._numbers)
        reply = self._asked[number] = Future()
        try:
            self.send("ask", id=number, request=request)
            return _ABORTED if self.is_closed else reply.result(request["timeoutMs"] / 1000 + _SLACK_SECONDS)
        except OSError:  # the pipe is closed, or the time is up
            self._asked.pop(number, None)
            return _ABORTED

    def _near_limit(self) -> str:
        """Why the plan has no room to spare, or nothing if it has."""
        for window in self._limits:
            resets = window.get("resetsAt")
            if window["percentUsed"] >= _NEAR_LIMIT and not (
                resets and datetime.fromisoformat(resets) < datetime.now(UTC)
            ):
                return f"{window['percentUsed']:g}% of your plan's {window['kind'].replace('_', '-')} limit is used"
        return ""


class Backoff:
    """The wait after a failure. It holds for one conversation: a new one may have a new sign-in, and tries at once."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock, self._until, self.failures = clock, float("-inf"), 0

    @property
    def is_waiting(self) -> bool:
        return self._clock() < self._until

    def succeeded(self) -> None:
        self.failures = 0

    def failed(self, ledger: Ledger, failure: JudgeError) -> None:
        """Start a wait, and leave its reason for `status`."""
        self.failures = 0 if failure.code in _NOT_SENT else self.failures + 1
        seconds = min(_FIRST_WAIT * 2 ** max(self.failures - 1, 0), _LONGEST_WAIT)
        self._until = self._clock() + seconds
        with suppress(ExomemoryError):  # the failure may be the ledger's own
            moments = (config.now(), config.now() + timedelta(seconds=seconds))
            now, until = (moment.isoformat(timespec="seconds") for moment in moments)
            LastActivity(ledger).put(Activity(now, failure.code, failure.message, until))
