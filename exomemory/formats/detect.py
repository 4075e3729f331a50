"""Tells which format a file or folder is in, and reads it."""

import re
from pathlib import Path

from exomemory.errors import InputError
from exomemory.formats.graph import Graph, is_graph
from exomemory.formats.jsonfile import JsonFile
from exomemory.formats.jsonl import JsonLines
from exomemory.formats.source import Source
from exomemory.formats.textfile import TextFile

_FORMATS = (
    "a Claude Code auto-memory folder, a Markdown file such as MEMORY.md or CLAUDE.md, a Cline memory bank, "
    "a folder of Markdown notes with frontmatter, the MCP memory server's JSONL, "
    'JSON Lines with a "text" in each record, and an exomemory store'
)


def read(path: Path) -> Source:
    """Raises InputError if `path` cannot be read or is in no known format. A bad record is only a Problem."""
    path = path.absolute()
    file = TextFile(path)
    if file.binary:
        raise _unknown(path, "it is not a text file")
    if path.suffix.lower() in (".jsonl", ".ndjson", ".json") or re.match(r"\s*\[?\s*\{", file.text):
        return _read_json(file)
    raise _unknown(path, "it is neither Markdown nor JSON")


def _read_json(file: TextFile) -> Source:
    records = JsonFile(file)
    source = Graph(records) if is_graph(records) else JsonLines(records)
    if source.problems and not source.notes and file.path.suffix.lower() not in (".jsonl", ".ndjson"):
        first = source.problems[0]
        raise _unknown(file.path, f"no record can be used (line {first.line}: {first.message})")
    return source


def _unknown(path: Path, reason: str) -> InputError:
    return InputError("unknown_format", f"cannot import {path}: {reason}. The formats that work are {_FORMATS}")
