"""Puts one staged file in its place, without losing what an editor saves before, during or just after the rename."""

import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from exomemory.store import layout
from exomemory.store.entries.draft import Rewrite, checksum

STAGED = ".staged"
_MERGED = ".merged"  # marks a staged file that has a hand edit joined into it
_IS_WINDOWS = os.name == "nt"
_WRITER_SECONDS = 1.0  # a save takes far less; a program that keeps a file open delays one commit by this much
_READER_SECONDS = 1.0  # a hook has read the largest store by then
_AT_FDCWD, _RENAME_EXCHANGE = -100, 2  # from Linux's fcntl.h and fs.h


class Step(NamedTuple):
    """A Rewrite without its bytes, as the journal holds it."""

    name: str
    signature: str
    size: int  # of the old content
    old: int | None  # the checksums of both contents. None: no file
    new: int | None
    keys: dict[str, int | None]

    @classmethod
    def of(cls, rewrite: Rewrite) -> "Step":
        sums = checksum(rewrite.old), checksum(rewrite.data)
        return cls(rewrite.name, rewrite.signature, len(rewrite.old or b""), *sums, dict(rewrite.keys))


def patiently(change: Callable[[], object]) -> None:
    """Rename or delete a file. Windows refuses while a hook, a scanner or an indexer reads it, which is soon over."""
    deadline = time.monotonic() + _READER_SECONDS
    while _IS_WINDOWS and time.monotonic() < deadline:
        with suppress(PermissionError):
            change()
            return
        time.sleep(0.01)
    change()


def staged_path(target: Path, suffix: str = "") -> Path:
    return target.with_name(f".{target.name}{suffix}{STAGED}")


def stage(target: Path, data: bytes, suffix: str = "") -> Path:
    """Write `data` durably beside `target`, with its permissions."""
    staged = staged_path(target, suffix)
    layout.make_folder(target.parent)
    with open(staged, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    if target.exists():
        staged.chmod(target.stat().st_mode & 0o777)
    earlier = time.time_ns() - layout.CLOCK_TICK_NS  # so that an edit within the same tick can be told from this
    os.utime(staged, ns=(earlier, earlier))
    return staged


@cache
def _renameat2() -> Any:
    try:
        import ctypes

        return ctypes.CDLL(None).renameat2 if sys.platform == "linux" else None
    except (ImportError, AttributeError, OSError):
        return None


def exchange(first: Path, second: Path) -> bool:
    """Swap two files in one step. False where the system cannot, or would not; a plain rename then says why."""
    call = _renameat2()
    return bool(call) and not call(_AT_FDCWD, os.fsencode(first), _AT_FDCWD, os.fsencode(second), _RENAME_EXCHANGE)


def _wait_for_writers(file: BinaryIO) -> None:
    """Wait, briefly, until no program has `file` open for writing. Only Linux tells: it then refuses a read lease."""
    if sys.platform != "linux":
        return
    deadline = time.monotonic() + _WRITER_SECONDS
    with suppress(ImportError, OSError):  # no fcntl, a file system without leases, or another user's file
        import fcntl
        import signal

        fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)  # by default a broken lease sends SIGIO, which is fatal
        while time.monotonic() < deadline:
            try:
                fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
            except BlockingIOError:
                time.sleep(0.002)
            else:
                fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_UNLCK)
                return


def _version(stat: os.stat_result) -> tuple[int, int, int]:
    return stat.st_ino, stat.st_size, stat.st_mtime_ns


