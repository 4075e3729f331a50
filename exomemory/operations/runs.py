"""The history of runs, for people and programs to read."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from exomemory.changes import Change, Op
from exomemory.errors import ExomemoryError, Notice
from exomemory.memory import Memory
from exomemory.store.commit import history
from exomemory.workspace import Workspace


@dataclass(frozen=True)
class RecordedRun:
    id: str
    time: str
    command: str
    added: tuple[str, ...]  # the ids of plain additions, which are not among `changes`
    changes: tuple[Change, ...]
    undone: bool
    undoes: str | None
    fingerprints: tuple[str, ...] = ()  # of each of `added`, as the run saved it
    files: tuple[str, ...] = ()  # that it changed outside the store

    @property
    def counts(self) -> dict[str, int]:
        """How many changes there were of each op."""
        return dict(Counter([Op.ADD.value] * len(self.added) + [change.op.value for change in self.changes]))

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "run": self.id,  # a report's name for it
            "time": self.time,
            "command": self.command,
            "counts": self.counts,
            "added": list(self.added),
            "changes": [change.to_json() for change in self.changes],
            "undone": self.undone,
            "undoes": self.undoes,
        }


def runs(work: Workspace, limit: int | None = None, *, only: str | None = None) -> list[RecordedRun]:
    """The runs on record, newest first; or the one whose id is `only`."""
    work.reader.with_index(lambda index: None)  # an interrupted run is finished first
    names = history.names(work.home)
    undone = history.undone(names)
    found = []
    for name in [name for name in reversed(names) if only in (None, name.id)][:limit]:
        try:
            body = history.load(work.home, name)
        except ExomemoryError as error:
            work.notices.append(Notice(error.code, error.message))
            continue
        changes = tuple(map(Change.from_json, body["changes"]))
        undoes = f"r{name.undoes}" if name.undoes else None
        added, fingerprints = tuple(body["added"]), tuple(body["added"].values())
        files = tuple(dict.fromkeys(file["name"] for file in body["files"] if PurePath(file["name"]).is_absolute()))
        is_undone = name.number in undone
        found.append(
            RecordedRun(name.id, body["time"], name.command, added, changes, is_undone, undoes, fingerprints, files)
        )
    return found


def versions(recorded: Iterable[RecordedRun]) -> dict[str, Memory]:
    """Memories as they were before a change, by fingerprint. A run only names its additions, so this has their text."""
    return {old.fingerprint: old for run in recorded for change in run.changes for old in change.before}
