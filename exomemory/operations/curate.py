"""What the user does to one memory."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from exomemory import arguments
from exomemory.changes import Change, Op
from exomemory.errors import ExomemoryError, InputError
from exomemory.memory import JudgedBy, Kind, Memory, Origin, Status
from exomemory.note import Note
from exomemory.operations.lookup import lineage
from exomemory.pipeline import drafting
from exomemory.reasons import because
from exomemory.store.commit.revision import differences
from exomemory.store.entries.metadata import undescribed
from exomemory.text.normalise import title_of
from exomemory.trigger import Trigger
from exomemory.workspace import Workspace


def pin(work: Workspace, memory_id: str, pinned: bool) -> Memory:
    command = "pin" if pinned else "unpin"
    reason = because("pinned_by_user" if pinned else "unpinned_by_user")
    return _update(work, command, Op.UPDATE, work.find(memory_id), reason, pinned=pinned)


def mute(work: Workspace, memory_id: str, muted: bool) -> Memory:
    command = "mute" if muted else "unmute"
    reason = because("muted_by_user" if muted else "unmuted_by_user")
    return _update(work, command, Op.UPDATE, _latest_version(work, memory_id), reason, muted=muted)


def edit_triggers(work: Workspace, memory_id: str, add: Sequence[Trigger], remove: Sequence[str]) -> Memory:
    """`remove` has them in their written form."""
    memory = _latest_version(work, memory_id)
    own = {str(trigger): trigger for trigger in memory.all_triggers}
    for written in remove:
        if own.pop(written, None) is None:
            listed = ", ".join(f"“{trigger}”" for trigger in memory.all_triggers) or "none"
            raise InputError("bad_trigger", f"{memory.id} has no trigger “{written}”; it has {listed}")
    new = with_triggers(work, memory, [*own.values(), *add]) if add or remove else memory
    return _update(work, "triggers", Op.UPDATE, memory, because("triggers_set_by_user"), **differences(memory, new))


def _latest_version(work: Workspace, memory_id: str) -> Memory:
    """A followed note gets a new id with each edit of its file, and the log shows the id that it had at the time."""
    memory = work.find(memory_id)
    if not (memory.followed and memory.replaced_by):
        return memory
    versions = work.reader.read(lambda index: lineage(index, memory).successors)
    return versions[-1] if versions else memory


def with_triggers(work: Workspace, memory: Memory, triggers: Sequence[Trigger]) -> Memory:
    """`memory` with exactly these triggers, which no judge then overrides."""
    note, secrets = drafting.masked(Note("", triggers=arguments.triggers(triggers)))
    work.tell_masked(secrets)
    return replace(memory, triggers=note.triggers, fixed=tuple(sorted({*memory.fixed, "triggers"})))


def move(work: Workspace, memory_id: str, *, to_global: bool) -> Memory:
    memory = work.find(memory_id)
    new = moved(work, memory, to_global=to_global)
    return _update(work, "move", Op.UPDATE, memory, because("moved_by_user"), **differences(memory, new))


def moved(work: Workspace, memory: Memory, *, to_global: bool) -> Memory:
    if not to_global and not work.project:
        raise InputError("no_project", f"{work.cwd} is not in a git repository, so there is no project to move it to")
    new = replace(memory, project=None if to_global else work.project_id)
    return replace(new, files=() if to_global else memory.files or work.stamps(new))


def forget(work: Workspace, memory_id: str) -> Memory:
    memory = work.find(memory_id)
    return _update(work, "forget", Op.FORGET, memory, because("forgotten_by_user"), status=Status.FORGOTTEN)


def restore(work: Workspace, memory_id: str) -> Memory:
    memory = work.find(memory_id)
    if memory.active:
        return memory
    # Asking for an episode back is a use of it, or the next maintenance would take it away again.
    used = work.today if memory.fades else memory.last_ref
    fields: dict[str, Any] = {"status": Status.ACTIVE, "replaced_by": None, "last_ref": used}
    if memory.followed and memory.status is Status.SUPERSEDED:  # its file has dropped it, and would do so again
        fields |= {"origin": Origin.OWN, "source": None}
    if memory.status is Status.EXPIRED and memory.has_ended(work.today) and not memory.followed:
        fields["expires"] = None  # or hooks would hide it until maintenance archived it again
    return _update(work, "restore", Op.RESTORE, memory, because("restored_by_user"), **fields)


def edit(work: Workspace, memory: Memory, text: str) -> Memory:
    """Give `memory` a new text. It is an error if the store's copy has changed since `memory` was read."""
    new = reworded(work, memory, text)
    return _update(work, "edit", Op.UPDATE, memory, because("edited_by_user"), **differences(memory, new))


def reworded(work: Workspace, memory: Memory, text: str) -> Memory:
    """`memory` with `text`, and without the summary and cues that were written for its old one."""
    note, secrets = drafting.masked(Note(arguments.text(text)))
    work.tell_masked(secrets)
    if note.text == memory.text:
        return memory
    title = memory.title if "title" in memory.fixed else title_of(note.text)
    files = work.stamps(replace(memory, text=note.text))
    return undescribed(replace(memory, text=note.text, title=title, files=files))


def require_own(memory: Memory, done: str) -> None:
    """Refuse what only the file of a followed memory may decide."""
    if memory.followed:
        message = f"{memory.id} follows {memory.source}, so it cannot be {done} here; change that file instead"
        raise InputError("followed", message)


def check_origin(old: Memory, new: Memory) -> None:
    """Refuse a change that the memory's origin rules out."""
    if new.text != old.text:
        require_own(old, "edited")
    if new.project != old.project:
        require_own(old, "moved")
    if new.expires != old.expires:
        require_own(old, "given an end date")
    if old.origin is Origin.REPOSITORY and new.pinned and not old.pinned:
        message = f"{old.id} is the repository's note, from {old.source}, and is never pinned; remember your own"
        raise InputError("followed", message)
    if old.origin is Origin.ACCOUNT and new.kind not in (old.kind, Kind.EPISODE):
        message = f"{old.id} is Claude's account of a conversation, and stays an episode; remember the fact itself"
        raise InputError("bad_kind", message)


def commit(work: Workspace, command: str, change: Change) -> Memory:
    """Make a change to one memory as a run of its own."""
    done = work.store.commit(command, [change])
    if done.stale:
        message = f"{change.ids[0]} was changed by something else just now; look at it and try again"
        raise ExomemoryError("conflict", message)
    return done.applied[0].after[0]


def _update(work: Workspace, command: str, op: Op, memory: Memory, reason: str, **fields: Any) -> Memory:
    change = Change.update(op, memory, reason, JudgedBy.USER, **fields)
    check_origin(memory, change.after[0])
    return memory if change.after == change.before else commit(work, command, change)
