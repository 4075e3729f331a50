"""The store's memory of which folder is which project."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from exomemory.errors import ExomemoryError
from exomemory.project import Project, find_checkout, identify
from exomemory.store.state.ledger import Ledger
from exomemory.store.state.table import Table


class Folder(NamedTuple):
    ids: list[str]
    commit: str | None = None
    root: str | None = None
    remote: str | None = None


class Folders(Table[Folder]):
    """By the path of the git folder."""

    name, record = "folders", Folder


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
        others = [other.ids for other in folders.items().values() if project.id in other.ids]
        learnt["ids"] = list(dict.fromkeys(learnt["ids"] + [i for ids in others for i in ids[ids.index(project.id) :]]))
    if run_git and learnt != known and os.path.isdir(ledger.home):
        with suppress(ExomemoryError):  # a store that cannot be written can still be read
            folders.put({key: Folder(**learnt)})
    return project._replace(ids=tuple(learnt["ids"]))
