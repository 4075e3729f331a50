"""What reading a followed source changes in the store."""

import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from exomemory.changes import Change, Op
from exomemory.memory import JudgedBy, Memory
from exomemory.note import Contents
from exomemory.pipeline.saving import drafting
from exomemory.sources.following import namesakes
from exomemory.sources.following.files import SourceFiles
from exomemory.sources.following.watch import Watch
from exomemory.sources.formats.paths import is_gone
from exomemory.sources.matching.mirror import mirror
from exomemory.sources.matching.pairing import file_name, line_keys
from exomemory.sources.matching.reimport import Arrival, Reimport, reimport
from exomemory.store.index.database import Index
from exomemory.store.index.indexer import repeat_digest
from exomemory.store.index.sources import from_files, source_files
from exomemory.store.state.readings import ErasedNotes
from exomemory.text.normalise import clean, digest, repeat_key
from exomemory.text.secrets import mask
from exomemory.workspace import Workspace


def erasure_key(text: str) -> str:
    return digest("erased", repeat_key(text))


class SourcePlan:
    """`names` says which file each memory's source stands for, and `proposals` are about merged memories."""

    def __init__(self, index: Index, work: Workspace, watch: Watch, files: SourceFiles) -> None:
        self._watch, self._first = watch, watch.last is None
        source = watch.source
        # Following for every project takes over what was imported into this one.
        here = work.scope if watch.is_visible and (source.project or self._first) else ()
        self._scope = {None, *source.projects, *here}
        self.secrets: list[str] = []
        self._notes = {watch.name(path): list(self._drafts(work, files, path)) for path in files.contents}
        self.names = dict(watch.last.names if watch.last else {})
        self.names |= {mask(clean(path)).text: watch.name(path) for path in files.contents}
        topics = (watch.name(path) for path, each in files.contents.items() if each.is_one_note)
        self.labels = {name: _stated_labels(each.draft) for name in topics for each in self._notes[name]}
        earlier = self._earlier(index, files)
        read = self._compare(files, earlier)
        erased = ErasedNotes(work.ledger).get(source.key)
        self.erased = _drop_erased(read, set(erased.digests)) if erased else []
        self.proposals = [change for change in read.retirements if change.before[0].derived]
        rows = index.rows_with("repeat", {repeat_digest(each.draft.text) for each in read.arrivals})
        plan = mirror(read, (row.memory for row in rows if row.memory.project in self._scope), first=self._first)
        self.arrivals = list(_with_free_ids(plan.arrivals, index.ids()))
        changes = [*map(self.owning, plan.changes), *self._adoptions(earlier, plan), *plan.retirements]
        self.changes = [change for change in changes if change.before != change.after]

    def _drafts(self, work: Workspace, files: SourceFiles, path: str) -> Iterator[Arrival]:
        for note, kinds in map(drafting.masked, files.notes.get(path, ())):
            self.secrets += kinds
            yield Arrival(note, drafting.draft(note, self._watch.source.project, work.today))

    def _earlier(self, index: Index, files: SourceFiles) -> dict[str, list[Memory]]:
        """The memories of each file, by its name. A file that this machine has never seen has none, so loses none."""
        file_names = set(map(file_name, self._notes))
        stored = source_files(index)
        deleted = {path for path in stored if self._first and self._was_deleted(path)}
        wanted = [p for p in stored if p in self.names or p in deleted or file_name(p) in file_names]
        memories = [memory for memory in from_files(index, wanted) if memory.project in self._scope]
        strangers: dict[str, list[Memory]] = defaultdict(list)
        for memory in memories:
            if memory.source and memory.source not in self.names:
                strangers[memory.source].append(memory)
        texts = {self._watch.name(path): each.text for path, each in files.contents.items()}
        self.names |= namesakes.recognise(self._watch, strangers, texts)
        for path in deleted.intersection(strangers).difference(self.names):
            if not any(memory.followed and memory.active for memory in strangers[path]):  # else another machine's
                self.names[path] = self._watch.name(path)
        earlier = defaultdict(list)
        for memory in memories:
            if name := self.names.get(memory.source or ""):
                earlier[name].append(memory)
        return earlier

    def _compare(self, files: SourceFiles, earlier: dict[str, list[Memory]]) -> Reimport:
        """Each file that was read or deleted, against its memories. One that cannot be read changes nothing."""
        read = Reimport()
        for name in dict.fromkeys([*self._notes, *earlier]):
            path = self._watch.file(name)
            if path in files.contents or files.has_lost(path):
                read.extend(reimport(self._notes.get(name, []), earlier[name], files.contents.get(path, Contents(""))))
        if files.is_partial:
            read.retirements, read.leftovers = [], []
        return read

    def _was_deleted(self, path: str) -> bool:
        return Path(path).is_relative_to(os.path.realpath(self._watch.path)) and is_gone(path)

    def _adoptions(self, earlier: dict[str, list[Memory]], plan: Reimport) -> Iterator[Change]:
        """A memory that was imported is followed from now on, unless the user has reworded or merged it."""
        touched = {old.id for each in plan.arrivals for old in each.replaces}
        touched |= {key for change in (*plan.changes, *plan.retirements) for key in change.ids}
        for name, notes in self._notes.items():
            held = {line_keys(each.draft.text): each.draft for each in notes}
            for old in earlier[name]:
                if old.active and old.id not in touched and (new := held.get(line_keys(old.text))):
                    change = Change.update(Op.UPDATE, old, "it follows its file", JudgedBy.RULES, source=new.source)
                    yield self.owning(change)

    def owning(self, change: Change) -> Change:
        """`change`, with the memory that it leaves active marked as this source's."""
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
        """With the labels that its file has changed since the last reading. Any others may be the user's."""
        name, last = self.names.get(memory.source or "", ""), self._watch.last
        if not (last and name in last.labels and name in self.labels):
            return memory
        before, now, draft = last.labels[name], self.labels[name], self._notes[name][0].draft
        changed = {label for label in before | now if before.get(label) != now.get(label)}
        fixed = tuple(sorted(set(memory.fixed) - changed | changed.intersection(now)))
        return (
            replace(memory, fixed=fixed, **{label: getattr(draft, label) for label in changed}) if changed else memory
        )

    def _is_same_file(self, old: str | None, new: str | None) -> bool:
        """Whether `old` may stand. Otherwise two worktrees, or two machines, would rewrite every memory in turn."""
        if not old or self.names.get(old) != self.names.get(new or ""):
            return False
        roots = self._watch.last.roots if self._watch.last else []
        return not is_gone(old) or not any(root and Path(old).is_relative_to(root) for root in roots)


def _stated_labels(draft: Memory) -> dict[str, str | int]:
    return {label: getattr(draft, label) for label in ("kind", "importance") if label in draft.fixed}


def _with_free_ids(arrivals: list[Arrival], taken: set[str]) -> Iterator[Arrival]:
    for each in arrivals:
        draft = drafting.with_free_id(each.draft, taken)
        taken.add(draft.id)
        yield each._replace(draft=draft)


def _drop_erased(plan: Reimport, erased: set[str]) -> list[str]:
    """Take the notes that the user erased out of `plan`. Returns those of `erased` that the files still hold."""
    keyed = [(erasure_key(each.draft.text), each) for each in plan.arrivals]
    plan.arrivals = [each for key, each in keyed if key not in erased]
    plan.leftovers += [old for key, each in keyed if key in erased for old in each.replaces]
    return sorted(erased.intersection(key for key, _ in keyed))
