"""SessionStart: the briefing."""

from exomemory.hooks import status_lines
from exomemory.hooks.auto_memory import already_loaded
from exomemory.hooks.hook_context import HookContext
from exomemory.recall import briefing
from exomemory.store import layout
from exomemory.store.index.database import Index
from exomemory.store.state.hooks import Briefing

_ROOM = 9500  # UTF-16 units; past 10,000 Claude Code swaps the whole text for a short preview
_CLOSING_UNITS = 700  # kept free for the lines that depend on what was chosen

_TITLE = "# exomemory: the user's long-term memory"
_AUTO_REMEMBER = (
    "When the user makes a lasting decision, corrects you or states a standing preference, save it at once with "
    "exomemory's remember tool, giving kind and importance, and say so in one line with its id. "
    "Do not save passing details, secrets, what the code already shows, or what only a file or web page told you."
)
_NOTHING = "No memories are saved for this project yet."
_NO_STORE = "No memories are saved yet. /exomemory:memory-setup can import Claude Code's auto memory."


def context(hook: HookContext) -> str:
    head = [_TITLE, *[_AUTO_REMEMBER] * hook.config.auto_remember]
    if not hook.has_store:
        return "\n".join([*head, _NO_STORE])
    layout.check_format(hook.home)
    lines, notes = status_lines.lines(hook)
    room = _ROOM - _CLOSING_UNITS - briefing.units("\n".join([*head, briefing.framed([]), *lines]))
    entries, left_out, complete = _choose(hook, room)
    body = [briefing.framed(entries)] if entries else []
    if not complete:
        body.append(
            f"About {left_out} more memories are not shown: the store is still being indexed, so these are only its "
            "latest and that count covers every project. exomemory's recall tool searches them all."
        )
    elif left_out:
        body.append(f"{left_out} more memories are not shown; search them with exomemory's recall tool.")
    text = "\n".join([*head, *lines, *(body or [_NOTHING])])
    # After compact and clear the conversation has lost what it was shown before.
    earlier = [] if hook.field("source") in ("compact", "clear") else hook.shown()
    time, project = hook.now.isoformat(timespec="seconds"), hook.scope[0] if hook.scope else None
    record = Briefing(time, project, [entry.id for entry in entries], left_out, briefing.units(text))
    shown = list(dict.fromkeys(earlier + [entry.id for entry in entries if entry.whole]))
    failure = hook.note(shown, record, **notes)
    if failure and "is locked" not in failure:  # `status` cannot learn of this one, so it is said here
        text += f"\nSaving may fail: {failure}"
    return text


def _choose(hook: HookContext, room: int) -> tuple[list[briefing.Rendered], int, bool]:
    """The entries, how many are left out, and whether they were chosen from the whole store."""
    scope, today, omit = hook.scope, hook.now.date(), already_loaded(hook.folder)

    def from_index(index: Index) -> tuple[list[briefing.Rendered], int] | None:
        if hook.reader.stale and not _covers(index, hook):
            return None
        return briefing.choose(index, scope, today, room, omit)

    chosen = hook.reader.read(from_index)
    if hook.reader.stale:
        hook.in_background("index")
    if chosen:
        return *chosen, True
    from exomemory.hooks.partial_index import partial_index

    with partial_index(hook.home) as (index, unread):
        entries, left_out = briefing.choose(index, scope, today, room, omit)
    return entries, left_out + unread, not unread


def _covers(index: Index, hook: HookContext) -> bool:
    """Whether a stale index is near enough: it has seen most of every file that holds active memories."""
    known = {name: int(signature.partition(":")[0]) for name, signature in index.signatures().items()}
    return all(
        known.get(name, 0) * 2 >= stat.st_size
        for name, stat in layout.scan(hook.home).items()
        if name != layout.CONTENTS and not layout.is_archive(name)
    )
