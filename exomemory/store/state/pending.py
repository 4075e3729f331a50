"""Questions that wait for the conversation's Claude, saved once as pages."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from exomemory.store.state.table import Table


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
    waiting: Sequence[Sequence[Any]]  # each a Waiting; the first is out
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
