"""What a hook does about followed sources.

It has no time to read a changed file into the store. So it starts that in the background (the catch-up), and meanwhile
holds back the memories that the file no longer has.
"""

import os
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING

from exomemory.delivery import faults
from exomemory.delivery.hook_context import HookContext
from exomemory.errors import ExomemoryError
from exomemory.memory import Memory
from exomemory.recall.rendering import safe
from exomemory.store import followed

if TYPE_CHECKING:
    from exomemory.sources.following.watch import Watch

_CHANGED = "A followed file has changed, and its notes are being read again; exomemory's recall tool has the new ones."


def lines(hook: HookContext) -> list[str]:
    """The briefing's status lines about followed sources."""
    found = [_CHANGED] * bool(_changed(hook))
    if reasons := [reason for watch in _visible(hook) for reason in watch.trouble]:
        found.append(f"Tell the user that a followed source's notes may be out of date: {faults.brief(reasons[0])}")
    return found + _news(hook)


def _news(hook: HookContext) -> list[str]:
    """The lines that are said only once: notes that a source has lost, and a folder that could be followed."""
    if not (_visible(hook) or (hook.project and os.path.isdir(hook.project.root / followed.TEAM_FOLDER))):
        return []
    from exomemory.sources.following import news

    try:
        found = news.losses(hook.ledger, _visible(hook)) + news.offer(hook.ledger, hook.project, _visible(hook))
    except ExomemoryError as error:
        hook.fault(error)
        return []
    return [safe(line) for line in found]


def watched(hook: HookContext) -> list[str]:
    """The paths of the sources that are seen here, and then of their files. Any change starts the catch-up."""
    _changed(hook)
    files = (watch.file(name) for watch in _visible(hook) for name in watch.signatures)
    return [*(str(watch.path) for watch in _visible(hook)), *files]


def outdated(hook: HookContext) -> Callable[[Memory], bool]:
    """A test for the memories whose file has changed since it was read, and may no longer say the same."""

    def test(memory: Memory) -> bool:
        return memory.followed and any(_has_dropped(watch, memory) for watch in _changed(hook))

    return test


@cache
def _visible(hook: HookContext) -> "list[Watch]":
    if not followed.was_used(hook.home):
        return []
    from exomemory.sources.following.watch import watches

    try:
        return [watch for watch in watches(hook.ledger, hook.project) if watch.is_visible]
    except ExomemoryError as error:
        hook.fault(error)
        return []


@cache
def _changed(hook: HookContext) -> "list[Watch]":
    """The sources whose files have changed. The catch-up is started if there are any."""
    changed = [watch for watch in _visible(hook) if watch.has_changed]
    if changed or (_visible(hook) and _has_moved(hook)):
        hook.in_background("catch-up", str(hook.folder))
    return changed


def _has_moved(hook: HookContext) -> bool:
    from exomemory.sources.following.watch import moved_auto_memory

    return bool(moved_auto_memory(hook.ledger, hook.project, _visible(hook)))


def _has_dropped(watch: "Watch", memory: Memory) -> bool:
    """Whether the memory's file has changed, and no longer has its text, description or heading."""
    name = watch.last and watch.last.names.get(memory.source or "")
    if not (watch.last and name) or watch.signatures.get(name) == watch.last.signatures.get(name):
        return False
    from exomemory.delivery.loaded import holds

    text, file_lines = _read(watch, name)
    # The briefing shows a description in place of the text. An index line is not in this file, so it cannot be told.
    described = "summary" not in memory.fixed or "description:" not in text or memory.summary in text
    heading = memory.context.rpartition(" > ")[2]  # the same line may now stand under "Never"
    return not (described and (heading in text or heading in name) and holds(file_lines, memory))


@cache
def _read(watch: "Watch", name: str) -> tuple[str, set[str]]:
    from exomemory.delivery.loaded import lines_of, read

    text = read(watch.file(name)) if watch.may_read(name) else ""
    return text, lines_of(text)
