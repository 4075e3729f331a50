"""Many notes at once: importing them, or only classifying them."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import starmap
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

from exomemory import arguments
from exomemory.changes import Change, Op, Plan
from exomemory.errors import InputError, Notice, Problem
from exomemory.memory import JudgedBy, Kind, Memory
from exomemory.note import Contents, Note
from exomemory.pipeline import drafting, proposals
from exomemory.pipeline.labelling import Labelling
from exomemory.sources import reading
from exomemory.sources.formats import pieces
from exomemory.sources.formats.jsonl import JsonFile
from exomemory.sources.formats.paths import PassedOver
from exomemory.sources.formats.record import BadRecord, text_key, to_note
from exomemory.sources.formats.source import TextFile
from exomemory.sources.matching.one_file import Matching, is_retirement, retirement
from exomemory.sources.matching.plan import Input, match
from exomemory.store import layout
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


def import_from(
    work: Workspace, path: Path, *, dry_run: bool, to_global: bool, exclude: Sequence[str] = ()
) -> Imported:
    with suppress(MemoryError):  # the error is raised outside, once what was read has been freed
        return _import(work, path, exclude, dry_run=dry_run, to_global=to_global)
    raise InputError("too_long", f"{path} does not fit in this machine's free memory; split it")


def _import(work: Workspace, path: Path, exclude: Sequence[str], *, dry_run: bool, to_global: bool) -> Imported:
    """A large input comes in pieces. Each is saved before the next is read, and together they are one run."""
    done = Imported(0, 0, ())
    for read in _read(path, exclude):
        reading.tell_passed_over(work, read.passed_over)
        given = _drafted(work, path, read, to_global=to_global)
        done = _import_piece(work, given, replace(done, problems=(*done.problems, *read.problems)), dry_run=dry_run)
    return done


class _Read(NamedTuple):
    notes: list[Note]
    files: list[str]
    contents: dict[str, Contents]
    problems: list[Problem]
    passed_over: list[PassedOver]


def _read(path: Path, exclude: Sequence[str]) -> Iterator[_Read]:
    if layout.is_store(path):
        memories, problems = reading.read_store(path)
        yield _Read(reading.as_notes(memories), [], {}, problems, [])
    else:  # a loop variable would keep each piece's whole text in memory while its notes are saved
        yield from starmap(_Read, map(attrgetter(*_Read._fields), pieces.read(path, exclude)))


def _drafted(work: Workspace, path: Path, read: _Read, *, to_global: bool) -> Input:
    undated = {n.source: read.contents[n.source] for n in read.notes if not n.date and n.source in read.contents}
    project, today = None if to_global else work.project_id, work.today
    days = {reading.source_of(file): day for file, day in reading.file_dates(undated, today).items()}
    notes = reading.mask_all(work, read.notes, read.files, path)
    return Input(
        notes=[reading.drafted(note, project, today, days) for note in notes],
        files={reading.source_of(file): each for file, each in read.contents.items()},
        projects=(None,) if to_global else (None, *work.scope),
        folder=path.resolve() if path.is_dir() else None,
    )


def _import_piece(work: Workspace, given: Input, done: Imported, *, dry_run: bool) -> Imported:
    """Returns `done`, with what this piece adds to it."""
    plan = work.reader.read(lambda index: match(index, work, given))
    if done.problems and not (given.notes or plan.gone or done.added or done.duplicates):
        more = f" (and {len(done.problems) - 1} more)" if done.problems[1:] else ""
        raise InputError("bad_record", f"nothing to import: {done.problems[0]}{more}")
    if dry_run:
        made, run = [each.change(each.draft) for each in plan.arrivals] + plan.changes, None
    else:
        made, run = _save(work, plan, done.run)
    waiting = proposals.undeclined(work, map(retirement, plan.gone))
    if not dry_run:
        _propose(work, waiting, given.files)
    _tell_leftovers(work, plan.leftovers)
    _tell_erased(work, len(plan.erased))
    ops = Counter(change.op for change in made)
    added, replaced = ops[Op.ADD] + ops[Op.RESTORE], ops[Op.SUPERSEDE]
    return Imported(
        added=done.added + added,
        duplicates=done.duplicates + len(given.notes) - added - replaced,
        problems=done.problems,
        run=run or done.run,
        replaced=done.replaced + replaced,
        updated=done.updated + ops[Op.UPDATE],
        proposals=(*done.proposals, *waiting),
    )


def _save(work: Workspace, plan: Matching, run: str | None) -> tuple[list[Change], str | None]:
    """The changes that were made, and their run."""
    labelling = Labelling.of_many(work, keep=True)
    changes = []
    for each, memory in zip(plan.arrivals, labelling.label_notes([each[:2] for each in plan.arrivals]), strict=True):
        files = () if memory.files else work.stamps(memory)
        changes.append(each.change(replace(memory, files=files) if files else memory))
    commit = labelling.save("import", Plan(changes + plan.changes), run)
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


def _tell_erased(work: Workspace, count: int) -> None:
    if count:
        message = f"{count} note(s) were left out because they were erased here; `exomemory remember` saves one again"
        work.notices.append(Notice("stays_erased", message))


def _tell_leftovers(work: Workspace, leftovers: Sequence[Memory]) -> None:
    if leftovers:
        ids = " ".join(memory.id for memory in leftovers[:_LEFTOVERS_NAMED])
        more = " …" if len(leftovers) > _LEFTOVERS_NAMED else ""
        message = (
            f"{len(leftovers)} memories from an earlier import are only labels, comments or index lines; "
            f"`exomemory forget ID` archives one: {ids}{more}"
        )
        work.notices.append(Notice("not_a_note", message))
