"""Replaces several files so that, whenever the process dies, all of them change or none does.

The new contents are first staged beside their files. Writing the journal is the commit: from then on any command
finishes the renames. The caller holds the lock.
"""

import errno
import json
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from exomemory.errors import ExomemoryError, Notice, file_error
from exomemory.store import layout
from exomemory.store.commit import run_names
from exomemory.store.commit.file_swap import STAGED, FileSwap, Step, patiently, stage, staged_path
from exomemory.store.entries.draft import Rewrite


class UnfinishedError(ExomemoryError):
    """The commit is safely in the journal, but its files are not all in place yet."""


def commit(home: Path, rewrites: Sequence[Rewrite], notices: list[Notice]) -> dict[str, str]:
    """Write the files. Returns the new signature of each that holds exactly the bytes given. Call `clear` next.

    Any error but UnfinishedError means that no file has changed or will.
    """
    rewrites = sorted(rewrites, key=_gains_first)
    swaps = [FileSwap(home, Step.of(rewrite)) for rewrite in rewrites]
    journal = home / layout.JOURNAL
    try:
        _prepare(home, rewrites, swaps)
        _finish(swaps, notices)
    except ExomemoryError as error:
        if not any(swap.changed for swap in swaps):
            with suppress(OSError):
                journal.unlink()
        if os.path.exists(journal):
            raise _unfinished(error) from error
        raise
    finally:
        if not os.path.exists(journal):
            for path in (staged_path(journal), *(swap.staged for swap in swaps)):
                with suppress(OSError):
                    path.unlink()
    return {swap.step.name: swap.signature for swap in swaps if swap.signature}


def recover(home: Path, notices: list[Notice]) -> None:
    """Finish a commit that was interrupted."""
    swaps = _load(home)
    try:
        waiting = [swap for swap in swaps if swap.is_waiting()]
        _finish(waiting, notices)
    except ExomemoryError as error:
        raise _unfinished(error) from error
    for path in (path for swap in swaps for path in (swap.staged, swap.backup)):
        with suppress(OSError):
            path.unlink()
    clear(home)


def clear(home: Path) -> None:
    """Needs no sync: a journal that comes back after a power cut finds none of its files waiting."""
    try:
        patiently(lambda: (home / layout.JOURNAL).unlink(missing_ok=True))
    except OSError as cause:
        raise _unfinished(file_error("write", home / layout.JOURNAL, cause)) from cause


def pending(home: Path) -> dict[str, bytes | None]:
    """What an interrupted commit has yet to write, for reading a store where it cannot be finished."""
    return {swap.step.name: swap.outcome(swap.found()) for swap in _load(home) if swap.is_waiting()}


def sweep(home: Path) -> None:
    """Remove what a process staged and never committed."""
    for folder in (".", *layout.FOLDERS, layout.HISTORY, run_names.FOLDER):
        with suppress(FileNotFoundError, NotADirectoryError), os.scandir(home / folder) as entries:
            for entry in entries:
                if entry.name.startswith(".") and entry.name.endswith(STAGED):
                    with suppress(PermissionError):  # on Windows, a second name of a file that is open
                        os.unlink(entry.path)
                elif entry.is_symlink():
                    with suppress(OSError):
                        staged_path(layout.real_path(home, entry.path)).unlink()


def _gains_first(rewrite: Rewrite) -> tuple[bool, int]:
    """A memory that moves reaches its new file before it leaves the old one."""
    return rewrite.name.startswith(layout.HISTORY), len(rewrite.old or b"") - len(rewrite.data or b"")


def _load(home: Path) -> list[FileSwap]:
    try:
        return [FileSwap(home, Step(**step)) for step in json.loads(layout.read(home / layout.JOURNAL) or b"[]")]
    except (ValueError, TypeError) as cause:
        message = f"{home / layout.JOURNAL} is damaged; delete it, then run `exomemory doctor`"
        raise ExomemoryError("damaged_journal", message) from cause


def _prepare(home: Path, rewrites: Sequence[Rewrite], swaps: Sequence[FileSwap]) -> None:
    target, journal = home, home / layout.JOURNAL
    try:
        sweep(home)
        for rewrite, swap in zip(rewrites, swaps, strict=True):
            target = swap.target
            if target.exists() and not (os.access(target, os.W_OK) and os.access(target.parent, os.W_OK)):
                raise PermissionError(errno.EACCES, "it is read-only")
            if rewrite.data is not None:
                stage(target, rewrite.data)
        _sync_folders([home, *(swap.target.parent for swap in swaps)])
        target = journal
        staged = stage(journal, json.dumps([swap.step._asdict() for swap in swaps]).encode())
        patiently(lambda: os.replace(staged, journal))
        _sync_folders([journal.parent])
    except OSError as cause:
        raise file_error("write", target, cause) from cause


def _finish(swaps: Sequence[FileSwap], notices: list[Notice]) -> None:
    stopped = False
    try:
        for swap in swaps:
            # Another tool's files cannot be joined entry by entry. If one was edited meanwhile, the later ones are left
            # alone too, since they may hold text that was to move into it.
            is_foreign = os.path.isabs(swap.step.name)
            if stopped and is_foreign:
                swap.staged.unlink(missing_ok=True)
                continue
            swap.put()
            if is_foreign and swap.edit_won:
                stopped = True
                message = f"{swap.target} was edited during the run, which stopped there; run the command again"
                notices.append(Notice("conflict", message))
        _sync_folders(swap.target.parent for swap in swaps)
        for swap in swaps:
            swap.carry_over_late_edits()
    except OSError as cause:
        raise file_error("write", swap.target, cause) from cause
    finally:
        for swap in swaps:
            swap.close()


def _unfinished(error: ExomemoryError) -> UnfinishedError:
    message = f"{error.message}; the run is safe in the journal, and the next command that can write ends it"
    return UnfinishedError("unfinished_run", message)


def _sync_folders(folders: Iterable[Path]) -> None:
    if os.name == "nt":
        return  # Windows cannot open a folder
    for folder in filter(Path.is_dir, dict.fromkeys(folders)):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        except OSError as cause:
            if cause.errno not in (errno.EINVAL, errno.ENOTSUP):  # some network file systems have no such sync
                raise
        finally:
            os.close(descriptor)
