"""What every judge does: questions in; verdicts, failures and cost out. Also the judges that send nothing."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache, cached_property
from typing import Any, ClassVar, Generic, NamedTuple, Protocol, TypeVar

from exomemory.changes import subject
from exomemory.errors import Notice
from exomemory.memory import JudgedBy, Memory


@dataclass(frozen=True)
class Question:
    """Plain data, the same for every judge. A step that needs more than memories subclasses it."""

    step: str
    memories: tuple[Memory, ...]

    @cached_property
    def key(self) -> str:
        """Changes when any of the memories does, so that a late verdict can be told from a stale one."""
        return f"{self.step}-{subject(self.memories)}"

    @property
    def ids(self) -> list[str]:
        """What a reply calls the things that it asks about."""
        return [memory.id for memory in self.memories]


Q = TypeVar("Q", bound=Question)
V = TypeVar("V")

Shape = Mapping[str, Sequence[str]]  # a request, as far as reading its reply needs: each question's key and its ids
Entries = Mapping[str, Sequence[Any]]  # a reply's valid entries, by the name of their list


class Task(ABC, Generic[Q, V]):
    """A step as judges see it: its questions are of type Q, and its verdicts of type V."""

    name: ClassVar[str]  # also the name of its prompt
    asks: ClassVar[str]  # the name of the request's list
    reply: ClassVar[Mapping[str, type]]  # the reply's lists, each with the dataclass of its entries
    verdict: ClassVar[Any]  # V itself
    question: ClassVar[Any] = Question  # Q itself
    rewrites: ClassVar[bool] = False  # whether a reply may be about as long as the texts that it was sent
    concludes: ClassVar[bool] = False  # it completes answers already paid for, so it is asked past a run's budget
    overlapping: ClassVar[bool] = False  # whether one request may ask about an id twice

    def show(self, question: Q) -> Any:
        """The question as an item of the request's list. Its texts are masked afterwards."""
        return shown(question.memories[0])

    def message(self, shown: list[Any]) -> Any:
        """The request's one JSON value, from what `show` gave for each of its questions."""
        return {self.asks: shown}

    def read(self, entries: Entries, shape: Shape, damaged: Sequence[str]) -> dict[str, V]:
        """The verdicts by question key. `damaged` has the JSON of each entry that did not fit the schema.

        Unless a step says otherwise, a question's verdict is the one entry with its id.
        """
        (items,) = entries.values()
        own = {key: [item for item in items if item.id == ids[0]] for key, ids in shape.items()}
        return {key: found[0] for key, found in own.items() if len(found) == 1}

    @abstractmethod
    def fallback(self, question: Q) -> V | None:
        """The rules' verdict. None leaves the question to a model."""


def shown(memory: Memory, excerpt: str | None = None) -> dict[str, Any]:
    """A memory as a model is shown it: whole, or as its summary and an excerpt."""
    known: dict[str, Any] = {"id": memory.id, **({"date": memory.date.isoformat()} if memory.date else {})}
    if excerpt is None:
        return known | {"text": memory.content}
    summary = {"summary": memory.own_summary} if memory.own_summary else {}
    return known | summary | {"partial": True, "text": "\n".join(filter(None, (memory.context, excerpt)))}


NO_MODEL = "no_api_key"


@dataclass(frozen=True)
class Verdict(Generic[V]):
    judged_by: JudgedBy
    value: V


class JudgeError(Exception):
    """A model gave no usable answer. With `fatal`, asking it anything else in this run would fail the same way."""

    def __init__(self, code: str, message: str, *, fatal: bool = False) -> None:
        super().__init__(message)
        self.code, self.message, self.fatal = code, message, fatal


