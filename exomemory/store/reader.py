"""Reading a store: its index, brought up to date with the Markdown."""

import os
import sqlite3
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from exomemory.errors import ExomemoryError, Notice, file_error
from exomemory.store import layout
from exomemory.store.index.database import Index
from exomemory.store.lock import PATIENCE, Lock, is_busy
from exomemory.store.state.ledger import Ledger

T = TypeVar("T")

_TRIES_WITHOUT_LOCK = 3
_COARSE_CLOCK_NS = 2_000_000_000  # FAT keeps file times to two seconds
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CONSTRAINT)


class Reader:
    """With a `budget` it never waits: it indexes at most that many bytes of changed files, and may read old data."""

    def __init__(self, home: Path, *, budget: int | None = None, on_disk: bool = True) -> None:
        self.home = home
        self.notices: list[Notice] = []
        self._budget = budget
        self._patience = PATIENCE if budget is None else 0.05
        self.ledger = Ledger(home, self.notices, patience=self._patience)
        self.lock = Lock(home)
        self.stale = False  # whether the last read left changes out
        self._index: Index | None = None
        self._provisional = False  # whether the index holds what the files do not yet
        self._on_disk = on_disk  # else the index is built in memory, and the store's folder is left as it is

    def close(self) -> None:
        self._close_index()
        self.ledger.close()

    def read(self, query: Callable[[Index], T]) -> T:
        """Run `query` on one consistent, up-to-date view. A damaged index is rebuilt, and never reads as empty."""
        return self.with_index(lambda index: self._in_snapshot(index, query))

    def with_index(self, work: Callable[[Index], T]) -> T:
        layout.check_format(self.home)
        for _ in range(2):
            try:
                return work(self._up_to_date())
            except sqlite3.DatabaseError as cause:
                self._mend(cause)
            except UnicodeDecodeError as cause:  # SQLite's message quotes the damaged bytes
                self._mend(sqlite3.DatabaseError(cause.reason))
        return work(self._up_to_date())

    @staticmethod
    def _in_snapshot(index: Index, query: Callable[[Index], T]) -> T:
        with index.transaction("DEFERRED"):
            return query(index)

    def discard_index(self) -> None:
        self._close_index()
        for suffix in ("", "-wal", "-shm"):
            with suppress(OSError):
                os.unlink(f"{self.home / layout.CACHE / 'index.db'}{suffix}")

    def _mend(self, cause: sqlite3.DatabaseError) -> None:
        if is_busy(cause):
            raise ExomemoryError("locked", f"another process is indexing {self.home}; try again") from cause
        rebuilt = any(notice.code == "index_rebuilt" for notice in self.notices)
        if getattr(cause, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF in _DAMAGE and not rebuilt:
            self.discard_index()
            self.notices.append(Notice("index_rebuilt", f"the search index was damaged ({cause}) and was rebuilt"))
        else:
            self._keep_in_memory(cause)

    def _keep_in_memory(self, cause: Exception) -> None:
        self._close_index()
        self._on_disk = False
        message = f"cannot keep the search index in {self.home / layout.CACHE} ({cause}); reading is slower for it"
        self.notices.append(Notice("index_unavailable", message))

    def _close_index(self) -> None:
        if self._index:
            self._index.db.close()
            self._index, self._provisional = None, False

    def _open(self) -> Index:
        on_disk = self._on_disk and os.path.isdir(self.home)  # reading does not create a store
        if self._index and (self._provisional or self._index.on_disk != on_disk or self._index.replaced):
            self._close_index()
        if self._index is None:
            try:
                self._index = Index(self.home, patience=self._patience, on_disk=on_disk)
            except OSError as cause:
                self._keep_in_memory(cause)
                return self._open()
        return self._index

    def _up_to_date(self) -> Index:
        if self._budget is not None:
            index = self._open()
            try:
                self.stale = self._is_committing() or not self._index_changes(index)
            except sqlite3.OperationalError as cause:
                if not is_busy(cause):
                    raise
                self.stale = True
            return index
        for _ in range(_TRIES_WITHOUT_LOCK):
            try:
                self.finish_commit()
            except ExomemoryError as error:
                if error.code not in ("unfinished_run", "write_failed"):
                    raise
                return self._as_if_finished(error)
            if self._index_changes(index := self._open()):
                return index
        with self.lock.hold():
            self.finish_commit()
            self._index_changes(index := self._open(), insist=True)
        return index

    def _as_if_finished(self, error: ExomemoryError) -> Index:
        """A view in memory with all of an interrupted run in it, for a store that cannot be written just now."""
        from exomemory.store.commit import journal
        from exomemory.store.index import indexer

        self.notices.append(Notice("unfinished_run", error.message))
        self._close_index()
        self._index = Index(self.home, on_disk=False)
        self._provisional = True
        pending = {name: data for name, data in journal.pending(self.home).items() if layout.is_markdown(name)}
        files = {name: layout.read(self.home / name) for name in layout.scan(self.home)} | pending
        indexer.index_files(self._index, files, lambda: files.get(layout.CONTENTS) or b"")
        return self._index

    def _is_committing(self) -> bool:
        return os.path.exists(f"{self.home}/{layout.JOURNAL}") or os.path.exists(f"{self.home}/{layout.ERASING}")

    def finish_commit(self) -> None:
        """Wait for a commit that is under way, or finish one that was interrupted."""
        if self._is_committing():
            from exomemory.store.commit import journal

            with self.lock.hold():
                journal.recover(self.home, self.notices)
                if os.path.exists(self.home / layout.ERASING):
                    self._wipe_caches()

    def _wipe_caches(self) -> None:
        """The end of an erase. The index is emptied in place if it can be, since other processes may have it open."""
        import shutil

        index = None
        with suppress(sqlite3.Error):
            if (opened := self._open()).on_disk and opened.wipe():
                index = opened
        if index is None:
            self._close_index()
        try:
            for path in (self.home / layout.CACHE).glob("*"):
                if path.is_dir() and not path.is_symlink():
                    shutil.rmtree(path)
                elif not (index and path.name.startswith(index.path.name)):
                    path.unlink(missing_ok=True)
            (self.home / layout.ERASING).unlink()
        except OSError as cause:
            message = f"{file_error('write', cause.filename, cause).message}; it may still hold the erased memory"
            raise ExomemoryError("unfinished_run", message) from cause

    def _index_changes(self, index: Index, *, insist: bool = False) -> bool:
        """Index the files that changed. False if some were being written meanwhile, or they exceeded the budget."""
        if layout.signatures(layout.scan(self.home)) == index.signatures():
            return True
        from exomemory.store.index import indexer  # a hook seldom needs the parser

        with index.transaction():
            stats, known = layout.scan(self.home), index.signatures()
            found = layout.signatures(stats)
            changed = [name for name in found | known if found.get(name) != known.get(name)]
            if layout.CONTENTS in changed:  # it holds the tags of entries that have no metadata
                changed += index.files_with_bare()
            names = self._within_budget(list(dict.fromkeys(changed)), stats)
            unsettled = _wait_for_clock_tick([stats[name] for name in names if name in stats])
            files = {name: layout.read(self.home / name) for name in names}
            contents = files.get(layout.CONTENTS)
            if not insist and (self._is_committing() or layout.signatures(layout.scan(self.home)) != found):
                return False
            indexer.index_files(index, files, lambda: contents or layout.read(self.home / layout.CONTENTS) or b"")
            indexer.note_signatures(index, {name: found[name] + unsettled if name in found else None for name in names})
        return len(names) == len(set(changed))

    def _within_budget(self, names: list[str], stats: dict[str, os.stat_result]) -> list[str]:
        if self._budget is None:
            return names
        chosen, left = [], self._budget
        for size, name in sorted((stats[name].st_size if name in stats else 0, name) for name in names):
            if (left := left - size) >= 0:
                chosen.append(name)
        return [name for name in names if name in chosen]


def _wait_for_clock_tick(stats: list[os.stat_result]) -> str:
    """A file saved twice within one tick of the clock keeps its signature, so wait that tick out before reading.

    Where the tick is too long to wait for, return a suffix for the signature, so that the file is read again.
    """
    newest = max((stat.st_mtime_ns for stat in stats), default=0)
    age = time.time_ns() - newest
    if 0 <= age < layout.CLOCK_TICK_NS:
        time.sleep((layout.CLOCK_TICK_NS - age) / 1e9)
    return layout.UNSETTLED if newest % 1_000_000_000 == 0 and 0 <= age < _COARSE_CLOCK_NS else ""
