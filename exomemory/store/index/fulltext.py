"""The index's full-text table: which memories hold which terms. Scoring is left to `recall`.

FTS5's own bm25() is not used: it gives no weight to a term that half of the memories hold, which in a small store
is most terms. A row's key is the rowid in `entries` followed by the memory's length, so a list of keys is all that
scoring needs.
"""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from exomemory.memory import Memory
from exomemory.text.search.terms import sounds, terms

LENGTH_BITS = 16  # a Japanese note of 20,000 characters has some 30,000 terms
LENGTH_MASK = 2**LENGTH_BITS - 1
LABEL = "^"  # marks a term of the label that a memory starts with, as in `billing: retries stop at 3`
_LABEL_CHARS = 30
_LEAD_WEIGHT = 3  # a word that says what a memory is about counts as this many mentions in its text
# A write of more than one part in this many is large. It leaves the table in pieces, which make a look-up three times
# slower until they are joined; and counting every term afresh is then quicker than adding to the counts.
_BULK = 3
_OF_MEMORY = f"FROM search WHERE rowid BETWEEN ?1 << {LENGTH_BITS} AND (?1 << {LENGTH_BITS}) + {LENGTH_MASK}"


class Totals(NamedTuple):
    memories: int
    mean_length: float  # in terms
    edition: int  # a new random number whenever a text comes or goes, so what was read under it may be kept


class Count(NamedTuple):
    holders: int
    occurrences: int


class Searchable(NamedTuple):
    body: str
    lead: str  # what it is about, and when it should come to mind


def searchable(memory: Memory) -> Searchable:
    """The words that lead to a memory. It is indexed again only when they change."""
    summary, title = memory.own_summary, memory.title.rstrip("…")
    if title in summary or (title in memory.text and memory.content == memory.text):
        title = ""
    lead = filter(None, (title, summary, *memory.cues, *memory.keywords))
    return Searchable("\n".join((memory.text, *memory.tags)), "\n".join(lead))


def _row(rowid: int, memory: Memory) -> tuple[int, str]:
    body, lead = searchable(memory)
    found = terms(body) + terms(lead) * _LEAD_WEIGHT
    key = rowid << LENGTH_BITS | min(len(found), LENGTH_MASK)
    found += sounds(body) + sounds(lead) * _LEAD_WEIGHT
    label, colon, _ = memory.text[:_LABEL_CHARS].replace("：", ": ").partition(": ")
    if colon:
        found += [LABEL + term for term in terms(label)]
    return key, " ".join(found)


def add(db: sqlite3.Connection, rows: Iterable[tuple[int, Memory]]) -> None:
    values = sorted(_row(rowid, memory) for rowid, memory in rows)  # FTS5 flushes whenever keys descend
    db.executemany("INSERT INTO search (rowid, terms) VALUES (?, ?)", values)
    _add_to_totals(db, values, 1)
    if len(values) * _BULK <= totals(db).memories:
        _add_to_counts(db, values, 1)
    else:
        db.execute("INSERT INTO search (search) VALUES ('optimize')")
        db.execute("REPLACE INTO search_counts SELECT term, doc, cnt FROM search_recount")


def remove(db: sqlite3.Connection, rowids: Iterable[int]) -> None:
    values = sorted(row for rowid in rowids for row in db.execute(f"SELECT rowid, terms {_OF_MEMORY}", [rowid]))
    db.executemany("DELETE FROM search WHERE rowid = ?", ((key,) for key, _ in values))
    _add_to_totals(db, values, -1)
    _add_to_counts(db, values, -1)


def _add_to_totals(db: sqlite3.Connection, values: list[tuple[int, str]], sign: int) -> None:
    if values:
        change = sign * len(values), sign * sum(key & LENGTH_MASK for key, _ in values)
        db.execute("UPDATE search_totals SET memories = memories + ?, length = length + ?, edition = random()", change)


def _add_to_counts(db: sqlite3.Connection, values: list[tuple[int, str]], sign: int) -> None:
    holders: Counter[str] = Counter()
    occurrences: Counter[str] = Counter()
    for _, joined in values:
        occurrences.update(found := joined.split())
        holders.update(set(found))
    db.executemany(
        """INSERT INTO search_counts VALUES (?1, ?2, ?3)
           ON CONFLICT (term) DO UPDATE SET holders = holders + ?2, occurrences = occurrences + ?3""",
        ((term, sign * holders[term], sign * occurrences[term]) for term in holders),
    )
    if sign < 0:
        db.executemany("DELETE FROM search_counts WHERE term = ? AND NOT holders", ((term,) for term in holders))


def totals(db: sqlite3.Connection) -> Totals:
    memories, length, edition = db.execute("SELECT memories, length, edition FROM search_totals").fetchone()
    return Totals(memories, max(length, 1) / max(memories, 1), edition)


def count(db: sqlite3.Connection, term: str) -> Count:
    found = db.execute("SELECT holders, occurrences FROM search_counts WHERE term = ?", [term]).fetchone()
    return Count(*found or (0, 0))


def postings(db: sqlite3.Connection, term: str) -> list[int]:
    """The keys of the memories that hold `term`, each as often as it holds it."""
    if not count(db, term).holders:  # FTS5 is slow to find nothing
        return []
    # One string crosses into Python several times faster than a row for each key.
    return _keys(db.execute("SELECT group_concat(doc) FROM search_terms WHERE term = ?", [term]).fetchone()[0])


def prefix_postings(db: sqlite3.Connection, prefix: str, limit: int) -> list[int]:
    """The same, for the longer terms that start with `prefix`."""
    query = "SELECT group_concat(doc) FROM (SELECT doc FROM search_terms WHERE term >= ? AND term <= ? LIMIT ?)"
    return _keys(db.execute(query, (prefix + "0", prefix + "{", limit)).fetchone()[0])


def _keys(joined: str | None) -> list[int]:
    return list(json.loads(f"[{joined}]")) if joined else []


def postings_among(db: sqlite3.Connection, wanted: Iterable[str], rowids: Iterable[int]) -> dict[str, dict[int, int]]:
    """For each of the `wanted` terms, how often each of these memories holds it, by key."""
    # A long note has thousands of terms, and picking from them as bytes takes a third of the time.
    found: dict[bytes, dict[int, int]] = {term.encode(): {} for term in wanted}
    for rowid in rowids:
        key, joined = db.execute(f"SELECT rowid, CAST(terms AS BLOB) {_OF_MEMORY}", [rowid]).fetchone()
        for term, times in Counter(filter(found.__contains__, joined.split())).items():
            found[term][key] = times
    return {term.decode(): held for term, held in found.items() if held}


def length_of(db: sqlite3.Connection, rowid: int) -> int:
    return int(db.execute(f"SELECT rowid {_OF_MEMORY}", [rowid]).fetchone()[0] & LENGTH_MASK)


def texts_with(db: sqlite3.Connection, phrase: str, among: list[int] | None) -> Iterable[tuple[int, str]]:
    """The rowid and text of the memories that may hold `phrase`, for what has no terms. Without `among`, reads all."""
    chosen = "?2 IS NULL" if among is None else "rowid IN (SELECT value FROM json_each(?2))"
    query = (
        f"SELECT rowid, json_extract(record, '$.text') FROM records WHERE {chosen} AND instr(lower(record), lower(?1))"
    )
    as_recorded = json.dumps(phrase, ensure_ascii=False)[1:-1]
    return db.execute(query, [as_recorded, among if among is None else json.dumps(among)])
