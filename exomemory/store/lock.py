"""The lock that makes writers take turns, across processes and threads.

It is an exclusive transaction on an empty SQLite file. The system frees it when its holder dies, it needs no `fcntl`
module, and SQLite is already imported; a locking library would cost `remember` another 50 ms.
"""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from exomemory.errors import ExomemoryError, file_error
from exomemory.store import layout

PATIENCE = 120.0  # seconds; a commit of 100,000 memories holds the lock for a fraction of this
_POLL = 0.005  # SQLite's own back-off grows to 100 ms, which lets a busy writer starve the others


def is_busy(error: sqlite3.Error) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED)


class Lock:
    """Re-entrant for its owner, who must be a single thread at a time."""

    def __init__(self, home: Path, name: str = "lock") -> None:
        self._path = home / layout.HISTORY / name
        self.held = False

    @contextmanager
    def hold(self, patience: float = PATIENCE) -> Iterator[None]:
        """Hold the lock, or raise the error `locked` after `patience` seconds."""
        if self.held:
            yield
            return
        with closing(self._acquire(time.monotonic() + patience)):
            self.held = True
            try:
                yield
            finally:
                self.held = False

    def _acquire(self, deadline: float) -> sqlite3.Connection:
        try:
            layout.make_file(self._path)
            if self._path.stat().st_size:
                os.truncate(self._path, 0)  # something else wrote to it, and SQLite would refuse it
            db = sqlite3.connect(self._path, timeout=0, isolation_level=None)
        except OSError as cause:
            raise file_error("write", cause.filename or self._path, cause) from cause
        except sqlite3.Error as cause:
            raise ExomemoryError("write_failed", f"cannot write {self._path}: {cause}") from cause
        while True:
            try:
                db.execute("PRAGMA journal_mode = MEMORY")
                db.execute("BEGIN IMMEDIATE")
            except sqlite3.Error as cause:
                if is_busy(cause) and time.monotonic() < deadline:
                    time.sleep(_POLL)
                    continue
                db.close()
                if is_busy(cause):
                    raise ExomemoryError("locked", f"another process holds {self._path}; try again") from cause
                raise ExomemoryError("write_failed", f"cannot write {self._path}: {cause}") from cause
            if os.access(self._path, os.W_OK):  # SQLite falls back to read-only without a word, and then locks nothing
                return db
            db.close()
            raise ExomemoryError("write_failed", f"cannot write {self._path}: it is read-only")
