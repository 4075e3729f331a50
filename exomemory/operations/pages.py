"""The queue of pages that wait for the conversation's Claude. Questions are packed and saved once."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from exomemory.errors import InputError
from exomemory.judge import replies
from exomemory.judge.protocol import Question
from exomemory.judge.requests import Request, pack
from exomemory.pipeline.run import by_step
from exomemory.pipeline.step import Snapshot, Step, named
from exomemory.store.state.ledger import Ledger, Table
from exomemory.text.normalise import digest

_KEPT_SECONDS = 7 * 86_400  # a conversation may be resumed days later


class PendingPage(NamedTuple):
    questions: list[Any]  # as JSON


class PendingPages(Table[PendingPage]):
    """By ticket."""

    name, record = "pending pages", PendingPage


class Waiting(NamedTuple):
    ticket: str
    step: str
    questions: int
    ids: Sequence[str]  # of the memories on the page


class HostRun(NamedTuple):
    """One command that is being answered a page at a time."""

    command: str
    path: str | None  # of the files that it is about, if not the store
    time: float  # when it began, in Unix time
    population: int  # active memories then
    waiting: Sequence[Sequence[Any]]  # each a Waiting; the first has been handed out
    run: str | None = None  # in the history, once it has changed something
    told: Sequence[str] = ()  # the steps whose instructions have been sent
    unsettled: Sequence[Sequence[str]] = ()  # the step and id of each memory whose question must be asked again
    rejected: Sequence[dict[str, Any]] = ()  # changes, for the last report
    pages: int = 0
    tokens: int = 0
    replaced: int = 0
    left: int = 0  # questions that got no usable answer


class HostRuns(Table[HostRun]):
    """By command and place, so that starting one again replaces it."""

    name, record = "host runs", HostRun


@dataclass(frozen=True)
class Page:
    """The same prompt, data and schema that the API would get. A step's later pages have only the data."""

    ticket: str
    step: str
    data: str
    remaining: int  # questions after this page
    instructions: str = ""
    schema: dict[str, Any] | None = None


class Queue:
    def __init__(self, ledger: Ledger, key: str, record: HostRun) -> None:
        self._ledger, self._key, self._pages = ledger, key, PendingPages(ledger)
        self.record = record
        self._waiting = [Waiting(*page) for page in record.waiting]

    @classmethod
    def begin(cls, ledger: Ledger, key: str, record: HostRun) -> "Queue":
        """A new queue, in place of any under the same `key`."""
        for name, old in HostRuns(ledger).items().items():
            if name == key or time.time() - old.time > _KEPT_SECONDS:
                cls(ledger, name, old).close()
        return cls(ledger, key, record)

    @classmethod
    def holding(cls, ledger: Ledger, ticket: str) -> "Queue":
        """The queue whose page with this ticket has been handed out."""
        for key, record in HostRuns(ledger).items().items():
            if record.waiting and record.waiting[0][0] == ticket:
                return cls(ledger, key, record)
        raise InputError("unknown_ticket", f"no open page has the ticket {ticket[:40]!r}; start again for a new one")

    @property
    def questions_left(self) -> int:
        return sum(page.questions for page in self._waiting)

    @property
    def unsettled(self) -> list[Sequence[str]]:
        """The step and id of each memory that is still to be asked about after the current page."""
        return [*self.record.unsettled, *((page.step, key) for page in self._waiting[1:] for key in page.ids)]

    def add(self, questions: Iterable[Question]) -> None:
        """Questions first fill up their step's last page, so that each follow-up does not take a page of its own."""
        with self._ledger.transaction():
            for name, own in by_step(questions).items():
                if last := next((page for page in reversed(self._waiting) if page.step == name), None):
                    own = list({question.key: question for question in self._take(last) + own}.values())
                self._waiting += [self._save(named(name), request.questions) for request in pack(named(name), own)]

    def peek(self) -> tuple[Step[Any, Any], list[Question]]:
        """The first page."""
        return named(self._waiting[0].step), self._load(self._waiting[0])

    def drop_first(self) -> None:
        self._pages.delete([self._waiting.pop(0).ticket])

    def next_page(self, look_up: Callable[[Sequence[str]], Snapshot], budget: int) -> Page | None:
        """The first page that still has a question, brought up to date; None at the end, or past the token `budget`."""
        while self._waiting:
            step, saved = self.peek()
            snapshot = look_up(self._waiting[0].ids)
            questions = tuple(filter(None, (step.refresh(question, snapshot) for question in saved)))
            request = Request(step, questions, sum(part.size for part in pack(step, questions)))
            if questions and not request.fits(self.record.tokens, budget):
                self._waiting.sort(key=lambda page: not named(page.step).concludes)
                if named(self._waiting[0].step).concludes:
                    continue
                break
            self.drop_first()
            if questions:
                return self._hand_out(step, request)
        return None

    def _hand_out(self, step: Step[Any, Any], request: Request) -> Page:
        remaining, record, told = self.questions_left, self.record, step.name in self.record.told
        self._waiting.insert(0, self._save(step, request.questions))
        self.record = record._replace(
            waiting=self._waiting,
            told=[*{*record.told, step.name}],
            pages=record.pages + 1,
            tokens=record.tokens + request.input_tokens,
        )
        HostRuns(self._ledger).put({self._key: self.record})
        preamble = () if told else (request.prompt.text, replies.schema(step))
        return Page(self._waiting[0].ticket, step.name, request.data, remaining, *preamble)

    def close(self) -> None:
        self._pages.delete(page.ticket for page in self._waiting)
        HostRuns(self._ledger).delete([self._key])

    def _save(self, step: Step[Any, Any], questions: Sequence[Question]) -> Waiting:
        ticket = digest(self._key, self.record.time, self.record.pages, *(q.key for q in questions), size=4)
        dump = replies.adapter(step.question).dump_python
        self._pages.put({ticket: PendingPage([dump(question, mode="json") for question in questions])})
        return Waiting(ticket, step.name, len(questions), [memory.id for q in questions for memory in q.memories])

    def _load(self, page: Waiting) -> list[Question]:
        saved = self._pages.get(page.ticket)  # `erase` destroys a page that holds the memory
        return list(map(replies.adapter(named(page.step).question).validate_python, saved.questions if saved else ()))

    def _take(self, page: Waiting) -> list[Question]:
        questions = self._load(page)
        self._waiting.remove(page)
        self._pages.delete([page.ticket])
        return questions
