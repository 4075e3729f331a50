"""The Markdown: damaged entries, ids used twice, broken lineage, and MEMORY.md. Read through a fresh index."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from exomemory.doctor.symptom import FIX, Symptom
from exomemory.errors import ExomemoryError
from exomemory.store import layout
from exomemory.store.entries.draft import read_text
from exomemory.store.entries.entries import StoreFile
from exomemory.store.index.database import Index, Row
from exomemory.store.reader import Reader
from exomemory.store.store import Store
from exomemory.workspace import Workspace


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
    heirs = {row.memory.id: row.memory.replaced_by or "" for row in rows}
    faults = {key: f"{heir}, which is not in the store" for key, heir in heirs.items() if heir not in known}
    faults |= {key: f"{heirs[key]}, which in turn leads back to it" for key in _loops(heirs)}
    for row, line in _located(work.home, (row for row in rows if row.memory.id in faults)):
        key = row.memory.id
        cure = f"run `exomemory restore {key}` if it still holds; if not, delete `replaced_by` from its comment"
        yield Symptom("dangling_successor", f"{key} was replaced by {faults[key]}", cure, work.home / row.file, line)


def _loops(heirs: dict[str, str]) -> Iterator[str]:
    """One id of each ring of memories that retired each other, as two machines can leave after a git merge."""
    walked: dict[str, str] = {}
    for start in heirs:
        key = start
        while key in heirs and key not in walked:
            walked[key], key = start, heirs[key]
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
        page = StoreFile(file, read_text(layout.read(home / file) or b"")[0])
        lines, line, counted = {}, 1, 0
        for key, nth, _, block in page.entries():
            line, counted = line + page.text.count("\n", counted, block.start), block.start
            lines[key, nth] = line
        yield from ((row, lines.get((row.key, row.nth))) for row in wanted)