@dataclass
class Answers:
    verdicts: dict[str, Verdict[Any]] = field(default_factory=dict)  # by question key
    failures: list[JudgeError] = field(default_factory=list)  # why any is missing, or is the rules'
    calls: int = 0
    cost_usd: float = 0.0

    def add(self, other: "Answers") -> None:
        self.verdicts |= other.verdicts
        self.failures += other.failures
        self.calls += other.calls
        self.cost_usd += other.cost_usd

    def notices(self) -> list[Notice]:
        """Why a model did not answer, once for each cause."""
        fell_back = any(verdict.judged_by is JudgedBy.RULES for verdict in self.verdicts.values())
        outcome = "the rules judged instead" if fell_back else "that work stays pending"
        causes = {failure.code: failure.message for failure in self.failures}
        missing = causes.pop(NO_MODEL, None)
        notices = (
            [Notice(NO_MODEL, f"{missing}, so the rules judged instead of Claude")] if missing and fell_back else []
        )
        return notices + [
            Notice(code, f"no usable answer from Claude: {why}; {outcome}") for code, why in causes.items()
        ]


class Judge(Protocol):
    def answer(self, task: Task[Q, Any], questions: Sequence[Q]) -> Answers:
        """Verdicts for as many of `questions` as it can answer. It raises nothing."""


class Chain:
    """Judges in turn, each asked only what those before it left."""

    def __init__(self, *judges: Judge) -> None:
        self._judges = judges

    def answer(self, task: Task[Q, Any], questions: Sequence[Q]) -> Answers:
        answers = Answers()
        for judge in self._judges:
            if left := [question for question in questions if question.key not in answers.verdicts]:
                answers.add(judge.answer(task, left))
        return answers


class Rules:
    """Each step's own fallback: deterministic, and always there."""

    def answer(self, task: Task[Q, Any], questions: Sequence[Q]) -> Answers:
        values = ((question, task.fallback(question)) for question in questions)
        return Answers({q.key: Verdict(JudgedBy.RULES, value) for q, value in values if value is not None})


class Host:
    """The conversation's own Claude. Its verdicts have already arrived, through MCP."""

    def __init__(self, given: Mapping[str, object]) -> None:
        """`given` has the verdicts by question key."""
        self._given = given

    def answer(self, task: Task[Q, Any], questions: Sequence[Q]) -> Answers:
        return Answers({q.key: Verdict(JudgedBy.HOST, self._given[q.key]) for q in questions if q.key in self._given})


class Deferred:
    """A judge that is made when the first question comes, since the SDK is slow to import."""

    def __init__(self, make: Callable[[], Judge]) -> None:
        self._made = cache(make)

    def answer(self, task: Task[Q, Any], questions: Sequence[Q]) -> Answers:
        return self._made().answer(task, questions)


class Absent:
    """The judge for when there is no model. It answers nothing, and says why."""

    def __init__(self, reason: str) -> None:
        self._reason = reason

    def answer(self, task: Task[Q, Any], questions: Sequence[Q]) -> Answers:
        return Answers(failures=[JudgeError(NO_MODEL, self._reason)])


class Limits(NamedTuple):
    """How one run may use a model."""

    deadline: float = float("inf")  # for all its calls, on the monotonic clock
    tokens: float = float("inf")  # that it may send
    batch: bool = False  # whether it can wait hours, for half the price
    keep: bool = True  # whether verdicts are saved as they arrive, for a run that may be repeated


class Relation(StrEnum):
    DUPLICATE = "duplicate"
    UPDATE = "update"


@dataclass(frozen=True)
class Claim:
    """What a judge says about some memories of a group; any that no claim names is distinct. The ids are unchecked."""

    relation: Relation
    ids: tuple[str, ...]  # DUPLICATE: all that say the same. UPDATE: those that are out of date
    reason: str
    text: str = ""  # DUPLICATE: the merged text, which may be one source's own
    current: str = ""  # UPDATE: the id that holds now
    unsure: bool = False  # at most a proposal

    @property
    def named(self) -> list[str]:
        return [*self.ids, self.current] if self.relation is Relation.UPDATE else list(self.ids)
