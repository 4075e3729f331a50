"""An input that is too large to hold at once, read a piece at a time: JSON Lines, or a folder that `export` wrote."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from exomemory.errors import InputError
from exomemory.limits import IMPORT_NOTES, STREAMED_BYTES, STREAMED_LINES, check_count
from exomemory.sources.formats import detect
from exomemory.sources.formats.graph import is_graph
from exomemory.sources.formats.jsonl import JsonFile, JsonLines
from exomemory.sources.formats.markdown.folder import Folder, LastReading
from exomemory.sources.formats.paths import walk_markdown
from exomemory.sources.formats.source import Source, TextFile, unreadable

_PIECE_BYTES = 16 * 2**20
_AT_ONCE_BYTES = 2 * _PIECE_BYTES  # JSON Lines up to this size are saved all or not at all
_PIECE_NOTES = 25_000
_HEAD_BYTES = 2**20  # in which the format shows
_EXPORTED = re.compile(rb"---\nid: (?s:.*?)\nexomemory: 1\n---\n")


def read(path: Path, exclude: Sequence[str] = ()) -> Iterator[Source]:
    """An input of ordinary size is one piece. Raises InputError before the first if the whole is over a limit."""
    path = path.absolute()
    try:
        pieces = _of_export(path, exclude) if os.path.isdir(path) else _of_records(path)
        yield next(pieces, None) or detect.read(path, exclude=exclude)
        yield from pieces
    except OSError as cause:
        raise unreadable(path, cause) from cause


def _head(path: Path | str) -> bytes:
    with open(path, "rb") as file:
        return file.read(_HEAD_BYTES)


def _check_size(path: Path, size: int) -> None:
    if size > STREAMED_BYTES:
        raise InputError("too_long", f"{path} is over the limit of {STREAMED_BYTES // 2**20} MB an import; split it")


def _of_records(path: Path) -> Iterator[Source]:
    """Gives nothing unless `path` is a large file of JSON Lines."""
    if not os.path.isfile(path):
        return
    size = path.stat().st_size
    _check_size(path, size)
    with path.open("rb") as file:
        count = sum(block.count(b"\n{") for block in iter(lambda: file.read(_HEAD_BYTES), b""))
        if (size <= _AT_ONCE_BYTES and count < IMPORT_NOTES // 2) or not _is_json_lines(path):
            return
        check_count(path, count + 1, "records", STREAMED_LINES)
        file.seek(0)
        lines, held, records, before = list[bytes](), 0, 0, 0
        for line in file:
            if line.startswith(b"{"):  # a record that is printed over several lines is not cut
                if held >= _PIECE_BYTES or records >= _PIECE_NOTES:
                    yield _piece(path, lines, before)
                    lines, held, records, before = [], 0, 0, before + len(lines)
                records += 1
            lines.append(line)
            held += len(line)
        yield _piece(path, lines, before)


def _is_json_lines(path: Path) -> bool:
    head = _head(path)
    start = JsonFile(TextFile(path, head[: max(head.rfind(b"\n{"), 0)]))
    return not (start.is_array or is_graph(start)) and bool(JsonLines(start).notes)


def _piece(path: Path, lines: list[bytes], before: int) -> Source:
    return JsonLines(JsonFile(TextFile(path, b"".join(lines), before)), in_pieces=True)


def _of_export(root: Path, exclude: Sequence[str]) -> Iterator[Source]:
    """Gives nothing unless `root` is a large export. In other folders, one file may affect how another is read."""
    paths = sorted(filter(os.path.isfile, walk_markdown(root, exclude=exclude)))
    sizes = list(map(os.path.getsize, paths))
    is_large = sum(sizes) > _PIECE_BYTES or len(paths) > _PIECE_NOTES
    if not (is_large and all(_EXPORTED.match(_head(path)) for path in paths)):
        return
    _check_size(root, sum(sizes))
    names, held = list[str](), 0
    for path, size in zip(paths, sizes, strict=True):
        names.append(os.path.relpath(path, root))
        held += size
        if held >= _PIECE_BYTES or len(names) >= _PIECE_NOTES // 2 or path == paths[-1]:
            yield detect.read_changes(Folder(root, last=LastReading({}, (), names)))[0]
            names, held = [], 0
