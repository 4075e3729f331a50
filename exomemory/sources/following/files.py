"""Reading a followed source: its notes by file, with nothing on them that only the user may set."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from exomemory.errors import InputError, Problem
from exomemory.memory import Status
from exomemory.note import Contents, Note
from exomemory.sources import reading
from exomemory.sources.following.watch import Watch
from exomemory.sources.formats import detect
from exomemory.sources.formats.markdown.folder import Folder, LastReading, SeenPage
from exomemory.sources.formats.paths import PassedOver, is_gone, leads_out
from exomemory.sources.formats.source import Source
from exomemory.store import layout
from exomemory.store.entries.syntax import conflict_line
from exomemory.store.state.readings import SeenPages
from exomemory.text.normalise import clean
from exomemory.text.secrets import mask


@dataclass
class SourceFiles:
    """What was read of a source. Each file is known by its real path."""

    notes: dict[str, list[Note]] = field(default_factory=dict)
    contents: dict[str, Contents] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    unread: dict[str, Problem] = field(default_factory=dict)  # their memories stay as they are
    is_partial: bool = False  # some of its records cannot be read, and must not seem deleted
    passed_over: list[PassedOver] = field(default_factory=list)
    unchanged: set[str] = field(default_factory=set)  # the names of a folder's pages that need no reading
    earlier: Mapping[str, Sequence[Any]] = field(default_factory=dict)  # what the last reading recorded of its pages
    unopened: Collection[str] = ()  # those of `earlier` that were not opened
    opened: dict[str, tuple[str, SeenPage]] = field(
        default_factory=dict
    )  # the same of those that were read, by real path

    def pages_without(self, erased: Collection[str]) -> dict[str, Sequence[Any]] | None:
        """What to record about the folder's pages, or None if nothing differs. A page with no record is always read.

        An index line goes into the ledger only if it holds no secret, and is not about an erased note.
        """
        pages = {name: self.earlier[name] for name in self.unopened}
        for path, (name, seen) in self.opened.items():
            said = "\n".join(part for line in seen.listing or () for part in line)
            if path in self.contents and path not in erased and not mask(said).kinds:
                pages[name] = list(seen)
        return None if pages == self.earlier and pages else pages

    def has_lost(self, path: str) -> bool:
        """Whether a file that was once part of the source has been deleted, or is no longer imported by another."""
        if path in self.contents or any(Path(path).is_relative_to(other) for other in self.unread):
            return False
        return os.access(path, os.R_OK) or is_gone(path)


def read(watch: Watch, changed: Collection[str] | None = None, last: SeenPages | None = None) -> SourceFiles:
    """Of a folder whose `last` reading is given, only the files that are `changed`, and those that they bear on.

    Raises InputError if the source as a whole cannot be read.
    """
    path, repository = watch.path, Path(watch.root) if watch.root else None
    _check(path, repository)
    files, notes, holders = SourceFiles(), list[Note](), list[str]()
    if layout.is_store(path):
        memories, files.problems = reading.read_store(path)
        notes = reading.as_notes(memories)
    elif watch.folder and not watch.walked[0]:  # its last note was deleted
        files.problems = Folder(watch.folder, repository, exclude=watch.source.exclude).problems
    else:
        source = _read_folder(watch, files, changed, last) if watch.folder else detect.read(path)
        notes, holders = source.notes, source.files
        files.problems, files.contents = source.problems, dict(source.contents)
        files.passed_over = source.passed_over
    if len(holders) < len(notes) or not (watch.folder or files.contents):  # records, which count as one file
        whole = os.path.realpath(path)
        holders = [whole] * len(notes)
        files.contents[whole] = Contents("")
        files.is_partial = bool(files.problems)
        files.unread = {whole: files.problems[0]} if files.problems else {}
    _leave_out_conflicted(files)
    _list_unread(files, repository)
    for note, holder in zip(notes, holders, strict=True):
        if note.status is Status.ACTIVE and holder in files.contents:
            files.notes.setdefault(holder, []).append(_as_followed(note, watch, holder))
    return files


def _read_folder(watch: Watch, files: SourceFiles, changed: Collection[str] | None, last: SeenPages | None) -> Source:
    root, (names, unlisted), known = watch.folder or watch.path, watch.walked, None
    start = watch.name(os.path.join(root, ""))
    under = {name[len(start) :].replace(os.sep, "/"): name for name in names}
    if last and changed is not None and not unlisted:
        files.earlier = last.pages
        unchanged = {page for page, name in under.items() if page in last.pages and name not in changed}
        known = LastReading(
            {page: SeenPage(*seen) for page, seen in last.pages.items()}, unchanged, under.keys() - unchanged
        )
    folder = Folder(root, Path(watch.root) if watch.root else None, known, watch.source.exclude)
    source, seen = detect.read_changes(folder)
    files.unopened, files.unchanged = folder.unopened, {under[page] for page in folder.unopened}
    files.opened = {folder.pages[page].source: (page, each) for page, each in seen.items()}
    return source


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


def _as_followed(note: Note, watch: Watch, file: str) -> Note:
    """An exported note states its id, project, use and origin. In a followed file those are ignored."""
    return replace(
        note,
        source=clean(file),
        origin=watch.source.origin,
        pinned=note.pinned and not watch.source.root,
        id=None,
        project=None,
        scoped=False,
        refs=0,
        last_ref=None,
        muted=False,
        derived=False,
        files=(),
        quote="",
    )
