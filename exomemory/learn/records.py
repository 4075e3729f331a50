"""How far learning has got. No record here holds any text of a conversation."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from exomemory.store.state.ledger import Table
from exomemory.text.normalise import digest


class ReadFile(NamedTuple):
    version: Sequence[int]  # its size and time of change, when it was read
    open: Sequence[str] = ()  # the keys of the questions about it that no model had answered then
    understood: bool = True  # else a later release may do better, so it is read again
    since: float = 0  # the Unix time before which it had turns that were left out, for want of consent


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
