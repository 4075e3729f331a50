"""Reading one followed source into the store, and noting how it stood. The caller holds `catch_up.locked`."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from exomemory.changes import Change, Op, Plan
from exomemory.errors import ExomemoryError, InputError, Notice, Problem
from exomemory.judge.protocol import Chain
from exomemory.memory import Memory
from exomemory.pipeline import proposals
from exomemory.pipeline.labelling import Labelling
from exomemory.sources.following import catch_up, files
from exomemory.sources.following.plan import SourcePlan
from exomemory.sources.following.watch import Watch
from exomemory.sources.matching.reimport import Arrival
from exomemory.store.state.readings import Erased, ErasedNotes, Readings, SourceReading
from exomemory.store.store import Commit
from exomemory.workspace import Workspace

_IDS_NAMED = 10  # in one warning


class SourceUpdate:
    """A source, read and compared with the store. Raises InputError if it cannot be read."""

    def __init__(self, work: Workspace, watch: Watch) -> None:
        self._work, self._watch = work, watch
        self._before = _as_it_stands(work, watch)  # first, so that a file which is saved meanwhile is read again
        self._files = files.read(watch)
        self._plan = work.reader.read(lambda index: SourcePlan(index, work, watch, self._files))

    @property
    def problems(self) -> list[Problem]:
        return self._files.problems

    @property
    def notes(self) -> int:
        return sum(map(len, self._files.notes.values()))

    def save(self, command: str, labelling: Labelling, run: str | None = None) -> Commit:
        """Make the changes as a run of `command`, or as more of `run`."""
        work, plan = self._work, self._plan
        labelled = zip(plan.arrivals, labelling.label_notes([each[:2] for each in plan.arrivals]), strict=True)
        arrivals = [plan.owning(each.change(self._finished(each, memory))) for each, memory in labelled]
        commit = labelling.save(command, Plan(arrivals + plan.changes, proposals.undeclined(work, plan.proposals)), run)
        if arrivals:
            work.tell_masked(plan.secrets)
        _tell_narrowed(work, commit.applied)
        if commit.stale:
            raise ExomemoryError("conflict", "some of its memories changed meanwhile; the next command tries again")
        self._save_reading()
        return commit._replace(run=commit.run or run)

    def _save_reading(self) -> None:
        ledger, watch, names = self._work.ledger, self._watch, self._plan.names
        known = [Path(watch.file(name)) for name in set(names.values())]
        unread, skipped = list[str](), list[str]()
        for path, problem in self._files.unread.items():
            (unread if any(file.is_relative_to(path) for file in known) else skipped).append(str(problem))
        signatures = watch.sign(names.values()) | self._before.signatures  # with the files that these import
        reading = self._before._replace(
            signatures=signatures, names=names, unread=unread, skipped=skipped, labels=self._plan.labels
        )
        with ledger.transaction():
            Readings(ledger).put({watch.source.key: reading})
            ErasedNotes(ledger).put({watch.source.key: Erased(self._plan.erased)})

    def _finished(self, arrival: Arrival, memory: Memory) -> Memory:
        old = next((old for old in arrival.replaces if "importance" in old.fixed), None)
        if old and "importance" not in memory.fixed:  # the user's word on a note outlasts an edit of it
            memory = replace(memory, importance=old.importance, fixed=tuple(sorted((*memory.fixed, "importance"))))
        return replace(memory, files=self._work.stamps(memory))


def take_in_unasked(work: Workspace, watch: Watch) -> bool:
    """With no model: maintenance labels what is new. Whether any memory was retired."""
    try:
        update = SourceUpdate(work, watch)
    except InputError as error:  # noted, so that it is reported without being read again until it changes
        Readings(work.ledger).put({watch.source.key: _as_it_stands(work, watch)._replace(unread=[error.message])})
        return False
    commit = update.save(catch_up.COMMAND, Labelling(work, Chain()))
    now = Readings(work.ledger).get(watch.source.key)
    told = watch.last.skipped if watch.last else []
    if untold := [reason for reason in (now.skipped if now else ()) if reason not in told]:
        work.notices.append(Notice("bad_record", untold[0]))
    return any(change.op in (Op.FORGET, Op.SUPERSEDE) for change in commit.applied)


def _as_it_stands(work: Workspace, watch: Watch) -> SourceReading:
    last = watch.last
    roots = dict.fromkeys([watch.root, *filter(os.path.isdir, last.roots if last else ())])
    return SourceReading(
        projects=watch.source.projects,
        roots=list(roots),
        signatures=watch.signatures,
        content=catch_up.content_digest(watch, watch.signatures),
        names=last.names if last else {},
        after=catch_up.last_unsettling_run(work.home),
        unread=[],
        skipped=[],
        labels=last.labels if last else {},
    )


def _tell_narrowed(work: Workspace, changes: Sequence[Change]) -> None:
    def narrows(old: Memory, new: Memory | None) -> bool:
        return bool(new and ((old.pinned and not new.pinned) or (new.project and not old.project)))

    if ids := [old.id for change in changes for old in change.before if old.active and narrows(old, change.outcome)]:
        named = " ".join(ids[:_IDS_NAMED]) + (" …" if len(ids) > _IDS_NAMED else "")
        message = f"a repository's notes are never global or pinned, so these no longer are: {named}"
        work.notices.append(Notice("now_the_repositorys", message))
