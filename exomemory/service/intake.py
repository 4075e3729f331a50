"""Many notes at once: importing them, or only classifying them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from exomemory.changes import Change, Op
from exomemory.errors import InputError, Notice, Problem
from exomemory.formats import detect
from exomemory.formats.claude_code import auto_memory_folder
from exomemory.formats.jsonfile import JsonFile
from exomemory.formats.record import BadRecord, field_name, to_note
from exomemory.formats.textfile import TextFile
from exomemory.memory import JudgedBy, Kind, Memory
from exomemory.note import Note
from exomemory.pipeline import drafting
from exomemory.pipeline.repeating import is_repeat
from exomemory.project import find_checkout
from exomemory.service import arguments
from exomemory.service.labelling import Labelling
from exomemory.service.workspace import Workspace
from exomemory.store import layout
from exomemory.store.index.database import Index
from exomemory.store.index.indexer import repeat_digest
from exomemory.store.reader import Reader


@dataclass(frozen=True)
class Imported:
    added: int
    duplicates: int
    problems: tuple[Problem, ...]
    run: str | None = None

    def to_json(self) -> dict[str, Any]:
        problems = [problem._asdict() for problem in self.problems]
        return {"added": self.added, "duplicates": self.duplicates, "problems": problems, "run": self.run}


@dataclass(frozen=True)
class Classified:
    kind: Kind
    importance: int
    judged_by: JudgedBy

    def to_json(self) -> dict[str, Any]:
        return {"kind": self.kind.value, "importance": self.importance, "judged_by": self.judged_by.value}


def classify(work: Workspace, texts: Sequence[str]) -> list[Classified]:
    drafts = [drafting.draft(Note(arguments.text(text)), None, work.today) for text in texts]
    return [
        Classified(memory.kind, memory.importance, memory.judged_by)
        for memory in Labelling.of_many(work, keep=False).label(drafts)
    ]


def read_texts(path: Path) -> list[str]:
    """The text of each record of a JSON Lines file. Any fault is an error, since results are matched by position."""
    records = JsonFile(TextFile(path.absolute()))
    texts = []
    for number, span in enumerate(records.spans):
        try:
            record = {key: value for key, value in records.load(number).items() if field_name(key) == "text"}
            texts.append(to_note(record).text)
        except BadRecord as error:
            raise InputError("bad_record", str(records.file.problem(span.line, str(error)))) from error
    return texts


def auto_memory(cwd: Path) -> Path:
    """Where Claude Code keeps this project's auto memory, if it has any."""
    checkout = find_checkout(cwd)
    return auto_memory_folder(checkout.main if checkout else cwd)


def read_store(path: Path) -> tuple[list[Memory], list[Problem]]:
    """Every memory of another store, read without leaving an index in it."""
    reader = Reader(path, on_disk=False)
    try:
        memories, problems = reader.read(lambda index: (index.memories(archived=True), index.problems()))
    finally:
        reader.close()
    return memories, [problem._replace(file=str(path / problem.file)) for problem in problems]


def read_notes(path: Path) -> tuple[list[Note], list[Problem]]:
    if not layout.is_store(path):
        source = detect.read(path)
        return source.notes, source.problems
    memories, problems = read_store(path)
    shared = [field.name for field in fields(Note) if field.name not in ("scoped", "lasting")]
    return [Note(scoped=True, **{name: getattr(memory, name) for name in shared}) for memory in memories], problems


def import_from(work: Workspace, path: Path, *, dry_run: bool, to_global: bool) -> Imported:
    notes, problems = read_notes(path)
    if problems and not notes:
        more = f" (and {len(problems) - 1} more)" if problems[1:] else ""
        raise InputError("bad_record", f"nothing to import: {problems[0]}{more}")
    notes = mask_all(work, notes)
    fresh = work.reader.read(lambda index: _unknown(index, work, notes, None if to_global else work.project_id))
    if dry_run:
        return Imported(len(fresh), len(notes) - len(fresh), tuple(problems))
    unjudged = [memory for note, memory in fresh if memory.judged_by is JudgedBy.RULES and note.judged_by is None]
    labelling = Labelling.of_many(work, keep=True)
    labelled = {memory.id: memory for memory in labelling.label(unjudged)}
    memories = [drafting.kept_from_fading(note, labelled.get(memory.id, memory)) for note, memory in fresh]
    if work.project:
        memories = [replace(m, files=files) if not m.files and (files := work.stamps(m)) else m for m in memories]
    commit = work.store.commit("import", [Change(Op.ADD, "imported", m.judged_by, (), (m,)) for m in memories])
    labelling.after_saving({change.after[0].id: change.after[0] for change in commit.applied}, "import", commit.run)
    return Imported(len(commit.applied), len(notes) - len(commit.applied), tuple(problems), commit.run)


def mask_all(work: Workspace, notes: Sequence[Note]) -> list[Note]:
    masked = [drafting.masked(note) for note in notes]
    work.tell_masked(kind for _, kinds in masked for kind in kinds)
    return [note for note, _ in masked]


def _unknown(index: Index, work: Workspace, notes: Sequence[Note], project: str | None) -> list[tuple[Note, Memory]]:
    """The notes that the store has never held, archive included, each as a memory with an id of its own."""
    today = work.today
    drafts = [(note, drafting.draft(note, project, today), repeat_digest(note.text)) for note in notes]
    taken = index.ids()
    known: dict[str, list[Memory]] = defaultdict(list)
    for row in index.rows_with("repeat", {key for _, _, key in drafts}):
        known[repeat_digest(row.memory.text)].append(row.memory)
    fresh = []
    for note, memory, key in drafts:
        # Another tool's ids ("1", "2") say nothing. Ours say that the memory was here, even if it was edited since.
        scope, dated = work.seen_with(memory), note.date is not None
        twins = [m for m in known.get(key, ()) if m.project in scope and is_repeat(memory, m, dated=dated)]
        if twins and note.pinned and not note.exported and not any(twin.pinned for twin in twins):
            message = f"a pinned note repeats {twins[0].id}, which stays unpinned; `exomemory pin` pins it"
            work.notices.append(Notice("pin_not_imported", message))
        if twins or (memory.id in taken and (note.exported or not note.id)):
            continue
        memory = drafting.with_free_id(memory, taken)
        taken.add(memory.id)
        if not note.exported:  # an export may rightly hold a memory beside its archived repeats
            known[key].append(memory if note.kind or not note.date else replace(memory, kind=Kind.EPISODE))
        fresh.append((note, memory))
    return fresh
