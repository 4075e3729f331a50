"""Reading the changed files of one followed source into the store. The caller holds `watch.locked`."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from datetime import date
from functools import cache
from pathlib import Path

from exomemory.changes import Change, Op, Plan
from exomemory.errors import ExomemoryError, InputError, Notice, Problem
from exomemory.judge.protocol import Chain
from exomemory.memory import JudgedBy, Memory, Origin
from exomemory.note import Contents
from exomemory.pipeline import proposals
from exomemory.pipeline.labelling import Labelling
from exomemory.project import Checkout, find_checkout
from exomemory.reasons import because
from exomemory.sources import reading
from exomemory.sources.following import files, news
from exomemory.sources.following.changed import COMMAND, Changed, digests
from exomemory.sources.following.watch import Watch, name_in
from exomemory.sources.formats.paths import PassedOver, file_name, is_gone
from exomemory.sources.matching.one_file import Arrival, Matching, line_keys, retirement
from exomemory.sources.matching.plan import Input, match
from exomemory.store.index.selection import from_files
from exomemory.store.projects import current_project
from exomemory.store.state.readings import FolderPages, SeenPages
from exomemory.store.store import Commit
from exomemory.text.normalise import digest
from exomemory.workspace import Workspace

_IDS_NAMED = 10  # in one warning


class SourceUpdate:
    """The files that have `changed`, read and ready to be saved. Raises InputError if the source cannot be read."""

    def __init__(self, work: Workspace, watch: Watch, changed: Changed) -> None:
        self._work, self._watch, self._changed = work, watch, changed
        self._pages = FolderPages(work.ledger).get(watch.source.key) if changed.names is not None else None
        self._files = files.read(watch, changed.names, self._pages)
        self._check_not_emptied()
        self._sources = {path: reading.source_of(path) for path in self._files.contents}
        self._notes = self._drafted()
        self._names = {**changed.now.names, **{source: watch.name(path) for path, source in self._sources.items()}}
        topics = (source for path, source in self._sources.items() if self._files.contents[path].is_one_note)
        self._topics = {self._names[source]: each.draft for source in topics for each in self._notes[source]}
        self._given = self._input()

    @property
    def problems(self) -> list[Problem]:
        return self._files.problems

    @property
    def passed_over(self) -> list[PassedOver]:
        return self._files.passed_over

    @property
    def notes(self) -> int:
        return len(self._given.notes)

    def _check_not_emptied(self) -> None:
        """A disk that is not mounted leaves an empty folder behind, and that is no deletion."""
        watch, last = self._watch, self._watch.last
        if last and watch.folder and not watch.walked[0]:
            memories = followed_memories(self._work, last.names, last.projects)
            if sum(memory.active for memory in memories) > 1:
                raise InputError("source_empty", f"{watch.path} has become empty")

    def _drafted(self) -> dict[str, list[Arrival]]:
        work, found = self._work, self._files
        holders = [path for path, notes in found.notes.items() for _ in notes]
        notes, secrets = reading.masked([note for notes in found.notes.values() for note in notes])
        self._secrets = {id(notes[at]): kinds for at, kinds in secrets.items()}
        undated = {path: found.contents[path] for path, note in zip(holders, notes, strict=True) if not note.date}
        days = {self._sources[path]: day for path, day in reading.file_dates(undated, work.today).items()}
        drafted = defaultdict(list)
        for path, note in zip(holders, notes, strict=True):
            drafted[self._sources[path]].append(reading.drafted(note, self._watch.source.project, work.today, days))
        return drafted

    def _input(self) -> Input:
        watch, source, first = self._watch, self._watch.source, self._watch.last is None
        contents = {self._sources[path]: each for path, each in self._files.contents.items()}
        current = {self._names[each]: each for each in contents}
        known = set(self._names.values())
        for name in known - current.keys() - self._files.unchanged:
            suspect = self._changed.names is None or name in self._changed.names or name in watch.signatures
            if suspect and self._files.has_lost(watch.file(name)):
                current[name] = reading.source_of(watch.file(name))
                contents[current[name]] = Contents("")
                self._names.setdefault(current[name], name)
        # Following for every project takes over what was imported into this one.
        here = self._work.scope if watch.is_visible and (source.project or first) else ()
        return Input(
            notes=[each for notes in self._notes.values() for each in notes],
            files=contents,
            projects={None, *source.projects, *here},
            folder=watch.folder if first else None,
            following=True,
            takes_over=first,
            aliases={path: current.get(name, path) for path, name in self._names.items()},
            is_checkout_of=self._checkout_test(),
        )

    def _checkout_test(self) -> Callable[[str, str], bool]:
        watch = self._watch

        @cache
        def is_this_project(checkout: Checkout) -> bool:
            project = current_project(self._work.ledger, checkout.root)
            return bool(project and not set(project.ids).isdisjoint(watch.source.projects))

        def test(path: str, file: str) -> bool:
            name = self._names[file]
            whole, end = path.replace("\\", "/"), name.replace("\\", "/")
            if not watch.source.in_any_checkout or not whole.endswith(f"/{end}"):
                return False
            if os.path.isdir(path[: -len(name)]) and (theirs := find_checkout(Path(path).parent)):
                return name_in(str(theirs.root), path) == name and is_this_project(theirs)
            # On another machine, a bare CLAUDE.md may be a subfolder's, unless its folder is named as this checkout is.
            return "/" in end or whole.endswith(f"/{file_name(watch.root)}/{end}")

        return test

    def save(self, command: str, labelling: Labelling, run: str | None = None) -> Commit:
        """Make the changes as a run of `command`, or as more of `run`."""
        work = self._work
        matching = work.reader.read(lambda index: match(index, work, self._given))
        for file, memories in matching.earlier.items():
            name = self._names.get(file) or self._watch.name(file)
            self._names |= {memory.source: name for memory in memories if memory.source}
        labelled = labelling.label_notes([each[:2] for each in matching.arrivals])
        stamped = (replace(memory, files=work.stamps(memory)) for memory in labelled)
        changes = [each.change(memory) for each, memory in zip(matching.arrivals, stamped, strict=True)]
        departures, merged = self._departures(matching)
        changes += [*matching.changes, *self._adoptions(matching, [*changes, *departures])]
        changes = [
            change for change in (*map(self._marked_as_followed, changes), *departures) if change.before != change.after
        ]
        commit = labelling.save(command, Plan(changes, proposals.undeclined(work, merged)), run)
        self._tell(matching, commit.applied)
        if commit.stale:
            raise ExomemoryError("conflict", "some of its memories changed meanwhile; the next command tries again")
        self._save_reading(matching)
        return commit._replace(run=commit.run or run)

    def _departures(self, matching: Matching) -> tuple[list[Change], list[Change]]:
        """What becomes of the memories that no note accounts for, and the proposals for those that were merged."""
        if self._files.is_partial:
            return [], []
        today, revived = self._work.today, self._changed.revived
        owned = filter(self._given.owns, (*matching.gone, *matching.leftovers))
        changes = [release(old, today) if old.id in revived else retirement(old) for old in owned]
        return changes, [retirement(old) for old in matching.gone if old.derived]

    def _adoptions(self, matching: Matching, others: Sequence[Change]) -> Iterator[Change]:
        """A memory that was imported is followed from now on, unless the user has reworded or merged it."""
        touched = {key for change in (*matching.changes, *others) for key in change.ids}
        for file, memories in matching.earlier.items():
            held = {line_keys(each.draft.text) for each in self._notes.get(file, ())}
            for old in memories:
                if old.active and old.id not in touched and line_keys(old.text) in held:
                    yield Change.update(Op.UPDATE, old, because("follows_file"), JudgedBy.RULES, source=file)

    def _marked_as_followed(self, change: Change) -> Change:
        """`change`, with each memory that is active afterwards marked as belonging to this source."""
        source, before = self._watch.source, {old.id: old for old in change.before}

        def owned(new: Memory) -> Memory:
            old = before.get(new.id)
            if old and not old.followed and old.derived:
                return new
            if old and old.followed and self._is_same_file(old.source, new.source):
                new = replace(new, source=old.source)
            new = self._relabelled(new) if old else new
            stays_global = not new.project and not source.root  # a repository's notes are never global
            project = None if source.project is None or stays_global else new.project or source.project
            return replace(new, origin=source.origin, project=project, pinned=new.pinned and not source.root)

        return replace(change, after=tuple(owned(new) if new.active else new for new in change.after))

    def _relabelled(self, memory: Memory) -> Memory:
        """With the labels that its file has changed since the last reading. Others may be the user's or a judge's."""
        name = self._names.get(memory.source or "", "")
        before, draft = self._changed.now.labels.get(name), self._topics.get(name)
        if before is None or draft is None:
            return memory
        now = _stated_labels(draft)
        changed = {label for label in before | now if before.get(label) != now.get(label)}
        if "summary" not in before:  # `_refreshed` has already decided on a first description
            changed.discard("summary")
        fixed = tuple(sorted(set(memory.fixed) - changed | changed.intersection(now)))
        values = {label: getattr(draft, label) for label in changed}
        return replace(memory, fixed=fixed, **values) if changed else memory

    def _is_same_file(self, old: str | None, new: str | None) -> bool:
        """Whether a memory may keep its `old` path. If not, two worktrees or machines would rewrite it in turn."""
        if not old or self._names.get(old) != self._names.get(new or ""):
            return False
        roots = self._watch.last.roots if self._watch.last else []
        return not is_gone(old) or not any(root and Path(old).is_relative_to(root) for root in roots)

    def _save_reading(self, matching: Matching) -> None:
        watch, now, ledger = self._watch, self._changed.now, self._work.ledger
        known = set(self._names.values())
        unread, skipped = list[str](), list[str]()
        for path, problem in self._files.unread.items():
            name = watch.name(path)
            gave_notes = name in known or any(each.startswith(os.path.join(name, "")) for each in known)
            (unread if gave_notes else skipped).append(str(problem))
        read = {self._names[file] for file in self._given.files}
        repeats = {name: list(ids) for name, ids in now.repeats.items() if name not in read}
        for arrival, twin in matching.repeats:
            repeats.setdefault(self._names[arrival.draft.source or ""], []).append(twin.id)
        imported = watch.signatures_of(read - now.signatures.keys())  # by `@path`, and not seen before
        now = now._replace(
            signatures=imported | now.signatures,
            digests={**digests(watch, imported), **now.digests},
            names=self._names,
            unread=unread,
            skipped=skipped,
            labels=now.labels | {name: _stated_labels(draft) for name, draft in self._topics.items()},
            repeats=repeats,
        )
        erased = {watch.file(self._names[each.draft.source or ""]) for each in matching.erased}
        pages = self._files.pages_without(erased)
        with ledger.transaction():
            watch.save_reading(ledger, now)
            if pages is not None:
                FolderPages(ledger).put({watch.source.key: SeenPages(pages)})

    def _tell(self, matching: Matching, made: Sequence[Change]) -> None:
        work = self._work
        masked = [each for each in matching.arrivals if id(each.note) in self._secrets]
        holders = dict.fromkeys(each.draft.source or "" for each in masked)
        work.tell_masked((kind for each in masked for kind in self._secrets[id(each.note)]), list(holders))
        kept = [(old, change.outcome) for change in made for old in change.before if old.active and change.outcome]
        if ids := [old.id for old, new in kept if (old.pinned and not new.pinned) or (new.project and not old.project)]:
            message = f"a repository's notes are never global or pinned, so these no longer are: {_listed(ids)}"
            work.notices.append(Notice("now_the_repositorys", message))
        if not self._changed.undid:
            return
        if ids := [old.id for old, new in kept if old.followed and not new.followed]:
            message = f"{self._watch.path} no longer holds these, so they are ordinary memories now: {_listed(ids)}"
            work.notices.append(Notice("no_longer_followed", message))
        if paths := list(dict.fromkeys(new.source or "" for c in made if (new := c.outcome) and new.followed)):
            message = f"followed files say otherwise, and were read again; change them there: {_listed(paths)}"
            work.notices.append(Notice("file_prevails", message))


def update_without_model(work: Workspace, watch: Watch, changed: Changed) -> set[str]:
    """A judge labels what is new later. Returns the ids of the memories that were retired."""
    told = watch.last.skipped if watch.last else []
    try:
        update = SourceUpdate(work, watch, changed)
    except InputError as error:  # noted, so that it is reported without being read again until it changes
        watch.save_reading(work.ledger, changed.now._replace(unread=[error.message], skipped=[], digests={}))
        return set()
    commit = update.save(COMMAND, Labelling(work, Chain()))
    if untold := [reason for reason in (watch.last.skipped if watch.last else ()) if reason not in told]:
        work.notices.append(Notice("bad_record", untold[0]))
    news.record_loss(work.ledger, watch, commit.run, commit.applied)
    return {memory.id for change in commit.applied for memory in change.after if not memory.active}


def followed_memories(work: Workspace, sources: Collection[str], projects: Collection[str] | None) -> list[Memory]:
    """The followed memories of these files, archive included, that are global or of `projects`. None: of any."""
    memories = work.reader.read(lambda index: from_files(index, sources))
    return [each for each in memories if each.followed and (projects is None or each.project in (None, *projects))]


def release(memory: Memory, today: date) -> Change:
    """Make it an ordinary memory. An episode's time to expire starts now, and not at its file's date."""
    used = today if memory.fades and memory.active else memory.last_ref
    reason = because("no_longer_followed")
    return Change.update(Op.UPDATE, memory, reason, JudgedBy.USER, origin=Origin.OWN, last_ref=used)


def _stated_labels(draft: Memory) -> dict[str, str | int]:
    labels: dict[str, str | int] = {
        "kind": draft.kind,
        "importance": draft.importance,
        "summary": digest(draft.summary, size=4),
    }
    return {name: value for name, value in labels.items() if name in draft.fixed}


def _listed(items: Sequence[str]) -> str:
    return " ".join(items[:_IDS_NAMED]) + (" …" if len(items) > _IDS_NAMED else "")
