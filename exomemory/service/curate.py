"""What the user does to one memory."""

from dataclasses import replace
from typing import Any

from exomemory.changes import Change, Op
from exomemory.errors import ExomemoryError, InputError
from exomemory.memory import JudgedBy, Memory, Status
from exomemory.note import Note
from exomemory.pipeline import drafting
from exomemory.service import arguments
from exomemory.service.workspace import Workspace
from exomemory.store.commit.revision import differences
from exomemory.store.markdown.metadata import undescribed
from exomemory.text.normalise import title_of


def pin(work: Workspace, memory_id: str, pinned: bool) -> Memory:
    command = "pin" if pinned else "unpin"
    return _update(work, command, Op.UPDATE, work.find(memory_id), f"{command}ned by the user", pinned=pinned)


def move(work: Workspace, memory_id: str, *, to_global: bool) -> Memory:
    memory = work.find(memory_id)
    if not to_global and not work.project:
        raise InputError("no_project", f"{work.cwd} is not in a git repository, so there is no project to move it to")
    moved = replace(memory, project=None if to_global else work.project_id)
    files = () if to_global else memory.files or work.stamps(moved)
    return _update(work, "move", Op.UPDATE, memory, "moved by the user", project=moved.project, files=files)


def forget(work: Workspace, memory_id: str) -> Memory:
    return _update(work, "forget", Op.FORGET, work.find(memory_id), "forgotten by the user", status=Status.FORGOTTEN)


def restore(work: Workspace, memory_id: str) -> Memory:
    memory = work.find(memory_id)
    if memory.active:
        return memory
    # Asking for an episode back is a use of it, or the next maintenance would take it away again.
    used = work.today if memory.fades else memory.last_ref
    fields = {"status": Status.ACTIVE, "replaced_by": None, "last_ref": used}
    return _update(work, "restore", Op.RESTORE, memory, "restored by the user", **fields)


def edit(work: Workspace, memory: Memory, text: str) -> Memory:
    """Give `memory` a new text. It is an error if the store's copy has changed since `memory` was read."""
    note, secrets = drafting.masked(Note(arguments.text(text)))
    work.tell_masked(secrets)
    if note.text == memory.text:
        return memory
    title = memory.title if "title" in memory.fixed else title_of(note.text)
    files = work.stamps(replace(memory, text=note.text))
    edited = undescribed(replace(memory, text=note.text, title=title, files=files))
    return _update(work, "edit", Op.UPDATE, memory, "edited by the user", **differences(memory, edited))


def _update(work: Workspace, command: str, op: Op, memory: Memory, reason: str, **fields: Any) -> Memory:
    change = Change.update(op, memory, reason, JudgedBy.USER, **fields)
    if change.after == change.before:
        return memory
    commit = work.store.commit(command, [change])
    if commit.stale:
        raise ExomemoryError(
            "conflict", f"{memory.id} was changed by something else just now; look at it and try again"
        )
    return commit.applied[0].after[0]
