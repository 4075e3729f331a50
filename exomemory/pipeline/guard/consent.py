"""What needs the user's consent because of the run as a whole, though each change by itself has passed the guard."""

from exomemory.changes import Change, Op, Plan
from exomemory.pipeline.guard.checks import hold_back
from exomemory.pipeline.guard.parsed_text import ParsedText
from exomemory.pipeline.step import Snapshot
from exomemory.reasons import because
from exomemory.text.compare.specifics import absent
from exomemory.text.compare.words import share

# So few retirements are easy to read in a report, however small the store.
_ALWAYS_ALLOWED = 5
_REPLACED_SHARE = 1 / 5
# Merging every memory with a twin halves a store. To go further, a judge must have merged wholesale.
_MERGED_SHARE = 1 / 2
# A memory that shares this much with another, and has no value of its own, plainly restates it.
_RESTATED_SHARE = 0.5


def required(plan: Plan, snapshot: Snapshot) -> Plan:
    """`plan`, with each change that needs consent made a proposal."""
    held = too_many(plan, snapshot.population, snapshot.replaced)
    if snapshot.unattended:
        held.setdefault(Op.SUPERSEDE, because("unattended_replacement"))

    def doubt(change: Change) -> str | None:
        if not change.retires_by_model:
            return None
        return held.get(change.op) or (because("taken_back_before") if snapshot.judgements.was_made(change) else None)

    return hold_back(plan, doubt)


def too_many(plan: Plan, population: int, earlier: int = 0) -> dict[Op, str]:
    """The ops that would retire too much of `population`, each with the reason. `earlier` are replaced already."""
    changes = [change for change in plan.changes if change.retires_by_model]
    replaced = earlier + sum(change.replaces for change in changes)
    held: dict[Op, str] = {}
    if replaced > max(_ALWAYS_ALLOWED, population * _REPLACED_SHARE):
        held[Op.SUPERSEDE] = because("replaces_too_many", count=replaced, total=population)
    merges = [change for change in changes if change.op is Op.MERGE]
    retired = replaced + sum(len(change.before) - 1 for change in merges)
    limit = max(_ALWAYS_ALLOWED, population * _MERGED_SHARE)
    if retired > limit and replaced + sum(map(_absorbed, merges)) > limit:
        held[Op.MERGE] = held[Op.SUPERSEDE] = because("retires_too_many", count=retired, total=population)
    return held


def _absorbed(change: Change) -> int:
    """How many of a merge's sources said something that the longest of them did not."""
    fullest, *others = sorted(map(ParsedText.of, change.before), key=lambda source: -len(source.text))
    return sum(
        share(other.words, fullest.words) < _RESTATED_SHARE or bool(absent(other.specifics.values, fullest.known))
        for other in others
    )
