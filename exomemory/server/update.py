"""The update tool. Its docstring is the description that the model reads."""

import datetime
from collections.abc import Iterator, Sequence
from typing import Annotated, Literal

from pydantic import Field

from exomemory import arguments
from exomemory.errors import Notice
from exomemory.operations import update as updating
from exomemory.recall import rendering
from exomemory.server import reports
from exomemory.server.call import answer, find
from exomemory.server.notes import GivenTrigger
from exomemory.workspace import Workspace

_NO_END = ("", "never", "none")
_MUTE = (
    "True when the user says that a note was useless or keeps getting in the way, though it is not wrong: it is no "
    "longer volunteered, and recall still finds it. False brings it back."
)


def update(
    id: Annotated[str, Field(description="The memory's id.")],
    text: Annotated[str, Field(description="The whole new text. Read a long note by its id first.")] = "",
    kind: Literal["episode", "knowledge", "decision", "preference"] | None = None,
    importance: Annotated[int | None, Field(description="1 to 10, as for remember.")] = None,
    pin: Annotated[bool | None, Field(description="True pins it, and false unpins it.")] = None,
    everywhere: Annotated[bool | None, Field(description="True: all projects. False: only this one.")] = None,
    expires: Annotated[str | None, Field(description='YYYY-MM-DD: its last day. "never" removes that.')] = None,
    triggers: Annotated[
        Sequence[GivenTrigger] | None, Field(description="All its triggers, as for remember. [] removes them.")
    ] = None,
    mute: Annotated[bool | None, Field(description=_MUTE)] = None,
) -> str:
    """Correct or mute one memory on the user's word. Give only what changes.

    It keeps its id, and undo brings the old one back. For a pinned or vital memory the result is a proposal, which
    the user must accept.
    """

    def correct(work: Workspace) -> Iterator[str]:
        memory = find(work, id)
        labels = arguments.kind(kind), arguments.importance(importance)
        checked = None if triggers is None else arguments.triggers(triggers)
        correction = updating.Correction(text or None, *labels, pin, everywhere, _end(expires), checked, mute)
        plan = updating.update(work, memory, correction)
        if plan.proposals:
            yield reports.ASK_FIRST
            yield reports.described(plan.proposals[0])
        elif plan.changes:
            (new,) = plan.changes[0].after
            yield "Updated; undo reverses it."
            yield reports.described(plan.changes[0], made=True)
            if new.has_ended(work.today):
                work.notices.append(Notice("already_ended", f"{new.expires} is past, so it is no longer briefed"))
        else:
            yield "Nothing changed: no argument differs from the memory as it is."
            yield rendering.entry(memory).text

    return answer(correct)


def _end(given: str | None) -> datetime.date | Literal["never"] | None:
    return "never" if given is not None and given.strip().lower() in _NO_END else arguments.date(given)
