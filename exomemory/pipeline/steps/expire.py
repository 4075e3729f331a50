"""The expire step, which needs no judge: ended memories and long-unused episodes go to the archive."""

from datetime import date

from exomemory.changes import Change, Op, Plan
from exomemory.config import Config
from exomemory.memory import JudgedBy, Memory, Status
from exomemory.pipeline.step import Snapshot
from exomemory.pipeline.steps.promote import is_earned
from exomemory.reasons import because
from exomemory.recall.ranking import CLOCK_SLACK_DAYS

# What people keep their lasting notes and instructions in. `rules` is for .cursorrules and its like.
_WRITTEN_TO_LAST = (".md", ".mdc", ".markdown", ".txt", "rules")


def expire(snapshot: Snapshot) -> Plan:
    """What has passed its end date leaves for the archive, and so do episodes that nobody has used for a long time."""
    changes, matched = [], snapshot.matched()
    for memory in snapshot.changeable:
        used = last_use(memory, matched.get(memory.id), snapshot.today)
        if memory.has_ended(snapshot.today):
            reason = because("ended_on", day=memory.expires)
        elif used and may_fade(memory, snapshot.config) and (snapshot.today - used).days > snapshot.config.expire_days:
            reason = because("unused_since", day=used)
        else:
            continue
        changes.append(Change.update(Op.EXPIRE, memory, reason, JudgedBy.RULES, status=Status.EXPIRED))
    return Plan(changes)


def may_fade(memory: Memory, config: Config) -> bool:
    """Whether it is an episode that has not earned promotion.

    A note from a file of lasting notes does not count if only the rules have called it an episode.
    """
    unconfirmed = memory.kind_is_guessed and (memory.source or "").lower().endswith(_WRITTEN_TO_LAST)
    return memory.fades and not (unconfirmed or memory.followed or is_earned(memory, config))


def last_use(memory: Memory, matched: date | None, today: date) -> date | None:
    """A use noted after tomorrow came from a wrong clock, and must not put off expiry for years."""
    uses = [day for day in (memory.last_ref, matched) if day and (day - today).days <= CLOCK_SLACK_DAYS]
    return max([*uses, memory.date] if memory.date else uses, default=None)
