"""Reading memories: listing, searching, and following what became of one."""

import datetime
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from exomemory import arguments, limits, switch
from exomemory.changes import Change, Op
from exomemory.errors import ExomemoryError, InputError, Notice
from exomemory.memory import JudgedBy, Memory, Status
from exomemory.operations import projects
from exomemory.reasons import because
from exomemory.recall.ranking import CLOCK_SLACK_DAYS
from exomemory.recall.search import Hit, search
from exomemory.store.index.database import Index
from exomemory.store.index.selection import Selection
from exomemory.store.projects import ProjectNames
from exomemory.text.normalise import clean
from exomemory.workspace import Workspace


class Filter(NamedTuple):
    all_projects: bool = False
    kind: str | None = None
    tag: str | None = None
    project: str | None = None  # part of a project's id or folder name, or `global`
    since: datetime.date | str | None = None
    until: datetime.date | str | None = None

    def selection(self, work: Workspace, statuses: Sequence[Status]) -> Selection:
        name = clean(self.project or "")
        return Selection(
            None if self.all_projects or self.project else work.scope,
            statuses,
            arguments.kind(self.kind),
            self.tag and clean(self.tag),
            [name, *ProjectNames(work.ledger).ids_named(name)] if name else (),
            arguments.date(self.since),
            arguments.date(self.until),
        )


def memories(work: Workspace, only: Filter, *, archived: bool) -> list[Memory]:
    selection = only.selection(work, list(Status) if archived else [Status.ACTIVE])
    found, problems = work.reader.read(lambda index: (selection.memories(index), index.problems()))
    work.tell_problems(problems)
    if selection.projects is not None:
        projects.tell_unseen(work)
    return found


def recall(work: Workspace, query: str, only: Filter, *, limit: int, archived: bool, touch: bool) -> list[Hit]:
    limits.check_length("the query", query, limits.QUERY_CHARS)
    if not query.strip():
        raise InputError("empty_text", "the query is empty; `exomemory list` shows every memory")
    if limit < 1:
        raise InputError("bad_limit", f"the number of results must be 1 or more, not {limit}")
    switch.require_on(work)
    today, selection = work.today, only.selection(work, list(Status) if archived else [Status.ACTIVE, Status.EXPIRED])
    if selection.projects is None:
        selection = selection._replace(projects=switch.projects_on(work))
    semantic = work.semantic if work.home.is_dir() else None  # its cache would create the store

    def find(index: Index) -> list[Hit]:
        work.tell_problems(index.problems())
        return search(index, clean(query), selection, today=today, limit=limit, semantic=semantic)

    hits = [_with_file_warnings(work, hit) for hit in work.reader.read(find)]
    if not (only.all_projects or only.project or any(hit.clear and hit.memory.project for hit in hits)):
        projects.tell_unseen(work)
    return _touched(work, hits, today) if touch else hits


def _with_file_warnings(work: Workspace, hit: Hit) -> Hit:
    if not (hit.memory.files and work.project and hit.memory.project in (None, *work.scope)):
        return hit
    from exomemory.recall.staleness import check

    return replace(hit, warnings=hit.warnings + check(hit.memory, work.project.root))


def _touched(work: Workspace, hits: list[Hit], today: datetime.date) -> list[Hit]:
    """Add a ref to each clear match, at most once a day."""
    changes = [
        Change.update(Op.UPDATE, memory, because("recalled"), JudgedBy.USER, refs=memory.refs + 1, last_ref=today)
        for memory in (hit.memory for hit in hits if hit.clear)
        if memory.active and not _was_counted(memory, today)
    ]
    if not changes:
        return hits
    try:
        used = {change.result: change.after[0] for change in work.store.commit("recall", changes).applied}
    except ExomemoryError as error:
        work.notices.append(Notice(error.code, f"this recall was not counted as a use: {error.message}"))
        return hits
    return [replace(hit, memory=used.get(hit.memory.id, hit.memory)) for hit in hits]


def _was_counted(memory: Memory, today: datetime.date) -> bool:
    """A last use in the future came from a wrong clock, and is replaced; unless it is this clock that is behind."""
    if not (memory.refs and memory.last_ref and memory.last_ref >= today):
        return False
    is_behind = memory.date is not None and today < memory.date
    return is_behind or (memory.last_ref - today).days <= CLOCK_SLACK_DAYS


class Lineage(NamedTuple):
    sources: list[Memory]  # what was merged into it or replaced by it, the nearest first
    successors: list[Memory]  # what it lives on in, ending with the latest


def lineage(index: Index, memory: Memory) -> Lineage:
    seen = {memory.id}
    sources: list[Memory] = []
    generation = [memory]
    while generation:
        rows = index.rows_with("replaced_by", [member.id for member in generation])
        generation = [row.memory for row in rows if not row.shadowed and row.memory.id not in seen]
        seen.update(member.id for member in generation)
        sources += generation
    successors = []
    while memory.replaced_by and memory.replaced_by not in seen and (heir := index.get(memory.replaced_by)):
        seen.add(heir.id)
        successors.append(memory := heir)
    return Lineage(sources, successors)
