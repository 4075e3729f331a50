"""A memory: its fields, what follows from them, and its JSON. Every hook imports this, so it starts light."""

import datetime
from collections.abc import Container
from enum import StrEnum
from typing import Any

from exomemory.lazy_dataclass import frozen_dataclass
from exomemory.text.context import beside_summary, scope_globs
from exomemory.text.normalise import digest, first_sentence, repeat_key
from exomemory.trigger import Trigger, usable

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


class Origin(StrEnum):
    """Where a memory's text comes from, when that limits what may be done with it."""

    OWN = "own"  # saved, imported or typed into the store
    FOLLOWED = "followed"  # a file that something else owns, so maintenance only labels it
    REPOSITORY = "repository"  # the same, from a repository: never global or pinned
    LEARNED = "learned"  # the user's words in a conversation, which `quote` holds
    ACCOUNT = "account"  # Claude's account of a conversation, which is only ever an episode


class _FirstSentence(str):
    """A summary that nobody wrote. It follows the text when `dataclasses.replace` changes that."""


_TYPES = {
    Kind.EPISODE: "episodic",
    Kind.KNOWLEDGE: "semantic",
    Kind.DECISION: "semantic",
    Kind.PREFERENCE: "procedural",
}


@frozen_dataclass
class Memory:
    """One thing remembered, with its labels and what has become of it."""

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
    summary: str = ""  # one line: its file's description or index line, else a judge's, else its first sentence
    fixed: tuple[str, ...] = ()  # of importance, kind, summary, title and triggers: those that no judge overrides
    derived: bool = False  # made by merging, shortening or promoting, so never shortened again
    files: tuple[str, ...] = ()  # `path@hash` of the repository's files that it named when it was saved
    seq: int = 0  # its place in the order of saving, across files; 0 if typed by hand
    cues: tuple[str, ...] = ()  # what the user might type when it should come to mind, from a model
    expires: datetime.date | None = None  # the last day on which it holds
    origin: Origin = Origin.OWN
    quote: str = ""  # the user's own words that it was learned from
    triggers: tuple[Trigger, ...] = ()  # the tool calls before which it is given
    muted: bool = False  # no hook volunteers it; a search still finds it
    finished: bool = False  # a record of work that is over, says a model
    judged_text: str = ""  # its `text_digest` when a model last labelled it

    def __post_init__(self) -> None:
        opening = first_sentence(self.text)
        if isinstance(self.summary, _FirstSentence) or self.summary in ("", opening):
            object.__setattr__(self, "summary", _FirstSentence(opening))

    @property
    def own_summary(self) -> str:
        """The summary, if a person or a judge wrote it."""
        return "" if isinstance(self.summary, _FirstSentence) else self.summary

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
    def kind_is_guessed(self) -> bool:
        """Only the rules have said what kind it is."""
        return self.judged_by is JudgedBy.RULES and "kind" not in self.fixed

    @property
    def followed(self) -> bool:
        return self.origin in (Origin.FOLLOWED, Origin.REPOSITORY)

    def has_ended(self, today: datetime.date) -> bool:
        return self.expires is not None and self.expires < today

    @property
    def context(self) -> str:
        """Where the text stood, such as its headings, scope and status. It is shown with the memory everywhere."""
        title = _written_title(self.title, self.text, self.fixed)
        return beside_summary(title, self.own_summary, self.text) if title and "summary" in self.fixed else title

    @property
    def content(self) -> str:
        """All that the memory says, with the whole of its context. This is what is compared and searched."""
        return content_of(self.title, self.text, self.fixed)

    @property
    def context_key(self) -> tuple[str, ...]:
        """Memories that differ in this are about different things, so the rules never merge them.

        What a mask hides may differ too, so a memory that holds one shares its key with no other.
        """
        from exomemory.text.secrets import holds_mask  # hooks have no time for this import

        return (*self.stated_context, self.id if holds_mask(self.content) else "")

    @property
    def stated_context(self) -> tuple[str, str]:
        """The title and the summary, as far as a person wrote them, in the form in which they are compared."""
        title = repeat_key(self.title) if "title" in self.fixed else ""
        return title, repeat_key(self.own_summary) if "summary" in self.fixed else ""

    @property
    def last_used(self) -> datetime.date | None:
        return max((day for day in (self.date, self.last_ref) if day), default=None)

    @property
    def obvious_triggers(self) -> tuple[Trigger, ...]:
        """Those that need no judge: a rule's own scope, and a command that the text forbids. They are never stored."""
        if "triggers" in self.fixed:
            return ()
        found = [Trigger(path=glob) for glob in scope_globs(self.title)] if "title" in self.fixed else []
        if "`" in self.text and not (self.triggers and self.judged_text == self.text_digest):
            from exomemory.text.prohibitions import forbidden_commands

            found += map(Trigger, forbidden_commands(self.content))
        return tuple(trigger for trigger in usable(found) if trigger not in self.triggers)

    @property
    def all_triggers(self) -> tuple[Trigger, ...]:
        return self.triggers + self.obvious_triggers

    @property
    def text_digest(self) -> str:
        return digest(self.text, size=3)

    @property
    def fingerprint(self) -> str:
        """Changes whenever a verdict about this memory would be out of date. Being recalled does not change it."""
        return digest(self.id, self.content, self.date, self.kind, self.project, self.pinned, self.status)

    def to_json(self) -> dict[str, Any]:
        obvious = self.obvious_triggers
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
            "summary": str(self.summary),
            "fixed": list(self.fixed),
            "derived": self.derived,
            "files": list(self.files),
            "seq": self.seq,
            "cues": list(self.cues),
            "expires": self.expires and self.expires.isoformat(),
            "origin": self.origin.value,
            "quote": self.quote,
            "triggers": [trigger.to_json() for trigger in self.triggers + obvious],
            "obvious_triggers": [trigger.to_json() for trigger in obvious],
            "muted": self.muted,
            "finished": self.finished,
            "judged_text": self.judged_text,
        }

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> "Memory":
        """The inverse of `to_json`, for records that exomemory wrote itself: nothing is validated."""
        fields = dict(record)
        del fields["type"]
        for name in ("tags", "keywords", "fixed", "files", "cues"):
            fields[name] = tuple(record.get(name, ()))
        obvious = fields.pop("obvious_triggers", ())
        fields["triggers"] = tuple(Trigger(**each) for each in record.get("triggers", ()) if each not in obvious)
        fields["kind"] = Kind(record["kind"])
        fields["status"] = Status(record["status"])
        fields["judged_by"] = JudgedBy(record["judged_by"])
        fields["origin"] = Origin(record.get("origin", Origin.OWN))  # 0.3.0 wrote neither this nor `expires`
        for name in ("date", "last_ref", "expires"):
            fields[name] = (day := record.get(name)) and datetime.date.fromisoformat(day)
        memory = object.__new__(cls)  # `__init__` would make a hook import dataclasses, and is slower
        vars(memory).update(fields)
        memory.__post_init__()
        return memory


def content_of(title: str, text: str, fixed: Container[str]) -> str:
    """`Memory.content`, for a caller that has only these fields."""
    return f"{title}\n{text}" if _written_title(title, text, fixed) else text


def _written_title(title: str, text: str, fixed: Container[str]) -> str:
    """A title that a person wrote may hold facts. One that the text starts with adds none."""
    mid_word = title[-1:].isalnum() and text[len(title) :][:1].isalnum()
    return title if "title" in fixed and (mid_word or not text.startswith(title)) else ""


def new_id(*parts: object, taken: Container[str] = ()) -> str:
    """An id made from `parts`, so that two machines which save or merge the same thing agree on it."""
    candidate = digest(*parts, size=5)
    while candidate in taken:
        candidate = digest(candidate, size=5)
    return candidate


def is_event(memory: Memory) -> bool:
    """Whether its date is part of what it says, as with an episode or a text that says `next Monday`."""
    from exomemory.text.compare.values import is_relative  # `remember` seldom needs this slow import

    return memory.kind is Kind.EPISODE or is_relative(memory.content)


def same_event(one: Memory, other: Memory) -> bool:
    """Whether two memories with the same words tell of one event and not of two."""
    return one.date == other.date or not (is_event(one) or is_event(other))
