"""Saving one note."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple

from exomemory import switch
from exomemory.changes import Change, Op, Plan
from exomemory.errors import ExomemoryError, InputError, Notice
from exomemory.judge.protocol import Chain, Host, Limits, Verdict
from exomemory.judge.select import choose
from exomemory.memory import JudgedBy, Kind, Memory, Origin, same_event
from exomemory.note import Note
from exomemory.operations import curate
from exomemory.pipeline import drafting, proposals
from exomemory.pipeline.labelling import Labelling
from exomemory.pipeline.steps import encode
from exomemory.pipeline.steps.encode import Labels
from exomemory.reasons import because
from exomemory.store.index.database import Index
from exomemory.store.index.indexer import repeat_digest
from exomemory.text.normalise import repeat_key
from exomemory.trigger import MOST_TRIGGERS
from exomemory.workspace import Workspace

API_SECONDS = 10.0  # for all tries; with start-up and the commit, the user waits no more than 12
_TRIES = 5  # against other writers that change the same memory


@dataclass(frozen=True)
class Remembered:
    action: str  # added, duplicate or replaced
    memory: Memory
    replaced: Memory | None = None

    def to_json(self) -> dict[str, Any]:
        return {"action": self.action, "memory": self.memory.to_json()}


def remember(work: Workspace, note: Note, *, replaces: str | None = None, host: Labels | None = None) -> Remembered:
    """Save `note`.

    `replaces` is an id that the user gave, and is obeyed. `host` holds the labels of the conversation's Claude, whose
    claims the guard checks.
    """
    switch.require_on(work)
    note, secrets = drafting.masked(note)
    work.tell_masked(secrets)
    old = work.find(replaces) if replaces else None
    if old:  # the new memory takes the old one's project and pin
        curate.require_own(old, "replaced")
        note = replace(
            note, pinned=note.pinned or old.pinned, scoped=True, project=note.project if note.scoped else old.project
        )
        if "triggers" in old.fixed:
            note = replace(note, triggers=note.triggers or old.triggers)
    memory = drafting.draft(note, work.project_id, work.today)
    judged = cache(lambda: _judged(work, memory, host))  # once, however many tries it takes
    for _ in range(_TRIES):
        if old and not old.active:
            raise InputError("not_active", f"{old.id} is already {old.status}, so it cannot be replaced")
        if copy := work.reader.read(lambda index: _stored_copy(index, work, memory)):
            labelling, (plan, result) = Labelling(work, Chain()), _again(memory, copy, old)
            if host and host.related not in ("", copy.id):
                plan, result = _again_in_place_of(work, host.related, memory, copy, plan)
        else:
            labelling, new = judged().labelling, _placed(work, judged(), old, may_widen=not note.scoped)
            if work.reader.read(lambda index: _stored_copy(index, work, memory)):
                continue  # another process saved it meanwhile. From here on, that would clash with the id of `new`
            plan, result = _in_place_of(old, new) if old else _first_time(work, new, judged())
        if not labelling.save("remember", plan).stale:
            return replace(result, memory=work.find(result.memory.id))
        old = old and work.find(old.id)
    raise ExomemoryError("busy", "other processes keep changing the same memory; try again")


def _stored_copy(index: Index, work: Workspace, memory: Memory) -> Memory | None:
    scope = work.seen_with(memory)
    alike = index.repeats(repeat_digest(memory.text))
    return next((m for m in alike if m.project in scope and _stands_for(m, memory)), None)


def _stands_for(stored: Memory, memory: Memory) -> bool:
    """Whether `stored` says the same, and its origin lets it take what the user has set on `memory`."""
    barred = (
        (stored.origin is Origin.REPOSITORY and memory.pinned)
        or (stored.followed and memory.expires)
        or stored.origin is Origin.ACCOUNT
    )
    # Masked values may have differed, but neither is kept, so a second copy would hold nothing more.
    return not barred and repeat_key(memory.content) == repeat_key(stored.content) and same_event(memory, stored)


def _again(memory: Memory, copy: Memory, old: Memory | None) -> tuple[Plan, Remembered]:
    """A known text is not saved twice, but what the user sets with it still counts."""
    given = [name for name in ("importance", "kind") if name in memory.fixed]
    fields: dict[str, Any] = {name: getattr(memory, name) for name in given}
    updated = replace(copy, **fields, pinned=copy.pinned or memory.pinned, fixed=tuple(sorted({*copy.fixed, *given})))
    updated = replace(
        updated, tags=tuple(dict.fromkeys(copy.tags + memory.tags)), expires=memory.expires or copy.expires
    )
    if memory.triggers:
        triggers = tuple(dict.fromkeys(memory.triggers + copy.all_triggers))[:MOST_TRIGGERS]
        if set(triggers) != set(copy.triggers) or "triggers" not in copy.fixed:
            updated = replace(updated, triggers=triggers, fixed=tuple(sorted({*updated.fixed, "triggers"})))
    if old and old.id != copy.id:
        updated = updated if "kind" in given else _as_lasting_as(updated, old)
        change = Change.succeed(Op.SUPERSEDE, [old, copy], updated, because("replaced_by_user"), JudgedBy.USER)
        return Plan([change]), Remembered("replaced", updated, old)
    again = Change(Op.UPDATE, because("remembered_again"), JudgedBy.USER, (copy,), (updated,))
    changes = [again] if updated != copy else []
    return Plan(changes), Remembered("duplicate", updated)


def _again_in_place_of(
    work: Workspace, named: str, memory: Memory, copy: Memory, again: Plan
) -> tuple[Plan, Remembered]:
    """Claude saves a known note again, and now names a memory that it replaces. `again` is the plan if it may not."""
    known = again.changes[0].after[0] if again.changes else copy
    if not (other := _replaceable(work, named, _named(work, named))):
        return again, Remembered("duplicate", known)
    # It has just been said again, so it is as new as the note, however long it has been known.
    plan = _as_replacement(replace(known, date=memory.date), other, JudgedBy.HOST)
    proposals.tell(work, plan)
    if plan.changes:
        return Plan([replace(plan.changes[0], before=(other, copy))]), Remembered("replaced", known, other)
    waiting = [replace(change, before=(other, known)) for change in plan.proposals]
    return Plan(again.changes, waiting), Remembered("duplicate", known)


def _named(work: Workspace, memory_id: str) -> list[Memory]:
    """The memory with this id, if it is seen here."""
    named = work.reader.read(lambda index: index.get(memory_id))
    return [named] if named and named.project in (None, *work.scope) else []


def _replaceable(work: Workspace, named: str, shown: Sequence[Memory]) -> Memory | None:
    """The memory that a verdict names, as it is now, if the judge was shown it and it is still active."""
    other = work.reader.read(lambda index: index.get(named)) if any(each.id == named for each in shown) else None
    if other and other.active:
        return other
    message = f"no active memory here has the id {named[:80]!r}; nothing is replaced"
    work.notices.append(Notice("verdict_refused", message))
    return None


class _Judged(NamedTuple):
    labelled: Memory
    verdict: Verdict[Labels] | None  # None: the user has labelled it, and there is no model to add anything
    shown: Sequence[Memory]  # the stored memories that the verdict may name
    labelling: Labelling


def _judged(work: Workspace, memory: Memory, host: Labels | None) -> _Judged:
    shown: list[Memory] = []
    if host:
        shown = _named(work, host.related)
    elif choose(work.config, work.cwd).provider:
        from exomemory.recall.nearest import nearest

        shown = work.reader.read(lambda index: nearest(index, memory.text, work.scope))
    elif memory.judged_by is JudgedBy.USER:
        return _Judged(memory, None, (), Labelling(work, Chain()))
    question, limits = encode.about(memory, shown), Limits(deadline=time.monotonic() + API_SECONDS, keep=False)
    labelling = Labelling(work, Host({question.key: host}) if host else work.model(limits))
    return _Judged(*labelling.label_one(question), shown, labelling)


def _in_place_of(old: Memory, new: Memory) -> tuple[Plan, Remembered]:
    change = Change.succeed(Op.SUPERSEDE, [old], new, because("replaced_by_user"), JudgedBy.USER)
    return Plan([change]), Remembered("replaced", new, old)


def _placed(work: Workspace, judged: _Judged, old: Memory | None, *, may_widen: bool) -> Memory:
    """The labelled note with the project, kind and id that it is saved under."""
    new, verdict = judged.labelled, judged.verdict
    if may_widen and verdict and verdict.value.everywhere and new.kind is Kind.PREFERENCE:
        new = replace(new, project=None)
    if old and "kind" not in new.fixed:
        # The old memory's kind is a better guess than the rules' is.
        is_guess = new.judged_by is JudgedBy.RULES and not old.fades
        new = replace(new, kind=old.kind) if is_guess else _as_lasting_as(new, old)
    return work.reader.read(lambda index: drafting.with_free_id(replace(new, files=work.stamps(new)), index))


def _first_time(work: Workspace, new: Memory, judged: _Judged) -> tuple[Plan, Remembered]:
    """A plan with one change, which saves `new` whatever the guard makes of the verdict."""
    _, verdict, shown, labelling = judged
    added = Change(Op.ADD, because("remembered"), verdict.judged_by if verdict else JudgedBy.USER, (), (new,))
    if not (verdict and verdict.value.related and (other := _replaceable(work, verdict.value.related, shown))):
        return Plan([added]), Remembered("added", new)
    if verdict.value.relation == "repeats":
        repeat = _as_repeat(new, other, verdict.judged_by)
        return Plan([repeat or added]), Remembered("duplicate", other) if repeat else Remembered("added", new)
    plan = _as_replacement(new, other, verdict.judged_by)
    if verdict.judged_by is not JudgedBy.HOST:  # the conversation's Claude has just heard the user say so
        plan = labelling.confirmed(plan)
    proposals.tell(work, plan)
    if plan.changes:
        return Plan([replace(plan.changes[0], before=(other,))]), Remembered("replaced", new, other)
    return replace(plan, changes=[added]), Remembered("added", new)


def _as_repeat(new: Memory, stored: Memory, by: JudgedBy) -> Change | None:
    """A model says that `new` repeats `stored`. It is archived, so its words still find `stored`. None if refused."""
    from exomemory.pipeline.guard import checks  # the guard is slow to import, and the rules never need it

    if {"kind", "importance"} & set(new.fixed) or checks.check_repeat(new, stored).outcome is not checks.Decision.APPLY:
        return None
    kept = replace(stored, tags=tuple(dict.fromkeys(stored.tags + new.tags)))
    change = Change.succeed(Op.MERGE, [new, stored], kept, because("repeats", id=stored.id), by)
    return replace(change, before=(stored,))


def _as_replacement(new: Memory, stored: Memory, by: JudgedBy) -> Plan:
    """A model says that `new` replaces `stored`. The guard decides whether that is applied, proposed or refused."""
    from exomemory.pipeline.guard import checks

    ruling = checks.check_supersede([replace(stored, project=new.project)], new)
    if stored.followed:
        ruling = checks.Ruling(checks.Decision.REFUSE, because("is_followed", file=stored.source))
    elif ruling.outcome is checks.Decision.APPLY and stored.project != new.project:
        ruling = checks.Ruling(checks.Decision.PROPOSE, because("only_one_is_global"))
    heir = new if "kind" in new.fixed else _as_lasting_as(new, stored)
    plan = Plan()
    reason = because("newer_note_replaces", title=new.title)
    checks.add_by_ruling(plan, Change.succeed(Op.SUPERSEDE, [stored, new], heir, reason, by), ruling)
    return plan


def _as_lasting_as(heir: Memory, old: Memory) -> Memory:
    """`heir`, of `old`'s kind if it would be an episode: a lasting fact must not give way to one that expires."""
    return replace(heir, kind=old.kind) if heir.kind is Kind.EPISODE else heir
