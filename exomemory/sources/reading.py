"""From notes to drafts of memories: without their secrets, and dated. `import` and `follow` share it.

A note that states no date of its own gets the day on which its file was last written.
"""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import fields, replace
from datetime import date, datetime
from functools import cache
from pathlib import Path

from exomemory import git
from exomemory.errors import Notice, Problem
from exomemory.memory import Memory
from exomemory.note import Contents, Note
from exomemory.pipeline import drafting
from exomemory.project import find_checkout
from exomemory.sources.formats.paths import PassedOver
from exomemory.sources.matching.one_file import Arrival
from exomemory.store.reader import Reader
from exomemory.text.normalise import clean
from exomemory.text.secrets import mask
from exomemory.workspace import Workspace

_PATHS_NAMED = 5  # for each reason

_FILES_ASKED_BY_NAME = 50  # git is asked about up to this many files by name, and about more by their folder


def read_store(path: Path) -> tuple[list[Memory], list[Problem]]:
    """Every memory of another store, read without leaving an index in it."""
    reader = Reader(path, on_disk=False)
    try:
        memories, problems = reader.read(lambda index: (index.memories(archived=True), index.problems()))
    finally:
        reader.close()
    return memories, [problem._replace(file=str(path / problem.file)) for problem in problems]


def as_notes(memories: Sequence[Memory]) -> list[Note]:
    """Another store's memories, as its export would be read."""
    names = {field.name for field in fields(Note)} & {field.name for field in fields(Memory)}
    return [Note(scoped=True, **{name: getattr(memory, name) for name in names}) for memory in memories]


def source_of(path: str) -> str:
    """A file's path, as a memory gives it."""
    return mask(clean(path)).text


def masked(notes: Sequence[Note]) -> tuple[list[Note], dict[int, tuple[str, ...]]]:
    """The notes without their secrets and, by position, the kinds of secret that some of them had."""
    results = list(map(drafting.masked, notes))
    return [note for note, _ in results], {at: kinds for at, (_, kinds) in enumerate(results) if kinds}


def mask_all(work: Workspace, notes: Sequence[Note], files: Sequence[str], path: Path) -> list[Note]:
    """`files` has the file that each note is in, or is empty if all are in `path`."""
    safe, secrets = masked(notes)
    holders = dict.fromkeys(source_of(files[at] if files else str(path)) for at in secrets)
    work.tell_masked((kind for kinds in secrets.values() for kind in kinds), list(holders))
    return safe


def tell_passed_over(work: Workspace, found: Sequence[PassedOver]) -> None:
    for reason in dict.fromkeys(each.reason for each in found):
        paths = sorted(source_of(each.path) for each in found if each.reason == reason)
        more = f" and {len(paths) - _PATHS_NAMED:,} more" if paths[_PATHS_NAMED:] else ""
        work.notices.append(Notice("passed_over", f"passed over ({reason}): {', '.join(paths[:_PATHS_NAMED])}{more}"))


def drafted(note: Note, project: str | None, today: date, days: Mapping[str, date]) -> Arrival:
    """`days` has the date of each file, by its source, for the notes that state none."""
    draft = drafting.draft(note, project, today)
    if not note.date and (day := days.get(note.source or "")):
        # An imported episode expires when it has gone unused, and that time is counted from the import.
        draft = replace(draft, date=day, last_ref=day if draft.followed else draft.last_ref)
    return Arrival(note, draft)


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
    chosen = paths if len(paths) <= _FILES_ASKED_BY_NAME else [os.path.commonpath(paths)]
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
