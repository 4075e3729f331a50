"""What changes in the store when a file is read again: from its notes and the memories that came from it, to a plan.

The file is the truth about its own notes, except where the user has since edited or forgotten a memory.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from exomemory.changes import Change, Op
from exomemory.memory import JudgedBy, Memory, Status
from exomemory.note import Contents, Note
from exomemory.pipeline.saving.drafting import kept_from_fading
from exomemory.sources.matching.pairing import fills_masks, line_keys, only_gains, pair
from exomemory.text.context import context_parts
from exomemory.text.normalise import repeat_key
from exomemory.text.secrets import mask


class Arrival(NamedTuple):
    """A note that needs a memory of its own, and the active memories whose place it takes."""

    note: Note
    draft: Memory
    replaces: tuple[Memory, ...] = ()

    def change(self, memory: Memory) -> Change:
        """`memory` is the draft, once it has its labels and a free id."""
        if not self.replaces:
            return Change(Op.ADD, "imported", memory.judged_by, (), (memory,))
        return _replacement(self.replaces, memory)


@dataclass
class Reimport:
    arrivals: list[Arrival] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)  # memories that gain context, or return with their lines
    retirements: list[Change] = field(default_factory=list)  # of memories whose lines have left the file
    leftovers: list[Memory] = field(default_factory=list)  # still in the file, as a label, a comment or an index line

    @property
    def loses_nothing(self) -> bool:
        """Whether all that the memories say is still said afterwards."""
        replacements = ((each.draft, old) for each in self.arrivals for old in each.replaces)
        whole = all(fills_masks(new, old) or _takes_in(new, old) for new, old in replacements)
        return whole and not self.retirements and all(change.op is Op.UPDATE for change in self.changes)

    def extend(self, other: "Reimport") -> None:
        self.arrivals += other.arrivals
        self.changes += other.changes
        self.retirements += other.retirements
        self.leftovers += other.leftovers


def reimport(notes: Sequence[Arrival], earlier: Sequence[Memory], contents: Contents) -> Reimport:
    """`notes` are all that one file now holds, masked. `earlier` came from it: oldest first, archive included."""
    if not earlier:
        return Reimport(list(notes))
    pairs = pair([each[:2] for each in notes], earlier)
    by_id, paired = {memory.id: memory for memory in earlier}, {memory.id for memory in pairs.values()}
    result, standing = Reimport(), dict[int, Memory]()
    for at, (note, draft, _) in enumerate(notes):
        old = pairs.get(at)
        if old and _was_edited(draft, old):
            continue
        if old is None or (old.active and not _says_the_same(draft, old)):
            result.arrivals.append(Arrival(note, draft, (old,) if old else ()))
        elif old.active or _left_with_its_line(old, by_id, paired):
            standing[at] = _refreshed(note, draft, old)
    # A memory that was merged or shortened out of notes which are still there speaks for them.
    heirs = {_last_heir(old, by_id).id for at, old in pairs.items() if at not in standing}
    unpaired = [old for old in earlier if old.active and old.id not in paired and old.id not in heirs]
    if contents.is_one_note and (standing or result.arrivals):
        # A merged memory may hold another file's facts, so it is not replaced unasked.
        outdated = tuple(old for old in unpaired if not old.derived)
        unpaired = [old for old in unpaired if old.derived]
        if result.arrivals:
            result.arrivals[0] = result.arrivals[0]._replace(replaces=result.arrivals[0].replaces + outdated)
        elif outdated:
            change = _replacement(outdated, standing.pop(0))
            result.changes.append(replace(change, before=(*change.before, pairs[0])))
    result.changes += [_update(pairs[at], new) for at, new in standing.items() if new != pairs[at]]
    if unpaired:
        _settle(unpaired, notes, contents, result)
    return result


def retirement(old: Memory) -> Change:
    return Change.update(Op.FORGET, old, f"it is no longer in {old.source}", JudgedBy.RULES, status=Status.SUPERSEDED)


def is_retirement(change: Change) -> bool:
    """Its status tells it from what the user forgot, which must not come back with its line."""
    return change.op is Op.FORGET and change.after[0].status is Status.SUPERSEDED


def _takes_in(draft: Memory, old: Memory) -> bool:
    return set(line_keys(old.text)) <= set(line_keys(draft.text)) and only_gains(draft, old)


def _says_the_same(draft: Memory, old: Memory) -> bool:
    return repeat_key(draft.text) == repeat_key(old.text) and only_gains(draft, old)


def _was_edited(draft: Memory, old: Memory) -> bool:
    """Whether the user gave `old` another text or title, while its note stayed as it was."""
    if draft.text != old.text and line_keys(mask(old.text).text) != line_keys(draft.text):
        return not fills_masks(draft, old)
    same_note = old.id == draft.id and "title" in draft.fixed and not only_gains(draft, old)
    return same_note and not context_parts(draft.title) <= context_parts(old.title)


def _last_heir(memory: Memory, by_id: dict[str, Memory]) -> Memory:
    seen = {memory.id}
    while memory.replaced_by in by_id and memory.replaced_by not in seen:
        memory = by_id[memory.replaced_by]
        seen.add(memory.id)
    return memory


def _left_with_its_line(old: Memory, by_id: dict[str, Memory], paired: set[str]) -> bool:
    """Whether an archived memory gave way only to another version of its file, which has now gone in its turn."""
    heir = _last_heir(old, by_id)
    retired = heir.status is Status.SUPERSEDED and heir.replaced_by is None
    return retired if heir is old else (heir.active or retired) and not heir.derived and heir.id not in paired


def _refreshed(note: Note, draft: Memory, old: Memory) -> Memory:
    """`old`, active, with the context that the file now gives it. Its text, use and labels stay."""
    from_file = {"title", "summary"}
    titled = not from_file.isdisjoint((*draft.fixed, *old.fixed))
    described = "summary" in (*draft.fixed, *old.fixed) or old.own_summary in context_parts(draft.title)
    fixed = {*(name for name in old.fixed if name not in from_file), *draft.fixed}
    new = replace(
        old,
        status=Status.ACTIVE,
        replaced_by=None,
        title=draft.title if titled else old.title,
        summary=draft.own_summary if described else old.summary,
        kind=draft.kind if "kind" in fixed - set(old.fixed) else old.kind,
        importance=draft.importance if "importance" in fixed - set(old.fixed) else old.importance,
        fixed=old.fixed if fixed == set(old.fixed) else tuple(sorted(fixed)),
        date=note.date or old.date,
        keywords=tuple(dict.fromkeys((*old.keywords, *draft.keywords))),
        source=draft.source,
    )
    return kept_from_fading(note, new)


def _update(old: Memory, new: Memory) -> Change:
    op, reason = (Op.UPDATE, "its context was read again") if old.active else (Op.RESTORE, "it is back in its file")
    return Change(op, reason, JudgedBy.RULES, (old,), (new,))


def _replacement(olds: Sequence[Memory], new: Memory) -> Change:
    """The new version keeps the pin, the project and the use of the old."""
    everyone = (new, *olds)
    heir = replace(
        new,
        project=olds[0].project,
        pinned=any(memory.pinned for memory in everyone),
        refs=max(memory.refs for memory in everyone),
        last_ref=max((memory.last_ref for memory in everyone if memory.last_ref), default=None),
    )
    return Change.succeed(Op.SUPERSEDE, olds, heir, "its file has changed", JudgedBy.RULES)


def _settle(unpaired: list[Memory], notes: Sequence[Arrival], contents: Contents, result: Reimport) -> None:
    """Each memory that no note accounts for has left the file, is now part of another note, or is no note any more."""
    in_notes = {line for each in notes for line in line_keys(each.draft.text)}
    in_file = in_notes.union(line_keys(mask(contents.text).text))
    holders = {line: at for at, each in enumerate(result.arrivals) for line in line_keys(each.draft.text)}
    for old in unpaired:
        lines = line_keys(mask(old.text).text)
        at = next((holders[line] for line in lines if line in holders), None)
        arrival = None if at is None else result.arrivals[at]
        if at is not None and arrival and in_file.issuperset(lines) and _regroups(arrival.draft, old, lines):
            result.arrivals[at] = arrival._replace(replaces=(*arrival.replaces, old))
        elif in_file.issuperset(lines) and not (lines and in_notes.issuperset(lines)):
            result.leftovers.append(old)
        else:
            result.retirements.append(retirement(old))


def _regroups(draft: Memory, old: Memory, lines: tuple[str, ...]) -> bool:
    """The same line under another heading, or on another day, is another note."""
    return lines != line_keys(draft.text) and only_gains(draft, old)
