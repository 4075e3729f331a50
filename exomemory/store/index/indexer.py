"""Brings the index up to date with the Markdown. Only the entries that changed are read again."""

import json
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from exomemory.errors import Problem
from exomemory.memory import Kind, Memory
from exomemory.store import layout
from exomemory.store.entries import contents, metadata, union_repair
from exomemory.store.entries.draft import read_text
from exomemory.store.entries.entries import Entry, StoreFile
from exomemory.store.entries.syntax import conflict_line
from exomemory.store.index import fulltext, no_triggers, shared_ids
from exomemory.store.index.database import Index
from exomemory.text.decoding import decode
from exomemory.text.normalise import digest, repeat_key

_CHUNK = 5000  # entries parsed before they are written, which bounds the memory that a rebuild takes
_CACHE_KIB = 64_000  # used only as needed; at the default, a large write spills the same pages again and again


class Parsed(NamedTuple):
    file: str
    entry: Entry
    digest: str  # empty: read it again whenever its file changes
    memory: Memory
    restored: int

    @classmethod
    def of(cls, store_file: StoreFile, entry: Entry, digest: str, memory: Memory) -> "Parsed":
        restored = store_file.text.find("restored: ", entry.block.start, entry.block.end) >= 0
        others = metadata.Metadata(store_file.parts(entry.block).comment).unknown if restored else []
        return cls(store_file.name, entry, digest, memory, metadata.restorations(others))


def repeat_digest(text: str) -> str:
    return digest(repeat_key(text))


def block_digest(store_file: StoreFile, entry: Entry) -> str:
    return digest(entry.block.context, store_file.text[entry.block.start : entry.block.end].rstrip())


def index_files(index: Index, files: Mapping[str, bytes | None], read_contents: Callable[[], bytes]) -> None:
    """Index the `files` as they now are; None is a deleted one. `read_contents` gives MEMORY.md."""
    unmarked: dict[str, list[contents.Line]] | None = None
    keys: set[str] = set()
    for name, data in files.items():
        text = read_text(data or b"")[0]
        problems = _file_problems(name, data or b"", text)
        if name != layout.CONTENTS:
            store_file = StoreFile(name, _repaired(index, name, text, problems))
            entries = list(store_file.entries())
            if unmarked is None and any(entry.bare for entry in entries):
                unmarked = defaultdict(list)
                for line in contents.lines(read_text(read_contents())[0]):
                    if not line.id:
                        unmarked[line.file].append(line)
            keys |= _index_entries(index, store_file, entries, (unmarked or {}).get(name, []), problems)
        index.db.execute("DELETE FROM problems WHERE file = ?", [name])
        index.db.executemany("INSERT INTO problems VALUES (?, ?, ?)", problems)
    _settle_ids(index, keys)


def _repaired(index: Index, name: str, text: str, problems: list[Problem]) -> str:
    mended, unsolved = (text, []) if conflict_line(text) else union_repair.repair(name, text)
    message = "a git merge wove this entry and the next together; move their lines apart by hand"
    problems += [Problem(name, line, message) for line in unsolved]
    index.db.execute("DELETE FROM tangled WHERE file = ?", [name])
    if mended != text:
        index.db.execute("INSERT INTO tangled VALUES (?)", [name])
    return mended


def _file_problems(name: str, data: bytes, text: str) -> list[Problem]:
    problems = []
    if line := conflict_line(text):
        message = "git conflict markers; both sides are read, but resolve the conflict before these entries can change"
        problems.append(Problem(name, line, message))
    if damaged := decode(data).damaged:
        problems.append(
            Problem(name, damaged[0], f"bytes that are not UTF-8, on {len(damaged)} line(s); they are kept")
        )
    return problems


def _index_entries(
    index: Index,
    store_file: StoreFile,
    entries: Sequence[Entry],
    unmarked: Sequence[contents.Line],
    problems: list[Problem],
) -> set[str]:
    query = "SELECT key, nth, rowid, digest FROM entries WHERE file = ?"
    known = {(key, nth): (rowid, old) for key, nth, rowid, old in index.db.execute(query, [store_file.name])}
    adopted: dict[str, Memory] = {}
    if unmarked:
        rivals = entries if store_file.kind is Kind.PREFERENCE else [entry for entry in entries if entry.bare]
        adopted = contents.adopt([store_file.read(entry.block, entry.key)[0] for entry in rivals], unmarked)
    keys, gone = set(), []
    line, counted = 1, 0
    for start in range(0, len(entries), _CHUNK):
        changed: list[tuple[int | None, Parsed]] = []
        for entry in entries[start : start + _CHUNK]:
            rowid, old = known.pop((entry.key, entry.nth), (None, None))
            if (new := block_digest(store_file, entry)) == old:
                continue
            memory, faults = store_file.read(entry.block, entry.key)
            if faults:
                at = entry.block.comment[0] if entry.block.comment and "metadata" in faults[0] else entry.block.start
                line, counted = line + store_file.text.count("\n", counted, at), at
                problems += [Problem(store_file.name, line, fault) for fault in faults]
            keys.add(entry.key)
            if memory.text:
                memory = adopted.get(entry.key, memory) if entry.bare else memory
                changed.append((rowid, Parsed.of(store_file, entry, "" if faults or entry.bare else new, memory)))
            elif rowid:
                gone.append(rowid)
        put(index, changed)
    drop(index, gone + [rowid for rowid, _ in known.values()])
    return keys | {key for key, _ in known}


