"""Showing which project a folder is in, and letting the user say that two places are one project or are not."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from exomemory.errors import InputError, Notice
from exomemory.project import normalise_remote
from exomemory.store import switches
from exomemory.store.index.database import Index
from exomemory.store.projects import APART, COMMIT, PATH, SEES, Link, ProjectNames, Projects, Unseen, link_command
from exomemory.workspace import Workspace


class Identity(NamedTuple):
    id: str | None  # which new memories get. None: outside a repository, where they are global
    name: str
    basis: str | None  # remote, commit or path; or link, for a folder without git
    root: str | None
    ids: dict[str, int]  # every id whose memories are seen here, with how many are active
    probably: list[Unseen]

    def to_json(self) -> dict[str, Any]:
        return self._asdict() | {"probably": [each._asdict() for each in self.probably]}


def identity(work: Workspace) -> Identity:
    project, counts = work.project, work.reader.read(Index.project_counts)
    probably = Projects(work.ledger).unseen(project, work.cwd, counts)
    if not project:
        return Identity(None, "global", None, None, {}, probably)
    basis = next((prefix[:-1] for prefix in (COMMIT, PATH) if project.id.startswith(prefix)), "remote")
    ids = {each: counts.get(each, 0) for each in project.ids}
    name = ProjectNames(work.ledger).of(project.id)
    return Identity(project.id, name, basis if project.has_git else "link", str(project.root), ids, probably)


def tell_unseen(work: Workspace) -> None:
    unseen = Projects(work.ledger).unseen(work.project, work.cwd, work.reader.read(Index.project_counts))
    work.notices += [Notice("probably_this_project", f"{each.message}; {each.cure}") for each in unseen]


def link(work: Workspace, other: str, *, same: bool) -> Identity:
    """Say that this place and `other` are one project, or that they are not. No memory changes."""
    project = work.project
    here = project.id if project and project.has_git else f"{PATH}{project.root if project else work.cwd.resolve()}"
    there, folder = _named(work, other)
    if there == here:
        raise InputError("bad_usage", f"{other!r} is this place itself; name the other one")
    relation = SEES if same else APART
    work.store.init()
    _write(work, [Link(here, relation, there), Link(there, relation, here)])
    for place in filter(None, (work.cwd, folder)):  # so that no other clone takes either id over
        Projects(work.ledger).note_saved(place, [here, there])
    del work.project
    return identity(work)


def _named(work: Workspace, given: str) -> tuple[str, Path | None]:
    """The id that the user means by an id, a folder, a URL or a name; and the folder, if it was one."""
    projects, given = Projects(work.ledger), given.strip()
    known = {*work.reader.read(Index.project_counts), *work.scope, *(each.other for each in projects.written)}
    if not given or not given.isprintable():
        raise InputError("bad_usage", "name the other project by its folder, its remote's URL or its id")
    if os.path.isdir(folder := work.cwd / os.path.expanduser(given)) and given not in known:
        found = projects.at(folder)
        return found.id if found and found.has_git else f"{PATH}{folder.resolve()}", folder
    if given in known:
        return given, None
    remote = normalise_remote(given)
    if remote in known or remote.lower() in known:
        return remote if remote in known else remote.lower(), None
    if "://" in given or "@" in given:
        return remote, None
    names = ProjectNames(work.ledger)
    named = sorted(each for each in known - {*work.scope} if given in (names.of(each), each.rpartition("/")[2]))
    if len(named) == 1:
        return named[0], None
    cure = f"give one of {', '.join(named)}" if named else "`exomemory list --all-projects --json` shows the ids"
    raise InputError("unknown_project", f"{given!r} is no folder, URL or id of one project; {cure}")


def link_imported(work: Workspace, imported: Iterable[str]) -> None:
    """Another tool names a project by its folder's name or path. That is linked if it is this one, or else told."""
    projects, project = Projects(work.ledger), work.project
    linked = {each.other for each in projects.written}
    for name in sorted(imported):
        is_folder = bool(re.match(r"[/~]|[A-Za-z]:[/\\]", name))  # any other name with a slash is a remote's id
        if name in work.scope or name in linked or name.startswith((COMMIT, PATH)) or ("/" in name and not is_folder):
            continue
        is_here = project and is_folder and os.path.realpath(os.path.expanduser(name)) == str(project.root)
        if project and (is_here or name.lower() in project.names):
            _write(work, [Link(project.id, SEES, name)])
            cure = f"if it is not, run `{link_command(name, '--unlink')}`"
            work.notices.append(Notice("project_linked", f"the file's project “{name}” is taken for this one; {cure}"))
        else:
            cure = f"run `{link_command(name)}` in its repository to see them there"
            work.notices.append(Notice("other_project", f"memories went to the file's project “{name}”; {cure}"))


def write_own_links(work: Workspace) -> None:
    """Put what only this machine knows about its projects' ids into the store's files, for git to carry."""
    projects = Projects(work.ledger)
    projects.at(work.cwd)  # its remote may have just changed
    ids = (each for folder in projects.folders.values() for each in folder.ids)
    switched = [each for each in ids if (work.home / switches.file_name(each)).exists()]
    _write(work, projects.unwritten({*work.reader.read(Index.project_ids), *switched}))


def _write(work: Workspace, links: Sequence[Link]) -> None:
    if links:
        with work.store.locked():
            work.store.write([work.store.replacement(each.file, each.data) for each in links])
