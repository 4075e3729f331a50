"""A tool call that sets off a memory's trigger. A command or an edit is stopped once; a read is given the note."""

import json
import os
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

from exomemory import config
from exomemory.delivery import followed, precheck
from exomemory.delivery.conversation import Copies, given
from exomemory.delivery.hook_context import HookContext, Rehearsal
from exomemory.delivery.moments import Answer
from exomemory.delivery.partial_index import from_best_index
from exomemory.memory import Memory
from exomemory.project import find_checkout
from exomemory.recall import rendering
from exomemory.store import followed as followed_sources
from exomemory.store import layout, switches
from exomemory.store.index import no_triggers
from exomemory.store.index.database import Index
from exomemory.text.normalise import clip, one_line
from exomemory.tool_call import Action, action_of
from exomemory.trigger import Trigger, literals

_STOPPED = (
    "exomemory, the user's long-term memory, stopped this call once so that you read this first. Nothing was run or "
    "written. If the call is still right, repeat it unchanged and it will go through."
)
_ROOM = 4500  # UTF-16 units, for all the notes of one call
_WHOLE_CHARS = 2000  # a longer note is given as its summary and the passages that name the command or the file
_PASSAGE_ROOM = 1200
_LINE_ROOM = 200
_HINT_ROOM = 500  # a trigger with `contains` gets only a hint at a read, since the edit itself would still be stopped
_WATCHED_FILES = 400  # of followed sources; each costs every tool call a few microseconds
_KEPT_SECONDS = 30 * 86_400  # as long as Claude Code keeps a conversation that can be resumed


def at_tool_call(hook: HookContext) -> Answer:
    """For `pre-tool` and `file-read`. Where memory is off it saves an empty list for the precheck."""
    rows = _trigger_rows(hook)
    moment, action = precheck.moment_of(hook.event), action_of(hook.event, _root(hook))
    if not (rows and action) or (moment == "read") != (hook.name == "file-read"):
        return Answer()
    reminders = _reminders(hook)
    found = _memories(hook, precheck.due(rows, action, moment, reminders))
    if moment == "read":  # what does not fit comes with the next file, or stops the edit
        found = found[: len(rendering.fit((_note(*each, is_read=True) for each in found), _ROOM))] or found[:1]
    if found and reminders.path:
        _create(Path(reminders.path))
    # If this cannot be noted, the error lets the call through: a stop that is not noted would be repeated for ever.
    claimed = reminders.claim(moment, [memory.id for memory, _ in found]) if found else []
    return _answer(hook, action, [each for each in found if each[0].id in claimed], deny=moment == "action")


def set_off_by(hook: HookContext, action: Action) -> list[tuple[Memory, Trigger]]:
    """The memories that would stop this call in a new conversation, each with its trigger."""
    return _memories(hook, precheck.due(_trigger_rows(hook), action, "action", precheck.Reminders()))


def reset_reminders(hook: HookContext) -> None:
    """A conversation that was compacted or cleared has lost its notes, so each may stop it once more."""
    try:
        _reminders(hook).clear()
    except OSError as error:
        hook.fault(error)


def _reminders(hook: HookContext) -> precheck.Reminders:
    if isinstance(hook, Rehearsal):
        return _reminders_in_memory(hook, hook.session)
    return precheck.Reminders(precheck.reminders_file(str(hook.home), hook.event))


@cache
def _reminders_in_memory(hook: Rehearsal, session: str) -> precheck.Reminders:
    """The arguments are the cache's key: each rehearsed conversation has its own."""
    return precheck.Reminders()


def _root(hook: HookContext) -> str:
    return str(hook.project.root if hook.project else hook.folder)


def _memories(hook: HookContext, triggers: dict[str, Trigger]) -> list[tuple[Memory, Trigger]]:
    """The most important first. A copy of a muted memory is left out."""
    if not triggers:
        return []
    (rows, muted), _ = from_best_index(hook, lambda index: (index.rows_with("id", triggers), index.muted(hook.scope)))
    is_outdated, copies = followed.outdated(hook), Copies(muted)
    memories = [row.memory for row in rows if not row.shadowed and not row.memory.has_ended(hook.today)]
    memories = [memory for memory in memories if not copies.add(memory)[0].muted]
    memories.sort(key=lambda memory: (not memory.pinned, -memory.importance))
    return [(memory, triggers[memory.id]) for memory in memories if not is_outdated(memory)]


def _answer(hook: HookContext, action: Action, found: list[tuple[Memory, Trigger]], *, deny: bool) -> Answer:
    if not found:
        return Answer()
    notes = _within_room(found, is_read=not deny)
    hook.note(given(hook.conversation(), ((each[0], note.whole) for each, note in zip(found, notes, strict=False))))
    text = rendering.short_frame(note.text for note in notes)
    if not all(note.whole for note in notes):
        text += f"\n{rendering.HOW_TO_READ}"
    first = found[0][0]
    more = f" and {len(notes) - 1} more" * (len(notes) > 1)
    named = f"{clip(one_line(rendering.safe(first.summary)), 60)} ({first.id}){more}"
    answer = Answer(
        f"{_STOPPED}\n{text}" if deny else text,
        tuple(note.id for note in notes),
        about=action.path or action.text,
        for_user=f"exomemory stopped this call once: {named}" if deny else f"exomemory gave Claude a note: {named}",
        deny=deny,
    )
    answer.triggers = tuple(trigger for _, trigger in found)
    return answer


