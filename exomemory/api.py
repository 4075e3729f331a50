"""The public API. Each method imports what it needs when called, so that reading never pays for judging."""

from __future__ import annotations

import builtins
import datetime
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from threading import RLock
from typing import TYPE_CHECKING, Any, Self

from exomemory import arguments, config, switch
from exomemory.changes import Report
from exomemory.errors import InputError, Notice
from exomemory.memory import Memory, Status
from exomemory.operations import lookup, projects
from exomemory.sources.following.catch_up import catch_up
from exomemory.trigger import Trigger
from exomemory.workspace import Workspace

if TYPE_CHECKING:
    from exomemory.delivery.replay import Replayed
    from exomemory.delivery.why import Explanation
    from exomemory.operations.remember import Remembered
    from exomemory.operations.runs import RecordedRun
    from exomemory.recall.search import Hit
    from exomemory.sources.following.follow import Followed, FollowedSource, Unfollowed
    from exomemory.sources.following.share import Shared
    from exomemory.sources.importing import Classified, Imported
    from exomemory.store.delivery_log import Delivery
    from exomemory.sync.operation import Synced

PathLike = str | os.PathLike[str]
Day = datetime.date | str


class Exomemory:
    """A store, seen from a folder. Methods raise ExomemoryError, and leave their warnings in `warnings`."""

    def __init__(
        self,
        home: PathLike | None = None,
        *,
        cwd: PathLike | None = None,
        judge: str | None = None,
        progress: Callable[[str], None] | None = None,
    ) -> None:
        self.home = arguments.path(home or config.default_home())
        self._work = Workspace(self.home, arguments.path(cwd or "."), judge, progress or (lambda line: None))
        self._turn = RLock()
        self.warnings: list[Notice] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._work.reader.close()

    @contextmanager
    def _operation(self) -> Iterator[Workspace]:
        """One operation at a time."""
        with self._turn:
            try:
                with self._work.operation() as work:
                    catch_up(work)
                    yield work
            finally:
                self.warnings = self._work.warnings

    def _reported(self, operation: Callable[[Workspace], Report]) -> Report:
        with self._turn:
            with self._operation() as work:
                report = operation(work)
            report.warnings = self.warnings
        return report

    def init(self) -> Path:
        """Create the store, or whatever it lacks. Nothing is overwritten."""
        with self._operation() as work:
            work.store.init()
        return self.home

    def remember(
        self,
        text: str,
        *,
        kind: str | None = None,
        importance: int | None = None,
        date: Day | None = None,
        tags: Iterable[str] = (),
        global_: bool = False,
        pin: bool = False,
        replaces: str | None = None,
        expires: Day | None = None,
        triggers: arguments.GivenTriggers = (),
    ) -> Remembered:
        """Save a note. A judge supplies the kind and the importance if they are not given."""
        from exomemory.note import Note
        from exomemory.operations.remember import remember

        with self._operation() as work:
            note = Note(
                arguments.text(text),
                kind=arguments.kind(kind),
                importance=arguments.importance(importance),
                date=arguments.date(date),
                tags=(tags,) if isinstance(tags, str) else tuple(tags),
                pinned=pin,
                scoped=global_,
                expires=arguments.date(expires),
                triggers=arguments.triggers(triggers),
            )
            return remember(work, note, replaces=replaces)

    def classify(self, texts: Iterable[str]) -> builtins.list[Classified]:
        """The kind and importance of each text, in order. Nothing is stored."""
        from exomemory.sources.importing import classify

        with self._operation() as work:
            return classify(work, [texts] if isinstance(texts, str) else list(texts))

    def recall(
        self,
        query: str,
        *,
        limit: int = 10,
        touch: bool = True,
        archived: bool = False,
        all_projects: bool = False,
        kind: str | None = None,
        tag: str | None = None,
        project: str | None = None,
        since: Day | None = None,
        until: Day | None = None,
    ) -> builtins.list[Hit]:
        """The best matches first. With `touch`, the clear ones count as used today."""
        only = lookup.Filter(all_projects, kind, tag, project, since, until)
        with self._operation() as work:
            return lookup.recall(work, query, only, limit=limit, archived=archived, touch=touch)

    def list(
        self,
        *,
        archived: bool = False,
        all_projects: bool = False,
        kind: str | None = None,
        tag: str | None = None,
        project: str | None = None,
        since: Day | None = None,
        until: Day | None = None,
    ) -> builtins.list[Memory]:
        """This project's memories and the global ones, in the order they were saved."""
        with self._operation() as work:
            return lookup.memories(
                work, lookup.Filter(all_projects, kind, tag, project, since, until), archived=archived
            )

    def show(self, id: str) -> Memory:
        with self._operation() as work:
            return work.find(id)

    def pin(self, id: str) -> Memory:
        """Keep a memory from expiring and from being changed without consent."""
        return self._curate("pin", id, pinned=True)

    def unpin(self, id: str) -> Memory:
        return self._curate("pin", id, pinned=False)

    def mute(self, id: str) -> Memory:
        """Keep every hook from volunteering a memory. `recall` still finds it."""
        return self._curate("mute", id, muted=True)

    def unmute(self, id: str) -> Memory:
        return self._curate("mute", id, muted=False)

    def edit_triggers(
        self, id: str, *, add: arguments.GivenTriggers = (), remove: Iterable[Trigger | str] = ()
    ) -> Memory:
        """Change the tool calls that a memory stops. No judge changes them afterwards."""
        gone = [remove] if isinstance(remove, str) else remove
        return self._curate("edit_triggers", id, add=arguments.triggers(add), remove=list(map(str, gone)))

    def move(self, id: str, *, global_: bool) -> Memory:
        """Make a memory global, or else this project's."""
        return self._curate("move", id, to_global=global_)

    def forget(self, id: str) -> Memory:
        """Move a memory to the archive."""
        return self._curate("forget", id)

    def restore(self, id: str) -> Memory:
        return self._curate("restore", id)

    def _curate(self, name: str, id: str, **options: object) -> Memory:
        from exomemory.operations import curate

        action: Callable[..., Memory] = getattr(curate, name)
        with self._operation() as work:
            return action(work, id, **options)

    def edit(self, id: str, text: str) -> Memory:
        """Give a memory a new text. Like `forget`, this also works where memory is off."""
        from exomemory.operations.curate import edit

        with self._operation() as work:
            return edit(work, work.find(id), text)

    def erase(self, id: str) -> Memory:
        """Destroy a memory and every trace of it. This cannot be undone."""
        from exomemory.store.erase import erase

        with self._operation() as work:
            memory = work.find(id)
            erase(work.store, memory)
            if memory.followed and memory.status is not Status.SUPERSEDED:
                work.notices.append(Notice("text_remains", f"{memory.source} still holds it; delete it there too"))
        return memory

    def maintain(self, *, dry_run: bool = False) -> Report:
        """Judge again, promote, expire, merge, shorten, and repair MEMORY.md."""
        from exomemory.operations.maintain import maintain

        return self._reported(lambda work: maintain(work, dry_run=dry_run))

    def learn(self, path: PathLike | None = None, *, dry_run: bool = False, estimate: bool = False) -> Report:
        """Learn from this project's past conversations, or from the transcripts at `path`. `estimate` sends nothing."""
        from exomemory.learn import operation as learn

        source = arguments.path(path) if path else None
        return self._reported(
            lambda work: learn.estimate(work, source) if estimate else learn.learn(work, source, dry_run=dry_run)
        )

    def consolidate(
        self,
        path: PathLike | None = None,
        *,
        apply: bool = False,
        out: PathLike | None = None,
        batch: bool = False,
        accept: Sequence[str] = (),
    ) -> Report:
        """Merge what is redundant in the store, or in the files at `path`. A preview, unless `apply` or `out`."""
        from exomemory.operations.consolidate import consolidate

        if apply and out:
            raise InputError("bad_usage", "choose one of --apply and --out")
        source, target = (arguments.path(given) if given else None for given in (path, out))
        return self._reported(
            lambda work: consolidate(work, source, apply=apply, out=target, batch=batch, accept=accept)
        )

    def review(
        self, *, accept: Sequence[str] = (), reject: Sequence[str] = (), edit: Mapping[str, str] | None = None
    ) -> Report:
        """Decide on proposals by id. The report's `proposals` are those that still wait."""
        from exomemory.operations.review import review

        return self._reported(lambda work: review(work, accept, reject, edit or {}))

    def history(self, *, limit: int | None = None) -> builtins.list[RecordedRun]:
        """The runs on record, newest first."""
        from exomemory.operations.runs import runs

        with self._operation() as work:
            return runs(work, limit)

    def undo(self, run: str | None = None) -> Report:
        """Reverse a run: by default the last that still stands and was not a recall."""
        from exomemory.store.undo import undo

        def reverse(work: Workspace) -> Report:
            report = undo(work.store, run)
            catch_up(work)  # so that the user hears now if a followed file says otherwise
            return report

        return self._reported(reverse)

    def log(
        self, *, limit: int | None = None, id: str | None = None, session: str | None = None
    ) -> builtins.list[Delivery]:
        """What the hooks gave Claude in the last 30 days, newest first. `id` and `session` may be the start of one."""
        from exomemory.delivery.log import deliveries

        with self._operation() as work:
            return deliveries(work.home, work.today, memory=id, session=session, limit=limit)

    def why(self, text: str) -> Explanation:
        """What this prompt or command would get in a new conversation, and what just missed. Nothing is recorded."""
        from exomemory.delivery.why import explain

        with self._operation() as work:
            return explain(work.home, work.cwd, text)

    def replay(self, path: PathLike | None = None) -> Replayed:
        """Run this project's past conversations, or the transcripts at `path`, past the hooks. Nothing is changed."""
        from exomemory.delivery.replay import replay

        with self._turn:  # not an operation, which would first take in the changes of followed sources
            replayed = replay(self.home, self._work.cwd, arguments.path(path) if path else None, self._work.progress)
            self.warnings = replayed.warnings
        return replayed

    def off(self) -> switch.Switched:
        """Switch memory off for this project: no briefing, recall or saving. Its memories are kept."""
        with self._operation() as work:
            return switch.switch(work, on=False)

    def on(self) -> switch.Switched:
        with self._operation() as work:
            return switch.switch(work, on=True)

    def background(
        self, on: bool | None = None, *, picks: bool | None = None, earlier: bool | None = None
    ) -> dict[str, Any]:
        """Give or withdraw consent to the background judge on this machine, and say how it stands."""
        from exomemory.background import consent
        from exomemory.doctor.status import background

        with self._operation() as work:
            consent.decide(work.home, on=on, picks=picks, earlier=earlier)
        with self._operation() as work:
            return background(work)

    def project(self) -> projects.Identity:
        """Which project this folder is in, whose memories it sees, and which others probably belong to it."""
        with self._operation() as work:
            return projects.identity(work)

    def link_project(self, other: PathLike) -> projects.Identity:
        """Say that this place and `other`, which is a folder, a remote's URL or an id, are one project."""
        with self._operation() as work:
            return projects.link(work, os.fspath(other), same=True)

    def unlink_project(self, other: PathLike) -> projects.Identity:
        """Say that they are not."""
        with self._operation() as work:
            return projects.link(work, os.fspath(other), same=False)

    def sync(self, url: str | None = None, *, interactive: bool = False) -> Synced:
        """Commit, merge and push a store in git. `url` sets it up; with `interactive`, git may ask for a password."""
        from exomemory.sync.operation import sync

        with self._operation() as work:
            return sync(work, url, interactive=interactive)

    def import_from(
        self, path: PathLike, *, dry_run: bool = False, global_: bool = False, exclude: Iterable[str] = ()
    ) -> Imported:
        """Add the notes in a file or folder, whose format is detected. `exclude` has globs of what to pass over."""
        from exomemory.sources.importing import import_from

        with self._operation() as work:
            if not dry_run:
                switch.require_on(work)
            imported = import_from(
                work, arguments.path(path), dry_run=dry_run, to_global=global_, exclude=arguments.patterns(exclude)
            )
            projects.link_imported(work, work.store.saved_under)
            return imported

    def follow(self, path: PathLike, *, global_: bool = False, exclude: Iterable[str] | None = None) -> Followed:
        """Keep the store in step with a file or folder: every later operation sees its changes first."""
        from exomemory.sources.following.follow import follow

        with self._operation() as work:
            patterns = None if exclude is None else arguments.patterns(exclude)
            return follow(work, arguments.path(path), to_global=global_, exclude=patterns)

    def unfollow(self, path: PathLike) -> Unfollowed:
        """Stop following a source. Its memories stay, as ordinary ones."""
        from exomemory.sources.following.follow import unfollow

        with self._operation() as work:
            return unfollow(work, arguments.path(path))

    def followed(self) -> builtins.list[FollowedSource]:
        """The sources that this machine follows, for every project."""
        from exomemory.sources.following.follow import followed_sources

        with self._operation() as work:
            return followed_sources(work)

    def share(self, id: str, *, even_global: bool = False) -> Shared:
        """Write a memory to the repository's `.claude/memory/`, and follow that folder. Nothing is committed."""
        from exomemory.sources.following.share import share

        with self._operation() as work:
            return share(work, work.find(id), even_global=even_global)

    def export(
        self,
        path: PathLike,
        *,
        archived: bool = True,
        kind: str | None = None,
        tag: str | None = None,
        project: str | None = None,
        since: Day | None = None,
        until: Day | None = None,
    ) -> int:
        """Write all projects' memories that pass the filters to a `.jsonl` file, or else a folder. Returns how many."""
        from exomemory.sources import output

        with self._operation() as work:
            output.check_apart(arguments.path(path), self.home)
            memories = lookup.memories(work, lookup.Filter(True, kind, tag, project, since, until), archived=archived)
            output.write_memories(work, arguments.path(path), memories)
        return len(memories)
