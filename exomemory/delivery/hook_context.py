"""One call of a hook: its event, and the store as seen from the event's folder.

A `Rehearsal` runs the same hooks and leaves no trace, for `why` and `replay`.
"""

import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any, Self, TypeVar

from exomemory import config
from exomemory.delivery import faults
from exomemory.delivery.moments import HOOKS, Answer
from exomemory.errors import ExomemoryError
from exomemory.memory import Memory
from exomemory.project import Project
from exomemory.store import delivery_log, layout, switches
from exomemory.store.index.database import Index
from exomemory.store.projects import current_project
from exomemory.store.reader import Reader
from exomemory.store.state.hooks import BriefingRecord, Conversations, LastBriefing, LastTold, Matches, ShownSoFar, Told
from exomemory.store.state.ledger import CopiedLedger, Ledger
from exomemory.text.decoding import decode

_ABOUT_CHARS = 160  # enough to recognise a prompt or a command in the log
_INDEX_BYTES = 100_000  # of changed Markdown that a hook indexes itself; more is left to the background
_LEDGER_SECONDS = 0.3  # each write takes a few milliseconds, but ten conversations may start at once
_CONVERSATIONS = 100  # whose shown memories are kept, the most recently active first
_SESSION_CHARS = 100
_TOKEN_BYTES = 3  # a Japanese character is one token. For English this errs high, as the judge's estimate does

T = TypeVar("T")


class _OptionalLedger(Ledger):
    """Reads as empty when it cannot be read. It holds no memories, so the hook can still answer."""

    def __init__(self, home: Path, fault: Callable[[Exception], str]) -> None:
        super().__init__(home, [], patience=_LEDGER_SECONDS)
        self._fault, self._failed = fault, False

    def _read(self, query: str, *values: str) -> list[Any]:
        try:
            return [] if self._failed else super()._read(query, *values)
        except ExomemoryError as error:
            self._failed = True
            self._fault(error)
            return []


