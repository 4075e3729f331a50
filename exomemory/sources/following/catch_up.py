"""What comes before every operation: taking in the changes of followed sources. With none, no file is opened."""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from exomemory.errors import ExomemoryError, Notice
from exomemory.limits import IMPORT_FILE_BYTES
from exomemory.operations import switch
from exomemory.sources.following.watch import Watch, watches
from exomemory.store import followed, layout
from exomemory.store.commit import run_names
from exomemory.store.lock import PATIENCE, Lock
from exomemory.store.state.readings import Readings
from exomemory.text.normalise import digest
from exomemory.workspace import Workspace

COMMAND = "catch-up"
_WAIT_SECONDS = 10.0  # for another process, after which the command goes on with the memories as they are
_UNSETTLING = ("sync", "undo", "restore", "unfollow")  # they change followed memories without asking the files
_TOLD = 3  # of one source's files that cannot be read


def catch_up(work: Workspace) -> None:
    """Never an error, since the command that the user gave may have nothing to do with these sources."""
    if not followed.was_used(work.home):
        return
    with _as_warning(work, "followed sources were not read"):
        found = watches(work.ledger, work.project)
        if _behind(work, found) or _abandoned(work, found):
            with locked(work, _WAIT_SECONDS):
                _take_in(work)
            found = watches(work.ledger, work.project)
        _tell_trouble(work, [watch for watch in found if watch.is_visible])


@contextmanager
def locked(work: Workspace, patience: float = PATIENCE) -> Iterator[None]:
    """One process at a time reads sources. This is taken before the store's lock, never after."""
    with Lock(work.home, "follow.lock").hold(patience):
        yield


def last_unsettling_run(home: Path) -> int:
    """Undoing a catch-up does not count, or the next command would only do it again."""
    runs = run_names.names(home)
    own = {run.number for run in runs if run.command == COMMAND}
    return max((run.number for run in runs if run.command in _UNSETTLING and run.undoes not in own), default=0)


def content_digest(watch: Watch, names: Iterable[str]) -> str:
    """Git rewrites files without changing them, and each worktree has its own. Neither is a reason to parse them."""
    sums = []
    for name in sorted(names):
        path, data = Path(watch.file(name)), b"unreadable"
        if os.path.isfile(path) and watch.may_read(name):
            with suppress(OSError), path.open("rb") as file:
                data = file.read(min(os.fstat(file.fileno()).st_size, IMPORT_FILE_BYTES))
        sums.append(digest(name, data.decode("latin-1")))
    return digest(*sums)


def _behind(work: Workspace, found: list[Watch]) -> list[Watch]:
    after = last_unsettling_run(work.home) if found else 0
    behind = [w for w in found if w.has_changed or (w.last and w.last.after != after and not w.is_missing)]
    off = switch.off_projects(work, filter(None, (watch.source.project for watch in behind))) if behind else ()
    return [watch for watch in behind if watch.source.project not in off]


def _abandoned(work: Workspace, found: list[Watch]) -> set[str]:
    """The keys of the sources whose `follow` was undone."""
    return Readings(work.ledger).keys() - {watch.source.key for watch in found}


def _take_in(work: Workspace) -> None:
    found = watches(work.ledger, work.project)  # another process may have done it meanwhile
    for key in _abandoned(work, found):
        from exomemory.sources.following.sources import release_abandoned

        release_abandoned(work, key)
    retired = [watch for watch in _behind(work, found) if _read(work, watch)]
    for watch in watches(work.ledger, work.project) if retired else ():
        # A note that two sources hold is one memory, which the other source must now supply.
        shares = any(each.source.projects == watch.source.projects for each in retired if each.source != watch.source)
        if shares and not watch.is_missing:
            _read(work, watch, insist=True)


def _read(work: Workspace, watch: Watch, *, insist: bool = False) -> bool:
    """Whether any memory was retired."""
    with _as_warning(work, f"the changes of {watch.path} were not taken in"):
        last = watch.last
        time.sleep(layout.CLOCK_TICK_NS / 1e9)  # a second save within the tick of the first would keep its signature
        settled = last and not insist and not watch.has_moved and last.after == last_unsettling_run(work.home)
        if last and settled and content_digest(watch, watch.signatures) == last.content:
            roots = list(dict.fromkeys([watch.root, *last.roots]))
            Readings(work.ledger).put({watch.source.key: last._replace(signatures=watch.signatures, roots=roots)})
            return False
        from exomemory.sources.following.take_in import take_in_unasked  # the parsers are slow to import

        with work.reader.lock.hold(_WAIT_SECONDS):
            return take_in_unasked(work, watch)
    return False


def _tell_trouble(work: Workspace, visible: list[Watch]) -> None:
    for watch in visible:
        if (reasons := watch.trouble) and not switch.is_off(work):
            code = "source_missing" if watch.is_missing else "source_unreadable"
            more = f" (and {len(reasons) - _TOLD} more)" if reasons[_TOLD:] else ""
            cure = "its memories stay as they are, and `exomemory unfollow PATH` stops following"
            work.notices.append(Notice(code, f"a followed source: {'; '.join(reasons[:_TOLD])}{more}; {cure}"))


@contextmanager
def _as_warning(work: Workspace, undone: str) -> Iterator[None]:
    try:
        yield
    except (ExomemoryError, OSError, MemoryError) as error:
        work.notices.append(Notice("catch_up_failed", f"{undone}: {str(error) or 'out of memory'}"))
