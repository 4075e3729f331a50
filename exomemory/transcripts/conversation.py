"""A past conversation, reduced to what may be learned from. Its texts are masked, and long ones are cut."""

import datetime
from dataclasses import dataclass


@dataclass(frozen=True)
class Turn:
    id: str
    session: str
    date: datetime.date
    text: str  # the user's own words
    lead: str = ""  # the end of what Claude had said just before
    saved: tuple[str, ...] = ()  # what Claude saved with `remember` on hearing it; no judge is shown this


@dataclass(frozen=True)
class Conversation:
    session: str  # Claude Code's id for it, which `claude --resume` takes
    date: datetime.date  # of its last turn
    turns: tuple[Turn, ...] = ()
    reports: tuple[str, ...] = ()  # what Claude said on finishing real work
