"""Brings a ledger that an earlier release wrote up to date. Its version is the number of migrations that it has had."""

import json
import sqlite3
from typing import Any


def migrate(db: sqlite3.Connection, version: int) -> None:
    """The caller holds a transaction."""
    for migration in (_typed_records,)[version:]:
        migration(db)


def _typed_records(db: sqlite3.Connection) -> None:
    """From release 0.3.0, whose ledger had no version."""
    _put(db, "conversations", {key: {"shown": ids} for key, ids in _take(db, "conversations").items()})
    if judge := _take(db, "judge"):
        failure = {f"failure_{name}": value for name, value in judge.pop("last_failure", {}).items()}
        _put(db, "api", {"health": judge | failure})


def _take(db: sqlite3.Connection, space: str) -> dict[str, Any]:
    rows = db.execute("SELECT key, value FROM notes WHERE space = ? ORDER BY rowid", [space]).fetchall()
    db.execute("DELETE FROM notes WHERE space = ?", [space])
    return {key: json.loads(value) for key, value in rows}


def _put(db: sqlite3.Connection, space: str, values: dict[str, Any]) -> None:
    rows = [(space, key, json.dumps(value)) for key, value in values.items()]
    db.executemany("INSERT OR REPLACE INTO notes VALUES (?, ?, ?)", rows)
