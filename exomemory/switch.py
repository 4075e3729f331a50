"""Switching memory off and on for a project, and what follows from that."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from exomemory import config
from exomemory.errors import ExomemoryError, Notice
from exomemory.store import switches
from exomemory.store.index.database import Index
from exomemory.workspace import Workspace


class Switched(NamedTuple):
    project: str  # outside a repository, `path:` and the folder
    off: bool
    changed: bool

    def to_json(self) -> dict[str, Any]:
        return self._asdict()


def switch(work: Workspace, *, on: bool) -> Switched:
    """Switch memory on or off where the user is. No memory changes."""
    applying = switches.ids_at(work.project, work.cwd)
    ids = work.scope or applying[:1]
    work.store.init()
    with work.store.locked():
        was_off = switches.is_switched_off(work.home, applying, by_default=work.config.off_by_default)
        times = switches.time_lines(work.home, applying, config.now(), was_off=was_off, on=on)
        files: dict[str, bytes | None] = {switches.file_name(ids[0]): switches.file_data([*ids, *times], on=on)}
        files |= {name: None for name in map(switches.file_name, ids[1:]) if (work.home / name).exists()}
        work.store.write([work.store.replacement(name, data) for name, data in files.items()])
    if on and switches.off_for_process():
        work.notices.append(
            Notice("memory_off", f"memory stays off wherever {switches.VARIABLE} is set, as it is here")
        )
    return Switched(ids[0], not on, was_off == on)


def is_off(work: Workspace) -> bool:
    """Whether memory is off where the user is."""
    ids = switches.ids_at(work.project, work.cwd)
    return switches.is_off(work.home, ids, by_default=work.config.off_by_default)


def require_on(work: Workspace) -> None:
    if switches.off_for_process():
        message = (
            f"memory is switched off for this process ({switches.VARIABLE} is set), so nothing is saved or recalled "
            "here; start again without that variable to use it"
        )
        raise ExomemoryError("memory_off", message)
    if is_off(work):
        chosen = switches.is_off(work.home, switches.ids_at(work.project, work.cwd), by_default=False)
        why = "`exomemory off` was run" if chosen else "config.toml sets off_by_default"
        message = (
            f"memory is switched off for {work.project_id or work.cwd} ({why}), so nothing is saved or recalled here; "
            "`exomemory on` in a terminal there switches it on"
        )
        raise ExomemoryError("memory_off", message)


def off_projects(work: Workspace, among: Iterable[str] | None = None) -> set[str]:
    """The ids of the projects that are off, of those `among` or else of all that have memories."""
    ids = work.reader.read(Index.project_ids) if among is None else among
    off = switches.off_among(work.home, ids, by_default=work.config.off_by_default)
    return off if is_off(work) else off.difference(work.scope)


def projects_on(work: Workspace) -> Sequence[str] | None:
    """The projects that a search across projects may read. None: all of them."""
    ids = work.reader.read(Index.project_ids)
    off = off_projects(work, ids)
    return [each for each in ids if each not in off] if off else None
