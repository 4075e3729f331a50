"""One memory that both machines changed, merged field by field against what they last had in common."""

from collections.abc import Callable
from dataclasses import fields, replace
from datetime import date
from typing import Any, NamedTuple

from exomemory.memory import JudgedBy, Kind, Memory, Status, new_id
from exomemory.reasons import because
from exomemory.store.entries import metadata
from exomemory.sync.sequences import merge_members
from exomemory.sync.versions import Version

_LISTS = ("tags", "keywords", "fixed")
# These are true only of the wording that they were written for.
_ABOUT_THE_TEXT = ("summary", "cues", "files", "derived", "finished", "judged_text")
_OF_THE_TEXT = {"title", "summary"}  # of the names in `Memory.fixed`
_REPORTED_FIELDS = ("kind", "importance", "project", "expires", "date")
# Where the sides disagree, the later of each of these wins.
_STATUS_ORDER = (Status.ACTIVE, Status.EXPIRED, Status.MERGED, Status.SUPERSEDED, Status.FORGOTTEN)
_JUDGE_ORDER = (JudgedBy.RULES, JudgedBy.HOST, JudgedBy.CLAUDE, JudgedBy.USER)
# Where both set a field, and neither or both did so by hand, the greater stays: the one that hides the memory least.
_RANKS: dict[str, Callable[[Memory], Any]] = {
    "importance": lambda memory: (
        "importance" in memory.fixed,
        _JUDGE_ORDER.index(memory.judged_by),
        memory.importance,
    ),
    "kind": lambda memory: ("kind" in memory.fixed, _JUDGE_ORDER.index(memory.judged_by), not memory.fades),
    "title": lambda memory: "title" in memory.fixed,
    "judged_by": lambda memory: _JUDGE_ORDER.index(memory.judged_by),
    "expires": lambda memory: memory.expires or date.max,
    "last_ref": lambda memory: memory.last_ref or date.min,
    "pinned": lambda memory: memory.pinned,
    "summary": lambda memory: bool(memory.own_summary),
    "cues": lambda memory: bool(memory.cues),
    "triggers": lambda memory: ("triggers" in memory.fixed, bool(memory.triggers)),
    "muted": lambda memory: memory.muted,  # only a person mutes, and the other machine has merely not heard of it
    "judged_text": lambda memory: bool(memory.judged_text),
}


class Outcome(NamedTuple):
    """A memory as the merge leaves it."""

    memory: Memory
    form: Version  # the entry whose heading and text it is written with
    unknown: list[str] | None  # its metadata that is no field of Memory; None: as in `form`


class Conflict(NamedTuple):
    """Two changes that could not both hold, and what was done about it."""

    message: str
    ids: tuple[str, ...]


def merge(base: Version | None, ours: Version, theirs: Version) -> tuple[list[Outcome], list[Conflict]]:
    """One outcome, or two where each side has a text of its own. Without `base`, both saved the note themselves."""
    old, mine, other = base and base.memory, ours.memory, theirs.memory
    unknown = metadata.with_latest_restoration(
        merge_members(base.unknown if base else (), ours.unknown, theirs.unknown)
    )
    labels = _merged_fields(old, mine, other)
    conflicts = _overruled(old, mine, other, labels)
    # A followed note is dated by its file, and each machine's copy of that has a date of its own.
    is_dated_apart = mine.date != other.date and not (mine.followed and other.followed)
    happened_twice = not old and mine.kind is other.kind is Kind.EPISODE and is_dated_apart
    if happened_twice or any(_clash(old, mine, other, name) for name in ("text", "context")):
        kept = [
            _with_wording_of(replace(labels, **_status_of(base, ours, theirs, side)), side.memory)
            for side in (theirs, ours)
        ]
        if not old:
            kept, conflicts = [other, mine], []
        own_id = mine.id if mine.id != other.id else new_id(mine.id, mine.content, mine.date)
        kept = [replace(kept[0], id=other.id), replace(kept[1], id=own_id)]
        if not happened_twice:
            message = because("reworded_on_both", title=other.title, theirs=other.id, ours=own_id)
            conflicts.append(Conflict(message, (other.id, own_id)))
        return [Outcome(kept[0], theirs, unknown), Outcome(kept[1], ours, unknown)], conflicts
    form = ours if old and mine.text != old.text else theirs
    merged = replace(labels, **_status_of(base, ours, theirs, form))
    if ours.entry.bare != theirs.entry.bare:  # an id that is written down outranks one that is made from the words
        merged = replace(merged, id=other.id if ours.entry.bare else mine.id)
    if mine.text != other.text:
        merged = replace(merged, **{name: getattr(form.memory, name) for name in _ABOUT_THE_TEXT})
        if "title" not in merged.fixed:
            merged = replace(merged, title=form.memory.title)
    return [Outcome(merged, form, unknown)], conflicts + _archived_while_edited(old, mine, other, merged)


