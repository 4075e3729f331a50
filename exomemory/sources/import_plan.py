"""Sorts the notes of an import into those that the store holds, those that change a memory, and those that are new."""

import os
from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from exomemory.errors import Notice
from exomemory.events import same_event
from exomemory.memory import Kind, Memory
from exomemory.note import Contents, Note
from exomemory.pipeline.saving import drafting
from exomemory.sources.formats.paths import is_gone
from exomemory.sources.matching.reimport import Arrival, Reimport, reimport
from exomemory.store.index.database import Index
from exomemory.store.index.indexer import repeat_digest
from exomemory.store.index.sources import from_files, source_files
from exomemory.text.normalise import clean
from exomemory.text.secrets import holds_mask, mask
from exomemory.workspace import Workspace

_NOTES_OF_A_COPY = 3  # two files of one name may share fewer notes than this by chance


def match(
    index: Index, work: Workspace, notes: Sequence[Note], contents: Mapping[str, Contents], path: Path, to_global: bool
) -> Reimport:
    """`notes` were read from `path` and are masked. Each arrival of the result has an id that is free."""
    project, today = None if to_global else work.project_id, work.today
    files = {mask(clean(source)).text: each for source, each in contents.items()}  # as a memory names its source
    by_file: dict[str | None, list[Arrival]] = defaultdict(list)
    for note in notes:
        by_file[note.source if note.source in files else None].append(
            Arrival(note, drafting.draft(note, project, today))
        )
    result = Reimport(by_file.pop(None, []))
    stored = source_files(index) if files else set()
    if path.is_dir():
        inside = (source for source in stored - files.keys() if source.startswith(f"{path.resolve()}{os.sep}"))
        files |= {source: Contents("") for source in inside if _was_deleted(source)}
    scope = (None,) if to_global else (None, *work.scope)
    for plan in _plans(index, by_file, files, stored, scope):
        result.extend(plan)
    order = {id(note): at for at, note in enumerate(notes)}
    result.arrivals = list(_unknown(index, work, sorted(result.arrivals, key=lambda new: order[id(new.note)]), files))
    return result


def _plans(
    index: Index,
    by_file: Mapping[str | None, list[Arrival]],
    files: Mapping[str, Contents],
    stored: set[str],
    scope: Container[str | None],
) -> Iterator[Reimport]:
    """A plan for each file. One that the store has not seen may be another that was moved, or checked out again."""
    names = {os.path.basename(source) for source in files.keys() - stored}
    namesakes: dict[str, list[str]] = defaultdict(list)
    for source in sorted(stored - files.keys()):
        namesakes[os.path.basename(source)].append(source)
    wanted = [*(stored & files.keys()), *(source for name in names for source in namesakes[name])]
    earlier: dict[str | None, list[Memory]] = defaultdict(list)
    for memory in from_files(index, wanted) if wanted else ():
        if memory.project in scope:
            earlier[memory.source].append(memory)
    for source, contents in files.items():
        notes = by_file.get(source, [])
        plan = reimport(notes, earlier[source], contents)
        for other in namesakes[os.path.basename(source)] if not earlier[source] else ():
            gone = _was_deleted(other)
            if gone or len(earlier[other]) >= _NOTES_OF_A_COPY:
                kept = [each._replace(draft=replace(each.draft, source=source if gone else other)) for each in notes]
                if earlier[other] and (trial := reimport(kept, earlier[other], contents)).loses_nothing:
                    plan, earlier[other] = trial, []
                    break
        yield plan


def _was_deleted(source: str) -> bool:
    """A path with a mask in it never existed, so its absence says nothing."""
    return is_gone(source) and not holds_mask(source)


def _unknown(index: Index, work: Workspace, arrivals: Sequence[Arrival], files: Container[str]) -> Iterator[Arrival]:
    """Without those that repeat a memory from anywhere, archive included, or an earlier note."""
    keys = [(repeat_digest(each.draft.text), each.draft.stated_context) for each in arrivals]
    taken = index.ids()
    known: dict[object, list[Memory]] = defaultdict(list)
    for row in index.rows_with("repeat", {text for text, _ in keys}):
        known[repeat_digest(row.memory.text), row.memory.stated_context].append(row.memory)
    for (note, memory, replaces), key in zip(arrivals, keys, strict=True):
        scope, masked, compared = work.seen_with(memory), holds_mask(memory.content), note.source in files
        twins = (m for m in known.get(key, ()) if m.project in scope and (not note.date or same_event(memory, m)))
        if masked:  # the values may have differed, so a memory stands for only one note, of its own source
            twins = (m for m in twins if m.source == memory.source and not compared)
        if twin := None if replaces else next(twins, None):
            if note.pinned and not note.exported and not any(m.pinned for m in (twin, *twins)):
                message = f"a pinned note repeats {twin.id}, which stays unpinned; `exomemory pin` pins it"
                work.notices.append(Notice("pin_not_imported", message))
            if masked:
                known[key].remove(twin)
            continue
        # Another tool's ids ("1", "2") say nothing. Ours say that the memory was here, even if it was edited since.
        if memory.id in taken and (note.exported or not (note.id or masked or compared)):
            continue
        memory = drafting.with_free_id(memory, taken)
        taken.add(memory.id)
        if not note.exported and not masked:  # an export may rightly hold a memory beside its archived repeats
            known[key].append(memory if note.kind or not note.date else replace(memory, kind=Kind.EPISODE))
        yield Arrival(note, memory, replaces)
