"""Starting work that takes too long for a hook. One detached process does it, however many hooks ask."""

import os
import sys
import time
from pathlib import Path

from exomemory.errors import ExomemoryError
from exomemory.store import layout
from exomemory.store.lock import Lock

_CLAIM_SECONDS = 600  # a job that died or failed is not started again any sooner
# The package's own folder comes last, for a checkout that was never installed.
_PROGRAM = "import sys; sys.path.append(sys.argv[1]); from exomemory.background.jobs import work; work(*sys.argv[2:])"
_WINDOWS_DETACHED = 0x08000000 | 0x00000200  # CREATE_NO_WINDOW, CREATE_NEW_PROCESS_GROUP


def start(home: Path, job: str, *arguments: str) -> bool:
    """Start `job`, one of those in `background.jobs`, unless it has been claimed. Whether this call started it."""
    claim = claim_file(home, job)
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


def claim_file(home: Path, job: str) -> Path:
    return home / layout.HISTORY / f"{job}.started"
