"""What a judge is asked about a conversation, and what it answers."""

from dataclasses import dataclass
from functools import cached_property

from exomemory.judge.protocol import Question
from exomemory.memory import DEFAULT_IMPORTANCE, Kind
from exomemory.text.normalise import digest
from exomemory.transcripts.reader import Turn

NAME = "learn"


@dataclass(frozen=True)
class Passage(Question):
    """One turn of the user's; or, with `is_report`, what Claude said of its work in a whole conversation."""

    turn: Turn
    projects: tuple[str, ...]  # the project's id, then its earlier ones; none outside a repository
    is_report: bool = False

    @cached_property
    def keys(self) -> list[str]:
        """Its key under each of the project's ids, so that a new remote does not have everything read again."""
        return [f"{self.step}-{digest(project, self.turn.id)}" for project in self.projects or [None]]

    @cached_property
    def key(self) -> str:
        return self.keys[0]

    @property
    def ids(self) -> list[str]:
        return [self.turn.id[:8]]

    @property
    def project(self) -> str | None:
        return self.projects[0] if self.projects else None


@dataclass(frozen=True, kw_only=True)
class Lesson:
    id: str = ""  # only a hint: the quotation decides which passage it comes from
    quote: str = ""  # before `text`, so that a model finds the words before it restates them
    text: str
    kind: Kind
    importance: int = DEFAULT_IMPORTANCE
