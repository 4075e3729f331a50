"""Work that takes too long for a hook, done by one detached process however many hooks ask for it."""

import os
import sys
import time
from contextlib import closing
from pathlib import Path

from exomemory.errors import ExomemoryError
from exomemory.store import layout
from exomemory.store.lock import Lock
from exomemory.store.reader import Reader

_CLAIM_SECONDS = 600  # a job that died or failed is not started again any sooner
# The package's own folder comes last, for a checkout that was never installed.
_PROGRAM = "import sys; sys.path.append(sys.argv[1]); from exomemory.background.jobs import work; work(*sys.argv[2:])"
_WINDOWS_DETACHED = 0x08000000 | 0x00000200  # CREATE_NO_WINDOW, CREATE_NEW_PROCESS_GROUP


def start(home: Path, job: str, *arguments: str) -> bool:
    """Start `job`, one of those in `work`, unless it has been claimed. Whether this call started it."""
    claim = _claim(home, job)
    try:
        with Lock(home, f"{job}.lock").hold(patience=0):
            if claim.exists() and abs(time.time() - claim.stat().st_mtime) < _CLAIM_SECONDS:
                return False
            claim.touch(0o600)
    except ExomemoryError as error:
        if error.code == "locked":
            return False
        raise
    import subprocess

    # -P, and the store as working folder: nothing is imported from the user's project.
    flags = ["-P", "-E"] if sys.flags.ignore_environment else ["-P"]
    subprocess.Popen(
        [sys.executable, *flags, "-c", _PROGRAM, str(Path(__file__).parents[2]), str(home), job, *arguments],
        cwd=home,
        env=os.environ | {"EXOMEMORY_HOME": str(home)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=_WINDOWS_DETACHED if os.name == "nt" else 0,
    )
    return True


def work(folder: str, job: str, *arguments: str) -> None:
    """The detached process."""
    from exomemory.background import unattended
    from exomemory.delivery import faults

    home = Path(folder)
    try:
        if job == "maintain":
            unattended.run(home)
        elif job == "learn":
            from exomemory.learn import operation

            operation.in_background(home, Path(*arguments))
        elif job == "catch-up":
            from exomemory.sources.following.catch_up import catch_up
            from exomemory.workspace import Workspace

            with Workspace(home, Path(*arguments)).once() as caught_up:
                catch_up(caught_up)
                if failed := [notice for notice in caught_up.notices if notice.code == "catch_up_failed"]:
                    raise ExomemoryError(*failed[0])
        else:
            with closing(Reader(home)) as reader:
                reader.with_index(lambda index: None)
            if unusable := [notice for notice in reader.notices if notice.code == "index_unavailable"]:
                raise ExomemoryError(*unusable[0])
    except Exception as error:  # noqa: BLE001 - nobody sees this process's traceback
        faults.record(f"background {job}", error)
    else:
        _claim(home, job).unlink(missing_ok=True)


def _claim(home: Path, job: str) -> Path:
    return home / layout.HISTORY / f"{job}.started"
