"""Keeps installs from running twice at once, and from being tried again too soon after a failure."""

import json
import os
import sys
import time
from contextlib import contextmanager
from typing import Callable, Iterator

import places

_FIRST_WAIT, _LONGEST_WAIT = 60, 6 * 3600  # seconds after a failure; each wait is four times the one before


class InstallError(Exception):
    pass


class Attempts:
    """The failed tries at one job, as the file at `path` records them."""

    def __init__(self, path: str) -> None:
        self.path = path
        try:
            with open(path, "rb") as file:
                record = json.load(file)
            self._tries, self._next_try, self.reason = int(record["tries"]), float(record["next_try"]), record["reason"]
        except (OSError, ValueError, KeyError, TypeError):
            self._tries, self._next_try, self.reason = 0, 0, ""

    @property
    def wait(self) -> float:
        """Seconds until the next try. A longer wait than any that is set means that the clock was put back."""
        wait = self._next_try - time.time()
        return wait if 0 < wait <= _LONGEST_WAIT else 0

    def make(self, job: Callable[[], None]) -> None:
        """Try `job`, unless it failed too recently. The caller holds the lock."""
        if self.wait:
            return
        self._tries += 1
        self._fail("it was interrupted.")  # first, so that a process which is killed backs off too
        try:
            job()
        except (InstallError, OSError) as error:
            self._fail(str(error).rstrip(".") + ".")
        else:
            os.unlink(self.path)

    def _fail(self, reason: str) -> None:
        next_try = time.time() + min(_FIRST_WAIT * 4 ** (self._tries - 1), _LONGEST_WAIT)
        replace(self.path, json.dumps({"tries": self._tries, "next_try": next_try, "reason": reason}).encode())


def replace(path: str, data: bytes) -> None:
    with open(f"{path}.new", "wb") as file:
        file.write(data)
    os.replace(f"{path}.new", path)


@contextmanager
def lock(patience: float) -> Iterator[bool]:
    """Yields whether the lock was taken within `patience` seconds. The system frees it when its holder dies."""
    deadline = time.monotonic() + patience
    with open(places.LOCK, "ab") as file:
        free = _take(file.fileno())
        while not free and time.monotonic() < deadline:
            time.sleep(0.02)
            free = _take(file.fileno())
        yield free


def _take(descriptor: int) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True
