"""Turns changes into the new contents of the store's files. Nothing here writes."""

import sqlite3
from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Sequence
from dataclasses import fields, replace
from datetime import date
from pathlib import Path

from exomemory.changes import Change, Op
from exomemory.errors import ExomemoryError
from exomemory.markdown.lists import LABEL_CHARS, ends_in_colon
from exomemory.memory import JudgedBy, Kind, Memory
from exomemory.reasons import because
from exomemory.store import layout
from exomemory.store.entries import contents, metadata, preferences
from exomemory.store.entries.blocks import LIST_END, NEUTRAL_HEADING, Block, label_words
from exomemory.store.entries.draft import Draft, Rewrite, checksum, read_file
from exomemory.store.entries.entries import Entry, Past, StoreFile
from exomemory.store.entries.syntax import check_resolved
from exomemory.store.index import indexer
from exomemory.store.index.database import Index, Row

_FEW = 20  # up to this many entries are found by searching for their ids; more, by splitting the file once
_METADATA_BYTES = 300  # about what an entry's heading and comment take
_FIELDS = [field.name for field in fields(Memory)]


def differences(before: Memory, after: Memory) -> dict[str, object]:
    return {name: getattr(after, name) for name in _FIELDS if getattr(before, name) != getattr(after, name)}


def _bare_name(row: Row) -> tuple[str, str]:
    """What an entry without an id is known by. The bullets under one heading share a title, so theirs is the text."""
    return row.file, row.memory.text if row.memory.kind is Kind.PREFERENCE else row.memory.title


def _may_label_others(row: Row) -> bool:
    return row.memory.kind is Kind.PREFERENCE and row.memory.active and not row.memory.seq


def _is_label_of(row: Row, other: Row) -> bool:
    """Whether the title of `other` may depend on `row`: text that is also a label, or an earlier bullet."""
    context, text = other.memory.context if other.file == row.file else "", row.memory.text
    is_quoted = len(text) > LABEL_CHARS or any(label_words(line) in context for line in text.split("\n") if line)
    return bool(context) and (is_quoted or context.startswith(f"{row.memory.context}: "))


