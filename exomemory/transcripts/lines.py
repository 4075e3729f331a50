"""A transcript's records, one line at a time, in bounded memory."""

import codecs
import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

LINE_BYTES = 1_000_000  # only an image or a tool's output makes a line this long
_IMAGE_DATA = rb"[A-Za-z0-9+/=]{1000,}+"


def records(path: Path, skipped: Counter[str]) -> Iterator[dict[str, Any]]:
    """Each line that is a JSON object. The others are counted in `skipped`, by what is wrong with them."""
    with path.open("rb") as file:
        while line := file.readline(LINE_BYTES):
            if len(line) == LINE_BYTES and not (line := _without_images(line, file)):
                skipped["too long"] += 1
                continue
            try:
                record = json.loads(line.removeprefix(codecs.BOM_UTF8).decode())
            except (ValueError, RecursionError):
                skipped[_fault(line)] += 1
                continue
            if isinstance(record, dict):
                yield record
            else:
                skipped["broken"] += 1


def _fault(line: bytes) -> str:
    """Why a line is not JSON. One with no line end is the last, which Claude Code may still be writing."""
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
