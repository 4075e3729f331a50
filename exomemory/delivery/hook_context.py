"""One call of a hook: its event, and the store as seen from the event's folder."""

import json
import os
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from exomemory import config
from exomemory.delivery import faults
from exomemory.errors import ExomemoryError
from exomemory.memory import Memory
from exomemory.project import Project
from exomemory.store import layout, switches
from exomemory.store.reader import Reader
from exomemory.store.state.hooks import BriefingRecord, Conversations, LastBriefing, LastTold, Matches, ShownSoFar, Told
from exomemory.store.state.ledger import Ledger
from exomemory.store.state.projects import current_project
from exomemory.text.decoding import decode

_EVENT_BYTES = 4 * 2**20  # more than a prompt that fills the model's context
_INDEX_BYTES = 100_000  # of changed Markdown that a hook indexes itself; more is left to the background
_LEDGER_SECONDS = 0.3  # each write takes a few milliseconds, but ten conversations may start at once
_CONVERSATIONS = 100  # whose shown memories are kept, the most recently active first
_SESSION_CHARS = 100


class _OptionalLedger(Ledger):
    """Reads as empty when it cannot be read. It holds no memories, so a hook does better without it than not at all."""

    def __init__(self, home: Path, hook: str) -> None:
        super().__init__(home, [], patience=_LEDGER_SECONDS)
        self._hook, self._failed = hook, False

    def _read(self, query: str, *values: str) -> list[Any]:
        try:
            return [] if self._failed else super()._read(query, *values)
        except ExomemoryError as error:
            self._failed = True
            faults.record(self._hook, error)
            return []


class HookContext:
    def __init__(self, hook: str) -> None:
        self.name = hook
        self.event = self._read_event()
        self.home = Path(os.path.abspath(config.default_home()))
        self.reader = Reader(self.home, budget=_INDEX_BYTES)
        self.ledger = _OptionalLedger(self.home, hook)
        self.now = config.now()
        self.today = self.now.date()
        # A subagent shares its parent's session id, but not what its parent has been given.
        ids = filter(None, (self.field(name)[:_SESSION_CHARS] for name in ("session_id", "agent_id")))
        self.session = "/".join(ids).encode("utf-8", "replace").decode()
        self.bad_config = ""
        try:
            self.config = config.load(self.home)
        except ExomemoryError as error:
            self.config, self.bad_config = config.Config(), faults.record(hook, error)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.ledger.close()
        self.reader.close()

    def _read_event(self) -> dict[str, Any]:
        # Bytes, because Claude Code sends UTF-8 whatever the console's encoding is.
        data = sys.stdin.buffer.read(_EVENT_BYTES) if sys.stdin and not sys.stdin.isatty() else b""
        try:
            event = json.loads(data.decode("utf-8", "replace").removeprefix("\ufeff"))
        except (ValueError, RecursionError):
            event = None
        if isinstance(event, dict):
            return event
        fault = "too long" if len(data) == _EVENT_BYTES else "not a JSON object" if data.strip() else "empty"
        faults.record(self.name, f"the event on standard input is {fault}")
        return {}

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
            faults.record(self.name, f"the working folder cannot be used: {error}")
            return Path(self.home.anchor)

    @cached_property
    def project(self) -> Project | None:
        return current_project(self.ledger, self.folder, run_git=False)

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
            return faults.record(self.name, error)
        return ""

    def in_background(self, job: str, *arguments: str) -> bool:
        """Start `job` unless it is under way. Whether this call started it."""
        from exomemory.background import jobs

        try:
            return jobs.start(self.home, job, *arguments)
        except (ExomemoryError, OSError) as error:
            faults.record(self.name, f"could not start the background job {job}: {error}")
            return False
