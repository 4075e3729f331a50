"""From a re-import of followed files to the changes that make the store say what they say.

Unlike an import it retires without asking, so it retires only what the files own.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from difflib import SequenceMatcher

from exomemory.changes import Change, Op
from exomemory.events import same_event
from exomemory.memory import JudgedBy, Memory, Origin, Status
from exomemory.sources.matching.pairing import file_name
from exomemory.sources.matching.reimport import Arrival, Reimport, retirement
from exomemory.text.normalise import repeat_key
from exomemory.text.secrets import holds_mask

_REWORDED = 0.6  # of its characters in common, from which difflib calls a line a close match
_MOST_COMPARISONS = 2500  # beyond this a changed line is archived and added, which loses only its use
_COMPARED_CHARS = 500


def mirror(plan: Reimport, alike: Iterable[Memory], *, first: bool) -> Reimport:
    """`plan` without copies. `alike` are the stored memories, archive included, that have an arrival's text.

    At the `first` reading the files also own what was imported from them, unless it has been merged since.
    """
    dropped = (*(change.before[0] for change in plan.retirements), *plan.leftovers)
    gone = {old.id: old for old in dropped if old.followed or (first and not old.derived)}
    result = Reimport(changes=list(plan.changes))
    busy = {old.id for each in plan.arrivals for old in each.replaces}
    busy |= {old.id for change in plan.changes if change.op is not Op.UPDATE for old in change.before if old.active}
    known: dict[str, dict[str, Memory]] = defaultdict(dict)
    for memory in (*alike, *(new for change in plan.changes for new in change.after)):
        if memory.id not in busy:
            known[repeat_key(memory.text)][memory.id] = memory
    for arrival in plan.arrivals:
        draft, same_text = arrival.draft, known[repeat_key(arrival.draft.text)]
        twins = [old for old in same_text.values() if _stands_for(old, arrival) and not arrival.replaces]
        twin = min(twins, key=lambda old: (not old.active, old.id in gone), default=None)
        if twin and (gone.pop(twin.id, None) or _was_retired(twin)):
            same_text[twin.id] = moved = replace(twin, status=Status.ACTIVE, source=draft.source)
            op = Op.UPDATE if twin.active else Op.RESTORE
            result.changes.append(Change(op, f"it is now in {draft.source}", JudgedBy.RULES, (twin,), (moved,)))
        elif not twin or holds_mask(draft.content):  # the masked values may differ
            result.arrivals.append(arrival)
            same_text[f"new {draft.id}"] = draft
    result.arrivals = list(_with_predecessors(result.arrivals, gone))
    result.retirements = [retirement(old) for old in gone.values()]
    return result


def _was_retired(memory: Memory) -> bool:
    return memory.followed and memory.status is Status.SUPERSEDED and memory.replaced_by is None


def _stands_for(old: Memory, arrival: Arrival) -> bool:
    draft = arrival.draft
    if old.followed and old.status is Status.SUPERSEDED and not _was_retired(old):
        return False  # an earlier version of some other file
    # `share` gave it another file, and so perhaps another title.
    shared = (old.origin, draft.origin) == (Origin.REPOSITORY, Origin.FOLLOWED) and old.summary == draft.summary
    return shared or (old.stated_context == draft.stated_context and (not arrival.note.date or same_event(draft, old)))


def _with_predecessors(arrivals: Sequence[Arrival], gone: dict[str, Memory]) -> Iterable[Arrival]:
    """A line that was reworded, or a file that was renamed, replaces its memory, which is taken out of `gone`."""
    by_text = {repeat_key(old.text): old for old in gone.values()}
    by_place: dict[object, list[Memory]] = defaultdict(list)
    for memory in gone.values():
        by_place[_place(memory)].append(memory)
    budget = _MOST_COMPARISONS
    for arrival in arrivals:
        old = None if arrival.replaces else by_text.get(repeat_key(arrival.draft.text))
        if not (old or arrival.replaces) and (budget := budget - len(by_place[_place(arrival.draft)])) >= 0:
            likeness = _likeness(arrival.draft)
            best = max((m for m in by_place[_place(arrival.draft)] if m.id in gone), key=likeness, default=None)
            old = best if best and likeness(best) >= _REWORDED else None
        yield arrival._replace(replaces=(gone.pop(old.id),)) if old and old.id in gone else arrival


def _place(memory: Memory) -> object:
    return file_name(memory.source or ""), memory.stated_context


def _likeness(draft: Memory) -> Callable[[Memory], float]:
    new = draft.text[:_COMPARED_CHARS]
    return lambda old: SequenceMatcher(None, old.text[:_COMPARED_CHARS], new).ratio()
