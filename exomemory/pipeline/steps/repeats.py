"""Exact repeats, which need no judge."""

from collections.abc import Iterable, Iterator

from exomemory.changes import Change, Op, Plan
from exomemory.memory import JudgedBy, Memory, is_event
from exomemory.pipeline.step import Snapshot
from exomemory.pipeline.successor import inherit
from exomemory.reasons import because, remarked
from exomemory.text.normalise import repeat_key


def repeats(snapshot: Snapshot) -> Plan:
    return among(snapshot.changeable)


def among(memories: Iterable[Memory]) -> Plan:
    """Memories of one project and context that differ only in spaces, width and end punctuation become one."""
    alike: dict[tuple[str | None, ...], list[Memory]] = {}
    for memory in memories:
        if memory.active:
            alike.setdefault((memory.project, *memory.context_key, repeat_key(memory.text)), []).append(memory)
    plan = Plan()
    for copies in alike.values():
        for same in _same_events(copies) if len(copies) > 1 else ():
            survivor = max(same, key=lambda memory: memory.pinned)
            reason = remarked(because("exact_repeat"), because("is_pinned", id=survivor.id) if survivor.pinned else "")
            change = Change.succeed(Op.MERGE, same, inherit(survivor, same), reason, JudgedBy.RULES)
            (plan.proposals if survivor.pinned else plan.changes).append(change)
    return plan


def _same_events(copies: list[Memory]) -> Iterator[list[Memory]]:
    """An episode, or a text that says `yesterday`, repeats only what has its date."""
    event_days = {memory.date for memory in copies if is_event(memory)}
    by_day: dict[object, list[Memory]] = {}
    for memory in copies:
        by_day.setdefault(memory.date if memory.date in event_days else "any day", []).append(memory)
    return (same for same in by_day.values() if len(same) > 1)
