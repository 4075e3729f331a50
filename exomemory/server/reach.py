"""Which files a tool may read or change: those in this project, and in its auto memory."""

import os
from collections.abc import Iterator
from pathlib import Path

from exomemory import arguments
from exomemory.claude_code import auto_memory_folder
from exomemory.errors import InputError
from exomemory.sources.formats.paths import MARKDOWN_SUFFIXES, is_skipped
from exomemory.store import layout
from exomemory.workspace import Workspace


def within(work: Workspace, path: Path) -> bool:
    """Whether `path` is within reach once its links are followed."""
    roots = [auto_memory_folder(work.cwd)]
    if work.project:
        roots.append(work.project.root)
    elif not _real(Path.home()).is_relative_to(_real(work.cwd)):  # some clients start every server in / or in ~
        roots.append(work.cwd)
    return any(_real(path).is_relative_to(_real(root)) for root in roots)


def notes_at(work: Workspace, given: str) -> Path:
    """The file or folder that `given` names, if every note in it is within reach. With no name, the auto memory."""
    given = given.strip()
    if any(character < " " for character in given):
        raise InputError("bad_usage", f"{given[:200]!r} is not a path: it holds a control character")
    if not os.path.lexists(work.cwd / given):
        given = given.removeprefix("@").strip("\"'") or given  # as it is typed after a skill's name
    path = arguments.path(work.cwd / os.path.expanduser(given)) if given else auto_memory_folder(work.cwd)
    for place in _with_links(path):
        if not within(work, place):
            fault = "is" if _real(place) == place else "leads"
            advice = "`exomemory consolidate` in a terminal reads it"
            raise InputError("outside_project", f"{place} {fault} outside this project and its auto memory; {advice}")
        # A store holds other projects' memories too, and is only changed under its own lock.
        if _real(place).is_relative_to(_real(work.home)) or layout.is_store(place):
            raise InputError("bad_usage", f"{place} belongs to an exomemory store; the maintain tool tidies that")
    if os.path.exists(path) and not (path.is_file() or path.is_dir()):  # reading a pipe would stop the server
        raise InputError("bad_usage", f"{path} is neither a file nor a folder")
    if not given and not os.path.isdir(path):
        raise InputError("bad_usage", f"this project has no auto memory at {path}; give a path, such as CLAUDE.md")
    return path


def _with_links(path: Path) -> Iterator[Path]:
    """`path`, and each folder and linked note that reading it would come to."""
    yield path
    for parent, folders, names in os.walk(path):
        folders[:] = [name for name in folders if not is_skipped(name)]
        yield Path(parent)
        notes = (Path(parent, name) for name in names if name.lower().endswith(MARKDOWN_SUFFIXES))
        yield from (note for note in notes if note.is_symlink() and not note.name.startswith("."))


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # unlike `resolve`, it does not fail on a loop of links
