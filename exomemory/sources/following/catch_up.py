"""Before every operation, reads what has changed in followed sources. If nothing has, no note is opened."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from exomemory import switch
from exomemory.errors import ExomemoryError, Notice
from exomemory.sources.following.changed import changed, last_bypassing_run
from exomemory.sources.following.watch import Watch, locked, moved_auto_memory, watches
from exomemory.store import followed, layout
from exomemory.store.state.readings import Readings
from exomemory.workspace import Workspace

# Another process may be reading one edit, which takes less than this. If it has more to read, the command goes on.
_WAIT_SECONDS = 0.5
_TOLD = 3  # of one source's files that cannot be read


def catch_up(work: Workspace) -> None:
    """Never an error, since the command that the user gave may have nothing to do with these sources."""
    if not followed.was_used(work.home):
        return
    with _as_warning(work, "followed sources were not read"):
        ledger, found = _ledger_state(work), watches(work.ledger, work.project)
        moved = moved_auto_memory(work.ledger, work.project, found) and not switch.is_off(work)
        if moved or _out_of_date(work, found) or _abandoned(work, found):
            try:
                with locked(work.home, _WAIT_SECONDS):
                    # Another process may have done the work meanwhile.
                    found = found if _ledger_state(work) == ledger else watches(work.ledger, work.project)
                    found = _update_all(work, found)
            except ExomemoryError as error:
                if error.code != "locked":
                    raise
                message = "another process is reading the changes of a followed source; some may not show yet"
                work.notices.append(Notice("catching_up", message))
        _tell_trouble(work, [watch for watch in found if watch.is_visible])


def _ledger_state(work: Workspace) -> str:
    return layout.signature(work.ledger.path.stat()) if work.ledger.path.exists() else ""


def _out_of_date(work: Workspace, found: list[Watch]) -> list[Watch]:
    after = last_bypassing_run(work.home) if found else 0
    return _switched_on(work, [w for w in found if w.has_changed or (w.last and w.last.after != after)])


def _switched_on(work: Workspace, found: list[Watch]) -> list[Watch]:
    off = switch.off_projects(work, filter(None, (watch.source.project for watch in found))) if found else ()
    return [watch for watch in found if watch.source.project not in off and not watch.is_missing]


def _abandoned(work: Workspace, found: list[Watch]) -> set[str]:
    """The keys of the sources whose `follow` was undone."""
    return Readings(work.ledger).keys() - {watch.source.key for watch in found}


def _update_all(work: Workspace, found: list[Watch]) -> list[Watch]:
    """Returns the sources as they stand afterwards."""
    moved = None if switch.is_off(work) else moved_auto_memory(work.ledger, work.project, found)
    if (abandoned := _abandoned(work, found)) or moved:
        from exomemory.sources.following import follow

        for key in abandoned:
            follow.release_abandoned(work, key)
        if moved:
            follow.follow_instead(work, *moved)
            found = watches(work.ledger, work.project)
    retired = {key for watch in _out_of_date(work, found) for key in _update(work, watch)}
    # A note that two files hold is one memory. If it has left one of them, the other must now supply it.
    waiting = [w for w in found if w.last and any(not retired.isdisjoint(ids) for ids in w.last.repeats.values())]
    for watch in _switched_on(work, waiting):
        _update(work, watch, retired)
    return found


def _update(work: Workspace, watch: Watch, retired: Collection[str] = ()) -> set[str]:
    """Returns the ids of the memories that this retired."""
    with _as_warning(work, f"the changes of {watch.path} were not taken in"):
        changes = changed(work, watch, retired=retired)
        if changes.names is not None and not changes.names:
            watch.save_reading(work.ledger, changes.now)
            return set()
        from exomemory.sources.following.update import update_without_model  # the parsers are slow to import

        try:
            return update_without_model(work, watch, changes)
        except ExomemoryError as error:
            if error.code != "conflict":
                raise
        return update_without_model(
            work, watch, changes
        )  # another command changed a memory while its file was being read
    return set()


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