def _within_room(found: list[tuple[Memory, Trigger]], *, is_read: bool) -> list[rendering.Rendered]:
    """Each note is given in full, as long as that leaves room for one line of each later one."""
    found = found[: _ROOM // (_LINE_ROOM // 2)]
    notes: list[rendering.Rendered] = []
    room, copies = _ROOM, Copies()
    for place, (memory, trigger) in enumerate(found, 1):
        left = max(room - (len(found) - place) * _LINE_ROOM, _LINE_ROOM)
        note = _note(memory, trigger, is_read=is_read)
        if (original := copies.add(memory)[0]) is not memory:
            is_whole = next(each.whole for each in notes if each.id == original.id)
            note = rendering.Rendered(memory.id, f"- [{memory.id}] says the same as {original.id}.", is_whole)
        notes.append(note if rendering.units(note.text) <= left else _part(memory, trigger, left))
        room -= rendering.units(notes[-1].text)
    return notes


def _note(memory: Memory, trigger: Trigger, *, is_read: bool) -> rendering.Rendered:
    if is_read and trigger.contains:
        return rendering.excerpt(memory, "", _HINT_ROOM)
    if len(memory.text) > _WHOLE_CHARS:
        return _part(memory, trigger, _PASSAGE_ROOM)
    return rendering.Rendered(memory.id, f"{rendering.label(memory)} {rendering.in_full(memory)}", True)


def _part(memory: Memory, trigger: Trigger, room: int) -> rendering.Rendered:
    from exomemory.recall.passage import best_passage

    pieces = literals(f"{trigger.command} {trigger.path} {trigger.contains}".lower())
    words = [word for piece in pieces for word in piece.replace("/", " ").split()]
    passage = best_passage(memory.text, dict.fromkeys([*words, *map(str.strip, filter(str.strip, pieces))], 1.0))
    return rendering.excerpt(memory, passage, min(room, _PASSAGE_ROOM))


@cache
def _trigger_rows(hook: HookContext) -> "list[precheck.Row]":
    """The triggers that hold in the hook's folder. They are saved for the precheck, with the state of their files."""
    stamps = {path: precheck.stamp(path) for path in _sources_of_triggers(hook)}  # before the files are read

    def read(index: Index) -> "list[precheck.Row]":
        if not isinstance(hook, Rehearsal):
            no_triggers.update(index)
        return [(trigger.needle, key, *trigger.parts) for key, trigger in index.triggers(hook.scope)]

    rows = from_best_index(hook, read)[0] if hook.has_store and not hook.is_off() else []
    # A file saved again within the same tick of the clock would keep its stamp.
    settled = all(abs(time.time_ns() - stamp[0]) > layout.CLOCK_TICK_NS for stamp in stamps.values() if stamp)
    if settled and not (isinstance(hook, Rehearsal) or hook.reader.stale or switches.off_for_process()):
        with suppress(OSError):  # in a store that cannot be written, each call takes this slower way
            _save(hook, {"root": _root(hook), "stamps": stamps, "rows": rows})
    return rows


def _sources_of_triggers(hook: HookContext) -> Iterable[str]:
    """The files and folders whose change may change which triggers hold here."""
    names = [*layout.FOLDERS, *layout.scan(hook.home), layout.FORMAT_FILE, "config.toml", config.LOCAL_FILE]
    names += [followed_sources.FOLDER, switches.FOLDER]
    names += map(switches.file_name, switches.ids_at(hook.project, hook.folder))
    checkout = find_checkout(hook.folder)
    identity = checkout.common / "config" if checkout else hook.folder / ".git"
    return [*(str(hook.home / name) for name in names), str(identity), *followed.watched(hook)[:_WATCHED_FILES]]


def _save(hook: HookContext, saved: dict[str, object]) -> None:
    path = Path(precheck.triggers_file(str(hook.home), str(hook.folder)))
    staged = path.with_suffix(f".{os.getpid()}.staged")
    _create(staged)
    staged.write_text(json.dumps(saved, separators=(",", ":")), encoding="ascii")
    staged.replace(path)


def _create(path: Path) -> None:
    """Create one of the precheck's files, readable by the user alone, and delete those that are long unused."""
    if not path.exists():
        layout.make_file(path)
        for entry in os.scandir(path.parent):
            with suppress(OSError):  # another hook has just done it
                if time.time() - entry.stat().st_mtime > _KEPT_SECONDS:
                    os.unlink(entry)
