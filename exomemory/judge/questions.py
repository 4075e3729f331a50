"""What a judge is asked: questions, and the step that says how they are shown and how a reply is read."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Generic, TypeVar

from exomemory.changes import subject
from exomemory.memory import Memory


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
    concludes: ClassVar[bool] = False  # whether it is asked even past a run's budget, or paid answers would be wasted
    overlapping: ClassVar[bool] = False  # whether one request may ask about an id twice

    def show(self, question: Q) -> Any:
        """The question as an item of the request's list. Its texts are masked afterwards."""
        return shown(question.memories[0])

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
