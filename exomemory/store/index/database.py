"""The SQLite index: a disposable copy of every entry, for looking up and searching."""

import json
import os
import sqlite3
import time
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from exomemory.errors import Problem
from exomemory.memory import Kind, Memory, content_of
from exomemory.store import layout
from exomemory.store.lock import PATIENCE, is_busy
from exomemory.trigger import Trigger

_VERSION = 7005  # raise it when the schema, the parser or the search terms change, and every index is rebuilt
# A memory's place in a briefing, in thirtieths of a point of importance: up to 2 points for use, and 1 for being a
# project's own. An episode loses 1.
WORTH = """30 * importance + 12 * min(refs, 5) + 30 * (project NOT NULL) + 6000 * pinned
    + CASE kind WHEN 'preference' THEN 3000 WHEN 'episode' THEN -30 ELSE 0 END"""
_SCHEMA = (
    "CREATE TABLE files (name TEXT PRIMARY KEY, signature TEXT NOT NULL)",
    "CREATE TABLE tangled (file TEXT PRIMARY KEY)",  # files that were indexed as `union_repair` mends them
    "CREATE TABLE problems (file TEXT NOT NULL, line INTEGER NOT NULL, message TEXT NOT NULL)",
    # `key` is the id as the file gives it; `id` is unique among rows that are not `shadowed` copies of another.
    # Dates are ordinals. The long `record` is a table of its own, so that ranking reads few pages.
    """CREATE TABLE entries (
        rowid INTEGER PRIMARY KEY, file TEXT NOT NULL, key TEXT NOT NULL, nth INTEGER NOT NULL, bare INTEGER NOT NULL,
        digest TEXT NOT NULL, shadowed INTEGER NOT NULL DEFAULT 0, id TEXT NOT NULL, kind TEXT NOT NULL,
        status TEXT NOT NULL, project TEXT, date INTEGER, last_used INTEGER, importance INTEGER NOT NULL,
        pinned INTEGER NOT NULL, refs INTEGER NOT NULL, replaced_by TEXT, seq INTEGER NOT NULL, repeat TEXT NOT NULL,
        restored INTEGER NOT NULL, triggers TEXT
    )""",
    # SQLite does not notice a changed byte in a value, and a commit would copy it into the Markdown: hence `checksum`.
    "CREATE TABLE records (rowid INTEGER PRIMARY KEY, record TEXT NOT NULL, checksum INTEGER NOT NULL)",
    "CREATE INDEX records_source ON records (json_extract(record, '$.source'))",
    "CREATE INDEX records_muted ON records (rowid) WHERE json_extract(record, '$.muted')",
    "CREATE INDEX entries_bare ON entries (file) WHERE bare",
    "CREATE INDEX entries_triggers ON entries (rowid) WHERE triggers NOT NULL",  # active and not muted
    "CREATE INDEX entries_id ON entries (id)",
    "CREATE INDEX entries_key ON entries (key)",
    "CREATE INDEX entries_repeat ON entries (repeat)",
    "CREATE INDEX entries_seq ON entries (seq)",
    # The briefing's order. With the later columns, what it leaves out is counted from this index alone.
    f"""CREATE INDEX entries_worth ON entries ({WORTH}, last_used, rowid, project, kind, pinned, status, shadowed)
        WHERE status = 'active' AND NOT shadowed""",
    # The rest is read and written by `fulltext`.
    """CREATE VIRTUAL TABLE search USING fts5(terms, columnsize=0, tokenize="ascii tokenchars '#+.=^~@'")""",
    "CREATE VIRTUAL TABLE search_terms USING fts5vocab(search, instance)",
    "CREATE VIRTUAL TABLE search_recount USING fts5vocab(search, row)",
    # A copy of `search_recount`, which is slow for common terms, since it reads every occurrence to count them.
    """CREATE TABLE search_counts (
        term TEXT PRIMARY KEY, holders INTEGER NOT NULL, occurrences INTEGER NOT NULL
    ) WITHOUT ROWID""",
    "CREATE TABLE search_totals (memories INTEGER NOT NULL, length INTEGER NOT NULL, edition INTEGER NOT NULL)",
    "INSERT INTO search_totals VALUES (0, 0, 0)",
    "CREATE INDEX entries_date ON entries (date)",
)


class Row(NamedTuple):
    """A memory and where it is written."""

    rowid: int
    file: str
    key: str  # the id as the file gives it, which another entry may have too
    nth: int  # counts the entries of its file that have this key, from 0
    bare: bool  # no id is written in it
    shadowed: bool  # it is a spare copy of another entry, and is ignored
    memory: Memory


class Census(NamedTuple):
    by_kind: dict[Kind, int]  # active memories, of all projects
    here: int  # those of them that the given projects see
    archived: int


