"""The index's full-text table. Its rowids are those of `entries`."""

import sqlite3
from collections.abc import Iterable

from exomemory.memory import Memory
from exomemory.text.terms import terms

VERSION = 1  # raise it when the schema or the terms change, and every index is rebuilt
SCHEMA = ("""CREATE VIRTUAL TABLE search USING fts5(terms, tokenize="ascii tokenchars '#+._'")""",)


def searchable(memory: Memory) -> str:
    """The words that lead to a memory. It is indexed again only when they change."""
    title = "" if memory.title.rstrip("…") in memory.text else memory.title
    return "\n".join(filter(None, (title, memory.text, memory.summary, *memory.tags, *memory.keywords)))


def add(db: sqlite3.Connection, rows: Iterable[tuple[int, Memory]]) -> None:
    values = ((rowid, " ".join(terms(searchable(memory)))) for rowid, memory in rows)
    db.executemany("INSERT INTO search (rowid, terms) VALUES (?, ?)", values)


def remove(db: sqlite3.Connection, rows: Iterable[tuple[int, Memory]]) -> None:
    """Take out rows, each given with the memory that it was added with."""
    db.executemany("DELETE FROM search WHERE rowid = ?", ((rowid,) for rowid, _ in rows))
