"""The day on which a file was last written, which dates those of its notes that state no date of their own."""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime
from functools import cache
from pathlib import Path

from exomemory import git
from exomemory.note import Contents
from exomemory.project import find_checkout

_NAMED = 50  # git is asked about up to this many files by name, and about more by their folder


def file_dates(files: Mapping[str, Contents], today: date) -> dict[str, date]:
    """For each file: the day that it states, else that of its last commit if it is unchanged since, else its time.

    A clone or a switch of branch gives files the present time, which is why git is asked first. Paths have no links.
    """
    times: dict[str, float] = {}
    by_root: dict[Path, list[str]] = defaultdict(list)
    checkout_of = cache(lambda folder: find_checkout(Path(folder)))
    days = {path: min(each.modified, today) for path, each in files.items() if each.modified}
    for path in files.keys() - days.keys():
        with suppress(OSError):
            times[path] = os.stat(path).st_mtime
            if checkout := checkout_of(os.path.dirname(path)):
                by_root[checkout.root].append(path)
    for root, inside in by_root.items():
        times |= _commit_times(root, inside)
    for path, time in times.items():
        with suppress(OverflowError, OSError, ValueError):
            # Build tools and archives set a time of 1970 or 1980 to mean "unknown".
            if (day := datetime.fromtimestamp(time).date()).year > 1980:
                days[path] = min(day, today)
    return days


def _commit_times(root: Path, paths: Sequence[str]) -> dict[str, float]:
    """Of those of `paths` that are as they were committed. It takes two calls to git, however many there are."""
    names = {path[len(str(root)) :].lstrip(os.sep).replace(os.sep, "/"): path for path in paths}
    chosen = paths if len(paths) <= _NAMED else [os.path.commonpath(paths)]
    where = ["--no-renames", "-z", "--", *(f":(literal){path}" for path in chosen)]
    if (status := git.ask(root, "status", "--porcelain", "--untracked-files=all", "--ignored", *where)) is None:
        return {}
    for line in status.split("\0"):
        names.pop(line[3:], None)
    only_last = ["--max-count=1"] if len(paths) == 1 else []
    log = names and git.ask(root, "log", "--format=%x01%at", "--name-only", *only_last, *where)
    times, time = {}, 0.0
    for field in (log or "").split("\0"):
        if field.startswith("\1"):
            time = float(field[1:] or 0)
        elif path := names.pop(field.removeprefix("\n"), None):
            times[path] = time
    return times