def _value(memory: Memory, name: str) -> object:
    return memory.own_summary if name == "summary" else getattr(memory, name)


def _clash(old: Memory | None, mine: Memory, other: Memory, name: str) -> bool:
    values = _value(mine, name), _value(other, name)
    return values[0] != values[1] and not (old and _value(old, name) in values)


def _merged_fields(old: Memory | None, mine: Memory, other: Memory) -> Memory:
    """Each field as the side that changed it has it."""
    values: dict[str, Any] = {}
    for name in (field.name for field in fields(Memory)):
        if name in _LISTS or (name == "triggers" and name in mine.fixed and name in other.fixed):
            values[name] = merge_members(getattr(old, name, ()), getattr(mine, name), getattr(other, name))
        elif _clash(old, mine, other, name):
            values[name] = _value(max(other, mine, key=_RANKS.get(name, lambda memory: 0)), name)
        else:
            values[name] = _value(other if old and _value(old, name) == _value(mine, name) else mine, name)
    if mine.followed and other.followed and _clash(old, mine, other, "date"):
        values["date"] = min(filter(None, (mine.date, other.date)))
    values["fixed"] = tuple(sorted(values["fixed"]))
    values["refs"] = max(mine.refs, other.refs)
    if old:
        same_day = mine.last_ref == other.last_ref and min(mine.refs, other.refs) > old.refs  # refs count days
        values["refs"] = max(0, mine.refs + other.refs - old.refs - same_day)
        if (mine.refs, mine.last_ref) == (other.refs, other.last_ref):
            values["refs"] = mine.refs
    return Memory(**values)


def _with_wording_of(labels: Memory, side: Memory) -> Memory:
    fixed = tuple(sorted({*labels.fixed} - _OF_THE_TEXT | _OF_THE_TEXT & {*side.fixed}))
    return replace(labels, fixed=fixed, **{name: getattr(side, name) for name in ("text", "title", *_ABOUT_THE_TEXT)})


def _status_of(base: Version | None, ours: Version, theirs: Version, worded: Version) -> dict[str, Any]:
    """The `status` and `replaced_by` for the merged memory that has the text of `worded`."""
    old = base and base.memory
    changed = [
        side
        for side in (theirs, ours)
        if not base or (side.memory.status, side.restorations) != (base.memory.status, base.restorations)
    ]
    decider = max(changed or [worded], key=lambda side: (side.restorations, _STATUS_ORDER.index(side.memory.status)))
    retired, other = decider.memory, (ours if decider is theirs else theirs).memory
    if old and other.active and retired.status is not Status.FORGOTTEN:
        # Maintenance judged a text that is no longer there, or took for unused what was used.
        reworded = other.content != old.content and other.content != retired.content and worded.memory is other
        wanted = other.pinned > old.pinned or any(
            getattr(other, name) not in (getattr(old, name), getattr(retired, name))
            for name in (("expires",) if retired.expires else ("last_ref", "kind"))
        )
        if reworded or (wanted and retired.status is Status.EXPIRED):
            retired = other
    return {"status": retired.status, "replaced_by": retired.replaced_by}


def _overruled(old: Memory | None, mine: Memory, other: Memory, merged: Memory) -> list[Conflict]:
    """A conflict for each field that a person set differently on the two machines."""

    def message(name: str) -> str:
        ours, theirs, kept = (_shown(each, name) for each in (mine, other, merged))
        return because("set_on_both", field=name, title=merged.title, id=merged.id, ours=ours, theirs=theirs, kept=kept)

    return [
        Conflict(message(name), (merged.id,))
        for name in _REPORTED_FIELDS
        if _clash(old, mine, other, name)
        and not (name == "date" and mine.followed and other.followed)
        and (name in mine.fixed and name in other.fixed if name in ("kind", "importance") else old or name != "date")
    ]


def _shown(memory: Memory, name: str) -> object:
    return getattr(memory, name) or ("global" if name == "project" else "none")


def _archived_while_edited(old: Memory | None, mine: Memory, other: Memory, merged: Memory) -> list[Conflict]:
    """A conflict for a memory that one machine archived while it was edited or pinned on the other."""
    if not old or not old.active or mine.active == other.active:
        return []
    live, retired = (mine, other) if mine.active else (other, mine)
    done = "edited" if live.content not in (old.content, retired.content) else "pinned" * (live.pinned > old.pinned)
    if not done or (merged.active and retired.status is Status.EXPIRED):
        return []
    fate = because("stays_active", id=retired.replaced_by) if merged.active else because("can_be_restored")
    message = because(
        "changed_and_retired", title=merged.title, id=merged.id, done=because(done), status=retired.status, fate=fate
    )
    return [Conflict(message, (merged.id,))]
