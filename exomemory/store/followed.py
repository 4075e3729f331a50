"""The files and folders that this machine follows.

Each is a small file under `.history`: git does not carry it, since a path means nothing on another machine, and a run
can write it, so that `undo` reverses a `follow`.
"""

import json
import os
from pathlib import Path
from typing import NamedTuple

from exomemory.errors import ExomemoryError
from exomemory.memory import Origin
from exomemory.store import layout
from exomemory.text.normalise import digest

FOLDER = f"{layout.HISTORY}/followed"
TEAM_FOLDER = Path(".claude", "memory")  # in a repository: where `share` writes


class Source(NamedTuple):
    path: str  # where it was when it was first followed
    projects: list[str]  # the ids of the project that its memories belong to, the current one first; none if global
    root: str = ""  # of the repository that it is in
    in_any_checkout: bool = False  # that repository is the project's own, so each worktree and clone has this source
    exclude: tuple[str, ...] = ()  # globs of the files and folders under it that are not read

    @property
    def key(self) -> str:
        return digest(self.project, self.path)

    @property
    def file(self) -> str:
        return f"{FOLDER}/{self.key}.json"

    @property
    def project(self) -> str | None:
        return self.projects[0] if self.projects else None

    @property
    def origin(self) -> Origin:
        return Origin.REPOSITORY if self.root else Origin.FOLLOWED

    def to_bytes(self) -> bytes:
        return json.dumps(self._asdict()).encode()


def was_used(home: Path) -> bool:
    return os.path.isdir(home / FOLDER)


def sources(home: Path) -> list[Source]:
    found = (_read(home / FOLDER / name) for name in layout.names_in(home / FOLDER) if name.endswith(".json"))
    return sorted(filter(None, found))


def _read(path: Path) -> Source | None:
    if (data := layout.read(path)) is None:
        return None
    try:
        fields = json.loads(data)
        return Source(
            str(fields["path"]),
            [*fields["projects"]],
            str(fields["root"]),
            bool(fields["in_any_checkout"]),
            tuple(map(str, fields.get("exclude", ()))),
        )
    except (ValueError, TypeError, KeyError) as cause:
        message = f"{path} is damaged; delete it, and follow its source again"
        raise ExomemoryError("damaged_source", message) from cause
