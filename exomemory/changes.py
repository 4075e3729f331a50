"""What a run intends (a Plan of Changes) and what it did (a Report), each change with its reason."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Annotated, Any

from exomemory import reasons
from exomemory.errors import Notice
from exomemory.memory import JudgedBy, Memory, Status
from exomemory.text.normalise import digest

_NEWER_FIELDS = ("triggers", "obvious_triggers", "muted", "finished", "judged_text")  # of a memory, since 0.4.0


class Op(StrEnum):
    EXPIRE = "expire"
    PROMOTE = "promote"
    MERGE = "merge"
    SUPERSEDE = "supersede"
    SHORTEN = "shorten"
    RECLASSIFY = "reclassify"
    INDEX = "index"
    ADD = "add"
    UPDATE = "update"
    FORGET = "forget"
    RESTORE = "restore"
    REMOVE = "remove"


@dataclass(frozen=True)
class Change:
    """Memories as they were and as they become. One that is only in `after` is new; one only in `before` is removed."""

    op: Op
    reason: Annotated[str, reasons.KeptByPydantic]
    judged_by: JudgedBy
    before: tuple[Memory, ...] = ()
    after: tuple[Memory, ...] = ()
    path: str = ""  # of the files that the memories are in, if not the store

    @classmethod
    def update(cls, op: Op, memory: Memory, reason: str, by: JudgedBy, **fields: Any) -> "Change":
        return cls(op, reason, by, (memory,), (replace(memory, **fields),))

    @classmethod
    def succeed(cls, op: Op, sources: Sequence[Memory], successor: Memory, reason: str, by: JudgedBy) -> "Change":
        """`sources` leave for the archive and point to `successor`, which is new or has the id of one of them."""
        status = Status.SUPERSEDED if op is Op.SUPERSEDE else Status.MERGED
        retired = [replace(old, status=status, replaced_by=successor.id) for old in sources if old.id != successor.id]
        return cls(op, reason, by, tuple(sources), (*retired, successor))

    @property
    def id(self) -> str:
        reason = "" if self.before else self.reason
        return digest(self.op, *self.ids, self.result, reason, *filter(None, [self.path]), size=4)

    @property
    def subject(self) -> str:
        """A key for its memories in their present state. At most one proposal waits under each key."""
        return subject(self.before or self.after) + (digest(self.path, size=4) if self.path else "")

    @property
    def by_model(self) -> bool:
        return self.judged_by in (JudgedBy.CLAUDE, JudgedBy.HOST)

    @property
    def retires_by_model(self) -> bool:
        return self.op in (Op.MERGE, Op.SUPERSEDE) and self.by_model

    @property
    def replaces(self) -> int:
        """How many memories it retires as out of date."""
        return sum(not memory.active for memory in self.after) if self.op is Op.SUPERSEDE else 0

    @property
    def ids(self) -> list[str]:
        return [memory.id for memory in self.before]

    @property
    def outcome(self) -> Memory | None:
        """The memory that is active once the change is made."""
        return next((memory for memory in self.after if memory.active), None)

    @property
    def result(self) -> str | None:
        return self.outcome.id if self.outcome else None

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "op": self.op.value,
            "ids": self.ids,
            "result": self.result,
            **reasons.to_json(self.reason),
            "judged_by": self.judged_by.value,
            "before": [memory.to_json() for memory in self.before],
            "after": [memory.to_json() for memory in self.after],
        } | ({"path": self.path} if self.path else {})

    def to_record(self) -> dict[str, Any]:
        """`to_json` for the history and the ledger, with the memories' newer fields set apart.

        A conversation that began before an update still runs 0.4.0, which refuses a memory with a field unknown to it.
        """
        record = self.to_json()
        memories = [*record["before"], *record["after"]]
        return record | {"newer_fields": [{name: each.pop(name) for name in _NEWER_FIELDS} for each in memories]}

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> "Change":
        """The inverse of `to_json` and of `to_record`."""
        newer = iter(record.get("newer_fields", ()))
        before, after = (
            tuple(Memory.from_json(memory | next(newer, {})) for memory in record[side]) for side in ("before", "after")
        )
        op, reason, by = Op(record["op"]), reasons.from_json(record), JudgedBy(record["judged_by"])
        return cls(op, reason, by, before, after, record.get("path", ""))


def wording(memory: Memory) -> str:
    """A digest that changes with what a memory says, and not with its labels."""
    return digest(memory.id, memory.content, memory.date, memory.project)


def subject(memories: Iterable[Memory]) -> str:
    """A digest of a set of memories in their present state. Judgements about them are saved under it."""
    return digest(*sorted(memory.fingerprint for memory in memories))


@dataclass
class Plan:
    changes: list[Change] = field(default_factory=list)
    proposals: list[Change] = field(default_factory=list)  # wait for the user's consent
    rejected: list[Change] = field(default_factory=list)  # refused by the guard, or out of date

    def extend(self, other: "Plan") -> None:
        self.changes += other.changes
        self.proposals += other.proposals
        self.rejected += other.rejected


@dataclass(frozen=True)
class Finding:
    """Something that deserves the user's attention, and that no step changes."""

    code: str  # conflict, dead_link, index_too_long or file_gone
    message: str  # with file and line
    ids: tuple[str, ...] = ()

    def to_json(self) -> dict[str, Any]:
        return {"code": self.code, **reasons.to_json(self.message, "message"), "ids": list(self.ids)}


@dataclass
class Report(Plan):
    run: str | None = None  # None: a preview, or nothing to do
    pending: int = 0  # questions that still wait for a model
    calls: int = 0
    cost_usd: float = 0.0
    warnings: list[Notice] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    path: str | None = None  # of the files that it is about, if not the store
    pages: int = 0  # in a preview: the requests that the pending questions would take
    tokens: int = 0  # and about how many tokens those would send

    def to_json(self) -> dict[str, Any]:
        return {
            "run": self.run,
            "changes": [change.to_json() for change in self.changes],
            "proposals": [change.to_json() for change in self.proposals],
            "rejected": [change.to_json() for change in self.rejected],
            "pending": self.pending,
            "pages": self.pages,
            "tokens": self.tokens,
            "calls": self.calls,
            "cost_usd": round(self.cost_usd, 6),
            "warnings": [notice._asdict() for notice in self.warnings],
            "findings": [finding.to_json() for finding in self.findings],
        }
