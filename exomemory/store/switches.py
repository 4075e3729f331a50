"""Where and when memory is switched off.

A project's switch is a small file in the store, so git carries it to other machines. Its first line is `off` or `on`.
The others are the ids that its project has had, the current one first, and the times at which it was switched, as
`off at TIME` and `on at TIME`. Release 0.4.0 takes those for ids, which does no harm.

EXOMEMORY_OFF switches memory off for one process. Its conversation is noted on this machine, as an empty file.
"""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from math import inf
from pathlib import Path
from typing import NamedTuple

from exomemory.errors import file_error
from exomemory.project import Project
from exomemory.store import layout
from exomemory.text.decoding import decode
from exomemory.text.normalise import digest

FOLDER = "switches"
VARIABLE = "EXOMEMORY_OFF"
_OFF_CONVERSATIONS = f"{layout.HISTORY}/off"  # not in the ledger, which may be locked, or be started afresh
_OFF_AT, _ON_AT = "off at ", "on at "


class OffTimes(NamedTuple):
    """When memory was off in one project."""

    periods: Sequence[tuple[float, float]] = ()  # from and until, as Unix times
    conversations: frozenset[str] = frozenset()  # the digests of the ids of those that ran with EXOMEMORY_OFF

    def has_time(self, time: float) -> bool:
        return any(start <= time < end for start, end in self.periods)

    def has_conversation(self, session: str) -> bool:
        return bool(self.conversations) and digest(session) in self.conversations


def off_for_process() -> bool:
    """Any value but an explicit no counts, since a typing error must not leave memory on."""
    return os.environ.get(VARIABLE, "").strip().lower() not in ("", "0", "false", "no")


def note_conversation(home: Path, session: str) -> None:
    """If memory is off for this process, keep later conversations from learning from this one or continuing it."""
    if session and off_for_process():
        path = home / _OFF_CONVERSATIONS / digest(session)
        try:
            layout.make_file(path)
        except OSError as cause:
            raise file_error("write", path, cause) from cause


def is_off(home: Path, ids: Iterable[str], *, by_default: bool) -> bool:
    """Whether memory is off for this process, or for the project with these ids."""
    return off_for_process() or is_switched_off(home, ids, by_default=by_default)


def is_switched_off(home: Path, ids: Iterable[str], *, by_default: bool) -> bool:
    """Whether the first of `ids` that has a switch is off."""
    for project_id in ids:
        if (switch := _read(home / file_name(project_id))) is not None:
            return switch[0]
    return by_default


def off_among(home: Path, project_ids: Iterable[str], *, by_default: bool) -> set[str]:
    """Those of the projects that are off. Memories keep the id that they were saved with, so earlier ids count."""
    files = (home / FOLDER / name for name in layout.names_in(home / FOLDER) if name.endswith(".txt"))
    switches = filter(None, map(_read, files))
    listed = {project_id: off for off, ids in sorted(switches) for project_id in ids}  # off sorts last, and wins
    return {each for each in project_ids if is_switched_off(home, [each], by_default=listed.get(each, by_default))}


def off_times(home: Path, ids: Sequence[str]) -> OffTimes:
    """Where the time of switching off is not known, as with off_by_default, memory was off from the beginning."""
    periods, turns = [], _turns(home, ids)
    start: float | None = -inf if turns and turns[0][1] else None
    for time, on in turns:
        if on and start is not None:
            periods.append((start, time))
        start = None if on else time if start is None else start
    if start is not None:
        periods.append((start, inf))
    return OffTimes(periods, frozenset(layout.names_in(home / _OFF_CONVERSATIONS)))


def ids_at(project: Project | None, folder: Path) -> Sequence[str]:
    """The ids whose switches apply in `folder`, nearest first. Outside a repository a switch covers subfolders too."""
    if project and project.has_git:
        return project.ids + project.former  # a new remote must not switch memory back on
    folder = folder.resolve()
    return [*(project.ids if project else ()), *(f"path:{each}" for each in (folder, *folder.parents))]


def file_name(project_id: str) -> str:
    return f"{FOLDER}/{digest(project_id)}.txt"


def file_data(lines: Sequence[str], *, on: bool) -> bytes:
    return "".join(f"{line}\n" for line in ("on" if on else "off", *lines)).encode("utf-8", "replace")


def time_lines(home: Path, ids: Sequence[str], now: datetime, *, was_off: bool, on: bool) -> list[str]:
    """The times for the file of a switch that is being set now: the earlier ones, and this one."""
    turns = _turns(home, ids)
    if not turns and was_off:
        turns.append((0, False))
    if was_off == on or not turns:
        # A first line that says `on` would mean that memory had been off until then.
        turns += [(now.timestamp(), False)] * (on and not was_off) + [(now.timestamp(), on)]
    return [
        f"{_ON_AT if is_on else _OFF_AT}{datetime.fromtimestamp(time, now.tzinfo).isoformat()}" for time, is_on in turns
    ]


def _turns(home: Path, ids: Sequence[str]) -> list[tuple[float, bool]]:
    """When the first of `ids` that has a switch was switched, and whether on, in order."""
    for path in (home / file_name(project_id) for project_id in ids):
        if (switch := _read(path)) is None:
            continue
        turns = []
        for line in switch[1]:
            if line.startswith((_OFF_AT, _ON_AT)):
                with suppress(ValueError, OverflowError):
                    turns.append((datetime.fromisoformat(line.split()[-1]).timestamp(), line.startswith(_ON_AT)))
        turns.sort(key=lambda turn: turn[0])
        if not turns or turns[-1][1] == switch[0]:  # it was last set by hand, by a merge or by release 0.4.0
            last = turns[-1][0] if turns else 0
            turns.append((last if switch[0] else max(last, path.stat().st_mtime), not switch[0]))
        return turns
    return []


def _read(path: Path) -> tuple[bool, list[str]] | None:
    """Whether a switch is off, and its other lines. One that is damaged, or holds a merge conflict, is off."""
    if (data := layout.read(path)) is None:
        return None
    state, *lines = [line.strip() for line in decode(data).text.strip().splitlines()] or [""]
    return state.lower() != "on", lines
