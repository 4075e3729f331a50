"""What the hooks remember between calls, and leave for `status`."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from typing import NamedTuple

from exomemory.memory import Memory
from exomemory.store.state.ledger import Latest, Table

_MATCHES = 5000  # over 50 different episodes a day, for the 90 days that a match counts by default


class ShownSoFar(NamedTuple):
    """What a conversation has been given since it was last compacted. Texts are kept only as digests."""

    shown: Sequence[str] = ()  # the ids of the memories that it has been given whole
    versions: Mapping[str, str] = {}  # by id, for each memory that it has been given in any form
    passages: Mapping[str, str] = {}  # by id, the passage that it was given last; empty if it was only named
    cures: Sequence[str] = ()  # the ids of those that came with a failed command
    briefed: bool = False
    status: Sequence[str] = ()  # the briefing's lines about maintenance and trouble
    folder: str = ""  # a digest of the folder in which it was briefed


class Conversations(Table[ShownSoFar]):
    """By session id, and for a subagent its own id too."""

    name, record = "conversations", ShownSoFar


class BriefingRecord(NamedTuple):
    time: str
    project: str | None
    shown: Sequence[str]
    left_out: int
    chars: int


class LastBriefing(Latest[BriefingRecord]):
    name, key, record = "hooks", "briefing", BriefingRecord


class HookError(NamedTuple):
    time: str
    hook: str
    message: str


class LastHookError(Latest[HookError]):
    name, key, record = "hooks", "last_error", HookError


class Told(NamedTuple):
    """When the user was told of background maintenance."""

    of: str  # the time of a background run
    on: str  # the day on which a briefing first reported it


class LastTold(Latest[Told]):
    name, key, record = "hooks", "told", Told


class Match(NamedTuple):
    day: str


class Matches(Table[Match]):
    """By memory id: when a prompt or a failed command last matched an episode, which postpones its expiry."""

    name, record = "matches", Match

    def note(self, memories: Iterable[Memory], today: date) -> None:
        """Only memories that fade need it. Nothing is written for one that has already matched today."""
        match = Match(today.isoformat())
        if new := {memory.id: match for memory in memories if memory.fades and self.get(memory.id) != match}:
            self.put(new)
            self.keep_newest(_MATCHES)