class FileSwap:
    """The file that is replaced is kept open, so that whatever reached it after the last look can be carried over."""

    def __init__(self, home: Path, step: Step) -> None:
        self.step = step
        self.target = layout.real_path(home, step.name)
        self.staged = staged_path(self.target)
        self.backup = staged_path(self.target, ".old")  # of the target, while that is written over in place
        self.changed = False  # whether the target has been touched
        self.edit_won = False  # whether a hand edit, which could not be joined with ours, stays instead
        self.signature: str | None = None  # of the target, if it holds exactly the staged bytes
        self._link = staged_path(self.target, ".link")
        self._in_place = False
        self._displaced: BinaryIO | None = None
        self._seen: tuple[int, int, int] | None = None
        self._known = step.size, step.old  # the content that the target's new one accounts for

    def is_waiting(self) -> bool:
        """After an interruption. A file that is staged but is not ours is the old one, left by `exchange`."""
        return self.step.new is None or checksum(layout.read(self.staged)) == self.step.new

    def found(self) -> bytes | None:
        """What the target holds. If writing over it was interrupted, what it held before: the mix is no hand edit."""
        data = layout.read(self.target)
        if data is None or (old := layout.read(self.backup)) is None:
            return data
        for new in filter(None, map(layout.read, (self.staged, staged_path(self.target, _MERGED)))):
            written = len(os.path.commonprefix([data, new]))  # noqa: RUF071  (these are bytes, not paths)
            if data[written:] == old[written:]:
                return old
        return data

    def outcome(self, found: bytes | None) -> bytes | None:
        """What the target becomes if it now holds `found`."""
        ours = None if self.step.new is None else layout.read(self.staged)
        if found is None or checksum(found) == self.step.old:
            return ours
        if not self.step.keys and ours is not None and (appended := self._appended(found)):
            return ours + appended
        return self._joined(found, ours or b"")

    def put(self) -> None:
        """Windows replaces no file that a reader has open. If one stays open, it is written over where it is."""
        try:
            patiently(self._put)
        except PermissionError:
            if not _IS_WINDOWS:
                raise
            self._in_place = True
            self._put()

    def _put(self) -> None:
        seen = self._look()
        if (layout.signature(seen) if seen else "") != self.step.signature:
            found = self.found()
            if found is not None and checksum(found) != self.step.old:
                merged = self.outcome(found) or b""
                self.edit_won, self._known = merged == found, (len(found), checksum(found))
                if not self.edit_won:
                    self._replace(stage(self.target, merged, _MERGED))
                self.staged.unlink(missing_ok=True)
                return
        if self.step.new is None:
            self._displace(lambda: self.target.unlink(missing_ok=True))
            return
        ours = self.staged.stat()
        self._replace(self.staged)
        if _version(placed := self.target.stat()) == _version(ours):
            self.signature = layout.signature(placed)

    def carry_over_late_edits(self) -> None:
        """Carry over what was written to the replaced file since it was last looked at."""
        while self._displaced:
            _wait_for_writers(self._displaced)
            if (now := _version(os.fstat(self._displaced.fileno()))) == self._seen:
                return
            self._displaced.seek(0)
            self._seen, theirs = now, self._displaced.read()
            if not theirs or checksum(theirs) == self._known[1]:
                continue  # an editor empties a file before it writes it
            self.signature = None
            if (appended := self._appended(theirs)) and self.target.exists():
                with open(self.target, "ab") as file:
                    file.write(appended)
                self._known = len(theirs), checksum(theirs)
            else:
                self._look()
                ours = layout.read(self.target)
                self._known = len(ours or b""), checksum(ours)
                self._replace(stage(self.target, self._joined(theirs, ours or b""), _MERGED))

    def close(self) -> None:
        if self._displaced:
            self._displaced.close()
            self._displaced = None
        if _IS_WINDOWS:
            with suppress(OSError):  # while a reader has the file open; a later commit sweeps it up
                self._link.unlink()

    def _look(self) -> os.stat_result | None:
        try:
            stat = self.target.stat()
        except FileNotFoundError:
            return None
        self._seen = _version(stat)
        return stat

    def _appended(self, data: bytes) -> bytes:
        size, known = self._known
        return data[size:] if size and checksum(data[:size]) == known else b""

    def _joined(self, theirs: bytes, ours: bytes) -> bytes:
        from exomemory.store.commit.concurrent_edit import reconcile

        return reconcile(self.step.name, theirs, ours, self.step.keys)

    def _hold(self, path: Path) -> None:
        with suppress(FileNotFoundError):
            self._displaced = open(path, "rb")  # noqa: SIM115

    def _displace(self, change: Callable[[], object]) -> None:
        """Replace or delete the target, and keep its file open. Windows allows that only through a second name."""
        self.close()
        is_linked = _IS_WINDOWS and self._make_link()
        if not _IS_WINDOWS:
            self._hold(self.target)
        change()
        self.changed = True
        if is_linked:
            self._hold(self._link)

    def _make_link(self) -> bool:
        """False if there is no target, or the disk has no hard links. An earlier try may have left the link."""
        try:
            with suppress(FileExistsError):
                os.link(self.target, self._link)
            return self._link.samefile(self.target)
        except OSError:
            return False

    def _replace(self, staged: Path) -> None:
        if self._in_place:
            self._write_over(staged)
        elif exchange(staged, self.target):
            self.changed = True
            self.close()
            self._hold(staged)
            staged.unlink()
        else:
            self._displace(lambda: os.replace(staged, self.target))

    def _write_over(self, staged: Path) -> None:
        """The staged file and a backup stay until the end, so that the journal can finish this after a crash."""
        if (old := self.found() or b"") != layout.read(self.backup):
            copy = stage(self.target, old, ".copy")  # renamed when it is whole, so that no backup is half written
            patiently(lambda: os.replace(copy, self.backup))
        with open(self.target, "r+b") as file:
            self.changed = True
            file.write(staged.read_bytes())
            file.truncate()
            os.fsync(file.fileno())
        staged.unlink()
        self.backup.unlink()
