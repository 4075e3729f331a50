"""The followed sources, for people and programs to read."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from exomemory.memory import Memory
from exomemory.sources.following.watch import Watch, watches
from exomemory.store.index.sources import from_files
from exomemory.workspace import Workspace


@dataclass(frozen=True)
class FollowedSource:
    path: str
    project: str | None
    repository: bool
    memories: int  # that are active
    trouble: tuple[str, ...]  # what keeps it, or files of it, from being read

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"trouble": list(self.trouble)}


def followed_sources(work: Workspace) -> list[FollowedSource]:
    """Those of every project."""
    return [_described(work, watch) for watch in watches(work.ledger, work.project)]


def _described(work: Workspace, watch: Watch) -> FollowedSource:
    source, last = watch.source, watch.last
    active = sum(memory.active for memory in followed_memories(work, last.names, last.projects)) if last else 0
    trouble = (*watch.trouble, *(last.skipped if last else ()))
    return FollowedSource(str(watch.path), source.project, bool(source.root), active, trouble)


def followed_memories(work: Workspace, files: Collection[str], projects: Collection[str] | None) -> list[Memory]:
    """The followed memories of these files, archive included, that are global or of `projects`. None: of any."""
    memories = work.reader.read(lambda index: from_files(index, files))
    return [each for each in memories if each.followed and (projects is None or each.project in (None, *projects))]
