"""A correction that the conversation's Claude makes to one memory, on what the user has just said.

It is apart from `curate` because it imports the guard, which `remember` has no time for.
"""

from dataclasses import dataclass, replace
from datetime import date
from typing import Literal

from exomemory.changes import Change, Op, Plan
from exomemory.errors import InputError, Notice
from exomemory.memory import JudgedBy, Kind, Memory
from exomemory.operations import curate
from exomemory.pipeline import proposals
from exomemory.pipeline.guard import checks
from exomemory.reasons import because
from exomemory.store.commit.revision import differences
from exomemory.trigger import Trigger
from exomemory.workspace import Workspace


@dataclass(frozen=True)
class Correction:
    """What is None stays as it is."""

    text: str | None = None
    kind: Kind | None = None
    importance: int | None = None
    pinned: bool | None = None
    everywhere: bool | None = None
    expires: date | Literal["never"] | None = None
    triggers: tuple[Trigger, ...] | None = None
    muted: bool | None = None


def update(work: Workspace, memory: Memory, correction: Correction) -> Plan:
    """The change that was made, or the proposal that waits in its place. Neither, if the memory is that way already."""
    if not memory.active:
        heir = f"; it lives on in {memory.replaced_by}" if memory.replaced_by else ""
        raise InputError("not_active", f"{memory.id} is {memory.status}, so it cannot be updated{heir}")
    new = _corrected(work, memory, correction)
    curate.check_origin(memory, new)
    plan = Plan()
    if differences(memory, new).keys() <= {"fixed"} and new.all_triggers == memory.all_triggers:
        return plan
    change = Change(Op.UPDATE, because("corrected_in_conversation"), JudgedBy.HOST, (memory,), (new,))
    # To the guard it is a replacement, which may bring new values. The id is what its reasons call the result.
    successor = replace(new, id=because("the_new_text"), project=memory.project)
    checks.add_by_ruling(plan, change, checks.check_supersede([memory], successor))
    if plan.rejected:
        raise InputError("verdict_refused", f"{memory.id} stays as it is: {plan.rejected[0].reason}")
    if plan.changes:
        curate.commit(work, "update", change)
    elif any(each.subject == change.subject and each.after != change.after for each in proposals.waiting(work)):
        work.notices.append(Notice("proposal_replaced", f"this takes the place of an earlier proposal for {memory.id}"))
    proposals.keep(work, plan.proposals)
    return plan


def _corrected(work: Workspace, memory: Memory, correction: Correction) -> Memory:
    if correction.text is not None:
        memory = curate.reworded(work, memory, correction.text)
    if correction.everywhere is not None and correction.everywhere != (memory.project is None):
        memory = curate.moved(work, memory, to_global=correction.everywhere)
    if correction.triggers is not None:
        memory = curate.with_triggers(work, memory, correction.triggers)
    labels = {"kind": correction.kind, "importance": correction.importance}
    return replace(
        memory,
        kind=correction.kind or memory.kind,
        importance=correction.importance or memory.importance,
        fixed=tuple(sorted({*memory.fixed, *filter(labels.get, labels)})),  # the user's word, which no judge overrides
        pinned=memory.pinned if correction.pinned is None else correction.pinned,
        muted=memory.muted if correction.muted is None else correction.muted,
        expires=None if correction.expires == "never" else correction.expires or memory.expires,
    )
