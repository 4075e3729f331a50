"""Questions and verdicts: plain data, the same for every judge."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Any

from exomemory.changes import subject
from exomemory.memory import JudgedBy, Kind, Memory


class Step(StrEnum):
    """What is asked. Each step has a prompt of the same name."""

    ENCODE = "encode"
    PROMOTE = "promote"
    MERGE = "merge"
    SHORTEN = "shorten"


class Relation(StrEnum):
    DUPLICATE = "duplicate"
    UPDATE = "update"


@dataclass(frozen=True)
class Question:
    step: Step
    memories: tuple[Memory, ...]  # one, or for MERGE a group, oldest first
    nearest: tuple[Memory, ...] = ()  # for ENCODE: stored memories that the note may repeat or replace

    @cached_property
    def key(self) -> str:
        """Changes when any of the memories does, so that a late verdict can be told from a stale one."""
        return f"{self.step}-{subject(self.memories + self.nearest)}"


@dataclass(frozen=True)
class Labels:
    """The answer to ENCODE."""

    kind: Kind
    importance: int
    title: str = ""
    tags: tuple[str, ...] = ()
    keywords: tuple[str, ...] = ()
    everywhere: bool = False  # a preference that holds in every project
    repeats: str | None = None
    replaces: str | None = None


@dataclass(frozen=True)
class Finding:
    """Part of the answer to MERGE. A memory that no finding names is distinct. The ids are unchecked."""

    relation: Relation
    ids: tuple[str, ...]  # DUPLICATE: all that say the same. UPDATE: those that are out of date
    reason: str
    text: str = ""  # DUPLICATE: the merged text, which may be one source's own
    current: str = ""  # UPDATE: the id that holds now
    unsure: bool = False  # at most a proposal


@dataclass(frozen=True)
class Verdict:
    judged_by: JudgedBy
    labels: Labels | None = None  # ENCODE
    findings: tuple[Finding, ...] = ()  # MERGE
    text: str = ""  # PROMOTE and SHORTEN
    title: str = ""  # PROMOTE

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> "Verdict":
        """The inverse of `dataclasses.asdict`, after a trip through JSON."""
        labels = record["labels"] and Labels(**_fields(record["labels"], kind=Kind(record["labels"]["kind"])))
        findings = (Finding(**_fields(each, relation=Relation(each["relation"]))) for each in record["findings"])
        return cls(JudgedBy(record["judged_by"]), labels, tuple(findings), record["text"], record["title"])


Answer = tuple[Question, Verdict]


class JudgeError(Exception):
    """A model gave no usable answer. With `fatal`, asking it anything else in this run would fail the same way."""

    def __init__(self, code: str, message: str, *, fatal: bool = False) -> None:
        super().__init__(message)
        self.code, self.message, self.fatal = code, message, fatal


def _fields(record: dict[str, Any], **typed: Any) -> dict[str, Any]:
    return {name: tuple(value) if isinstance(value, list) else value for name, value in record.items()} | typed
