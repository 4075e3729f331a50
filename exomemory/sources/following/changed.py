"""Which files of a source must be read again: those with other bytes, and those whose memories were changed.

This is apart from `watch` so that hooks need not load it.
"""

import os
import time
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from exomemory.errors import ExomemoryError
from exomemory.sources.following.watch import UNREADABLE, VERSION, Watch
from exomemory.sources.formats.paths import file_name
from exomemory.store import layout
from exomemory.store.commit import run_names
from exomemory.store.state.readings import SourceReading
from exomemory.workspace import Workspace

COMMAND = "catch-up"
_BYPASSING = ("sync", "undo", "restore", "unfollow")  # they change followed memories while the files stay the same


class Changed(NamedTuple):
    now: SourceReading  # how the source stands, noted before it is read so that a file saved meanwhile is read again
    names: Collection[str] | None  # of the files to read again, deleted ones included. None: all
    revived: Collection[str] = ()  # the ids of the memories that the user got back by undoing a catch-up
    undid: bool = False  # whether the user has undone a catch-up since the last reading


def last_bypassing_run(home: Path) -> int:
    """The number of the last run that may have changed followed memories while their files stayed the same."""
    return max((run.number for run in run_names.names(home) if run.command in _BYPASSING), default=0)


def changed(work: Workspace, watch: Watch, *, retired: Collection[str] = (), whole: bool = False) -> Changed:
    """`retired` are the ids of memories that were just archived. A note here that repeated one needs its own now."""
    last, after, signatures = watch.last, last_bypassing_run(work.home), watch.signatures
    time.sleep(layout.CLOCK_TICK_NS / 1e9)  # a second save within the tick of the first would keep its signature
    before, signed = (last.digests, last.signatures) if last and last.version == VERSION else ({}, {})
    kept = {name: before[name] for name, mark in signatures.items() if name in before and signed.get(name) == mark}
    fresh = digests(watch, signatures.keys() - kept.keys())
    now = (last or SourceReading([], [], {}, {}, 0, [], [], {}))._replace(
        projects=watch.source.projects,
        roots=list(dict.fromkeys([watch.root, *filter(os.path.isdir, last.roots if last else ())])),
        signatures=signatures,
        digests=kept | fresh,
        after=after,
        version=VERSION,
    )
    if not last:
        return Changed(now, None)
    runs = _bypassing_runs_since(work, last.after)
    if whole or watch.needs_whole_reading or not before or runs.files is None:
        return Changed(now, None, runs.revived, runs.undid)
    names = {name for name, digest in fresh.items() if digest != before.get(name)} | (before.keys() - signatures.keys())
    names |= {name for name, ids in last.repeats.items() if not runs.ids.union(retired).isdisjoint(ids)}
    if runs.files:
        names |= {name for name in last.names.values() if file_name(name) in runs.files}
    return Changed(now, names, runs.revived, runs.undid)


def digests(watch: Watch, names: Iterable[str]) -> dict[str, str]:
    """Git rewrites files without changing them, and each worktree has its own. Neither is a reason to parse them."""
    from hashlib import file_digest

    found = dict.fromkeys(names, UNREADABLE)
    for name in found:
        if os.path.isfile(watch.file(name)) and watch.may_read(name):
            with suppress(OSError), open(watch.file(name), "rb") as file:
                found[name] = file_digest(file, "blake2b").hexdigest()[:16]
    return found


class _Runs(NamedTuple):
    """What the runs of the `_BYPASSING` commands did."""

    ids: set[str]  # of the memories that they changed
    files: set[str] | None  # the last part of those memories' sources, since another machine's path differs. None: any
    revived: set[str]
    undid: bool


def _bypassing_runs_since(work: Workspace, after: int) -> _Runs:
    runs = run_names.names(work.home)
    if not (later := [run for run in runs if run.number > after and run.command in _BYPASSING]):
        return _Runs(set(), set(), set(), False)
    from exomemory.store.commit import history

    own = {run.number for run in runs if run.command == COMMAND}
    memories: list[Mapping[str, str]] = []
    added, revived = set[str](), set[str]()
    try:
        for run in later:
            body = history.load(work.home, run)
            added |= body["added"].keys()
            memories += [memory for change in body["changes"] for memory in (*change["before"], *change["after"])]
            if run.undoes in own:
                revived |= {change["result"] for change in body["changes"]}
    except ExomemoryError:
        return _Runs(set(), None, set(), False)
    sources = [row.memory.source for row in work.reader.read(lambda index: index.rows_with("id", added))]
    files = {file_name(source) for source in (*sources, *(memory["source"] for memory in memories)) if source}
    return _Runs(added | {memory["id"] for memory in memories}, files, revived, any(run.undoes in own for run in later))
