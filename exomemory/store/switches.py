"""Where memory is switched off or on. Each switch is a small file in the store, so git carries it to other machines.

A file's first line is `off` or `on`. The others are the ids that its project has had, the current one first.
"""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from exomemory.errors import file_error
from exomemory.project import Project
from exomemory.store import layout
from exomemory.text.decoding import decode
from exomemory.text.normalise import digest

FOLDER = "switches"


def file_name(project_id: str) -> str:
    return f"{FOLDER}/{digest(project_id)}.txt"


def file_data(ids: Sequence[str], *, on: bool) -> bytes:
    return "".join(f"{line}\n" for line in ("on" if on else "off", *ids)).encode("utf-8", "replace")


def ids_at(project: Project | None, folder: Path) -> Sequence[str]:
    """The ids whose switches apply in `folder`, nearest first. Outside a repository a switch covers subfolders too."""
    if project:
        return project.ids
    folder = folder.resolve()
    return [f"path:{each}" for each in (folder, *folder.parents)]


def is_off(home: Path, ids: Iterable[str], *, by_default: bool) -> bool:
    """Whether the first of `ids` that has a switch is off."""
    for project_id in ids:
        if (switch := _read(home / file_name(project_id))) is not None:
            return switch[0]
    return by_default


def off_among(home: Path, project_ids: Iterable[str], *, by_default: bool) -> set[str]:
    """Those of the projects that are off. Memories keep the id that they were saved with, so earlier ids count."""
    try:
        names = os.listdir(home / FOLDER) if os.path.isdir(home / FOLDER) else []
    except OSError as cause:
        raise file_error("read", home / FOLDER, cause) from cause
    switches = filter(None, (_read(home / FOLDER / name) for name in names if name.endswith(".txt")))
    listed = {project_id: off for off, ids in sorted(switches) for project_id in ids}  # off sorts last, and wins
    return {each for each in project_ids if is_off(home, [each], by_default=listed.get(each, by_default))}


def _read(path: Path) -> tuple[bool, list[str]] | None:
    """Whether a switch is off, and its ids. One that is damaged, or holds a merge conflict, is off."""
    if (data := layout.read(path)) is None:
        return None
    state, *ids = [line.strip() for line in decode(data).text.strip().splitlines()] or [""]
    return state.lower() != "on", ids
