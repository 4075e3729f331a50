"""A note: text on its way to becoming a memory."""

import datetime
from dataclasses import dataclass
from typing import NamedTuple

from exomemory.memory import JudgedBy, Kind, Origin, Status
from exomemory.trigger import Trigger


@dataclass(frozen=True, slots=True)
class Note:
    """What a person or a file said. None means "not said", and is left to a judge or a default."""

    text: str
    title: str | None = None  # from a file, its context: see text/context.py
    kind: Kind | None = None
    importance: int | None = None
    date: datetime.date | None = None
    tags: tuple[str, ...] = ()
    pinned: bool = False
    source: str | None = None
    summary: str = ""
    project: str | None = None
    scoped: bool = False  # `project` was said; then None means global
    expires: datetime.date | None = None
    origin: Origin = Origin.OWN
    quote: str = ""
    lasting: bool = False  # a topic file or an undated instruction, which the rules never take for an episode
    triggers: tuple[Trigger, ...] = ()
    muted: bool = False
    # What only an export carries:
    id: str | None = None
    refs: int = 0
    last_ref: datetime.date | None = None
    status: Status = Status.ACTIVE
    replaced_by: str | None = None
    judged_by: JudgedBy | None = None
    keywords: tuple[str, ...] = ()
    cues: tuple[str, ...] = ()
    fixed: tuple[str, ...] | None = None
    derived: bool = False
    files: tuple[str, ...] = ()
    finished: bool = False
    judged_text: str = ""

    @property
    def exported(self) -> bool:
        """Whether exomemory wrote it, so that what it leaves unsaid is meant."""
        return self.id is not None and self.fixed is not None


class Contents(NamedTuple):
    """A file that notes were read from, as it is now."""

    text: str  # all that a reader sees in it, labels and index lines included
    is_one_note: bool = False
    modified: datetime.date | None = None  # the day of its last change, if its front matter says
