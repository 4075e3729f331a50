"""A transcript's records, one line at a time and in bounded memory, from its start or from its end."""

import codecs
import json
import os
import re
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import IO, Any

from exomemory.claude_code import as_object

Record = dict[str, Any]

LINE_BYTES = 1_000_000  # only an image or a tool's output makes a line this long
HEAD_RECORDS = 100  # only a few come before the first message
CODEX_START = "session_meta"  # the type of the first record of Codex's transcripts
_IMAGE_DATA = rb"[A-Za-z0-9+/=]{1000,}+"
_BLOCK_BYTES = 2**16


def records(path: Path, skipped: Counter[str] | None = None) -> Iterator[Record]:
    """Each line that is a JSON object. The others are counted in `skipped`, by what is wrong with them."""
    skipped = Counter() if skipped is None else skipped
    with path.open("rb") as file:
        while line := file.readline(LINE_BYTES):
            if len(line) == LINE_BYTES and not (line := _without_images(line, file)):
                skipped["too long"] += 1
            elif (record := parsed(line)) is None:
                skipped[_fault(line)] += 1
            else:
                yield record


def from_end(path: Path, most_bytes: int) -> Iterator[bytes]:
    """The whole lines within the last `most_bytes`, the last first. One that is too long is left out."""
    with path.open("rb") as file:
        at = file.seek(0, os.SEEK_END)
        stop, size = max(at - most_bytes, 0), 0
        pieces: list[bytes] = []  # of the line that is being read, the last first
        while at > stop:
            length = min(_BLOCK_BYTES, at - stop)
            at = file.seek(at - length)
            block, end = file.read(length), length
            while (start := block.rfind(b"\n", 0, end)) >= 0 or not at:
                if 0 < size + end - start - 1 < LINE_BYTES:
                    yield b"".join([block[start + 1 : end], *reversed(pieces)])
                if start < 0:
                    return
                pieces, size, end = [], 0, start
            size += end
            pieces = [*pieces, block[:end]] if size < LINE_BYTES else []


def parsed(line: bytes) -> Record | None:
    try:
        record = json.loads(line.removeprefix(codecs.BOM_UTF8).decode())
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) else None


def is_transcript(text: str) -> bool:
    """Whether JSON Lines are a conversation with Claude Code or with Codex, and so no list of memories."""
    head = text[: 2 * LINE_BYTES].split("\n", HEAD_RECORDS)[:HEAD_RECORDS]
    for record in filter(None, (parsed(line.encode(errors="replace")) for line in head if '"type"' in line)):
        if record.get("type") in ("user", "assistant") and content_of(record) is not None:
            return True
        if record.get("type") == CODEX_START and "payload" in record:
            return True
    return False


def content_of(record: Record) -> object:
    """Its message's text, or its message's blocks."""
    return as_object(record.get("message")).get("content")


def text_of(record: Record, name: str) -> str:
    value = record.get(name)
    return value if isinstance(value, str) else ""


def time_of(record: Record) -> datetime | None:
    """When the line was written, in the user's own time zone."""
    try:
        return datetime.fromisoformat(text_of(record, "timestamp")).astimezone()
    except (ValueError, OverflowError, OSError):
        return None


def _fault(line: bytes) -> str:
    """Why a line is no record. One with no line end is the last, which Claude Code may still be writing."""
    if line.isspace():
        return "empty"
    return "broken" if line.endswith(b"\n") else "half-written"


def _without_images(piece: bytes, file: IO[bytes]) -> bytes:
    """Read to the end of a long line. It is kept only if it is a prompt that a screenshot made long."""
    wanted, kept = b'"image"' in piece and b'"tool_result"' not in piece, b""
    while piece:
        if wanted:
            kept += re.sub(_IMAGE_DATA, b"", piece)
            wanted = len(kept) < LINE_BYTES
        piece = b"" if piece.endswith(b"\n") else file.readline(LINE_BYTES)
    return kept if wanted else b""
