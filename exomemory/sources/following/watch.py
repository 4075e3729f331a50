"""Where a followed source is, and whether it has changed. It only looks at file times, so hooks and `recall` use it."""

import os
from collections.abc import Iterable
from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path

from exomemory.project import Project
from exomemory.sources.formats.paths import is_gone, is_read_with, leads_out, walk_markdown
from exomemory.store import followed, layout
from exomemory.store.followed import Source
from exomemory.store.lock import PATIENCE, Lock
from exomemory.store.projects import known_folders
from exomemory.store.state.ledger import Ledger
from exomemory.store.state.readings import Readings, SourceReading

VERSION = 1  # raise it when a file that has not changed would now give other notes, and every source is read again
UNREADABLE = "unreadable"  # in place of a signature or a digest


class Watch:
    """A source as seen from `project`. A repository's source is read in the checkout that the user is in."""

    def __init__(self, source: Source, last: SourceReading | None, project: Project | None) -> None:
        self.source, self.last = source, last
        self.is_visible = source.project is None or bool(project and source.project in project.ids)
        self._name = name_in(source.root, source.path)
        roots = [source.root]
        if source.in_any_checkout:
            here = [str(project.root)] if project and self.is_visible else []
            roots = [*here, *(last.roots if last else ()), *roots]
        # A worktree lacks what was never committed, and that is no deletion.
        self.root = next((root for root in roots if os.path.lexists(os.path.join(root, self._name))), roots[0])
        self.path = Path(self.root, self._name) if self.root else through_links(Path(source.path))

    @property
    def is_missing(self) -> bool:
        return not os.path.exists(self.path)

    @property
    def trouble(self) -> list[str]:
        """What keeps the source, or files of it, from being read."""
        if self.is_missing:
            return [f"{self.path} is missing"]
        return self.last.unread if self.last else []

    def may_read(self, name: str) -> bool:
        return not (self.root and leads_out(Path(self.file(name)), Path(self.root)))

    def name(self, path: str) -> str:
        return name_in(self.root, path)

    def file(self, name: str) -> str:
        return os.path.join(self.root, name)

    def covers(self, path: Path) -> bool:
        """Whether reading this source reads `path`."""
        return is_read_with(path, self.path, self.source.exclude)

    @cached_property
    def folder(self) -> Path | None:
        """The real path of a source that is a folder."""
        return Path(os.path.realpath(self.path)) if os.path.isdir(self.path) else None

    @cached_property
    def walked(self) -> tuple[list[str], list[str]]:
        """The names of the source's own files, and of its folders that cannot be listed."""
        errors: list[OSError] = []
        paths = walk_markdown(self.folder, errors.append, self.source.exclude) if self.folder else [str(self.path)]
        return list(map(self.name, paths)), [self.name(error.filename) for error in errors]

    @cached_property
    def signatures(self) -> dict[str, str]:
        """Of its files, and of those that they have imported, by name."""
        files, unlisted = self.walked
        return dict.fromkeys(unlisted, UNREADABLE) | self.signatures_of(
            {*files, *(self.last.names.values() if self.last else ())}
        )

    def signatures_of(self, names: Iterable[str]) -> dict[str, str]:
        found = {}
        itself = self.folder and self.name(str(self.folder))  # another store's notes name its folder
        for name in names:
            try:
                if name != itself:
                    found[name] = layout.signature(os.stat(self.file(name) if self.root else name))
            except OSError:
                continue
        return found

    @property
    def has_moved(self) -> bool:
        """Whether a checkout that it was read in is gone, so that memories may name files which are no longer there."""
        return bool(self.last and not all(os.path.isdir(root) for root in self.last.roots if root))

    @property
    def needs_whole_reading(self) -> bool:
        return not self.last or self.last.version != VERSION or self.has_moved

    @property
    def has_changed(self) -> bool:
        if self.is_missing:
            return False
        return self.needs_whole_reading or bool(self.last and self.signatures != self.last.signatures)

    def save_reading(self, ledger: Ledger, reading: SourceReading) -> None:
        """Record that the source has been read."""
        self.last = Readings(ledger).change(self.source.key, self.last, reading)


def watches(ledger: Ledger, project: Project | None) -> list[Watch]:
    readings = Readings(ledger)
    return [Watch(source, readings.get(source.key), project) for source in followed.sources(ledger.home)]


def moved_auto_memory(ledger: Ledger, project: Project | None, found: list[Watch]) -> tuple[Watch, Path] | None:
    """The followed auto memory of a project whose folder has been renamed, and where Claude Code now keeps it."""
    own = [each for each in found if each.is_visible and not each.root and each.path.name == "memory"]
    if not (project and own):
        return None
    known = (Path(key).parent for key, each in known_folders(ledger).items() if set(each.ids) & set(project.ids))
    if not (gone := [folder for folder in known if is_gone(str(folder))]):
        return None
    from exomemory import claude_code

    old = {through_links(claude_code.transcript_folder(folder) / "memory") for folder in gone}
    new = claude_code.auto_memory_folder(project.root)
    if not os.path.isdir(new) or any(each.is_visible and each.covers(through_links(new)) for each in found):
        return None
    return next(((each, new) for each in own if each.path in old), None)


def locked(home: Path, patience: float = PATIENCE) -> AbstractContextManager[None]:
    """One process at a time reads sources. This is taken before the store's lock, never after."""
    return Lock(home, "follow.lock").hold(patience)


def through_links(path: Path) -> Path:
    """Where `path` now leads. A file keeps its own name, which may say what it is for."""
    return Path(os.path.realpath(path)) if os.path.isdir(path) else Path(os.path.realpath(path.parent), path.name)


def name_in(root: str, path: str) -> str:
    return path.removeprefix(root + os.sep) if root else path
