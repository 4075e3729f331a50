"""Brings a ledger that an earlier release wrote up to date. It is loaded only when there is one.

A ledger's version is the number of migrations that it has had.
"""

import json
import sqlite3
from typing import Any


def migrate(db: sqlite3.Connection, version: int) -> None:
    """The caller holds a transaction."""
    for migration in (_typed_records, _judgements)[version:]:
        migration(db)


def _typed_records(db: sqlite3.Connection) -> None:
    """From release 0.3.0, whose ledger had no version."""
    _put(db, "conversations", {key: {"shown": ids} for key, ids in _take(db, "conversations").items()})
    if judge := _take(db, "judge"):
        failure = {f"failure_{name}": value for name, value in judge.pop("last_failure", {}).items()}
        _put(db, "api", {"health": judge | failure})


def _judgements(db: sqlite3.Connection) -> None:
    """Converts what release 0.3.0 had judged, declined and saved. Its open pages are dropped, with their tickets."""
    for (space,) in db.execute("SELECT DISTINCT space FROM notes WHERE space GLOB 'judged*'").fetchall():
        records: dict[str, Any] = {}
        for key in _take(db, space):
            if key.startswith("refused "):
                records.setdefault(key.split()[2], {"refusals": 0})["refusals"] += 1
            else:
                records[key] = {"refusals": 0}
        _put(db, space.replace("judged", "judgements", 1), records)
    _put(db, "declined anywhere", {f"declined {key}": {} for key in _take(db, "declined")})
    _put(db, "saved verdicts", {key: _saved_verdict(key, old) for key, old in _take(db, "verdicts").items()})
    _take(db, "pages")


def _saved_verdict(key: str, old: dict[str, Any]) -> dict[str, Any]:
    verdict = old["verdict"]
    value: Any = (
        verdict["findings"]
        if key.startswith("merge")
        else {"id": "", "text": verdict["text"], "title": verdict["title"]}
    )
    if labels := verdict["labels"]:
        value = labels | {"id": "", "keywords_en": labels["keywords"]}
    return {"by": verdict["judged_by"], "model": old["edition"].rpartition(" ")[0], "time": old["time"], "value": value}


def _take(db: sqlite3.Connection, space: str) -> dict[str, Any]:
    rows = db.execute("SELECT key, value FROM notes WHERE space = ? ORDER BY rowid", [space]).fetchall()
    db.execute("DELETE FROM notes WHERE space = ?", [space])
    return {key: json.loads(value) for key, value in rows}


def _put(db: sqlite3.Connection, space: str, values: dict[str, Any]) -> None:
    rows = [(space, key, json.dumps(value)) for key, value in values.items()]
    db.executemany("INSERT OR REPLACE INTO notes VALUES (?, ?, ?)", rows)
