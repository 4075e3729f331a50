"""How far learning has got. No record here holds any text of a conversation."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from exomemory.memory import Memory
from exomemory.store.state.ledger import Ledger
from exomemory.store.state.table import Table
from exomemory.text.normalise import digest, repeat_key


class ReadFile(NamedTuple):
    version: Sequence[int]  # its size and time of change, when it was read
    open: Sequence[str] = ()  # the keys of the questions about it that no model had answered then
    understood: bool = True  # else a later release may do better, so it is read again


class ReadFiles(Table[ReadFile]):
    """By project and transcript. Each turn's own record is among the judgements; this only spares reading a file."""

    name, record = "read transcripts", ReadFile

    @staticmethod
    def key(project: str | None, file: Path) -> str:
        return digest(project, file)

    @staticmethod
    def version(file: Path) -> list[int]:
        stat = file.stat()
        return [stat.st_size, stat.st_mtime_ns]

    def is_finished(self, project: str | None, file: Path) -> bool:
        """A quick guess for a hook: questions are put in order, so it looks only at the last."""
        read = self.get(self.key(project, file))
        if not read or read.version != self.version(file):
            return False
        if not read.open:
            return True
        from exomemory.store.state.judgements import Judgements  # hooks seldom need this import

        return Judgements(self._ledger).get(read.open[-1]) is not None


class Offer(NamedTuple):
    time: float  # Unix time
    urgent: bool = False  # it said that conversations were about to be deleted


class Offers(Table[Offer]):
    """By project: when the briefing last offered to learn."""

    name, record = "learning offers", Offer


class BackgroundRun(NamedTuple):
    time: float  # Unix time
    run: str | None = None
    added: int = 0
    cost_usd: float = 0.0
    trouble: str = ""
    told: bool = False  # by a briefing


class BackgroundRuns(Table[BackgroundRun]):
    """By project: how learning last went in the background."""

    name, record = "background learning", BackgroundRun


def judgement_keys(outcome: str, projects: Iterable[str | None], text: str) -> list[str]:
    """The keys, among the judgements, which say that `text` was `learned`, `proposed` or `erased` in a project."""
    return [f"{outcome} {digest(project, repeat_key(text).lower(), size=5)}" for project in projects]


def note_erased(ledger: Ledger, memories: Iterable[Memory]) -> None:
    """A transcript may still hold what an erased memory said, and it must not be learned from there."""
    from exomemory.store.state.judgements import Judgement, Judgements

    keys = (key for memory in memories for key in judgement_keys("erased", [memory.project], memory.text))
    Judgements(ledger).put(dict.fromkeys(keys, Judgement()))
