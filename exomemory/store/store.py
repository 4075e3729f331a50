"""Writing a store. Every change takes one path: under the lock, through the journal, into the history."""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from typing import NamedTuple

from exomemory import config
from exomemory.changes import Change
from exomemory.errors import Notice
from exomemory.store import layout
from exomemory.store.commit import history, journal
from exomemory.store.commit.revision import EditedError, Revision
from exomemory.store.entries.draft import Rewrite, read_file
from exomemory.store.index.database import Index
from exomemory.store.reader import Reader

_TRIES = 20  # against an editor that saves at the very moment of a commit


class Commit(NamedTuple):
    run: str | None  # None if nothing changed
    applied: list[Change]
    stale: list[Change]


class Store:
    def __init__(self, reader: Reader) -> None:
        self.reader, self.home, self.read = reader, reader.home, reader.read
        self.saved_under: set[str] = set()  # the projects that its commits have added memories to

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the lock, with any interrupted commit finished first."""
        layout.check_format(self.home)
        with self.reader.lock.hold():
            self.reader.finish_commit()
            yield

    def init(self) -> None:
        """Create whatever the store lacks. Nothing that exists is overwritten."""
        with self.locked():
            self.write(self._scaffold(whole=True))

    def commit(
        self, command: str, changes: Sequence[Change], *, repair: bool = False, continues: str | None = None
    ) -> Commit:
        """Make `changes` as one run, or as more of the one that it `continues`. With `repair`, mend MEMORY.md too."""
        if not changes and not (repair and layout.is_store(self.home)):
            return Commit(None, [], [])
        self.reader.with_index(lambda index: None)  # any long indexing happens before the lock is taken
        with self.locked():
            revision, rewrites = self.revise(lambda index: changes, repair=repair)
            is_new = not (self.home / layout.FORMAT_FILE).exists()
            scaffold = self._scaffold(whole=not layout.is_store(self.home)) if is_new and rewrites else []
            run = self.record(command, revision.applied, rewrites, revision, scaffold=scaffold, continues=continues)
        new = (memory for change in revision.applied if not change.before for memory in change.after)
        self.saved_under.update(memory.project for memory in new if memory.project)
        return Commit(run, revision.applied, revision.stale)

    def preview(self, changes: Sequence[Change], *, repair: bool = False) -> Commit:
        """What `commit` would do."""
        revision, _ = self.revise(lambda index: changes, repair=repair and layout.is_store(self.home))
        return Commit(None, revision.applied, revision.stale)

    def revise(
        self, plan: Callable[[Index], Sequence[Change]], *, repair: bool = False
    ) -> tuple[Revision, list[Rewrite]]:
        """The files' new contents for the changes that `plan` gives. It starts again if a file is edited meanwhile."""

        def attempt(index: Index) -> tuple[Revision, list[Rewrite]]:
            revision = Revision(self.home, index, config.now().date(), plan(index))
            return revision, revision.rewrites(repair=repair)

        for _ in range(_TRIES):
            with suppress(EditedError):
                return self.read(attempt)
        return self.read(attempt)

    def record(
        self,
        command: str,
        changes: Sequence[Change],
        rewrites: Sequence[Rewrite],
        revision: Revision | None = None,
        undoes: int = 0,
        scaffold: Sequence[Rewrite] = (),
        continues: str | None = None,
    ) -> str | None:
        """Write `rewrites` as a run that can be undone, and return its id. The caller holds the lock.

        The `scaffold` files are written in the same step, and stay when the run is undone.
        """
        if not rewrites and not undoes:
            return None
        run = history.next_run(self.home, command, undoes, continues)
        blank = {rewrite.name: rewrite for rewrite in scaffold}
        recorded = [each._replace(old=blank.pop(each.name).data) if each.name in blank else each for each in rewrites]
        self.write(
            [*blank.values(), *rewrites, history.record(self.home, run, config.now(), changes, recorded)], revision
        )
        history.prune(self.home)
        return run.id

    def write(self, rewrites: Sequence[Rewrite], revision: Revision | None = None) -> None:
        """Replace files, all or none. The caller holds the lock."""
        if not rewrites:
            return
        try:
            signatures = journal.commit(self.home, rewrites, self.reader.notices)
            if revision:
                with suppress(sqlite3.Error):  # the next read indexes the files, and reports an index that is damaged
                    revision.update_index(signatures)
            journal.clear(self.home)
        except journal.UnfinishedError as unfinished:
            self.reader.notices.append(Notice(unfinished.code, unfinished.message))

    def replacement(self, name: str, data: bytes | None) -> Rewrite:
        return Rewrite(name, data, *read_file(self.home / name))

    def mark_maintained(self, time: datetime) -> None:
        with self.locked():
            self.write([self.replacement(layout.LAST_MAINTENANCE, b"%d\n" % time.timestamp())])

    def _scaffold(self, *, whole: bool) -> list[Rewrite]:
        """The files that are missing. Without `whole`, only those that a store of the original plugin needs."""
        texts = {layout.FORMAT_FILE: f"{layout.FORMAT}\n", "config.toml": config.template()}
        if whole:
            texts |= {name: layout.header(name) for name in (layout.CONTENTS, *layout.FILES.values())}
            texts[f"{layout.ARCHIVE}/.gitkeep"] = ""
            texts[layout.LAST_MAINTENANCE] = f"{config.now().timestamp():.0f} {layout.CREATED}\n"
        rewrites = [Rewrite(name, text.encode()) for name, text in texts.items() if not (self.home / name).exists()]
        return rewrites + self.git_file_repairs()

    def git_file_repairs(self) -> list[Rewrite]:
        """.gitignore and .gitattributes with the lines that they lack. Those go first, so the user's overrule them."""
        return [
            self.replacement(name, "\n".join([*lines, ""]).encode() + (layout.read(self.home / name) or b""))
            for name, lines in layout.missing_git_lines(self.home).items()
        ]
