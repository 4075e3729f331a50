"""The log of what the hooks gave Claude: a file of JSON lines for each day, on this machine only.

A hook appends one line in one write and takes no lock, so it never waits. A line that cannot be read is skipped.
"""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import date, timedelta
from pathlib import Path
from typing import Any, NamedTuple

from exomemory.errors import file_error
from exomemory.store import layout

FOLDER = f"{layout.HISTORY}/deliveries"
KEPT_DAYS = 30
# A day has two files at most, and the older is dropped when the newer fills: 1,000 deliveries a day, 16 MB in all.
FILE_BYTES = 256_000


class Delivery(NamedTuple):
    time: str
    session: str
    moment: str  # start, prompt, pick, action, read, failure or subagent
    ids: Sequence[str]
    chars: int
    about: str = ""  # the prompt, command or file that it was given for, masked and cut short
    project: str | None = None
    agent: str = ""  # the subagent's id, if one was given it
    tokens: int = 0  # an estimate

    def to_json(self) -> dict[str, Any]:
        return self._asdict() | {"ids": list(self.ids)}


def append(home: Path, delivery: Delivery) -> None:
    day = delivery.time[:10]
    path = home / FOLDER / f"{day}.jsonl"
    try:
        if not path.exists():
            layout.make_folder(path.parent)
            drop_old(home, date.fromisoformat(day))
        elif path.stat().st_size > FILE_BYTES:
            with suppress(OSError):  # another hook has just done it, or on Windows has the file open
                path.replace(path.with_name(f"{day}.earlier.jsonl"))
        with open(path, "ab", buffering=0, opener=_private) as file:
            file.write(_line(delivery))
    except OSError as cause:
        raise file_error("write", path, cause) from cause


def read(home: Path, today: date, days: int = KEPT_DAYS) -> list[Delivery]:
    """The deliveries of the last `days` days, newest first."""
    first = _first_day(today, min(days, KEPT_DAYS))
    return [each for path in _files(home) if path.name >= first for each in _deliveries(path)][::-1]


def drop_old(home: Path, today: date) -> None:
    for path in _files(home):
        if path.name < _first_day(today, KEPT_DAYS):
            with suppress(OSError):  # the next day tries again, and `read` skips it
                path.unlink()


def erase(home: Path, ids: Sequence[str], holds_text: Callable[[str], bool]) -> None:
    """Clear these memories from the log, with each prompt or command that brought them or holds their text."""
    for path in _files(home):
        kept = []
        for each in _deliveries(path):
            others = [key for key in each.ids if key not in ids]
            named = len(others) < len(each.ids)
            if others or not named:
                kept.append(each._replace(ids=others, about="" if named or holds_text(each.about) else each.about))
        try:
            path.write_bytes(b"".join(map(_line, kept)))
        except OSError as cause:
            raise file_error("write", path, cause) from cause


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _line(delivery: Delivery) -> bytes:
    # The line end comes first, so that a line which a full disk cut short does not spoil the next.
    return b"\n" + json.dumps(delivery._asdict(), ensure_ascii=False).encode("utf-8", "replace")


def _first_day(today: date, days: int) -> str:
    return (today - timedelta(days - 1)).isoformat()


def _files(home: Path) -> list[Path]:
    """Oldest first."""
    return sorted(filter(Path.is_file, (home / FOLDER).glob("*.jsonl")))


def _deliveries(path: Path) -> Iterator[Delivery]:
    for line in (layout.read(path) or b"").split(b"\n"):
        with suppress(ValueError, TypeError):
            record = json.loads(line)
            found = Delivery(**{name: record[name] for name in Delivery._fields if name in record})
            yield found._replace(ids=list(map(str, found.ids)), chars=int(found.chars), tokens=int(found.tokens))
