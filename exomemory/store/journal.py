"""Replaces several files so that, whenever the process dies, all of them change or none does.

The new contents are first staged beside their files. Writing the journal is the commit: from then on any command
finishes the renames. The caller holds the lock.
"""

import errno
import json
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from exomemory.errors import ExomemoryError, file_error
from exomemory.store import layout
from exomemory.store.draft import Rewrite, checksum, current_signature

_STAGED = ".staged"


class UnfinishedError(ExomemoryError):
    """The commit is safely in the journal, but its files are not all in place yet."""


def commit(home: Path, rewrites: Sequence[Rewrite]) -> dict[str, str]:
    """Write the files. Returns the new signature of each that holds exactly the bytes given. Call `clear` next."""
    journal = home / layout.JOURNAL
    steps = [
        {
            "name": rewrite.name,
            "delete": rewrite.data is None,
            "signature": rewrite.signature,
            "checksum": checksum(rewrite.old),
            "keys": rewrite.keys,
        }
        for rewrite in rewrites
    ]
    target = journal
    try:
        sweep(home)
        for rewrite in rewrites:
            target = _target(home, rewrite.name)
            _check_writable(target)
            if rewrite.data is not None:
                _stage(target, rewrite.data)
        _sync_folders([_target(home, rewrite.name) for rewrite in rewrites])
        target = journal
        _stage(journal, json.dumps(steps).encode())
        os.replace(_staged(journal), journal)
        _sync_folders([journal])
    except OSError as cause:
        with suppress(OSError):
            journal.unlink(missing_ok=True)
            for name in (layout.JOURNAL, *(rewrite.name for rewrite in rewrites)):
                _staged(_target(home, name)).unlink(missing_ok=True)
        raise file_error("write", target, cause) from cause
    return _finish(home, steps)


def recover(home: Path) -> None:
    """Finish a commit that was interrupted."""
    data = layout.read(home / layout.JOURNAL)
    if data is None:
        return
    try:
        steps = json.loads(data)
    except ValueError as cause:
        message = f"{home / layout.JOURNAL} is damaged; delete it, then run `exomemory doctor`"
        raise ExomemoryError("damaged_journal", message) from cause
    _finish(home, steps)
    clear(home)


def clear(home: Path) -> None:
    try:
        (home / layout.JOURNAL).unlink(missing_ok=True)
        _sync_folders([home / layout.JOURNAL])
    except OSError as cause:
        raise _unfinished(home / layout.JOURNAL, cause) from cause


def sweep(home: Path) -> None:
    """Remove what a process staged and never committed."""
    for folder in (".", *layout.FOLDERS, layout.HISTORY, f"{layout.HISTORY}/runs"):
        with suppress(FileNotFoundError, NotADirectoryError):
            for name in os.listdir(home / folder):
                if name.startswith(".") and name.endswith(_STAGED):
                    (home / folder / name).unlink()


def _finish(home: Path, steps: list[dict[str, Any]]) -> dict[str, str]:
    signatures = {}
    target = home
    try:
        for step in steps:
            target = _target(home, step["name"])
            if signature := _put_in_place(target, step):
                signatures[step["name"]] = signature
        _sync_folders([_target(home, step["name"]) for step in steps])
    except OSError as cause:
        raise _unfinished(target, cause) from cause
    return signatures


def _put_in_place(target: Path, step: dict[str, Any]) -> str | None:
    staged = _staged(target)
    if not step["delete"] and not staged.exists():
        return None  # done before the interruption
    ours = None if step["delete"] else staged.stat()
    seen = current_signature(target)
    edited = seen != step["signature"] and checksum(layout.read(target)) != step["checksum"]
    if ours is None:
        if not edited:
            target.unlink(missing_ok=True)
        return None
    if edited and target.exists():
        _keep_hand_edit(target, step)
        return None
    os.replace(staged, target)
    placed = target.stat()
    return layout.signature(placed) if placed.st_mtime_ns == ours.st_mtime_ns else None


def _keep_hand_edit(target: Path, step: dict[str, Any]) -> None:
    """Someone saved `target` after it was read: carry our entries over to their version."""
    from exomemory.store.reconcile import reconcile

    ours, merged = _staged(target), target.with_name(f"{target.name}.merged")
    while True:
        seen = current_signature(target)
        _stage(merged, reconcile(target, step["name"], ours.read_bytes(), dict(step["keys"])), like=target)
        if current_signature(target) == seen:
            break
    os.replace(_staged(merged), target)
    ours.unlink()


def _unfinished(path: Path, cause: OSError) -> UnfinishedError:
    reason = file_error("write", path, cause).message
    return UnfinishedError("unfinished_run", f"{reason}; the run is safe in the journal, and the next command ends it")


def _target(home: Path, name: str) -> Path:
    """Through any symbolic link, so that a linked file stays linked."""
    return (home / name).resolve()


def _staged(target: Path) -> Path:
    return target.with_name(f".{target.name}{_STAGED}")


def _check_writable(target: Path) -> None:
    if target.exists() and not (os.access(target, os.W_OK) and os.access(target.parent, os.W_OK)):
        raise PermissionError(errno.EACCES, "it is read-only")


def _stage(target: Path, data: bytes, like: Path | None = None) -> None:
    staged, like = _staged(target), like or target
    layout.make_folder(target.parent)
    with open(staged, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    if like.exists():
        staged.chmod(like.stat().st_mode & 0o777)
    earlier = time.time_ns() - layout.CLOCK_TICK_NS  # so that an edit within the same tick can be told from this
    os.utime(staged, ns=(earlier, earlier))


def _sync_folders(files: Sequence[Path]) -> None:
    if os.name == "nt":
        return  # Windows cannot open a folder
    for folder in dict.fromkeys(file.parent for file in files if file.parent.is_dir()):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        except OSError as cause:
            if cause.errno not in (errno.EINVAL, errno.ENOTSUP):  # some network file systems have no such sync
                raise
        finally:
            os.close(descriptor)
