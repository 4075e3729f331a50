"""Checks of the store's folder: whether it can be used, who can read it, git, the journal and the index."""

import os
import shlex
import stat
from collections.abc import Iterator
from pathlib import Path

from exomemory.doctor.symptom import FIX, Symptom
from exomemory.errors import ExomemoryError
from exomemory.git import ask
from exomemory.project import find_checkout
from exomemory.store import layout
from exomemory.store.index import integrity
from exomemory.store.index.database import Index
from exomemory.store.reader import Reader
from exomemory.workspace import Workspace

_OTHERS = 0o077
_WITHOUT = {
    ".gitignore": "git would take in this machine's index and history",
    ".gitattributes": "changes made on two machines would conflict",
}


def presence(work: Workspace) -> Iterator[Symptom]:
    if layout.is_store(work.home):
        return
    nearest = next(path for path in (work.home, *work.home.parents) if os.path.lexists(path))
    if not os.path.isdir(nearest):
        cure = "move it away, or set EXOMEMORY_HOME to a folder"
        yield Symptom("not_a_folder", "this is not a folder, so it cannot hold the store", cure, nearest)
    elif not os.access(nearest, os.R_OK | os.W_OK | os.X_OK):
        cure = "give yourself access to it, or set EXOMEMORY_HOME to another folder"
        yield Symptom("unwritable", "the store cannot be opened or created in this folder", cure, nearest)
    else:
        cure = "the first `exomemory remember` creates it; if you have one elsewhere, set EXOMEMORY_HOME"
        yield Symptom("no_store", "there is no store here yet", cure, work.home, level="note")


def _own_paths(home: Path) -> list[Path]:
    """What exomemory keeps. Whatever else lies in the folder is not its business."""
    names = [*layout.FOLDERS, *layout.scan(home), "config.toml", layout.FORMAT_FILE, layout.LAST_MAINTENANCE]
    paths = [home, *(home / name for name in names)]
    for folder in (home / layout.HISTORY, home / layout.CACHE):
        paths += [folder, *folder.rglob("*")]
    return [path for path in paths if os.path.exists(path)]


def permissions(work: Workspace) -> Iterator[Symptom]:
    home, paths = work.home, _own_paths(work.home)
    if locked := [path for path in paths if not os.access(path, os.W_OK)]:
        cure = f"run `chmod -R u+w {shlex.quote(str(home))}`; if that fails, check its owner and how it is mounted"
        yield Symptom("unwritable", f"{len(locked)} of the store's files and folders are read-only", cure, locked[0])
    if os.name == "nt":
        return  # Windows has no such mode bits
    # What a link points to may be shared on purpose.
    inside = [path for path in paths if path.resolve().is_relative_to(home.resolve())]
    shared = [path for path in inside if path.stat().st_mode & _OTHERS]

    def make_private() -> None:
        for path in shared:
            path.chmod(stat.S_IMODE(path.stat().st_mode) & ~_OTHERS)

    if home in shared:
        yield Symptom("not_private", "other users of this machine can open the store", FIX, home, mend=make_private)
    elif shared:  # as after every `git pull`
        message = f"{len(shared)} of the store's files and folders are private only because the store's folder is"
        yield Symptom("not_private", message, FIX, shared[0], level="note", mend=make_private)


def git(work: Workspace) -> Iterator[Symptom]:
    if not find_checkout(work.home):
        return

    def add_lines() -> None:
        with work.store.locked():
            work.store.write(work.store.git_file_repairs())

    for name, missing in layout.missing_git_lines(work.home).items():
        message = f"it lacks {', '.join(f'`{line}`' for line in missing)}, so {_WITHOUT[name]}"
        yield Symptom("git_settings", message, FIX, work.home / name, mend=add_lines)
    if tracked := " ".join(name for name in (layout.CACHE, layout.HISTORY) if ask(work.home, "ls-files", "--", name)):
        cure = f"run `git -C {shlex.quote(str(work.home))} rm -r --cached {tracked}`, and commit"
        yield Symptom("git_tracks_local", f"git tracks what belongs to this machine only ({tracked})", cure, work.home)


def journal(work: Workspace) -> Iterator[Symptom]:
    try:
        work.reader.finish_commit()
    except ExomemoryError as error:
        if error.code != "damaged_journal":
            raise
        message = "the journal of an interrupted run is damaged, and the store cannot be opened until it is gone"
        cure = "copy the store somewhere safe, delete this file, and run `exomemory doctor` again"
        yield Symptom("damaged_journal", message, cure, work.home / layout.JOURNAL)


def index(work: Workspace, fresh: Reader) -> Iterator[Symptom]:
    def rebuild() -> None:
        work.reader.discard_index()
        work.reader.with_index(lambda index: None)

    expected = fresh.read(integrity.content)
    if fault := work.reader.with_index(lambda kept: _fault(kept, expected)):
        yield Symptom("index", f"the search index {fault}", FIX, work.home / layout.CACHE / "index.db", mend=rebuild)


def _fault(index: Index, expected: integrity.Content) -> str:
    if integrity.is_damaged(index):
        return "is damaged"
    with index.transaction("DEFERRED"):
        signatures, rows = integrity.content(index)
    # If the files changed between the two readings, a difference proves nothing.
    return "disagrees with the Markdown" if signatures == expected.signatures and rows != expected.rows else ""
