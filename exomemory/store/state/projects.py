"""The store's memory of which folder is which project."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePath
from typing import NamedTuple

from exomemory.errors import ExomemoryError
from exomemory.project import Project, find_checkout, identify
from exomemory.store.state.ledger import Ledger
from exomemory.store.state.table import Table


class KnownFolder(NamedTuple):
    ids: list[str]
    commit: str | None = None
    root: str | None = None
    remote: str | None = None


class Folders(Table[KnownFolder]):
    """By the path of the git folder."""

    name, record = "folders", KnownFolder


def current_project(ledger: Ledger, folder: Path, *, run_git: bool) -> Project | None:
    """The project that `folder` is in; None outside any repository."""
    checkout = find_checkout(folder)
    if checkout is None:
        return None
    key = str(checkout.common)
    folders = Folders(ledger)
    known = record._asdict() if (record := folders.get(key)) else {}
    project, learnt = identify(checkout, known, run_git=run_git)
    if not known:  # a folder that was renamed or cloned again inherits the ids that its project has had
        learnt["ids"] = list(dict.fromkeys([*project.ids, *_earlier_ids(folders, project)]))
    if run_git and learnt != known and os.path.isdir(ledger.home):
        with suppress(ExomemoryError):  # a store that cannot be written can still be read
            folders.put({key: KnownFolder(**learnt)})
    return project._replace(ids=tuple(learnt["ids"]))


def _earlier_ids(folders: Folders, project: Project) -> Iterator[str]:
    # Forks share their first commit, so it identifies only a project that has no remote.
    own = {project.id, *(each for each in project.ids if not each.startswith("commit:"))}
    for other in folders.items().values():
        for each in own.intersection(other.ids):
            yield from other.ids[other.ids.index(each) :]


class ProjectNames:
    """What to call projects. One with no remote has an id that says nothing, so it goes by its folder's name."""

    def __init__(self, ledger: Ledger) -> None:
        self._names = {
            each: _folder_name(PurePath(git_folder))
            for git_folder, folder in Folders(ledger).items().items()
            for each in folder.ids
            if each.startswith("commit:")
        }

    def of(self, project: str | None) -> str:
        """A project whose folder this machine has never seen keeps its id."""
        if project is None:
            return "global"
        if project.startswith("path:"):
            return PurePath(project.removeprefix("path:")).name or project
        return self._names.get(project, project)

    def ids_named(self, part: str) -> list[str]:
        """The ids that do not hold `part` themselves, but whose folder's name does."""
        return [each for each, name in self._names.items() if part in name and part not in each]


def _folder_name(git_folder: PurePath) -> str:
    return git_folder.parent.name if git_folder.name.startswith(".") else git_folder.name.removesuffix(".git")
