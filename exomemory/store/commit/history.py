"""The record of runs, in `.history/runs`: what each did, and what it takes to undo it."""

import json
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from exomemory.changes import Change, Op
from exomemory.errors import ExomemoryError, InputError
from exomemory.store import layout
from exomemory.store.commit.run_names import Name as Name
from exomemory.store.commit.run_names import names as names
from exomemory.store.entries.draft import Rewrite, as_bytes, as_text, checksum, read_file

# Counted for each command, so that daily `remember`s never push out a monthly `maintain`.
KEPT_RUNS = 100
KEPT_BYTES = 64 * 2**20
ALWAYS_KEPT = 3  # of each command, whatever their size
# Undoing a sync takes back another machine's work, and nobody asked for a catch-up or the background judge's run.
UNDONE_ONLY_BY_ID = ("recall", "undo", "sync", "catch-up", "background")
_PARTS = {"time": str, "added": dict, "changes": list, "files": list}


def undone(runs: Sequence[Name]) -> set[int]:
    numbers: set[int] = set()
    for run in reversed(runs):
        if run.undoes and run.number not in numbers:
            numbers.add(run.undoes)
    return numbers


def choose(home: Path, run_id: str | None) -> Name:
    """The run to undo. By default the last one not yet undone, so that undoing twice goes two runs back."""
    runs = names(home)
    gone = undone(runs)
    if run_id is None:
        standing = [run for run in runs if run.command not in UNDONE_ONLY_BY_ID and run.number not in gone]
        if not standing:
            raise InputError("nothing_to_undo", "there is no run to undo")
        return standing[-1]
    for run in runs:
        if run_id in (run.id, str(run.number)):
            if run.number in gone:
                raise InputError("already_undone", f"run {run.id} has already been undone")
            return run
    raise InputError("unknown_run", f"no run has the id {run_id!r}; `exomemory history` lists them")


def load(home: Path, run: Name) -> dict[str, Any]:
    try:
        body = json.loads(layout.read(home / run.file) or b"")
        return {part: kind(body[part]) for part, kind in _PARTS.items()}
    except (ValueError, TypeError, KeyError) as cause:
        raise ExomemoryError("damaged_history", f"the record {home / run.file} is damaged") from cause


def record(home: Path, run: Name, time: datetime, changes: Sequence[Change], rewrites: Sequence[Rewrite]) -> Rewrite:
    """The file that records a run, or more of it. Of an addition it keeps the id: the store has the text."""
    body: dict[str, Any] = {
        "time": time.isoformat(timespec="seconds"),
        "added": {new.id: new.fingerprint for change in changes if change.op is Op.ADD for new in change.after},
        "changes": [change.to_record() for change in changes if change.op is not Op.ADD],
        "files": [_reversal(rewrite) for rewrite in rewrites],
    }
    old, signature = read_file(home / run.file)
    if old is not None:
        earlier = load(home, run)
        body = (
            earlier
            | {"added": earlier["added"] | body["added"]}
            | {part: earlier[part] + body[part] for part in ("changes", "files")}
        )
    return Rewrite(run.file, json.dumps(body).encode(), old, signature)


def next_run(home: Path, command: str, undoes: int = 0, continues: str | None = None) -> Name:
    """A new run, or the one that `continues` names if that has not been undone."""
    runs = names(home)
    same = [run for run in runs if run.id == continues and run.command == command and run.number not in undone(runs)]
    return same[0] if same else Name(max((run.number for run in runs), default=0) + 1, command, undoes)


def _reversal(rewrite: Rewrite) -> dict[str, Any]:
    splices = rewrite.splices or ((0, len(rewrite.data or b""), as_text(rewrite.old or b"")),)
    created = rewrite.old is None
    return {"name": rewrite.name, "created": created, "checksum": checksum(rewrite.data), "splices": splices}


def reverse(home: Path, files: Sequence[dict[str, Any]]) -> dict[str, Rewrite | None]:
    """What gives each file of a run its old bytes back, by name; None for one that something else has changed."""
    found: dict[str, Rewrite | None] = {}
    for file in reversed(files):  # a run that was continued has written a file more than once
        name = file["name"]
        if name not in found:
            found[name] = _reversed(file, *read_file(home / name))
        elif later := found[name]:
            step = _reversed(file, later.data, later.signature)
            found[name] = step and later._replace(data=step.data, splices=None)
    return dict(reversed(found.items()))


def _reversed(file: dict[str, Any], data: bytes | None, signature: str) -> Rewrite | None:
    if file["splices"] is None or checksum(data) != file["checksum"]:
        return None
    if file["created"]:
        return Rewrite(file["name"], None, data, signature)
    current = data or b""
    pieces: list[bytes] = []
    forward = []
    done = offset = 0
    for start, length, old_text in file["splices"]:
        kept, old = current[done:start], as_bytes(old_text)
        pieces += kept, old
        forward.append((offset + len(kept), len(old), as_text(current[start : start + length])))
        done, offset = start + length, offset + len(kept) + len(old)
    restored = b"".join([*pieces, current[done:]])
    return Rewrite(file["name"], restored, data, signature, None if data is None else tuple(forward))


def was_scrubbed(body: dict[str, Any]) -> bool:
    """Whether an erase took from this record its files' old bytes, or all the memories that it named."""
    emptied = bool(body["files"]) and not (body["added"] or body["changes"])
    return emptied or any(file["splices"] is None for file in body["files"])


def prune(home: Path) -> None:
    """Drop the oldest records. The archive still holds every memory that they retired."""
    counts: Counter[str] = Counter()
    size = 0
    runs = names(home)
    dropped = set()
    with suppress(OSError):  # the next commit tries again
        for run in reversed(runs):
            counts[run.command] += 1
            size += (home / run.file).stat().st_size
            over = counts[run.command] > KEPT_RUNS or (size > KEPT_BYTES and counts[run.command] > ALWAYS_KEPT)
            if over or run.number in dropped:
                dropped.add(run.undoes)  # or the run that it undid would no longer count as undone
                (home / run.file).unlink()
