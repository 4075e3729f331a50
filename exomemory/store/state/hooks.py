"""What the hooks remember between calls, and leave for `status`."""

from collections.abc import Sequence
from typing import NamedTuple

from exomemory.store.state.table import Latest, Table


class Conversation(NamedTuple):
    shown: Sequence[str] = ()  # the ids of the memories that it has been given whole


class Conversations(Table[Conversation]):
    """By session id."""

    name, record = "conversations", Conversation


class Briefing(NamedTuple):
    time: str
    project: str | None
    shown: Sequence[str]
    left_out: int
    chars: int


class LastBriefing(Latest[Briefing]):
    name, key, record = "hooks", "briefing", Briefing


class HookError(NamedTuple):
    time: str
    hook: str
    message: str


class LastHookError(Latest[HookError]):
    name, key, record = "hooks", "last_error", HookError


class Told(NamedTuple):
    of: str  # the time of a background run
    on: str  # the day on which a briefing first reported it


class LastTold(Latest[Told]):
    name, key, record = "hooks", "told", Told


class Match(NamedTuple):
    day: str


class Matches(Table[Match]):
    """By memory id: when a prompt or a failed command last matched an episode, which postpones its expiry."""

    name, record = "matches", Match
