"""A model says that a new note repeats or replaces a stored memory."""

from dataclasses import replace

from exomemory.changes import Change, Op, Plan
from exomemory.memory import JudgedBy, Memory
from exomemory.pipeline.guard import checks
from exomemory.pipeline.guard.checks import Decision, Ruling
from exomemory.pipeline.saving.repeating import outlasting
from exomemory.reasons import because


def as_repeat(new: Memory, stored: Memory, by: JudgedBy) -> Change | None:
    """The change that archives `new`, which then still leads recall to `stored`. None if it is no repeat."""
    if {"kind", "importance"} & set(new.fixed) or checks.check_repeat(new, stored).outcome is not Decision.APPLY:
        return None
    kept = replace(stored, tags=tuple(dict.fromkeys(stored.tags + new.tags)))
    change = Change.succeed(Op.MERGE, [new, stored], kept, because("repeats", id=stored.id), by)
    return replace(change, before=(stored,))


def as_replacement(new: Memory, stored: Memory, by: JudgedBy) -> Plan:
    """The change in which `new`, once it is saved, retires `stored`, through the guard."""
    ruling = checks.check_supersede([replace(stored, project=new.project)], new)
    if stored.followed:
        ruling = Ruling(Decision.REFUSE, because("is_followed", file=stored.source))
    elif ruling.outcome is Decision.APPLY and stored.project != new.project:
        ruling = Ruling(Decision.PROPOSE, because("only_one_is_global"))
    heir = new if "kind" in new.fixed else outlasting(new, stored)
    plan = Plan()
    reason = because("newer_note_replaces", title=new.title)
    checks.file(plan, Change.succeed(Op.SUPERSEDE, [stored, new], heir, reason, by), ruling)
    return plan
