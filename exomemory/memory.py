"""A memory."""

import datetime
from collections.abc import Container
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from exomemory.text.normalise import digest

DEFAULT_IMPORTANCE = 5


class Kind(StrEnum):
    EPISODE = "episode"
    KNOWLEDGE = "knowledge"
    DECISION = "decision"
    PREFERENCE = "preference"


class Status(StrEnum):
    ACTIVE = "active"
    EXPIRED = "expired"
    MERGED = "merged"
    SUPERSEDED = "superseded"
    FORGOTTEN = "forgotten"


class JudgedBy(StrEnum):
    CLAUDE = "claude"
    HOST = "host"
    RULES = "rules"
    USER = "user"


_TYPES = {
    Kind.EPISODE: "episodic",
    Kind.KNOWLEDGE: "semantic",
    Kind.DECISION: "semantic",
    Kind.PREFERENCE: "procedural",
}


@dataclass(frozen=True)
class Memory:
    id: str
    kind: Kind
    title: str
    text: str
    importance: int = DEFAULT_IMPORTANCE
    tags: tuple[str, ...] = ()
    date: datetime.date | None = None  # the original plugin dates neither knowledge nor preferences
    refs: int = 0
    last_ref: datetime.date | None = None
    project: str | None = None  # None: global
    pinned: bool = False
    status: Status = Status.ACTIVE
    replaced_by: str | None = None
    judged_by: JudgedBy = JudgedBy.RULES
    source: str | None = None
    keywords: tuple[str, ...] = ()  # search words in both languages, from a model
    summary: str = ""  # what a person wrote about it in MEMORY.md
    fixed: tuple[str, ...] = ()  # of importance, kind and title: those a person set, which no judge overrides
    derived: bool = False  # made by merging, shortening or promoting, so never shortened again
    files: tuple[str, ...] = ()  # `path@hash` of the repository's files that it named when it was saved
    seq: int = 0  # its place in the order of saving, across files; 0 if typed by hand

    @property
    def type(self) -> str:
        return _TYPES[self.kind]

    @property
    def active(self) -> bool:
        return self.status is Status.ACTIVE

    @property
    def fades(self) -> bool:
        return self.kind is Kind.EPISODE and not self.pinned

    @property
    def last_used(self) -> datetime.date | None:
        return max((day for day in (self.date, self.last_ref) if day), default=None)

    @property
    def content(self) -> str:
        """All that the memory says. A title that a person wrote may hold facts; one made from the text adds none."""
        if "title" in self.fixed and not self.text.startswith(self.title):
            return f"{self.title}\n{self.text}"
        return self.text

    @property
    def fingerprint(self) -> str:
        """Changes whenever a verdict about this memory would be out of date. Being recalled does not change it."""
        return digest(self.id, self.content, self.date, self.kind, self.project, self.pinned, self.status)

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "kind": self.kind.value,
            "type": self.type,
            "title": self.title,
            "text": self.text,
            "importance": self.importance,
            "tags": list(self.tags),
            "date": self.date and self.date.isoformat(),
            "refs": self.refs,
            "last_ref": self.last_ref and self.last_ref.isoformat(),
            "project": self.project,
            "pinned": self.pinned,
            "status": self.status.value,
            "replaced_by": self.replaced_by,
            "judged_by": self.judged_by.value,
            "source": self.source,
            "keywords": list(self.keywords),
            "summary": self.summary,
            "fixed": list(self.fixed),
            "derived": self.derived,
            "files": list(self.files),
            "seq": self.seq,
        }

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> "Memory":
        """The inverse of `to_json`, for records that exomemory wrote itself: nothing is validated."""
        fields: dict[str, Any] = {name: tuple(v) if isinstance(v, list) else v for name, v in record.items()}
        del fields["type"]
        fields["kind"] = Kind(record["kind"])
        fields["status"] = Status(record["status"])
        fields["judged_by"] = JudgedBy(record["judged_by"])
        for name in ("date", "last_ref"):
            fields[name] = record[name] and datetime.date.fromisoformat(record[name])
        return cls(**fields)


def new_id(*parts: object, taken: Container[str] = ()) -> str:
    """An id made from `parts`, so that two machines which save or merge the same thing agree on it."""
    candidate = digest(*parts, size=5)
    while candidate in taken:
        candidate = digest(candidate, size=5)
    return candidate