def put(index: Index, parsed: Sequence[tuple[int | None, Parsed]]) -> None:
    """Write entries, each over the row given or as a new one."""
    index.db.execute(f"PRAGMA cache_size = -{_CACHE_KIB}")
    old = {row.rowid: row.memory for row in index.rows_with("rowid", [rowid for rowid, _ in parsed if rowid])}
    free = index.db.execute("SELECT coalesce(max(rowid), 0) + 1 FROM entries").fetchone()[0]
    rows = [(rowid or free + offset, item) for offset, (rowid, item) in enumerate(parsed)]
    reworded = [
        (rowid, item.memory)
        for rowid, item in rows
        if rowid not in old or fulltext.searchable(old[rowid]) != fulltext.searchable(item.memory)
    ]
    fulltext.remove(index.db, [rowid for rowid, _ in reworded if rowid in old])
    values = (
        (rowid, p.file, *p.entry[:3], p.digest, *_columns(p.memory), p.restored, _triggers(p.memory))
        for rowid, p in rows
    )
    index.db.executemany(f"INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?, ?, ?, 0{', ?' * 14})", values)
    _write_records(index, ((rowid, item.memory) for rowid, item in rows))
    fulltext.add(index.db, reworded)


def drop(index: Index, rowids: Sequence[int]) -> None:
    fulltext.remove(index.db, rowids)
    for table in ("entries", "records"):
        index.db.executemany(f"DELETE FROM {table} WHERE rowid = ?", ((rowid,) for rowid in rowids))


def note_signatures(index: Index, signatures: Mapping[str, str | None]) -> None:
    """Record which version of each file the index holds. None: the file is gone."""
    index.db.executemany(
        "INSERT OR REPLACE INTO files VALUES (?, ?)", [s for s in signatures.items() if s[1] is not None]
    )
    index.db.executemany("DELETE FROM files WHERE name = ?", [(name,) for name, s in signatures.items() if s is None])
    no_triggers.update(index)


def _columns(memory: Memory) -> tuple[object, ...]:
    day, used = (day and day.toordinal() for day in (memory.date, memory.last_used))
    return (
        *(memory.id, memory.kind.value, memory.status.value, memory.project, day, used, memory.importance),
        *(memory.pinned, memory.refs, memory.replaced_by, memory.seq, repeat_digest(memory.text)),
    )


def _triggers(memory: Memory) -> str | None:
    triggers = memory.all_triggers if memory.active and not memory.muted else ()
    return json.dumps([trigger.parts for trigger in triggers]) if triggers else None


def _write_records(index: Index, rows: Iterable[tuple[int, Memory]]) -> None:
    encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
    records = ((rowid, encode(memory.to_json())) for rowid, memory in rows)
    values = ((rowid, record, zlib.crc32(record.encode())) for rowid, record in records)
    index.db.executemany("INSERT OR REPLACE INTO records VALUES (?, ?, ?)", values)


def _settle_ids(index: Index, keys: set[str]) -> None:
    """Make ids unique where copy and paste, or a git merge, left one on several entries."""
    if not keys:
        return
    query = """SELECT key FROM entries WHERE key IN (SELECT value FROM json_each(?)) GROUP BY key HAVING count(*) > 1
               UNION SELECT key FROM entries WHERE shadowed OR id != key
               UNION SELECT id FROM entries WHERE id != key"""
    clashing = [key for (key,) in index.db.execute(query, [json.dumps(list(keys))])]
    restored = dict(index.db.execute("SELECT rowid, restored FROM entries WHERE restored")) if clashing else {}
    rows = index.rows_with("key", clashing)
    for row, own, shadowed in shared_ids.settle(rows, restored, lambda key: index.rows_with("key", [key])):
        if (own, shadowed) != (row.memory.id, row.shadowed):
            index.db.execute("UPDATE entries SET id = ?, shadowed = ? WHERE rowid = ?", [own, shadowed, row.rowid])
            _write_records(index, [(row.rowid, replace(row.memory, id=own))])
