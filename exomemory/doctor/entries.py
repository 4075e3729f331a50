"""Checks of the Markdown: damaged entries, ids used twice, broken lineage, MEMORY.md, and secrets typed by hand.

Entries are read through a fresh index. A finding about a secret gives the place and the kind, never the value.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from urllib.parse import unquote

from exomemory.doctor.symptom import FIX, Symptom
from exomemory.errors import ExomemoryError
from exomemory.store import layout
from exomemory.store.commit import history
from exomemory.store.entries.draft import read_text
from exomemory.store.entries.entries import StoreFile
from exomemory.store.index.database import Index, Row
from exomemory.store.reader import Reader
from exomemory.store.store import Store
from exomemory.text.not_secret import HOW_TO_KEEP
from exomemory.text.secrets import find_secrets
from exomemory.workspace import Workspace

_METADATA = re.compile(r"<!-- refs: [^\n]*")
_FIELD_END = "\x1f"  # ends a line for the search, but not for counting lines


def damage(work: Workspace, fresh: Reader) -> Iterator[Symptom]:
    for file, line, message in fresh.read(Index.problems):
        if message.startswith("git conflict"):
            cure = "keep the lines that you want, and delete the <<<<<<<, ======= and >>>>>>> lines"
            yield Symptom("git_conflict", message, cure, work.home / file, line)
        else:
            yield Symptom("damaged_entry", message, "correct that line in an editor", work.home / file, line)


def ids(work: Workspace, fresh: Reader) -> Iterator[Symptom]:
    repair = _repair(work)
    for row, line in _located(work.home, fresh.read(lambda index: index.with_shared_id())):
        path, own = work.home / row.file, row.memory.id
        if row.shadowed:
            message = f"this is a second copy of {own}, and is ignored"
            yield Symptom("duplicate_id", message, FIX, path, line, level="note", mend=repair)
        else:  # perhaps one memory, edited on two machines: only the user can tell
            message = f"an entry that says something else has the id {row.key} too, so this one is read as {own}"
            cure = f"if both hold, write `id: {own}` in this one's comment; if not, `exomemory forget` the wrong one"
            yield Symptom("duplicate_id", message, cure, path, line)


def lineage(work: Workspace, fresh: Reader) -> Iterator[Symptom]:
    rows, known = fresh.read(lambda index: (index.with_successor(), index.ids()))
    successors = {row.memory.id: row.memory.replaced_by or "" for row in rows}
    faults = {
        key: f"{successor}, which is not in the store"
        for key, successor in successors.items()
        if successor not in known
    }
    faults |= {key: f"{successors[key]}, which in turn leads back to it" for key in _loops(successors)}
    for row, line in _located(work.home, (row for row in rows if row.memory.id in faults)):
        key = row.memory.id
        cure = f"run `exomemory restore {key}` if it still holds; if not, delete `replaced_by` from its comment"
        yield Symptom("dangling_successor", f"{key} was replaced by {faults[key]}", cure, work.home / row.file, line)


def _loops(successors: dict[str, str]) -> Iterator[str]:
    """One id of each ring of memories that retired each other, as two machines can leave after a git merge."""
    walked: dict[str, str] = {}
    for start in successors:
        key = start
        while key in successors and key not in walked:
            walked[key], key = start, successors[key]
        if walked.get(key) == start:
            yield key


def contents(work: Workspace, fresh: Reader) -> Iterator[Symptom]:
    try:
        repairs = Store(fresh).preview([], repair=True).applied
    except ExomemoryError as error:
        if error.code == "git_conflict":  # which `damage` reports
            return
        raise
    # Only a count: the repairs' reasons quote titles, and a title may be the first half of a secret.
    if lines := sum(change.reason.startswith(layout.CONTENTS) for change in repairs):
        message = f"it is out of step with the entries: {lines} line(s) to add, update or drop"
        yield Symptom("contents", message, FIX, work.home / layout.CONTENTS, mend=_repair(work))


def _repair(work: Workspace) -> Callable[[], object]:
    return lambda: work.store.commit("doctor", [], repair=True)


def _located(home: Path, rows: Iterable[Row]) -> Iterator[tuple[Row, int | None]]:
    """Each row with its line. An entry that a git merge wove into another may have none."""
    by_file = defaultdict(list)
    for row in rows:
        by_file[row.file].append(row)
    for file, wanted in by_file.items():
        store_file = StoreFile(file, read_text(layout.read(home / file) or b"")[0])
        lines, line, counted = {}, 1, 0
        for key, nth, _, block in store_file.entries():
            line, counted = line + store_file.text.count("\n", counted, block.start), block.start
            lines[key, nth] = line
        yield from ((row, lines.get((row.key, row.nth))) for row in wanted)


def secrets(work: Workspace) -> Iterator[Symptom]:
    cure = (
        "revoke it, then delete it from that line; `exomemory erase ID` destroys a whole memory, history included; "
        + HOW_TO_KEEP
    )
    for name in (*layout.scan(work.home), "config.toml"):
        for line, kind in sorted(_places(read_text(layout.read(work.home / name) or b"")[0])):
            yield Symptom("secret", f"this looks like a secret ({kind})", cure, work.home / name, line)


def _places(text: str) -> set[tuple[int, str]]:
    """The line and kind of each secret."""
    found, line, counted = set(), 1, 0
    prose = _METADATA.sub(_field_by_field, text)
    for start, _, kind in find_secrets(prose.replace(_FIELD_END, "\n")):
        line, counted = line + prose.count("\n", counted, start), start
        found.add((line, kind))
    return found


def _field_by_field(comment: re.Match[str]) -> str:
    """Metadata as prose, or a checksum or an escape near the word `password` would pass for one."""
    return unquote(comment[0].replace(" | ", _FIELD_END)).replace("\n", _FIELD_END)


def records(work: Workspace) -> Iterator[Symptom]:
    """A run's record keeps the text that the run took out, so it can hold a secret that the Markdown has lost."""
    for run in history.names(work.home):
        path, cure = work.home / run.file, f"delete this file; only the undoing of run {run.id} is lost"
        try:
            files = history.load(work.home, run)["files"]
            removed = "\n".join(splice[2] for file in files for splice in file["splices"] or ())
        except (ExomemoryError, LookupError, TypeError):
            yield Symptom("damaged_history", f"the record of run {run.id} cannot be read", cure, path)
            continue
        if kinds := ", ".join(sorted({kind for _, kind in _places(removed)})):
            message = f"the record of run {run.id} holds what looks like a secret ({kinds})"
            yield Symptom("secret", message, f"revoke it, then {cure}", path)
