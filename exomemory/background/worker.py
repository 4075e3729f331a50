"""When the background judge works: as the store changes, when the conversation goes quiet, and not after a failure."""

import queue
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

from exomemory import config, switch
from exomemory.background.chores import Round
from exomemory.background.picks import Picker
from exomemory.background.relay import Backoff, Message, Relay
from exomemory.delivery import faults
from exomemory.errors import ExomemoryError
from exomemory.judge.protocol import JudgeError
from exomemory.sources.following.catch_up import catch_up
from exomemory.store import layout
from exomemory.store.lock import Lock
from exomemory.store.state.background import LOCK, NAME, Activity, LastActivity
from exomemory.store.state.proposals import Proposals
from exomemory.store.state.unattended import LastUnattendedRun
from exomemory.workspace import Workspace

_POLL_SECONDS = 2.0  # a look that finds nothing new only lists the store's files and the followed ones
# It learns once a turn has been over for a minute. Each learning pays for its instructions again, and the conversation
# itself still has what was said in it, so in the two hours after that only a long pause counts.
_QUIET_SECONDS, _LEARNING_GAP_SECONDS, _LONG_QUIET_SECONDS = 60.0, 7200.0, 1800.0
_FAILURES_TOLD = 3  # in a row; one or two may be a passing fault, and only `status` shows them
_AT_ONCE, _NEVER = float("-inf"), float("inf")


def serve(home: Path, folder: Path, lines: Iterable[bytes], output: BinaryIO) -> None:
    """Work until the conversation ends or consent is withdrawn. Whatever a thread raises is raised here."""
    relay = Relay(output, has_consent=lambda: config.load(home).background_judge)
    worker, picker = Worker(home, folder, relay), Picker(home, folder, relay)
    events: queue.SimpleQueue[Message | Exception | None] = queue.SimpleQueue()

    def in_thread(action: Callable[[], None]) -> None:
        def guarded() -> None:
            try:
                action()
            except Exception as error:  # noqa: BLE001 - it is raised again in the main thread
                events.put(error)

        threading.Thread(target=guarded, daemon=True).start()

    def listen() -> None:
        for event in relay.events(lines):
            if event["type"] == "prompt":
                in_thread(partial(picker.pick, event))  # a pick cannot wait for a round to end
            elif event["type"] == "given":
                picker.note_given(event["id"])
            events.put(event)
        events.put(None)

    in_thread(listen)
    turn = 0
    while True:
        arrived = []
        with suppress(queue.Empty):
            arrived.append(events.get(timeout=_POLL_SECONDS))
            while True:
                arrived.append(events.get_nowait())
        for event in arrived:
            if event is None:
                return
            if isinstance(event, Exception):
                raise event
            worker.hear(event)
            turn = max(turn, event["turn"])
        if not worker.work():
            return
        if arrived:
            relay.send("idle", turn=turn)


class Worker:
    def __init__(self, home: Path, folder: Path, relay: Relay, clock: Callable[[], float] = time.monotonic) -> None:
        self._work, self._relay, self._clock = Workspace(home, folder), relay, clock
        self._backoff, self._replies = Backoff(clock), Counter[str]()
        self._judged: object = None  # the state of the store when the last complete round began
        self._learn_at = _AT_ONCE  # for what closed conversations have left
        self._next_quiet_learning, self._reads_earlier = _AT_ONCE, False

    def hear(self, event: Message) -> None:
        if event["type"] == "compact" or self._learn_at == _AT_ONCE:
            self._learn_at = _AT_ONCE
        elif event["type"] == "prompt":
            self._learn_at = _NEVER
        elif event["type"] == "turn-end":
            now = self._clock()
            self._learn_at = min(max(now + _QUIET_SECONDS, self._next_quiet_learning), now + _LONG_QUIET_SECONDS)

    def work(self) -> bool:
        """Do a round, if there is anything new. False once consent has been withdrawn."""
        if self._backoff.is_waiting:
            return True
        try:
            with self._work.once() as work:
                if not work.config.background_judge:
                    return False
                if not switch.is_off(work):
                    catch_up(work)
                    self._round_if_due(work)
        except ExomemoryError as error:
            if error.code != "locked":  # another conversation is at work, and may leave nothing to do
                self._failed(JudgeError(error.code, faults.record(NAME, error)))
        return True

    def _round_if_due(self, work: Workspace) -> None:
        if work.config.learn_earlier and not self._reads_earlier:
            self._learn_at = _AT_ONCE
        self._reads_earlier = work.config.learn_earlier
        state, learns = _state(work), self._clock() >= self._learn_at
        if state == self._judged and not learns:
            return
        with Lock(work.home, LOCK).hold(patience=0):
            _note(work, "working")
            chores = Round(work, self._relay, self._replies)
            try:
                chores.label()
                if learns:
                    self._learn(chores)
                chores.tidy()
            finally:
                if (news := chores.news()) and not self._relay.is_closed:
                    self._relay.send("show", text=news)
            self._judged = None if chores.failure else state
            if not chores.failure:
                self._backoff.succeeded()
                _note(work, "nothing_new")
            elif not self._relay.is_closed:
                self._failed(chores.failure)

    def _failed(self, failure: JudgeError) -> None:
        self._backoff.failed(self._work.ledger, failure)
        if self._backoff.failures == _FAILURES_TOLD:
            self._relay.send("show", text=f"The background judge keeps failing: {failure.message}. Nothing is lost.")

    def _learn(self, chores: Round) -> None:
        calls = chores.calls
        if chores.learn():
            if chores.calls > calls and self._learn_at != _AT_ONCE:
                self._next_quiet_learning = self._clock() + _LEARNING_GAP_SECONDS
            self._learn_at = _NEVER


def _note(work: Workspace, state: str) -> None:
    LastActivity(work.ledger).put(Activity(config.now().isoformat(timespec="seconds"), state))


def _state(work: Workspace) -> object:
    """Differs whenever there may be something new to judge."""
    files = {name: layout.signature(stat) for name, stat in layout.scan(work.home).items()}
    return files, work.scope, Proposals(work.ledger).keys(), LastUnattendedRun(work.ledger).get()
