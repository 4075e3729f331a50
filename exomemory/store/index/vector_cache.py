"""Embeddings under a hash of their text. The cache is used if it can be: without it, they are only made again."""

import json
import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path

from exomemory.store import layout
from exomemory.store.lock import is_busy


class VectorCache:
    def __init__(self, path: Path) -> None:
        self._path = path

    def get(self, keys: Sequence[str], size: int) -> dict[str, bytes]:
        """The vectors of those `keys` that have one of `size` bytes."""
        query = "SELECT key, vector FROM vectors WHERE key IN (SELECT value FROM json_each(?)) AND length(vector) = ?"
        return dict(self._run(query, [(json.dumps(keys), size)]))

    def put(self, vectors: Mapping[str, bytes]) -> None:
        self._run("INSERT OR REPLACE INTO vectors VALUES (?, ?)", list(vectors.items()))

    def _run(self, statement: str, values: Sequence[Sequence[object]]) -> list[tuple[str, bytes]]:
        try:
            layout.make_file(self._path)
            with closing(sqlite3.connect(self._path)) as db, db:
                db.execute("CREATE TABLE IF NOT EXISTS vectors (key TEXT PRIMARY KEY, vector BLOB NOT NULL)")
                return [row for given in values for row in db.execute(statement, given)]
        except sqlite3.DatabaseError as cause:
            if not is_busy(cause):
                with suppress(OSError):
                    self._path.unlink()
            return []
        except OSError:
            return []
