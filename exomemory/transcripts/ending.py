"""How a conversation ended. The prompt hook asks, so a transcript is read from its end, and only as far as needed."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

from exomemory.transcripts import words
from exomemory.transcripts.excerpts import asked_secrets, excerpt, without
from exomemory.transcripts.lines import HEAD_RECORDS, Record, content_of, from_end, parsed, records, text_of, time_of

_FILES, _FILES_WITH_SCRIPTS = 50, 500  # the latest that are looked at; a nightly job leaves many
_TAIL_BYTES = 8_000_000  # a few screenshots, which are skipped at the speed of the disk
_EXCHANGES = 3
# "Thanks" and "You're welcome" say nothing of the work, so the exchanges before them are given too.
_FULL_REQUEST_BYTES, _FULL_REPLY_BYTES = 20, 80
_REQUEST_CHARS, _REPLY_HEAD_CHARS, _REPLY_TAIL_CHARS = 240, 500, 600  # the outcome comes first, what is left last


class Exchange(NamedTuple):
    asked: str  # empty if it began with a plan or a command, or too far back
    reply: str  # the last that Claude said; empty if it was stopped first


class Ending(NamedTuple):
    """Its texts are masked and cut."""

    opening: str  # the user's first request, unless that is among `exchanges`
    exchanges: list[Exchange]  # the last few, in order


class Recent(NamedTuple):
    file: Path
    time: datetime  # of its last message
    branch: str


def latest_first(files: Iterable[Path], branch: str) -> Iterator[Recent]:
    """The latest of these transcripts: first those that ended on `branch`, then the others."""
    changed = {}
    for file in files:
        with suppress(OSError):
            changed[file] = os.stat(file).st_mtime
    found: list[Recent] = []  # the best last
    by_people = 0
    for file in sorted(changed, key=changed.__getitem__, reverse=True)[:_FILES_WITH_SCRIPTS]:
        # No message is later than its file, so the best so far is usually known to be the best without opening more.
        while found and branch in ("", (best := found[-1]).branch):
            if not changed[file] < best.time.timestamp() <= changed[best.file] + 1:
                break
            yield found.pop()
        with suppress(OSError):
            last = _last_message(file)
            time = time_of(last) or datetime.fromtimestamp(changed[file]).astimezone()
            found.append(Recent(file, time, text_of(last, "gitBranch")))
            found.sort(key=lambda each: (bool(branch) and each.branch == branch, each.time))
            by_people += not words.is_scripted(last)
        if by_people == _FILES:
            break
    yield from reversed(found)


def _last_message(file: Path) -> Record:
    """Three of its fields. They are searched for, since parsing a long line of each file would take too long."""
    line = next((each for each in from_end(file, _TAIL_BYTES) if b'"message"' in each and b'"timestamp"' in each), b"")
    fields: Record = {}
    for name in ("timestamp", "gitBranch", "entrypoint"):
        start = line.rfind(f'"{name}"'.encode())
        if start >= 0 and (field := re.match(rb'"\w+": ?"[^"]*"', line[start : start + 1000])):
            fields |= parsed(b"{%s}" % field[0]) or {}
    return fields


def read(file: Path, may_read: Callable[[float], bool]) -> Ending | None:
    """None if Claude said nothing to a person there, at a Unix time that `may_read` allows. Raises OSError."""
    exchanges: list[Exchange] = []  # the last first, and one more than is shown
    shown = 0
    for exchange in _exchanges(file, may_read):
        exchanges.append(exchange)
        if shown:
            break
        asked, reply = (len(text.encode(errors="replace")) for text in exchange)
        if len(exchanges) == _EXCHANGES or (reply >= _FULL_REPLY_BYTES and asked >= _FULL_REQUEST_BYTES):
            shown = len(exchanges)
    kept = exchanges[: shown or None][::-1]
    if not any(each.reply for each in kept):
        return None
    opening = _opening(file, may_read)
    if not (opening or any(each.asked for each in exchanges)):
        return None
    secrets = {each for later, earlier in pairwise(exchanges) for each in asked_secrets(earlier.reply, later.asked)}

    def cut(text: str, head: int, tail: int = 0) -> str:
        return excerpt(without(secrets, text), head, tail)

    fullest = max(reversed(kept), key=lambda each: len(each.reply))
    return Ending(
        "" if any(opening == each.asked for each in kept) else cut(opening, _REQUEST_CHARS),
        [
            Exchange(
                cut(each.asked, _REQUEST_CHARS),
                cut(each.reply, _REPLY_HEAD_CHARS, _REPLY_TAIL_CHARS)
                if each is fullest
                else cut(each.reply, _REQUEST_CHARS // 2, _REQUEST_CHARS),
            )
            for each in kept
        ],
    )


def _exchanges(file: Path, may_read: Callable[[float], bool]) -> Iterator[Exchange]:
    """The last first. Those of a script are left out."""
    reply: Record = {}
    for record in _not_rewound(filter(None, map(parsed, filter(_may_be_said, from_end(file, _TAIL_BYTES))))):
        if not reply and words.prose(record):
            reply = record
        elif words.starts_turn(record) and not record.get("isMeta"):
            is_users = words.is_from_user(record)
            asked = words.typed(content_of(record)) if is_users else ""
            is_script = not is_users and words.is_scripted(record)
            if (asked or reply) and not is_script and _is_readable(record, may_read) and _is_readable(reply, may_read):
                yield Exchange(asked, words.prose(reply))
            reply = {}
    if reply and not words.is_scripted(reply) and _is_readable(reply, may_read):  # its prompt is too far back
        yield Exchange("", words.prose(reply))


def _may_be_said(line: bytes) -> bool:
    """Tools' results are most of a transcript's bytes, and a long one need not be parsed."""
    return len(line) < _TAIL_BYTES // 1000 or b'"tool_result"' not in line[:2000]


def _not_rewound(backwards: Iterable[Record]) -> Iterator[Record]:
    """Whatever lies between a prompt and its parent was taken back, if it starts with a prompt of the same parent."""
    parent, between = "", list[Record]()
    for record in backwards:
        if record.get("isSidechain") or record.get("isCompactSummary"):
            continue
        if parent and record.get("uuid") != parent:
            between.append(record)
            if words.starts_turn(record) and record.get("parentUuid") == parent:
                between.clear()
            continue
        yield from between
        yield record
        parent, between = text_of(record, "parentUuid") if words.starts_turn(record) else "", []
    yield from between


def _opening(file: Path, may_read: Callable[[float], bool]) -> str:
    """The first request that the user typed, unless they soon took it back."""
    head = [each for each in islice(records(file), HEAD_RECORDS) if not each.get("isSidechain")]
    for record in reversed(list(_not_rewound(reversed(head)))):
        is_request = words.starts_turn(record) and words.is_from_user(record)
        if is_request and (asked := words.typed(content_of(record))):
            return asked if _is_readable(record, may_read) else ""
        if words.prose(record):  # a later turn may answer a question for a password
            break
    return ""


def _is_readable(record: Record, may_read: Callable[[float], bool]) -> bool:
    time = time_of(record)
    return time is None or may_read(time.timestamp())
