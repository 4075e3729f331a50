"""Tells which format a file or folder is in, and reads it."""

import os
import re
from pathlib import Path

from exomemory.errors import InputError
from exomemory.formats.auto_memory import AutoMemory, is_auto_memory
from exomemory.formats.folder import MARKDOWN_SUFFIXES, Folder, Markdown
from exomemory.formats.graph import Graph, is_graph
from exomemory.formats.jsonfile import JsonFile
from exomemory.formats.jsonl import JsonLines
from exomemory.formats.markdown_file import Document, MarkdownFile
from exomemory.formats.notefile import NoteFile
from exomemory.formats.outline import Outline
from exomemory.formats.source import Source
from exomemory.formats.textfile import TextFile

_FORMATS = (
    "a Claude Code auto-memory folder, a Markdown file such as MEMORY.md or CLAUDE.md, a Cline memory bank, "
    "a folder of Markdown notes with frontmatter, the MCP memory server's JSONL, "
    'JSON Lines with a "text" in each record, and an exomemory store'
)
_MARKDOWN_LINE = re.compile(r"(?:^|[\r\n])(?:#{1,6} |[-*+] |・|---\r?\n)")
_CLINE_FILES = {
    "projectbrief",
    "productcontext",
    "activecontext",
    "systempatterns",
    "techcontext",
    "progress",
    "decisionlog",
}
_MANY_NOTES = {"memory", "claude", "claudelocal", "agents", *_CLINE_FILES}  # even when they have frontmatter


def read(path: Path) -> Source:
    """Raises InputError if `path` cannot be read or is in no known format. A bad record is only a Problem."""
    path = path.absolute()
    if os.path.isdir(path):
        return _read_folder(Folder(path))
    file = TextFile(path)
    if file.binary:
        raise _unknown(path, "it is not a text file")
    suffix = path.suffix.lower()
    if suffix in MARKDOWN_SUFFIXES:
        return _read_markdown(file)
    if suffix in (".jsonl", ".ndjson", ".json") or re.match(r"\s*+\[?\s*+\{", file.text):
        return _read_json(file)
    if suffix in ("", ".txt") and _MARKDOWN_LINE.search(file.text):
        return _read_markdown(file)
    raise _unknown(path, "it is neither Markdown nor JSON")


def _read_folder(folder: Folder) -> Source:
    cline = len({_role(page) for name, page in folder.pages.items() if "/" not in name} & _CLINE_FILES) >= 2
    if not cline and is_auto_memory(folder):
        return AutoMemory(folder)
    if not cline and not any(page.front for page in folder.pages.values()):
        reason = "no Markdown file in it has frontmatter (a plain one can be named by itself)"
        raise _unknown(folder.root, str(folder.problems[0]) if folder.problems else reason)
    documents = {name: _document(page, alone=False) for name, page in folder.pages.items()}
    return Markdown("cline" if cline else "notes", folder.root, documents, folder)


def _read_markdown(file: TextFile) -> Source:
    try:
        page = MarkdownFile(file)
    except InputError as error:
        raise InputError(error.code, str(file.problem(1, error.message))) from error
    return Markdown("markdown", file.path.parent, {file.path.name: _document(page, alone=True)})


def _document(page: MarkdownFile, *, alone: bool) -> Document:
    many = _role(page) in _MANY_NOTES
    if page.front and (not many or page.front.text("name") or page.front.text("title")):
        return NoteFile(page, page.front)
    # Among other files, `# Staging` and `# Production` are all that tells two equal bullets apart.
    return Outline(page, name_is_context=not (alone or many))


def _role(page: MarkdownFile) -> str:
    return re.sub(r"[\W_]", "", page.path.stem.lower())


def _read_json(file: TextFile) -> Source:
    records = JsonFile(file)
    source = Graph(records) if is_graph(records) else JsonLines(records)
    if source.problems and not source.notes and file.path.suffix.lower() not in (".jsonl", ".ndjson"):
        first = source.problems[0]
        raise _unknown(file.path, f"no record can be used (line {first.line}: {first.message})")
    return source


def _unknown(path: Path, reason: str) -> InputError:
    return InputError("unknown_format", f"cannot import {path}: {reason}. The formats that work are {_FORMATS}")
