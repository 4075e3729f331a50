"""Many notes at once: importing them, or only classifying them."""

from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from exomemory import arguments
from exomemory.changes import Change, Op, Plan
from exomemory.errors import InputError, Notice, Problem
from exomemory.memory import JudgedBy, Kind, Memory
from exomemory.note import Contents, Note
from exomemory.pipeline import proposals
from exomemory.pipeline.labelling import Labelling
from exomemory.pipeline.saving import drafting
from exomemory.sources.formats import detect
from exomemory.sources.formats.jsonfile import JsonFile
from exomemory.sources.formats.record import BadRecord, text_key, to_note
from exomemory.sources.formats.textfile import TextFile
from exomemory.sources.import_plan import match
from exomemory.sources.matching.reimport import Reimport, is_retirement
from exomemory.store import layout
from exomemory.store.reader import Reader
from exomemory.workspace import Workspace

_LEFTOVERS_NAMED = 10


@dataclass(frozen=True)
class Imported:
    added: int
    duplicates: int
    problems: tuple[Problem, ...]
    run: str | None = None
    replaced: int = 0  # notes that have changed, and took the place of their memories
    updated: int = 0  # of the duplicates, those whose memories gained context
    proposals: tuple[Change, ...] = ()  # to retire the memories whose lines have left their files

    def to_json(self) -> dict[str, Any]:
        return {
            "added": self.added,
            "duplicates": self.duplicates,
            "problems": [problem._asdict() for problem in self.problems],
            "run": self.run,
            "replaced": self.replaced,
            "updated": self.updated,
            "proposals": [change.to_json() for change in self.proposals],
        }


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
            record = records.load(number)
            texts.append(to_note({"text": record[key]} if (key := text_key(record)) in record else {}).text)
        except BadRecord as error:
            raise InputError("bad_record", str(records.file.problem(span.line, str(error)))) from error
    return texts


def read_store(path: Path) -> tuple[list[Memory], list[Problem]]:
    """Every memory of another store, read without leaving an index in it."""
    reader = Reader(path, on_disk=False)
    try:
        memories, problems = reader.read(lambda index: (index.memories(archived=True), index.problems()))
    finally:
        reader.close()
    return memories, [problem._replace(file=str(path / problem.file)) for problem in problems]


def read_notes(path: Path) -> tuple[list[Note], list[Problem], dict[str, Contents]]:
    if not layout.is_store(path):
        source = detect.read(path)
        return source.notes, source.problems, source.contents
    memories, problems = read_store(path)
    shared = [field.name for field in fields(Note) if field.name not in ("scoped", "lasting")]
    notes = [Note(scoped=True, **{name: getattr(memory, name) for name in shared}) for memory in memories]
    return notes, problems, {}


def import_from(work: Workspace, path: Path, *, dry_run: bool, to_global: bool) -> Imported:
    with suppress(MemoryError):  # the error is raised outside, once what was read has been freed
        return _import(work, path, dry_run=dry_run, to_global=to_global)
    raise InputError("too_long", f"{path} does not fit in this machine's free memory; split it")


def _import(work: Workspace, path: Path, *, dry_run: bool, to_global: bool) -> Imported:
    notes, problems, contents = read_notes(path)
    notes = mask_all(work, notes)
    plan = work.reader.read(lambda index: match(index, work, notes, contents, path, to_global))
    if problems and not notes and not plan.retirements:
        more = f" (and {len(problems) - 1} more)" if problems[1:] else ""
        raise InputError("bad_record", f"nothing to import: {problems[0]}{more}")
    if dry_run:
        made, run = [each.change(each.draft) for each in plan.arrivals] + plan.changes, None
    else:
        made, run = _save(work, plan)
    waiting = proposals.undeclined(work, plan.retirements)
    if not dry_run:
        _propose(work, waiting, contents)
    _tell_leftovers(work, plan.leftovers)
    ops = Counter(change.op for change in made)
    added, replaced, updated = ops[Op.ADD] + ops[Op.RESTORE], ops[Op.SUPERSEDE], ops[Op.UPDATE]
    known = len(notes) - added - replaced
    return Imported(added, known, tuple(problems), run, replaced, updated, tuple(waiting))


def _save(work: Workspace, plan: Reimport) -> tuple[list[Change], str | None]:
    """The changes that were made, and their run."""
    labelling = Labelling.of_many(work, keep=True)
    changes = []
    for each, memory in zip(plan.arrivals, labelling.label_notes([each[:2] for each in plan.arrivals]), strict=True):
        files = () if memory.files else work.stamps(memory)
        changes.append(each.change(replace(memory, files=files) if files else memory))
    commit = labelling.save("import", Plan(changes + plan.changes))
    if any(change.before for change in commit.stale):
        work.notices.append(Notice("conflict", "some memories changed during the import, and were left; run it again"))
    return commit.applied, commit.run


def _propose(work: Workspace, retirements: Sequence[Change], files: Collection[str]) -> None:
    """`retirements` take the place of any that wait about these files, whose lines may have come back."""
    still = {change.id for change in retirements}
    earlier = filter(is_retirement, proposals.waiting(work) if files else ())
    if outdated := [change for change in earlier if change.before[0].source in files and change.id not in still]:
        proposals.drop(work, outdated)
    proposals.keep(work, retirements)


def _tell_leftovers(work: Workspace, leftovers: Sequence[Memory]) -> None:
    if leftovers:
        ids = " ".join(memory.id for memory in leftovers[:_LEFTOVERS_NAMED])
        more = " …" if len(leftovers) > _LEFTOVERS_NAMED else ""
        message = (
            f"{len(leftovers)} memories from an earlier import are only labels, comments or index lines; "
            f"`exomemory forget ID` archives one: {ids}{more}"
        )
        work.notices.append(Notice("not_a_note", message))


def mask_all(work: Workspace, notes: Sequence[Note]) -> list[Note]:
    masked = [drafting.masked(note) for note in notes]
    work.tell_masked(kind for _, kinds in masked for kind in kinds)
    return [note for note, _ in masked]
