"""Starting and ceasing to follow a source, and the list of those that are followed."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from exomemory import claude_code, switch
from exomemory.changes import Op
from exomemory.errors import InputError, Notice, Problem
from exomemory.pipeline.labelling import Labelling
from exomemory.project import find_checkout
from exomemory.sources.following.changed import COMMAND, changed
from exomemory.sources.following.update import SourceUpdate, followed_memories, release
from exomemory.sources.following.watch import Watch, locked, through_links, watches
from exomemory.sources.formats.paths import is_walked
from exomemory.sources.reading import tell_passed_over
from exomemory.store import followed, layout
from exomemory.store.followed import Source
from exomemory.store.index.selection import source_files
from exomemory.store.projects import current_project
from exomemory.store.state.readings import FolderPages, Losses, Readings
from exomemory.workspace import Workspace


@dataclass(frozen=True)
class Followed:
    path: str
    project: str | None
    repository: bool
    notes: int  # that it holds
    added: int
    replaced: int
    archived: int
    problems: tuple[Problem, ...]
    run: str | None  # None: it was followed already

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"problems": [problem._asdict() for problem in self.problems]}


@dataclass(frozen=True)
class Unfollowed:
    path: str
    kept: int  # active memories, which are now ordinary ones
    run: str | None

    def to_json(self) -> dict[str, Any]:
        return dict(vars(self))


@dataclass(frozen=True)
class FollowedSource:
    path: str
    project: str | None
    repository: bool
    memories: int  # that are active
    trouble: tuple[str, ...]  # what keeps it, or files of it, from being read
    exclude: tuple[str, ...] = ()

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"trouble": list(self.trouble), "exclude": list(self.exclude)}


def follow(work: Workspace, path: Path, *, to_global: bool = False, exclude: Sequence[str] | None = None) -> Followed:
    """`exclude` takes the place of the patterns that the source had. None keeps them."""
    switch.require_on(work)
    if not os.path.lexists(path):
        raise InputError("not_found", f"cannot follow {path}: there is no such file or folder")
    with locked(work.home):
        watch = watch_for(work, path, to_global=to_global)
        if exclude is not None:
            if watch.path != locate(path)[0] and watch.covers(locate(path)[0]):
                raise InputError(
                    "bad_usage", f"{path} is followed as part of {watch.path}; give the patterns with that"
                )
            watch.source = watch.source._replace(exclude=tuple(exclude))
        update = SourceUpdate(work, watch, changed(work, watch, whole=True))
        tell_passed_over(work, update.passed_over)
        if update.problems and not update.notes and not watch.last:
            raise InputError("bad_record", f"nothing to follow: {update.problems[0]}")
        if not layout.is_store(work.home):
            work.store.init()
        commit = update.save("follow", Labelling.of_many(work, keep=True), register(work, watch, "follow"))
    ops, source = Counter(change.op for change in commit.applied), watch.source
    return Followed(
        path=str(watch.path),
        project=source.project,
        repository=bool(source.root),
        notes=update.notes,
        added=ops[Op.ADD] + ops[Op.RESTORE],
        replaced=ops[Op.SUPERSEDE],
        archived=ops[Op.FORGET],
        problems=tuple(update.problems),
        run=commit.run,
    )


def watch_for(work: Workspace, path: Path, *, to_global: bool = False) -> Watch:
    """The source that reads `path` already, or else a new one."""
    given, (path, root) = os.path.abspath(path), locate(path)
    home, real = Path(os.path.realpath(work.home)), Path(os.path.realpath(path))
    if real.is_relative_to(home) or is_walked(home, real):
        raise InputError("bad_usage", f"{path} is, holds or is inside the store itself; choose another path")
    if to_global and root:
        raise InputError("bad_usage", f"{path} is in a repository, whose notes are never global; leave out --global")
    own = current_project(work.ledger, root) if root else None
    project = None if to_global else work.project or own
    is_own = bool(own and project and own.id in project.ids)
    for watch in watches(work.ledger, own if is_own else project):
        if watch.is_visible and watch.covers(path):
            if to_global and watch.source.project:
                raise InputError("bad_usage", f"{path} is followed for this project only; unfollow it first")
            return watch
    # Outside a repository the path is kept as given, so that a link can later be pointed elsewhere.
    source = Source(str(path) if root else given, list(project.ids if project else ()), str(root or ""), is_own)
    return Watch(source, None, own if is_own else project)


def locate(path: Path) -> tuple[Path, Path | None]:
    """`path` without links above its repository, and that repository. Links inside it are judged on reading."""
    path, real = Path(os.path.abspath(path)), Path(os.path.realpath(path))
    config = claude_code.config_folder()
    # People keep their home folder, or Claude Code's, in git. What Claude Code keeps there is still their own.
    if not (path.is_relative_to(config) or real.is_relative_to(os.path.realpath(config))):
        for folder in (path, *path.parents):
            if os.path.exists(folder / ".git"):
                return folder.resolve() / path.relative_to(folder), folder.resolve()
        if checkout := find_checkout(real):
            return real, checkout.root
    return through_links(path), None


def register(work: Workspace, watch: Watch, command: str, run: str | None = None) -> str | None:
    """Record a new or changed source, in place of those that it covers, as a run of `command` or as more of `run`."""
    if watch.source in followed.sources(work.home):
        return run
    found = watches(work.ledger, work.project)
    others = (each for each in found if each.source.key != watch.source.key)
    covered = [
        each.source for each in others if each.source.project == watch.source.project and watch.covers(each.path)
    ]
    files = {watch.source.file: watch.source.to_bytes()} | dict.fromkeys(source.file for source in covered)
    with work.store.locked():
        rewrites = [work.store.replacement(name, data) for name, data in files.items()]
        run = work.store.record(command, [], rewrites, continues=run)
    _drop_state(work, [source.key for source in covered])
    return run


def unfollow(work: Workspace, path: Path) -> Unfollowed:
    """A source that only another machine follows can be given up too, by the path that its memories name."""
    paths = {locate(path)[0], Path(os.path.abspath(path))}
    found = watches(work.ledger, work.project)
    named = [watch for watch in found if paths & {watch.path, Path(watch.source.path)}]
    named = [watch for watch in named if watch.is_visible] or named
    if whole := next((w for w in found if not named and w.is_visible and any(map(w.covers, paths))), None):
        raise InputError("not_followed", f"{path} is followed as part of {whole.path}; unfollow that")
    if named:
        memories = [
            memory for w in named if w.last for memory in followed_memories(work, w.last.names, w.last.projects)
        ]
    else:
        ours = {name for watch in found if watch.last for name in watch.last.names}
        files = [file for file in work.reader.read(source_files) - ours if any(map(Path(file).is_relative_to, paths))]
        memories = followed_memories(work, files, None)
    if not named and not memories:
        raise InputError("not_followed", f"{path} is not followed; `exomemory follow` lists what is")
    with locked(work.home), work.store.locked():
        run = work.store.record("unfollow", [], [work.store.replacement(each.source.file, None) for each in named])
        run = work.store.commit("unfollow", [release(each, work.today) for each in memories], continues=run).run or run
        _drop_state(work, [watch.source.key for watch in named])
    return Unfollowed(str(named[0].path if named else path), sum(memory.active for memory in memories), run)


def release_abandoned(work: Workspace, key: str) -> None:
    """After `follow` was undone, what later catch-ups brought is left as ordinary memories."""
    if last := Readings(work.ledger).get(key):
        others = {name for watch in watches(work.ledger, work.project) if watch.last for name in watch.last.names}
        memories = followed_memories(work, last.names.keys() - others, last.projects)
        work.store.commit(COMMAND, [release(each, work.today) for each in memories])
    _drop_state(work, [key])


def follow_instead(work: Workspace, old: Watch, path: Path) -> None:
    """Give up `old` for the folder that has taken its place. Memories whose notes did not move become ordinary ones."""
    source = old.source._replace(path=str(path))
    rewrites = {old.source.file: None, source.file: source.to_bytes()}
    with work.store.locked():
        work.store.record(COMMAND, [], [work.store.replacement(name, data) for name, data in rewrites.items()])
    release_abandoned(work, old.source.key)
    message = f"this project's folder was renamed, so its auto memory is now followed in {path}"
    work.notices.append(Notice("source_moved", message))


def followed_sources(work: Workspace) -> list[FollowedSource]:
    """Those of every project."""
    return [_described(work, watch) for watch in watches(work.ledger, work.project)]


def _described(work: Workspace, watch: Watch) -> FollowedSource:
    source, last = watch.source, watch.last
    active = sum(memory.active for memory in followed_memories(work, last.names, last.projects)) if last else 0
    trouble = (*watch.trouble, *(last.skipped if last else ()))
    return FollowedSource(str(watch.path), source.project, bool(source.root), active, trouble, source.exclude)


def _drop_state(work: Workspace, keys: list[str]) -> None:
    for table in (Readings, FolderPages, Losses):
        table(work.ledger).delete(keys)
