"""Asking git a question about a folder. A hook should not import this unless it has to ask."""

import os
import subprocess
from pathlib import Path

_SECONDS = 10
# A git hook that runs exomemory hands these down, and they would point git at that repository instead.
_OTHER_REPOSITORY = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")
# A question starts none of the programs that a repository's settings can name, and gets paths back as they are.
_PLAIN = ("-c", "core.fsmonitor=false", "-c", "log.showSignature=false", "-c", "core.quotePath=false")


def environment() -> dict[str, str]:
    """This process's, in which git works on the repository that it is started in, and answers in English."""
    return {name: value for name, value in os.environ.items() if name not in _OTHER_REPOSITORY} | {"LC_ALL": "C"}


def ask(folder: Path, *arguments: str, stdin: str = "") -> str | None:
    """What git prints when run in `folder`, unstripped. It must be a command that only reads.

    Exit status 1, which is how `config` and `check-ignore` say "none", is an answer too. None means no answer: git
    is missing or too slow, or `folder` is in no repository that git will open.
    """
    try:
        done = subprocess.run(
            ["git", "--no-optional-locks", *_PLAIN, *arguments],
            cwd=folder,
            env=environment() | {"GIT_NO_LAZY_FETCH": "1"},  # a partial clone would ask its remote
            input=os.fsencode(stdin),
            capture_output=True,
            timeout=_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    return os.fsdecode(done.stdout) if done.returncode in (0, 1) else None
