"""What every tool call shares: the store as this client may see it, and how errors and warnings come back."""

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from mcp.server.mcpserver.exceptions import ToolError

from exomemory import switch
from exomemory.errors import ExomemoryError, InputError, Notice, Problem
from exomemory.memory import Memory
from exomemory.recall.rendering import safe
from exomemory.sources.following.catch_up import catch_up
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
