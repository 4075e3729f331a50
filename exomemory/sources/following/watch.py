"""Where a followed source is, and whether it has changed. It only looks at file times, so hooks and `recall` use it."""

import os
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from exomemory.project import Project
from exomemory.sources.formats.paths import is_walked, leads_out, walk_markdown
from exomemory.store import followed, layout
from exomemory.store.followed import Source
from exomemory.store.state.ledger import Ledger
from exomemory.store.state.readings import Readings, SourceReading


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
        self.path = Path(self.root, self._name)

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
        return is_walked(path, self.path)

    @cached_property
    def signatures(self) -> dict[str, str]:
        """Of its files, and of those that they have imported, by name."""
        return self.sign(self.last.names.values() if self.last else ())

    def sign(self, also: Iterable[str]) -> dict[str, str]:
        found: dict[str, str] = {}

        def unreadable(error: OSError) -> None:
            found[self.name(error.filename)] = "unreadable"

        paths = [str(self.path)]
        if os.path.isdir(self.path):
            paths = list(walk_markdown(self.path, unreadable))
            also = set(also) - {self._name}  # another store's notes name its folder, whose time says nothing
        for name in {*map(self.name, paths), *also}:
            with suppress(OSError):
                found[name] = layout.signature(os.stat(self.file(name)))
        return found

    @property
    def has_moved(self) -> bool:
        """Whether a checkout that it was read in is gone, so that memories may name files which are no longer there."""
        return bool(self.last and not all(os.path.isdir(root) for root in self.last.roots if root))

    @property
    def has_changed(self) -> bool:
        return not self.is_missing and (not self.last or self.signatures != self.last.signatures or self.has_moved)


def watches(ledger: Ledger, project: Project | None) -> list[Watch]:
    readings = Readings(ledger)
    return [Watch(source, readings.get(source.key), project) for source in followed.sources(ledger.home)]


def name_in(root: str, path: str) -> str:
    return path.removeprefix(root + os.sep) if root else path
