"""Brings the index up to date with the Markdown, taking in only the entries that changed."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date
from typing import NamedTuple

from exomemory.errors import Problem
from exomemory.memory import Kind, Memory, Status, new_id
from exomemory.store import contents, fulltext, layout
from exomemory.store.blocks import has_conflict
from exomemory.store.draft import read_text
from exomemory.store.entries import Entry, Page
from exomemory.store.index import Index, Row
from exomemory.text.decoding import decode
from exomemory.text.normalise import digest, repeat_key

_CHUNK = 5000  # entries parsed before they are written, which bounds the memory that a rebuild takes


class Parsed(NamedTuple):
    file: str
    entry: Entry
    digest: str  # empty: read it again whenever its file changes
    memory: Memory


def repeat_digest(text: str) -> str:
    return digest(repeat_key(text))


def block_digest(page: Page, entry: Entry) -> str:
    return digest(page.text[entry.block.start : entry.block.end].rstrip())


def take_files(index: Index, files: Mapping[str, bytes | None], read_contents: Callable[[], bytes]) -> None:
    """Index the `files` as they now are; None is a deleted one. `read_contents` gives MEMORY.md."""
    unmarked: dict[str, list[contents.Line]] | None = None
    keys: set[str] = set()
    for name, data in files.items():
        text = read_text(data or b"")[0]
        problems = _file_problems(name, data or b"", text)
        if name != layout.CONTENTS:
            page = Page(name, text)
            entries = list(page.entries())
            if unmarked is None and any(entry.bare for entry in entries):
                unmarked = defaultdict(list)
                for line in contents.lines(read_text(read_contents())[0]):
                    if not line.id:
                        unmarked[line.file].append(line)
            keys |= _take_page(index, page, entries, (unmarked or {}).get(name, []), problems)
        index.db.execute("DELETE FROM problems WHERE file = ?", [name])
        index.db.executemany("INSERT INTO problems VALUES (?, ?, ?)", problems)
    _settle_ids(index, keys)


def _file_problems(name: str, data: bytes, text: str) -> list[Problem]:
    problems = []
    if marker := has_conflict(text):
        message = "git conflict markers; both sides are read, but resolve the conflict before these entries can change"
        problems.append(Problem(name, text.count("\n", 0, marker.start()) + 1, message))
    if damaged := decode(data).damaged:
        problems.append(
            Problem(name, damaged[0], f"bytes that are not UTF-8, on {len(damaged)} line(s); they are kept")
        )
    return problems


def _take_page(
    index: Index, page: Page, entries: Sequence[Entry], unmarked: Sequence[contents.Line], problems: list[Problem]
) -> set[str]:
    query = "SELECT key, nth, rowid, digest FROM entries WHERE file = ?"
    known = {(key, nth): (rowid, old) for key, nth, rowid, old in index.db.execute(query, [page.name])}
    adopted: dict[str, Memory] = {}
    if unmarked:
        rivals = entries if page.kind is Kind.PREFERENCE else [entry for entry in entries if entry.bare]
        adopted = contents.adopt([page.read(entry.block, entry.key)[0] for entry in rivals], unmarked)
    keys, gone = set(), []
    line, counted = 1, 0
    for start in range(0, len(entries), _CHUNK):
        changed: list[tuple[int | None, Parsed]] = []
        for entry in entries[start : start + _CHUNK]:
            rowid, old = known.pop((entry.key, entry.nth), (None, None))
            if (new := block_digest(page, entry)) == old:
                continue
            memory, faults = page.read(entry.block, entry.key)
            if faults:
                at = entry.block.comment[0] if entry.block.comment and "metadata" in faults[0] else entry.block.start
                line, counted = line + page.text.count("\n", counted, at), at
                problems += [Problem(page.name, line, fault) for fault in faults]
            keys.add(entry.key)
            if memory.text:
                memory = adopted.get(entry.key, memory) if entry.bare else memory
                changed.append((rowid, Parsed(page.name, entry, "" if faults or entry.bare else new, memory)))
            elif rowid:
                gone.append(rowid)
        put(index, changed)
    drop(index, gone + [rowid for rowid, _ in known.values()])
    return keys | {key for key, _ in known}


def put(index: Index, parsed: Sequence[tuple[int | None, Parsed]]) -> None:
    """Write entries, each over the row given or as a new one."""
    old = {row.rowid: row.memory for row in index.rows_with("rowid", [rowid for rowid, _ in parsed if rowid])}
    free = index.db.execute("SELECT coalesce(max(rowid), 0) + 1 FROM entries").fetchone()[0]
    rows = [(rowid or free + offset, item) for offset, (rowid, item) in enumerate(parsed)]
    reworded = [
        (rowid, item.memory)
        for rowid, item in rows
        if rowid not in old or fulltext.searchable(old[rowid]) != fulltext.searchable(item.memory)
    ]
    fulltext.remove(index.db, [(rowid, old[rowid]) for rowid, _ in reworded if rowid in old])
    values = ((rowid, item.file, *item.entry[:3], item.digest, *_columns(item.memory)) for rowid, item in rows)
    index.db.executemany(f"INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?, ?, ?, 0{', ?' * 12})", values)
    _write_records(index, ((rowid, item.memory) for rowid, item in rows))
    fulltext.add(index.db, reworded)


def drop(index: Index, rowids: Sequence[int]) -> None:
    fulltext.remove(index.db, [(row.rowid, row.memory) for row in index.rows_with("rowid", rowids)])
    for table in ("entries", "records"):
        index.db.executemany(f"DELETE FROM {table} WHERE rowid = ?", ((rowid,) for rowid in rowids))


def sign(index: Index, signatures: Mapping[str, str | None]) -> None:
    """Record which version of each file the index holds. None: the file is gone."""
    index.db.executemany(
        "INSERT OR REPLACE INTO files VALUES (?, ?)", [s for s in signatures.items() if s[1] is not None]
    )
    index.db.executemany("DELETE FROM files WHERE name = ?", [(name,) for name, s in signatures.items() if s is None])


def _columns(memory: Memory) -> tuple[object, ...]:
    day, used = (day and day.toordinal() for day in (memory.date, memory.last_used))
    return (
        *(memory.id, memory.kind.value, memory.status.value, memory.project, day, used, memory.importance),
        *(memory.pinned, memory.refs, memory.replaced_by, memory.seq, repeat_digest(memory.text)),
    )


def _write_records(index: Index, rows: Iterable[tuple[int, Memory]]) -> None:
    encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
    values = ((rowid, encode(memory.to_json())) for rowid, memory in rows)
    index.db.executemany("INSERT OR REPLACE INTO records VALUES (?, ?)", values)


def _settle_ids(index: Index, keys: set[str]) -> None:
    """Make ids unique where copy and paste, or a git merge, left one on several entries.

    Entries that say the same are one memory: the copy that tells the latest story stands, and shadows the others.
    An entry that says something else gets an id of its own.
    """
    query = """SELECT key FROM entries WHERE key IN (SELECT value FROM json_each(?))
               GROUP BY key HAVING count(*) > 1 OR max(shadowed) OR max(id != key)"""
    clashing = [key for (key,) in index.db.execute(query, [json.dumps(list(keys))])]
    by_key = defaultdict(list)
    for row in index.rows_with("key", clashing):
        by_key[row.key].append(row)
    for key, rows in by_key.items():
        ids: dict[object, str] = {}
        for row in sorted(rows, key=_precedence):
            says = row.memory.content, row.memory.date, row.bare and (row.file, row.nth)
            shadowed = says in ids
            own = ids.setdefault(says, new_id(key, *says) if ids else key)
            index.db.execute("UPDATE entries SET id = ?, shadowed = ? WHERE rowid = ?", [own, shadowed, row.rowid])
            _write_records(index, [(row.rowid, replace(row.memory, id=own))])


def _precedence(row: Row) -> tuple[object, ...]:
    memory = row.memory
    retired = memory.status not in (Status.ACTIVE, Status.EXPIRED)
    used = (memory.last_ref or date.min).toordinal()
    return row.bare, not retired, not memory.pinned, -used, memory.active, -memory.refs, row.file, row.nth
