"""What every tool call shares: how its result comes back, and which memories and files it may see."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from mcp.server.mcpserver.exceptions import ToolError

from exomemory import arguments, switch
from exomemory.claude_code import auto_memory_folder
from exomemory.errors import ExomemoryError, InputError, Notice, Problem
from exomemory.memory import Memory
from exomemory.recall.rendering import safe
from exomemory.sources.following.catch_up import catch_up
from exomemory.sources.formats.paths import MARKDOWN_SUFFIXES, is_skipped
from exomemory.store import layout
from exomemory.text.normalise import clip
from exomemory.workspace import Workspace

_WARNING_CHARS = 600
_SHOWN_PROBLEMS = 5


def answer(operation: Callable[[Workspace], Iterable[str]], *, even_off: bool = False) -> str:
    """The lines that `operation` gives, and its warnings. The store is opened afresh, since a server lives for days."""
    work = None
    try:
        work = Workspace(cwd=Path(os.environ.get("CLAUDE_PROJECT_DIR") or "."))
        with work.once():
            catch_up(work)
            if not even_off:
                switch.require_on(work)
            lines = list(operation(work))
    except ExomemoryError as error:
        warnings = map(warning, work.warnings if work else ())
        raise ToolError("\n".join([f"{safe(error.message)} ({error.code})", *warnings])) from error
    return "\n".join([*lines, *map(warning, work.warnings)])


def warning(notice: Notice) -> str:
    return f"Warning ({notice.code}): {clip(safe(notice.message), _WARNING_CHARS)}"


def warn_of_bad_records(work: Workspace, problems: Sequence[Problem]) -> None:
    work.notices += [Notice("bad_record", str(problem)) for problem in problems[:_SHOWN_PROBLEMS]]
    if more := problems[_SHOWN_PROBLEMS:]:
        work.notices.append(Notice("bad_record", f"and {len(more)} more"))


def is_visible(work: Workspace, memory: Memory) -> bool:
    return memory.project is None or memory.project in work.scope


def find(work: Workspace, memory_id: str) -> Memory:
    """The memory with this id, if it is this project's or global."""
    unknown = InputError("unknown_id", f"no memory here has the id {memory_id[:80]!r}; recall shows the ids")
    try:
        memory = work.find(memory_id)
    except InputError:
        raise unknown from None
    if not is_visible(work, memory):
        raise unknown
    return memory


def may_open(work: Workspace, path: Path) -> bool:
    """Whether `path`, once its links are followed, is in this project or in its auto memory."""
    roots = [auto_memory_folder(work.cwd)]
    if work.project:
        roots.append(work.project.root)
    elif not _real(Path.home()).is_relative_to(_real(work.cwd)):  # some clients start every server in / or in ~
        roots.append(work.cwd)
    return any(_real(path).is_relative_to(_real(root)) for root in roots)


def notes_at(work: Workspace, given: str) -> Path:
    """The file or folder that `given` names, if a tool may open every note in it. With no name, the auto memory."""
    given = given.strip()
    if any(character < " " for character in given):
        raise InputError("bad_usage", f"{given[:200]!r} is not a path: it holds a control character")
    if not os.path.lexists(work.cwd / given):
        given = given.removeprefix("@").strip("\"'") or given  # as it is typed after a skill's name
    path = arguments.path(work.cwd / os.path.expanduser(given)) if given else auto_memory_folder(work.cwd)
    for place in _with_links(path):
        if not may_open(work, place):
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
