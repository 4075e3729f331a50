"""Tells which format a file or folder is in, and reads it."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from exomemory.errors import InputError
from exomemory.markdown.lists import BULLET
from exomemory.sources.formats.auto_memory import AutoMemory, is_auto_memory, role_of
from exomemory.sources.formats.graph import Graph, is_graph
from exomemory.sources.formats.jsonl import JsonFile, JsonLines
from exomemory.sources.formats.markdown.folder import (
    Folder,
    MarkdownSource,
    SeenPage,
    may_import,
    read_documents,
    why_no_note,
)
from exomemory.sources.formats.markdown.markdown_file import MarkdownFile, NoNote
from exomemory.sources.formats.markdown.properties import CLINE_FILES, RULE_FILES, FileName, name_key
from exomemory.sources.formats.paths import JSON_LINES_SUFFIXES, JSON_SUFFIXES, MARKDOWN_SUFFIXES
from exomemory.sources.formats.source import Source, TextFile
from exomemory.transcripts.lines import is_transcript

_FORMATS = (
    "a Claude Code auto-memory folder, a Markdown file such as CLAUDE.md or .cursorrules, a Cline memory bank, "
    "a folder of Markdown files, the MCP memory server's JSONL, "
    'JSON Lines with a "text" in each record, and an exomemory store'
)
_MARKDOWN_LINE = re.compile(rf"(?:^|[\r\n])(?:#{{1,6}} |{BULLET}|---\r?\n)")


def read(path: Path, *, follow_imports: bool = True, exclude: Sequence[str] = ()) -> Source:
    """Raises InputError if `path` cannot be read or is in no known format. A bad record is only a Problem."""
    path = path.absolute()
    if os.path.isdir(path):
        return _read_folder(Folder(path, exclude=exclude), follow_imports)
    file = TextFile(path)
    if file.binary:
        raise _unknown(path, "it is not a text file")
    suffix = path.suffix.lower()
    if suffix in MARKDOWN_SUFFIXES or name_key(path.stem) in RULE_FILES or suffix[1:] in RULE_FILES:
        return _read_markdown(file, follow_imports)
    if suffix in JSON_SUFFIXES or re.match(r"\s*+\[?\s*+\{", file.text):
        return _read_json(file)
    if suffix in ("", ".txt") and _MARKDOWN_LINE.search(file.text):
        return _read_markdown(file, follow_imports)
    raise _unknown(path, "it is neither Markdown nor JSON")


def read_changes(folder: Folder) -> tuple[Source, dict[str, SeenPage]]:
    """The notes of the pages that `folder` has opened, and what to record about those pages for the next reading.

    A link, or a page that imports others, can change while its own bytes do not. It has no record, so is always read.
    """
    source = _read_folder(folder, follow_imports=True)
    return source, {
        name: folder.as_seen(
            name, source.format, role_of(page), source.listing(name) if isinstance(source, AutoMemory) else None
        )
        for name, page in folder.pages.items()
        if not (page.path.is_symlink() or may_import(page))
    }


def _read_folder(folder: Folder, follow_imports: bool) -> Source:
    if not folder.names:
        left = [
            *map(str, folder.problems),
            *(f"{path} is passed over ({reason})" for path, reason in folder.passed_over),
        ]
        raise _unknown(folder.root, left[0] if left else "there is no Markdown file in it")
    cline = len({name_key(name.rpartition(".")[0]) for name in folder.names if "/" not in name} & CLINE_FILES) >= 2
    format = "cline" if cline else "auto-memory" if is_auto_memory(folder) else "notes"
    folder.open([name for name, seen in folder.unopened.items() if seen.format != format])
    if format == "auto-memory":
        return AutoMemory(folder)
    pages = {name: (page, folder.file_name(name)) for name, page in folder.pages.items()}
    documents = read_documents(folder.root, pages, follow=follow_imports, was_read=folder.is_unopened)
    documents |= {name: NoNote(page, reason) for name, page in folder.pages.items() if (reason := why_no_note(page))}
    return MarkdownSource(format, folder.root, documents, folder)


def _read_markdown(file: TextFile, follow_imports: bool) -> Source:
    try:
        pages = {file.path.name: (MarkdownFile(file), FileName.alone(file.path))}
    except InputError as error:
        raise InputError(error.code, str(file.problem(1, error.message))) from error
    return MarkdownSource("markdown", file.path.parent, read_documents(file.path.parent, pages, follow=follow_imports))


def _read_json(file: TextFile) -> Source:
    if is_transcript(file.text):
        message = f"cannot import {file.path}: it is the transcript of a conversation; give it to `exomemory learn`"
        raise InputError("unknown_format", message)
    records = JsonFile(file)
    source = Graph(records) if is_graph(records) else JsonLines(records)
    if source.problems and not source.notes and file.path.suffix.lower() not in JSON_LINES_SUFFIXES:
        first = source.problems[0]
        raise _unknown(file.path, f"no record can be used (line {first.line}: {first.message})")
    return source


def _unknown(path: Path, reason: str) -> InputError:
    return InputError("unknown_format", f"cannot import {path}: {reason}. The formats that work are {_FORMATS}")