class HookContext:
    """`name` is one of `moments.HOOKS`, and `event` is what Claude Code sent it."""

    def __init__(self, name: str, event: dict[str, Any], home: Path | None = None) -> None:
        self.name, self.event = name, event
        self.home = Path(os.path.abspath(home or config.default_home()))
        self.reader = Reader(self.home, budget=_INDEX_BYTES)
        self.ledger: Ledger = _OptionalLedger(self.home, self.fault)
        self.now = config.now()
        self.today = self.now.date()
        self.bad_config = ""
        try:
            self.config = config.load(self.home)
        except ExomemoryError as error:
            self.config, self.bad_config = config.Config(), self.fault(error)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.ledger.close()
        self.reader.close()

    def answer(self) -> Answer:
        """Run the function that answers this hook, and log what it gives."""
        self.note_if_off()
        if not HOOKS[self.name].precheck and self.is_off():
            return Answer()
        module, _, function = HOOKS[self.name].function.partition(".")
        answer: Answer = getattr(import_module(f"exomemory.delivery.{module}"), function)(self)
        self.log(HOOKS[self.name].moment, answer)
        return answer

    def note_if_off(self) -> None:
        switches.note_conversation(self.home, self.field("session_id"))

    def read(self, query: Callable[[Index], T]) -> T:
        """Run `query` on the index. If that is far behind the files, it is brought up to date in the background."""
        found = self.reader.read(query)
        if self.reader.stale:
            self.in_background("index")
        return found

    def log(self, moment: str, answer: Answer) -> None:
        if answer.text and self.has_store and self.config.delivery_log:
            try:
                delivery_log.append(self.home, self.delivery(moment, answer))
            except ExomemoryError as error:
                self.fault(error)

    def delivery(self, moment: str, answer: Answer) -> delivery_log.Delivery:
        """`answer`, as the log has it."""
        return delivery_log.Delivery(
            time=self.now.isoformat(timespec="seconds"),
            session=self._id("session_id"),
            moment=moment,
            ids=answer.ids,
            chars=len(answer.text),
            about=faults.brief(answer.about, _ABOUT_CHARS),
            project=self.scope[0] if self.scope else None,
            agent=self._id("agent_id"),
            tokens=len(answer.text.encode("utf-8", "replace")) // _TOKEN_BYTES,
        )

    def fault(self, fault: Exception | str) -> str:
        """Leave the reason for `status`, and return it."""
        return faults.record(self.name, fault)

    @property
    def session(self) -> str:
        """A subagent shares its parent's session id, but not what its parent has been given."""
        return "/".join(filter(None, (self._id("session_id"), self._id("agent_id"))))

    def _id(self, name: str) -> str:
        return self.field(name)[:_SESSION_CHARS].encode("utf-8", "replace").decode()

    def field(self, name: str) -> str:
        value = self.event.get(name)
        return value if isinstance(value, str) else ""

    @cached_property
    def has_store(self) -> bool:
        return layout.is_store(self.home) or any(name != layout.CONTENTS for name in layout.scan(self.home))

    @cached_property
    def folder(self) -> Path:
        """Where the conversation started, as for the MCP server, so that both see one project after Claude's `cd`."""
        given = os.environ.get("CLAUDE_PROJECT_DIR") or self.field("cwd") or "."
        try:
            return Path(given).resolve()
        except (OSError, ValueError) as error:  # the global memories are still worth having
            self.fault(f"the working folder cannot be used: {error}")
            return Path(self.home.anchor)

    @cached_property
    def project(self) -> Project | None:
        return current_project(self.ledger, self.folder)

    @property
    def scope(self) -> tuple[str, ...]:
        return self.project.ids if self.project else ()

    def is_off(self) -> bool:
        by_default = self.config.off_by_default
        if self.bad_config:  # a typing error in another setting must not switch memory on everywhere
            with suppress(ExomemoryError):
                settings = decode(layout.read(self.home / "config.toml") or b"").text
                by_default = bool(re.search(r"(?im)^\s*off.by.default(?!\W*false)", settings))
        return switches.is_off(self.home, switches.ids_at(self.project, self.folder), by_default=by_default)

    def conversation(self) -> ShownSoFar:
        return (self.session and Conversations(self.ledger).get(self.session)) or ShownSoFar()

    def note(
        self,
        conversation: ShownSoFar | None,
        *,
        briefing: BriefingRecord | None = None,
        told: Told | None = None,
        matched: Sequence[Memory] = (),
    ) -> str:
        """Save what this call has given and found. Returns why not, if that fails."""
        try:
            with self.ledger.transaction():
                if briefing:
                    LastBriefing(self.ledger).put(briefing)
                if told:
                    LastTold(self.ledger).put(told)
                if conversation and self.session:
                    Conversations(self.ledger).put({self.session: conversation})
                    Conversations(self.ledger).keep_newest(_CONVERSATIONS)
                Matches(self.ledger).note(matched, self.today)
        except ExomemoryError as error:
            return self.fault(error)
        return ""

    def in_background(self, job: str, *arguments: str) -> bool:
        """Start `job` unless it is under way. Returns whether this call started it."""
        from exomemory.store import jobs

        try:
            return jobs.start(self.home, job, *arguments)
        except (ExomemoryError, OSError) as error:
            self.fault(f"could not start the background job {job}: {error}")
            return False


class Rehearsal(HookContext):
    """Runs any number of hooks in this process, as if from `folder`, and writes nothing.

    The ledger is a copy in memory, in which no conversation has been given anything yet. Background jobs are not
    started, and what would be logged is collected in `deliveries`.
    """

    def __init__(self, home: Path, folder: Path) -> None:
        self.deliveries: list[delivery_log.Delivery] = []
        self.faults: list[str] = []
        super().__init__("", {}, home)
        self.folder = folder.resolve()
        self.reader = Reader(self.home)  # there is time to bring the index up to date
        self.ledger = CopiedLedger(self.home)
        Conversations(self.ledger).keep_newest(0)

    def run(self, name: str, event: dict[str, Any], now: datetime | None = None) -> Answer:
        """`now` is the time that the delivery is listed under. Memories are taken as they stand today."""
        self.name, self.event, self.now = name, event, now or self.now
        return self.answer()

    def note_if_off(self) -> None:
        pass

    def log(self, moment: str, answer: Answer) -> None:
        if answer.text:
            self.deliveries.append(self.delivery(moment, answer))

    def fault(self, fault: Exception | str) -> str:
        self.faults.append(faults.brief(str(fault)))
        return self.faults[-1]

    def in_background(self, job: str, *arguments: str) -> bool:
        return False