class Revision:
    """Changes laid over the store as it is now. Those that were planned on an outdated memory are skipped."""

    def __init__(self, home: Path, index: Index, today: date, changes: Sequence[Change]) -> None:
        self._home, self._index, self._today = home, index, today
        self._rows: dict[str, list[Row]] = defaultdict(list)
        self._load({memory.id for change in changes for memory in change.before + change.after})
        self._seq = index.last_seq()
        self._state: dict[str, Memory | None] = {}
        self._drafts: dict[str, Draft] = {}
        self._written: list[tuple[Row | None, str, str, str]] = []  # the row that it replaces, file, id, entry
        self._placed: dict[tuple[str, str], str] = {}  # the file chosen, by the first of its kind and a memory's id
        self._filling: dict[str, tuple[int, int]] = {}  # by that first file, the number and size of the one in use
        self._patchable = True  # whether the index can be patched: no change alters how another entry is read
        self.applied: list[Change] = []
        self.stale: list[Change] = []
        for change in changes:
            self._apply(change)

    def _load(self, ids: Iterable[str]) -> None:
        for row in self._index.rows_with("id", [key for key in ids if key not in self._rows]):
            self._rows[row.memory.id].append(row)

    def _stored(self, memory_id: str) -> Row | None:
        return next((row for row in self._rows.get(memory_id, ()) if not row.shadowed), None)

    def _current(self, memory_id: str) -> Memory | None:
        if memory_id in self._state:
            return self._state[memory_id]
        row = self._stored(memory_id)
        return row.memory if row else None

    def _apply(self, change: Change) -> None:
        planned = {memory.id: memory for memory in change.before}
        now = {key: memory for key in planned if (memory := self._current(key))}
        outdated = [
            key
            for key, old in planned.items()
            if key not in now
            or (now[key] != old and now[key].fingerprint != old.fingerprint)
            or (change.op is Op.EXPIRE and now[key].last_ref != old.last_ref)
        ] + [new.id for new in change.after if new.id not in planned and self._current(new.id)]
        if outdated:
            self.stale.append(replace(change, reason=because("changed_meanwhile", ids=", ".join(outdated))))
            return
        after = []
        for new in change.after:
            if new.id in planned:  # only what the change sets is set, so that a recall in the meantime still counts
                new = replace(now[new.id], **differences(planned[new.id], new))  # type: ignore[arg-type]
            elif not new.seq:
                self._seq += 1
                new = replace(new, seq=self._seq)
            after.append(new)
        self._state |= dict.fromkeys(planned) | {new.id: new for new in after}
        self.applied.append(Change(change.op, change.reason, change.judged_by, tuple(now.values()), tuple(after)))

    def rewrites(self, *, repair: bool = False) -> list[Rewrite]:
        """The files' new contents. With `repair`, MEMORY.md is mended too, and each repair joins `applied`."""
        edits = {key: new for key, new in self._state.items() if new != ((row := self._stored(key)) and row.memory)}
        if repair:
            edits |= self._doubled(edits)
        edits |= self._dependents(edits)
        leaving: dict[str, list[Row]] = defaultdict(list)
        for key in edits:
            for row in self._rows.get(key, ()):
                leaving[row.file].append(row)
        carried: dict[str, list[str]] = {}
        for file, rows in leaving.items():
            carried |= self._revise_file(file, rows, edits)
        store_files: dict[str, StoreFile] = {}
        for key, new in edits.items():
            row = self._stored(key)
            if new and (file := self._file_for(new)) != (row and row.file):
                others = carried.get(key, [])
                if row and new.active and not row.memory.active:
                    others = metadata.restored_again(others)
                if file not in store_files:
                    store_files[file] = StoreFile(file, "")
                    if store_files[file].kind is Kind.PREFERENCE and preferences.ends_in_context(
                        self._draft(file).text
                    ):
                        self._draft(file).append(f"## {NEUTRAL_HEADING}\n")
                entry = store_files[file].render(new, others)
                self._draft(file).append(entry)
                self._draft(file).keys.setdefault(key, None)
                self._written.append((None, file, key, entry))
        self._update_contents(edits, repair)
        return [draft.finish() for draft in self._drafts.values() if draft.changed]

    def _doubled(self, edits: Container[str]) -> dict[str, Memory]:
        """Memories that are written more than once. Rewriting one removes its other copies."""
        spare = {row.memory.id for row in self._index.ignored_copies() if row.memory.id not in edits}
        self._load(spare)
        faulty = {problem.file for problem in self._index.problems()}  # a person has to look at these first
        sound = [key for key in sorted(spare) if not any(row.file in faulty for row in self._rows[key])]
        found = {key: row.memory for key in sound if (row := self._stored(key))}
        for key, memory in found.items():
            reason = because("dropped_second_copy", title=memory.title, id=key)
            self.applied.append(Change(Op.INDEX, reason, JudgedBy.RULES))
        return found

    def _dependents(self, edits: Collection[str]) -> dict[str, Memory]:
        """Memories whose ids or titles depend on an edited one. They are rewritten too, so that they keep them."""
        rows = [row for key in edits for row in self._rows.get(key, ())]
        names = {_bare_name(row) for row in rows if row.bare}
        others = self._index.rows_with("key", {row.key for row in rows})
        labelling = [row for row in rows if _may_label_others(row)]
        if names or labelling:
            bare = self._index.bare_rows()
            files = {row.file for row in labelling}.intersection(row.file for row in bare)
            entangled = {file for file in files if StoreFile(file, self._draft(file).text).has_entangled_ids}
            others += [row for row in bare if row.file in entangled]
            others += [
                row for row in bare if _bare_name(row) in names or any(_is_label_of(each, row) for each in labelling)
            ]
        for label in (row for row in labelling if not row.bare and ends_in_colon(row.memory.text)):
            others += [row for row in self._index.rows_with("file", [label.file]) if _is_label_of(label, row)]
        ids = dict.fromkeys(row.memory.id for row in others if row.memory.id not in edits)
        self._load(ids)
        return {key: row.memory for key in ids if (row := self._stored(key))}

    def _revise_file(self, file: str, rows: Sequence[Row], edits: dict[str, Memory | None]) -> dict[str, list[str]]:
        """Change or remove `rows` in place. Returns the unknown metadata of the entries that move elsewhere."""
        draft = self._draft(file)
        check_resolved(self._home / file, draft.text)
        store_file = StoreFile(file, draft.text)
        self._patchable &= not any(row.bare or row.nth or row.shadowed or row.key != row.memory.id for row in rows)
        carried = {}
        for row, block in zip(rows, self._locate(store_file, rows), strict=True):
            new = edits[row.memory.id]
            draft.keys.setdefault(row.memory.id, None)
            draft.keys[row.key] = checksum(store_file.text[block.start : block.end].strip())
            self._patchable &= (
                bool(row.memory.seq) or store_file.kind is not Kind.PREFERENCE
            )  # typed bullets may have labels
            stays = new and not row.shadowed and self._file_for(new) == file
            if new and stays:
                entry = store_file.revise(block, new)
                draft.replace(block.start, block.end, f"{LIST_END}\n" * block.ends_list + entry)
                self._written.append((row, file, new.id, entry))
            else:
                self._patchable &= not self._index.has_bare(file)  # with no comment, an entry can join the one above it
                if not row.shadowed:
                    carried[row.memory.id] = store_file.unknown(block)
                if block.shape == "heading":
                    draft.remove_paragraph(block.start, block.end)
                else:
                    draft.replace(block.start, *preferences.removal(store_file.text, block))
        return carried

    def _locate(self, store_file: StoreFile, rows: Sequence[Row]) -> list[Block]:
        quick = len(rows) <= _FEW and not any(row.bare or row.nth for row in rows)
        blocks = [store_file.find(row.key) if quick else None for row in rows]
        if not all(blocks):
            found = {(entry.key, entry.nth): entry.block for entry in store_file.entries()}
            blocks = [found.get((row.key, row.nth)) for row in rows]
        if not all(blocks):
            raise sqlite3.DatabaseError(f"it lists an entry that {store_file.name} does not hold")
        return [block for block in blocks if block]

    def _file_for(self, memory: Memory) -> str:
        row = self._stored(memory.id)
        if row and row.memory.active == memory.active and (not memory.active or row.memory.kind == memory.kind):
            return row.file
        if memory.active and memory.kind is Kind.DECISION:  # any other file of its folder holds knowledge
            return layout.FILES[memory.kind]
        first = layout.FILES[memory.kind] if memory.active else layout.archive_file(self._today)
        if (first, memory.id) not in self._placed:
            self._placed[first, memory.id] = self._file_with_room(first, len(memory.text.encode()) + _METADATA_BYTES)
        return self._placed[first, memory.id]

    def _file_with_room(self, first: str, needed: int) -> str:
        number, size = self._filling.get(first, (0, layout.FULL_BYTES))
        while size >= layout.FULL_BYTES:
            number += 1
            path = self._home / layout.continuation(first, number)
            size = path.stat().st_size if path.is_file() else 0
        self._filling[first] = number, size + needed
        return layout.continuation(first, number)

    def _draft(self, name: str) -> Draft:
        if name not in self._drafts:
            needs_repair = self._index.needs_union_repair(name)
            self._patchable &= not needs_repair
            self._drafts[name] = Draft(name, *read_file(self._home / name), needs_repair=needs_repair)
            if self._drafts[name].signature != self._index.signatures().get(name, "").rstrip(layout.UNSETTLED):
                raise EditedError("busy", f"{self._home / name} keeps being changed by another program; try again")
        return self._drafts[name]

    def _update_contents(self, edits: dict[str, Memory | None], repair: bool) -> None:
        def placed(memory: Memory | None) -> contents.Placed | None:
            return (self._file_for(memory), memory) if memory and memory.active else None

        pairs = [
            (placed(row.memory if (row := self._stored(key)) else None), placed(new)) for key, new in edits.items()
        ]
        pairs = [(old, new) for old, new in pairs if contents.differs(old, new)]
        everything = None
        if repair:
            rows = self._index.active_rows()
            everything = {row.memory.id: (row.file, row.memory) for row in rows if row.memory.id not in edits}
            everything |= {key: place for key, new in edits.items() if (place := placed(new))}
        if pairs or repair:
            self.applied += contents.update(self._draft(layout.CONTENTS), pairs, everything, self._past)

    def _past(self, memory: Memory) -> Past:
        self._load([memory.id])
        if not (row := self._stored(memory.id)):
            return Past()
        store_file = StoreFile(row.file, self._draft(row.file).text)
        block = store_file.find(row.key)
        return store_file.past(block) if block else Past()

    def update_index(self, signatures: dict[str, str]) -> None:
        """Put the changed entries straight into the index, if that is safe, so the next command parses no file."""
        changed = {name for name, draft in self._drafts.items() if draft.changed}
        if not self._patchable or changed - signatures.keys() or any(p.file in changed for p in self._index.problems()):
            return
        parsed = []
        for row, file, key, text in self._written:
            store_file = StoreFile(file, text)
            memory = self._state.get(key)
            # Reading each entry back is a safeguard that would take a sixth of a large import's time.
            if len(self._written) > _FEW and key not in self._rows and memory and not memory.replaced_by:
                entry = Entry(key, 0, False, Block(0, len(text), "heading"))
                item = indexer.Parsed(file, entry, indexer.block_digest(store_file, entry), memory, 0)
            else:
                entry = Entry(key, 0, False, next(store_file.blocks()))
                item = indexer.Parsed.of(
                    store_file, entry, indexer.block_digest(store_file, entry), store_file.read(entry.block, key)[0]
                )
            parsed.append((row.rowid if row else None, item))
        kept = {rowid for rowid, _ in parsed}
        edited = {(name, key) for name in changed for key in self._drafts[name].keys}
        gone = [row for rows in self._rows.values() for row in rows if (row.file, row.key) in edited]
        with self._index.transaction():
            indexed = self._index.signatures()
            if any(indexed.get(name, "") != self._drafts[name].signature for name in changed):
                return  # another process has indexed a hand edit since, so these rows may be other entries by now
            indexer.drop(self._index, [row.rowid for row in gone if row.rowid not in kept])
            indexer.put(self._index, parsed)
            indexer.note_signatures(self._index, {name: signatures[name] for name in changed})


class EditedError(ExomemoryError):
    """A file was saved between being indexed and being read for a commit."""
