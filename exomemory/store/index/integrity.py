"""What `doctor` asks of an index: whether it is sound, and what it says."""

import sqlite3
from collections import Counter
from typing import NamedTuple

from exomemory.store.index import fulltext
from exomemory.store.index.database import Index

# All that an index says, without the row numbers, which depend on the order of indexing.
_CONTENT = (
    """SELECT file, key, nth, shadowed, id, kind, status, project, date, last_used, importance, pinned, refs,
              replaced_by, seq, repeat, record FROM entries LEFT JOIN records USING (rowid)""",
    f"SELECT id, terms FROM search LEFT JOIN entries ON entries.rowid = search.rowid >> {fulltext.LENGTH_BITS}",
    "SELECT memories, length FROM search_totals",
    "SELECT term, holders, occurrences FROM search_counts",
)


class Content(NamedTuple):
    signatures: dict[str, str]  # of the files that were indexed
    rows: Counter[int]  # hashes, so comparable only within one process


def content(index: Index) -> Content:
    return Content(index.signatures(), Counter(hash(row) for query in _CONTENT for row in index.db.execute(query)))


def is_damaged(index: Index) -> bool:
    try:
        if index.db.execute("PRAGMA integrity_check(1)").fetchone()[0] != "ok":
            return True
        index.db.execute("INSERT INTO search (search) VALUES ('integrity-check')")
    except sqlite3.OperationalError:
        pass  # read-only or busy, which says nothing of its health
    except sqlite3.DatabaseError:
        return True
    return False