def visible(projects: Sequence[str] | None) -> tuple[str, tuple[str, ...]]:
    """An SQL condition, and its values, for the global memories and those of `projects`. None: all."""
    if projects is None:
        return "NOT shadowed", ()
    return f"NOT shadowed AND (project IS NULL OR project IN ({', '.join('?' * len(projects))}))", tuple(projects)


class Index:
    def __init__(self, home: Path, *, patience: float = PATIENCE, on_disk: bool = True) -> None:
        self.path = home / layout.CACHE / "index.db"
        self.on_disk = on_disk
        self._patience = patience
        if on_disk:
            layout.make_file(self.path)
        self._inode = self.path.stat().st_ino if on_disk else None
        target = self.path if on_disk else ":memory:"
        self.db = sqlite3.connect(target, timeout=patience, isolation_level=None, check_same_thread=False)
        try:
            self.db.execute("PRAGMA synchronous = NORMAL")
            if not self._is_current():
                self._create()
        except sqlite3.Error:
            self.db.close()
            raise

    def _is_current(self) -> bool:
        return bool(self.db.execute("PRAGMA user_version").fetchone()[0] == _VERSION)

    def _create(self) -> None:
        deadline = time.monotonic() + self._patience
        while True:
            try:
                self.db.execute("PRAGMA journal_mode = WAL")  # so that a hook can read while another process writes
                break
            except sqlite3.OperationalError as cause:  # this statement does not wait by itself
                if not is_busy(cause) or time.monotonic() > deadline:
                    raise
                time.sleep(0.005)
        with self.transaction():
            if not self._is_current():
                self._reset()

    def _reset(self) -> None:
        tables = "SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY sql NOT LIKE 'CREATE VIRTUAL%'"
        for (name,) in self.db.execute(tables).fetchall():
            self.db.execute(f'DROP TABLE IF EXISTS "{name}"')
        for statement in (*_SCHEMA, f"PRAGMA user_version = {_VERSION}"):
            self.db.execute(statement)

    def wipe(self) -> bool:
        """Empty the index, leaving none of its text in free pages or in the log. False if a reader holds the log."""
        with self.transaction():
            self._reset()
        self.db.execute("VACUUM")
        return not self.db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]

    @property
    def replaced(self) -> bool:
        """Whether the file was deleted or rebuilt under this connection."""
        try:
            return self.on_disk and os.stat(self.path).st_ino != self._inode
        except OSError:
            return True

    @contextmanager
    def transaction(self, mode: str = "IMMEDIATE") -> Iterator[None]:
        self.db.execute(f"BEGIN {mode}")
        with self.db:
            yield

    def signatures(self) -> dict[str, str]:
        return dict(self.db.execute("SELECT name, signature FROM files"))

    def needs_union_repair(self, file: str) -> bool:
        return self.db.execute("SELECT 1 FROM tangled WHERE file = ?", [file]).fetchone() is not None

    def has_bare(self, file: str) -> bool:
        return self.db.execute("SELECT 1 FROM entries WHERE bare AND file = ?", [file]).fetchone() is not None

    def problems(self) -> list[Problem]:
        return [Problem(*row) for row in self.db.execute("SELECT file, line, message FROM problems ORDER BY 1, 2")]

    def rows(self, where: str = "1", values: Sequence[object] = (), order: str = "seq, rowid") -> Iterator[Row]:
        """The rows that meet an SQL condition on `entries`. `order` may end with a LIMIT."""
        columns = "rowid, file, key, nth, bare, shadowed, CAST(record AS BLOB), checksum"
        query = f"SELECT {columns} FROM entries JOIN records USING (rowid) WHERE {where} ORDER BY {order}"
        for rowid, file, key, nth, bare, shadowed, record, checksum in self.db.execute(query, values):
            if record is None or zlib.crc32(record) != checksum:
                raise sqlite3.DatabaseError("a record does not match its checksum")
            yield Row(rowid, file, key, nth, bool(bare), bool(shadowed), Memory.from_json(json.loads(record.decode())))

    def rows_with(self, column: str, values: Iterable[object], order: str = "seq, rowid") -> list[Row]:
        return list(self.rows(f"{column} IN (SELECT value FROM json_each(?))", [json.dumps(list(values))], order))

    def memories(self, projects: Sequence[str] | None = None, *, archived: bool = False) -> list[Memory]:
        where, values = visible(projects)
        return [row.memory for row in self.rows(where if archived else f"{where} AND status = 'active'", values)]

    def accounts(self, projects: Sequence[str]) -> list[Memory]:
        """Those of the latest active episodes that are Claude's accounts of conversations, the latest first."""
        where, values = visible(projects)
        rows = self.rows(f"{where} AND status = 'active' AND kind = 'episode'", values, "date DESC, seq DESC LIMIT 200")
        return [row.memory for row in rows if row.memory.origin == "account"]

    def muted(self, projects: Sequence[str] | None) -> list[Memory]:
        where, values = visible(projects)
        muted = "rowid IN (SELECT rowid FROM records INDEXED BY records_muted WHERE json_extract(record, '$.muted'))"
        return [row.memory for row in self.rows(f"{muted} AND status = 'active' AND {where}", values, "rowid")]

    def get(self, memory_id: str) -> Memory | None:
        return next((row.memory for row in self.rows("id = ? AND NOT shadowed", [memory_id])), None)

    def starting_with(self, prefix: str, limit: int) -> list[Memory]:
        """The first memories, in the order of their ids, whose id starts with `prefix`."""
        rows = self.rows("id >= ? AND id < ? AND NOT shadowed", [prefix, f"{prefix}\x7f"], f"id LIMIT {limit:d}")
        return [row.memory for row in rows]

    def repeats(self, digest: str) -> list[Memory]:
        """The active memories whose text has this `indexer.repeat_digest`."""
        return [row.memory for row in self.rows("repeat = ? AND status = 'active' AND NOT shadowed", [digest])]

    def triggers(self, projects: Sequence[str] | None) -> list[tuple[str, Trigger]]:
        """Each trigger of the active memories that are not muted, after its memory's id."""
        where, values = visible(projects)
        rows = self.db.execute(f"SELECT id, triggers FROM entries WHERE triggers NOT NULL AND {where}", values)
        return [(key, Trigger(*parts)) for key, listed in rows for parts in json.loads(listed)]

    def has_triggers(self) -> bool:
        return self.db.execute("SELECT 1 FROM entries WHERE triggers NOT NULL").fetchone() is not None

    def with_shared_id(self) -> list[Row]:
        """The rows that are ignored as copies, or read under another id, because an earlier entry has theirs."""
        return list(self.rows("shadowed OR key != id"))

    def ignored_copies(self) -> list[Row]:
        return list(self.rows("shadowed"))

    def active_rows(self) -> Iterator[Row]:
        return self.rows("status = 'active' AND NOT shadowed")

    def bare_rows(self) -> list[Row]:
        """The entries that have no id written in them."""
        return list(self.rows("bare"))

    def files_with_bare(self) -> list[str]:
        return [name for (name,) in self.db.execute("SELECT DISTINCT file FROM entries WHERE bare")]

    def with_successor(self) -> list[Row]:
        return list(self.rows("replaced_by NOT NULL AND NOT shadowed"))

    def census(self, projects: Sequence[str] | None) -> Census:
        seen, values = visible(projects)
        query = f"SELECT kind, status = 'active', count(*), sum({seen}) FROM entries WHERE NOT shadowed GROUP BY 1, 2"
        by_kind, here, archived = dict.fromkeys(Kind, 0), 0, 0
        for kind, active, number, in_scope in self.db.execute(query, values):
            if active:
                by_kind[Kind(kind)] = number
                here += in_scope
            else:
                archived += number
        return Census(by_kind, here, archived)

    def project_ids(self) -> list[str]:
        """Every project that has a memory."""
        return [each for (each,) in self.db.execute("SELECT DISTINCT project FROM entries WHERE project NOT NULL")]

    def project_counts(self) -> dict[str, int]:
        """How many active memories each project has."""
        active = "status = 'active' AND NOT shadowed AND project NOT NULL"
        return dict(self.db.execute(f"SELECT project, count(*) FROM entries WHERE {active} GROUP BY project"))

    def has_others(self, projects: Sequence[str] | None) -> bool:
        """Whether any active memory is out of sight of `projects`."""
        census = self.census(projects)
        return sum(census.by_kind.values()) > census.here

    def contents(self) -> dict[int, str]:
        """Each row's `Memory.content`, without the cost of making each Memory."""
        query = "SELECT rowid, json_extract(record, '$.text', '$.title', '$.fixed') FROM records"
        rows = ((rowid, *json.loads(fields)) for rowid, fields in self.db.execute(query))
        return {rowid: content_of(title, text, fixed) for rowid, text, title, fixed in rows}

    def __contains__(self, memory_id: object) -> bool:
        return self.db.execute("SELECT 1 FROM entries WHERE id = ?", [memory_id]).fetchone() is not None

    def ids(self) -> set[str]:
        return {key for (key,) in self.db.execute("SELECT id FROM entries")}

    def last_seq(self) -> int:
        return int(self.db.execute("SELECT coalesce(max(seq), 0) FROM entries").fetchone()[0])
