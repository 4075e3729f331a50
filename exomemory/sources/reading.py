"""From a path to drafts of memories: its notes, without their secrets, and dated."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from datetime import date
from pathlib import Path

from exomemory.errors import Notice, Problem
from exomemory.memory import Memory
from exomemory.note import Note
from exomemory.pipeline.saving import drafting
from exomemory.sources.formats.paths import PassedOver
from exomemory.sources.matching.one_file import Arrival
from exomemory.store.reader import Reader
from exomemory.text.normalise import clean
from exomemory.text.secrets import mask
from exomemory.workspace import Workspace

_PATHS_NAMED = 5  # for each reason


def read_store(path: Path) -> tuple[list[Memory], list[Problem]]:
    """Every memory of another store, read without leaving an index in it."""
    reader = Reader(path, on_disk=False)
    try:
        memories, problems = reader.read(lambda index: (index.memories(archived=True), index.problems()))
    finally:
        reader.close()
    return memories, [problem._replace(file=str(path / problem.file)) for problem in problems]


def as_notes(memories: Sequence[Memory]) -> list[Note]:
    """Another store's memories, as its export would be read."""
    names = {field.name for field in fields(Note)} & {field.name for field in fields(Memory)}
    return [Note(scoped=True, **{name: getattr(memory, name) for name in names}) for memory in memories]


def source_of(path: str) -> str:
    """A file's path, as a memory gives it."""
    return mask(clean(path)).text


def masked(notes: Sequence[Note]) -> tuple[list[Note], dict[int, tuple[str, ...]]]:
    """The notes without their secrets and, by position, the kinds of secret that some of them had."""
    results = list(map(drafting.masked, notes))
    return [note for note, _ in results], {at: kinds for at, (_, kinds) in enumerate(results) if kinds}


def mask_all(work: Workspace, notes: Sequence[Note], files: Sequence[str], path: Path) -> list[Note]:
    """`files` has the file that each note is in, or is empty if all are in `path`."""
    safe, secrets = masked(notes)
    holders = dict.fromkeys(source_of(files[at] if files else str(path)) for at in secrets)
    work.tell_masked((kind for kinds in secrets.values() for kind in kinds), list(holders))
    return safe


def tell_passed_over(work: Workspace, found: Sequence[PassedOver]) -> None:
    for reason in dict.fromkeys(each.reason for each in found):
        paths = sorted(source_of(each.path) for each in found if each.reason == reason)
        more = f" and {len(paths) - _PATHS_NAMED:,} more" if paths[_PATHS_NAMED:] else ""
        work.notices.append(Notice("passed_over", f"passed over ({reason}): {', '.join(paths[:_PATHS_NAMED])}{more}"))


def drafted(note: Note, project: str | None, today: date, days: Mapping[str, date]) -> Arrival:
    """`days` has the date of each file, by its source, for the notes that state none."""
    draft = drafting.draft(note, project, today)
    if not note.date and (day := days.get(note.source or "")):
        # An imported episode expires when it has gone unused, and that time is counted from the import.
        draft = replace(draft, date=day, last_ref=day if draft.followed else draft.last_ref)
    return Arrival(note, draft)
