"""The journal, and the search index against one that is freshly made from the Markdown."""

import sqlite3
from collections import Counter
from collections.abc import Iterator

from exomemory.errors import ExomemoryError
from exomemory.service.checks.finding import FIX, Finding
from exomemory.service.workspace import Workspace
from exomemory.store import layout
from exomemory.store.index import fulltext
from exomemory.store.index.database import Index
from exomemory.store.reader import Reader

# All that an index says, without the row numbers, which depend on the order of indexing.
_CONTENT = (
    """SELECT file, key, nth, shadowed, id, kind, status, project, date, last_used, importance, pinned, refs,
              replaced_by, seq, repeat, record FROM entries LEFT JOIN records USING (rowid)""",
    f"SELECT id, terms FROM search LEFT JOIN entries ON entries.rowid = search.rowid >> {fulltext.LENGTH_BITS}",
    "SELECT memories, length FROM search_totals",
)


def journal(work: Workspace) -> Iterator[Finding]:
    try:
        work.reader.finish_commit()
    except ExomemoryError as error:
        if error.code != "damaged_journal":
            raise
        message = "the journal of an interrupted run is damaged, and the store cannot be opened until it is gone"
        cure = "copy the store somewhere safe, delete this file, and run `exomemory doctor` again"
        yield Finding("damaged_journal", message, cure, work.home / layout.JOURNAL)


def index(work: Workspace, fresh: Reader) -> Iterator[Finding]:
    def rebuild() -> None:
        work.reader.discard_index()
        work.reader.with_index(lambda index: None)

    expected = fresh.read(_content)
    if fault := work.reader.with_index(lambda kept: _damage(kept) or _disagreement(kept, expected)):
        yield Finding("index", f"the search index {fault}", FIX, work.home / layout.CACHE / "index.db", mend=rebuild)


def _content(index: Index) -> tuple[dict[str, str], Counter[int]]:
    return index.signatures(), Counter(hash(row) for query in _CONTENT for row in index.db.execute(query))


def _damage(index: Index) -> str:
    try:
        if index.db.execute("PRAGMA integrity_check(1)").fetchone()[0] != "ok":
            return "is damaged"
        index.db.execute("INSERT INTO search (search) VALUES ('integrity-check')")
    except sqlite3.OperationalError:
        pass  # read-only or busy, which says nothing of its health
    except sqlite3.DatabaseError:
        return "is damaged"
    return ""


def _disagreement(index: Index, expected: tuple[dict[str, str], Counter[int]]) -> str:
    with index.transaction("DEFERRED"):
        signatures, rows = _content(index)
    # If the files changed between the two readings, a difference proves nothing.
    return "disagrees with the Markdown" if signatures == expected[0] and rows != expected[1] else ""
