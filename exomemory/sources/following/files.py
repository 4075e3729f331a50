"""Reading a followed source: its notes by file, with nothing on them that only the user may set."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path

from exomemory.errors import InputError, Problem
from exomemory.memory import Status
from exomemory.note import Contents, Note
from exomemory.sources import importing
from exomemory.sources.following.watch import Watch
from exomemory.sources.formats import detect
from exomemory.sources.formats.markdown.folder import Folder
from exomemory.sources.formats.paths import is_gone, leads_out, walk_markdown
from exomemory.store import layout
from exomemory.store.entries.conflicts import conflict_line


@dataclass
class SourceFiles:
    """Each is known by its real path."""

    notes: dict[str, list[Note]] = field(default_factory=dict)
    contents: dict[str, Contents] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    unread: dict[str, Problem] = field(default_factory=dict)  # their memories stay as they are
    is_partial: bool = False  # some of its records cannot be read, and must not seem deleted

    def has_lost(self, path: str) -> bool:
        """Whether a file that was once part of the source has been deleted, or is no longer imported by another."""
        if path in self.contents or any(Path(path).is_relative_to(other) for other in self.unread):
            return False
        return os.access(path, os.R_OK) or is_gone(path)


def read(watch: Watch) -> SourceFiles:
    """Raises InputError if the source as a whole cannot be read."""
    path, repository = watch.path, Path(watch.root) if watch.root else None
    _check(path, repository)
    if layout.is_store(path):
        notes, problems, contents = importing.read_notes(path)
        holders: list[str] = []
    elif os.path.isdir(path) and not any(walk_markdown(path)):  # its last note was deleted
        notes, problems, contents, holders = [], Folder(path, repository).problems, {}, []
    else:
        source = detect.read(path, repository=repository)
        notes, problems, contents, holders = source.notes, source.problems, dict(source.contents), source.files
    files = SourceFiles({}, contents, problems)
    if len(holders) < len(notes) or not (os.path.isdir(path) or contents):  # records, which count as one file
        whole = os.path.realpath(path)
        holders = [whole] * len(notes)
        files.contents[whole] = Contents("")
        files.is_partial = bool(problems)
        files.unread = {whole: problems[0]} if problems else {}
    _leave_out_conflicted(files)
    _list_unread(files, repository)
    for note, holder in zip(notes, holders, strict=True):
        if note.status is Status.ACTIVE and holder in files.contents:
            files.notes.setdefault(holder, []).append(_plain(note, watch, holder))
    return files


def _leave_out_conflicted(files: SourceFiles) -> None:
    for name, each in list(files.contents.items()):
        if line := conflict_line(each.text):
            files.problems.append(Problem(name, line, "resolve the git conflict there first"))
            del files.contents[name]


def _list_unread(files: SourceFiles, repository: Path | None) -> None:
    """A file with a problem counts as unread only if none of it could be read."""
    for problem in files.problems:
        inside = repository is None or not leads_out(Path(problem.file), repository)
        name = os.path.realpath(problem.file) if inside else problem.file
        if name not in files.contents:
            files.unread.setdefault(name, problem)


def _check(path: Path, repository: Path | None) -> None:
    if os.path.exists(path) and not (os.path.isdir(path) or os.path.isfile(path)):
        raise InputError("read_failed", f"{path} is neither a file nor a folder")
    if repository:
        paths = [path, *(path / name for name in layout.scan(path))] if layout.is_store(path) else [path]
        if link := next((each for each in paths if leads_out(each, repository)), None):
            message = f"{link} is a link that leads out of the repository's notes, and is not followed"
            raise InputError("link_leads_out", message)


def _plain(note: Note, watch: Watch, file: str) -> Note:
    """An exported note names its id, project, use and origin. In a followed file it has no say in those."""
    return replace(
        note,
        source=file,
        origin=watch.source.origin,
        pinned=note.pinned and not watch.source.root,
        id=None,
        project=None,
        scoped=False,
        refs=0,
        last_ref=None,
        derived=False,
        files=(),
        quote="",
    )
