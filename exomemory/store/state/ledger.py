"""This machine's notes about a store, which are not memories: spend, proposals, what has been judged.

`Ledger` keeps JSON values in SQLite. Each kind of record is a NamedTuple of JSON values, which is read and written
through a subclass of `Table` or `Latest`. The other modules of this package define those.
"""

import json
import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

from exomemory.errors import ExomemoryError, Notice, file_error
from exomemory.store import layout
from exomemory.store.lock import PATIENCE

R = TypeVar("R", bound=tuple[Any, ...])
_SCHEMA = "CREATE TABLE IF NOT EXISTS notes (space TEXT, key TEXT, value TEXT NOT NULL, PRIMARY KEY (space, key))"
VERSION = 2  # how many migrations there are
_WITHOUT_MEMORIES = "spend", "folders"  # erasing a text that happens to be a folder's name must not lose its project


class Ledger:
    """JSON values by key, in named spaces. Reading creates nothing. One thread at a time."""

    def __init__(self, home: Path, notices: list[Notice], *, patience: float = PATIENCE) -> None:
        self.home = home
        self.path = home / layout.HISTORY / "ledger.db"
        self._notices = notices
        self._patience = patience
        self._db: sqlite3.Connection | None = None

    def close(self) -> None:
        if self._db:
            self._db.close()
            self._db = None

    def get(self, space: str, key: str, default: Any = None) -> Any:
        rows = self._read("SELECT value FROM notes WHERE space = ? AND key = ?", space, key)
        return json.loads(rows[0][0]) if rows else default

    def items(self, space: str) -> dict[str, Any]:
        """A space's values, oldest first."""
        rows = self._read("SELECT key, value FROM notes WHERE space = ? ORDER BY rowid", space)
        return {key: json.loads(value) for key, value in rows}

    def keys(self, space: str) -> set[str]:
        return {key for (key,) in self._read("SELECT key FROM notes WHERE space = ?", space)}

    def count(self, space: str, where: str, values: Iterable[str]) -> int:
        """How many of a space's values meet an SQL condition on `value`, which is JSON. None is loaded."""
        rows = self._read(f"SELECT count(*) FROM notes WHERE space = ? AND {where}", space, *values)
        return int(rows[0][0]) if rows else 0

    def keep_newest(self, space: str, count: int) -> None:
        """Delete all but the `count` values that were put last."""
        older = "SELECT rowid FROM notes WHERE space = ? ORDER BY rowid DESC LIMIT -1 OFFSET ?"
        with self.transaction() as db:
            db.execute(f"DELETE FROM notes WHERE rowid IN ({older})", (space, count))

    def put(self, space: str, values: Mapping[str, Any]) -> None:
        rows = [(space, key, json.dumps(value)) for key, value in values.items()]
        if rows:
            with self.transaction() as db:
                db.executemany("INSERT OR REPLACE INTO notes VALUES (?, ?, ?)", rows)

    def delete(self, space: str, keys: Iterable[str]) -> None:
        rows = [(space, key) for key in keys]
        if rows and os.path.exists(self.path):
            with self.transaction() as db:
                db.executemany("DELETE FROM notes WHERE space = ? AND key = ?", rows)

    def scrub(self, is_tainted: Callable[[str], bool]) -> None:
        """Destroy the values whose JSON `is_tainted`, and whatever earlier deletions left in free pages."""
        with self.transaction() as db:
            rows = db.execute("SELECT rowid, value FROM notes WHERE space NOT IN (?, ?)", _WITHOUT_MEMORIES)
            db.executemany("DELETE FROM notes WHERE rowid = ?", [(row,) for row, value in rows if is_tainted(value)])
        self._read("VACUUM")

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Makes a read and the write that depends on it one step for all processes."""
        with self._translated("write"):
            layout.make_file(self.path)
            db = self._connect()
            if db.in_transaction:
                yield db
                return
            db.execute("BEGIN IMMEDIATE")
            with db:
                if not _version(db):
                    db.execute(_SCHEMA)
                    db.execute(f"PRAGMA user_version = {VERSION}")
                yield db

    def _read(self, query: str, *values: str) -> list[Any]:
        if not os.path.exists(self.path):
            self.close()
            return []
        with self._translated("read"):
            try:
                db = self._connect()
                ready = db.execute("SELECT 1 FROM sqlite_master").fetchone()
                return db.execute(query, values).fetchall() if ready else []
            except sqlite3.DatabaseError as cause:
                if not _is_damage(cause) or (self._db and self._db.in_transaction):
                    raise
                self._start_afresh()
                return []

    def _connect(self) -> sqlite3.Connection:
        if self._db is None:
            self._db = sqlite3.connect(self.path, timeout=self._patience, isolation_level=None, check_same_thread=False)
            try:
                self._db.execute("PRAGMA secure_delete = ON")  # deleted text must not linger; few builds default to it
                if self._db.execute("SELECT 1 FROM sqlite_master").fetchone() and _version(self._db) < VERSION:
                    self._db = _migrated(self._db)
            except sqlite3.DatabaseError as cause:
                if not _is_damage(cause):
                    self.close()
                    raise
                self._start_afresh()
                return self._connect()
        return self._db

    def _start_afresh(self) -> None:
        self.close()
        self.path.unlink(missing_ok=True)
        layout.make_file(self.path)
        message = f"{self.path} was damaged and has been started afresh; it held no memories"
        self._notices.append(Notice("ledger_reset", message))

    @contextmanager
    def _translated(self, action: str) -> Iterator[None]:
        try:
            yield
        except OSError as cause:
            raise file_error(action, self.path, cause) from cause
        except sqlite3.Error as cause:
            if _is_damage(cause):
                with suppress(OSError):
                    self._start_afresh()  # so that trying again works
            raise ExomemoryError(f"{action}_failed", f"cannot {action} {self.path}: {cause}") from cause


class CopiedLedger(Ledger):
    """A copy in memory. What is written to it is lost."""

    def __init__(self, home: Path) -> None:
        super().__init__(home, [])
        with closing(Ledger(home, [])) as original:
            rows = original._read("SELECT space, key, value FROM notes ORDER BY rowid")
        self._db = sqlite3.connect(":memory:", isolation_level=None)
        self._db.execute(_SCHEMA)
        self._db.executemany("INSERT INTO notes VALUES (?, ?, ?)", rows)

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        yield self._connect()

    def _read(self, query: str, *values: str) -> list[Any]:
        return self._connect().execute(query, values).fetchall()


def _version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def _migrated(db: sqlite3.Connection) -> sqlite3.Connection:
    """`db`, brought up to date. If it cannot be written, a copy in memory is, which can only be read."""
    from exomemory.store.state.migrations import migrate

    try:
        db.execute("BEGIN IMMEDIATE")
        with db:
            migrate(db, _version(db))
            db.execute(f"PRAGMA user_version = {VERSION}")
    except sqlite3.OperationalError as cause:
        if cause.sqlite_errorcode & 0xFF not in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN):
            raise
        copy = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
        db.backup(copy)
        db.close()
        db = _migrated(copy)
        db.execute("PRAGMA query_only = ON")
    return db


def _is_damage(error: sqlite3.Error) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class Table(Generic[R]):
    """Records by key. A new field needs a default; any other change of a record needs a migration."""

    name: ClassVar[str]
    record: ClassVar[Any]  # R itself

    def __init__(self, ledger: Ledger) -> None:
        self._ledger, self._space = ledger, self.name

    def get(self, key: str) -> R | None:
        value = self._ledger.get(self._space, key)
        return None if value is None else _as_record(self.record, value)

    def items(self) -> dict[str, R]:
        """Oldest first."""
        return {key: _as_record(self.record, value) for key, value in self._ledger.items(self._space).items()}

    def keys(self) -> set[str]:
        return self._ledger.keys(self._space)

    def put(self, records: Mapping[str, R]) -> None:
        self._ledger.put(self._space, {key: self.record._asdict(record) for key, record in records.items()})

    def delete(self, keys: Iterable[str]) -> None:
        self._ledger.delete(self._space, keys)

    def keep_newest(self, count: int) -> None:
        self._ledger.keep_newest(self._space, count)


class Latest(Generic[R]):
    """One record, which each write replaces."""

    name: ClassVar[str]
    key: ClassVar[str]
    record: ClassVar[Any]

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    def get(self) -> R | None:
        value = self._ledger.get(self.name, self.key)
        return None if value is None else _as_record(self.record, value)

    def put(self, record: R) -> None:
        self._ledger.put(self.name, {self.key: self.record._asdict(record)})


def _as_record(record: Any, value: dict[str, Any]) -> Any:
    return record(**{name: value[name] for name in record._fields if name in value})
