"""A model says that a new note repeats or replaces a stored memory."""

from dataclasses import replace

from exomemory.changes import Change, Op, Plan
from exomemory.judge.questions import Verdict
from exomemory.memory import Memory
from exomemory.pipeline.guard import checks
from exomemory.pipeline.guard.checks import Outcome, Ruling
from exomemory.pipeline.steps.encode import outlasting


def relate(new: Memory, stored: Memory, verdict: Verdict) -> Plan:
    """A plan with one change, which saves `new` whatever the guard makes of the verdict."""
    by = verdict.judged_by
    plain = Change(Op.ADD, "remembered", by, (), (new,))
    if verdict.labels and verdict.labels.repeats:
        if {"kind", "importance"} & set(new.fixed) or checks.check_repeat(new, stored).outcome is not Outcome.APPLY:
            return Plan([plain])
        # The new wording goes to the archive, from where it still leads recall to the stored memory.
        merge = Change.succeed(
            Op.MERGE,
            [new, stored],
            replace(stored, tags=tuple(dict.fromkeys(stored.tags + new.tags))),
            f"repeats {stored.id}",
            by,
        )
        return Plan([replace(merge, before=(stored,))])
    ruling = checks.check_supersede([replace(stored, project=new.project)], new)
    if ruling.outcome is Outcome.APPLY and stored.project != new.project:
        ruling = Ruling(Outcome.PROPOSE, "one of them is global and the other is not")
    reason = f"a newer note replaces it: {new.title}"
    heir = new if "kind" in new.fixed else outlasting(new, stored)
    if ruling.outcome is Outcome.APPLY:
        return Plan([Change.succeed(Op.SUPERSEDE, [stored], heir, reason, by)])
    plan = Plan([plain])
    checks.file(plan, Change.succeed(Op.SUPERSEDE, [stored, new], heir, reason, by), ruling)
    return plan
