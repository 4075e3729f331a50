"""Saving one note."""

from dataclasses import dataclass, replace
from typing import Any

from exomemory.changes import Change, Op, Plan
from exomemory.errors import ExomemoryError, InputError, Notice
from exomemory.judge.panel import api_key
from exomemory.judge.questions import Labels, Question, Step, Verdict
from exomemory.memory import JudgedBy, Kind, Memory
from exomemory.note import Note
from exomemory.pipeline import drafting
from exomemory.pipeline.steps import encode
from exomemory.service import proposals
from exomemory.service.workspace import Workspace
from exomemory.store.index.database import Index
from exomemory.store.index.indexer import repeat_digest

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
    """`replaces` is the user's word. `host` holds the labels of the conversation's Claude, which the guard checks."""
    note, secrets = drafting.masked(note)
    work.tell_masked(secrets)
    old = work.find(replaces) if replaces else None
    if old:  # the successor stands where the old fact stood
        note = replace(
            note, pinned=note.pinned or old.pinned, scoped=True, project=note.project if note.scoped else old.project
        )
    memory = drafting.draft(note, work.project_id, work.today)
    verdict = None
    for _ in range(_TRIES):
        if old and not old.active:
            raise InputError("not_active", f"{old.id} is already {old.status}, so it cannot be replaced")
        if twin := work.reader.read(lambda index: _twin(index, work, memory)):
            plan, result = _again(memory, twin, old)
        else:
            verdict = verdict or _judge(work, memory, host)
            new = _label(work, memory, verdict, old, may_widen=not note.scoped)
            if work.reader.read(lambda index: _twin(index, work, memory)):
                continue  # another process saved it meanwhile. From here on, that would clash with the id of `new`
            plan, result = _first_time(work, new, verdict, old)
        if not work.store.commit("remember", plan.changes).stale:
            proposals.keep(work, plan.proposals)
            return replace(result, memory=work.find(result.memory.id))
        old = old and work.find(old.id)
    raise ExomemoryError("busy", "other processes keep changing the same memory; try again")


def _twin(index: Index, work: Workspace, memory: Memory) -> Memory | None:
    scope = work.seen_with(memory)
    alike = (row.memory for row in index.rows("repeat = ? AND NOT shadowed", [repeat_digest(memory.text)]))
    return next((m for m in alike if m.active and m.project in scope and encode.is_repeat(memory, m)), None)


def _again(memory: Memory, twin: Memory, old: Memory | None) -> tuple[Plan, Remembered]:
    """A known text is not saved twice, but what the user sets with it still counts."""
    given = [name for name in ("importance", "kind") if name in memory.fixed]
    fields: dict[str, Any] = {name: getattr(memory, name) for name in given}
    updated = replace(twin, **fields, pinned=twin.pinned or memory.pinned, fixed=tuple(sorted({*twin.fixed, *given})))
    updated = replace(updated, tags=tuple(dict.fromkeys(twin.tags + memory.tags)))
    if old and old.id != twin.id:
        updated = updated if "kind" in given else encode.outlasting(updated, old)
        change = Change.succeed(Op.SUPERSEDE, [old, twin], updated, "replaced by the user", JudgedBy.USER)
        return Plan([change]), Remembered("replaced", updated, old)
    changes = [Change(Op.UPDATE, "remembered again", JudgedBy.USER, (twin,), (updated,))] if updated != twin else []
    return Plan(changes), Remembered("duplicate", updated)


def _judge(work: Workspace, memory: Memory, host: Labels | None) -> Verdict:
    if host:
        return Verdict(JudgedBy.HOST, labels=host)
    near: list[Memory] = []
    if api_key(work.config):
        from exomemory.recall.nearest import nearest

        near = work.reader.read(lambda index: nearest(index, memory.text, work.scope))
    elif memory.judged_by is JudgedBy.USER:
        return Verdict(JudgedBy.USER)
    panel = work.panel(seconds=API_SECONDS)
    ((_, verdict),) = panel.ask([Question(Step.ENCODE, (memory,), tuple(near))])
    work.notices += panel.notices()
    named = verdict.labels and (verdict.labels.repeats or verdict.labels.replaces)
    if verdict.labels and named and named not in [other.id for other in near]:
        work.notices.append(
            Notice("verdict_refused", "Claude named a memory that it was not shown; nothing is replaced")
        )
        return replace(verdict, labels=replace(verdict.labels, repeats=None, replaces=None))
    return verdict


def _label(work: Workspace, memory: Memory, verdict: Verdict, old: Memory | None, *, may_widen: bool) -> Memory:
    new = encode.labelled(memory, verdict)
    if may_widen and verdict.labels and verdict.labels.everywhere and new.kind is Kind.PREFERENCE:
        new = replace(new, project=None)
    if old and "kind" not in new.fixed:
        # The old memory's kind is a better guess than the rules' is.
        new = (
            encode.outlasting(new, old)
            if verdict.judged_by is not JudgedBy.RULES or old.fades
            else replace(new, kind=old.kind)
        )
    return work.reader.read(lambda index: drafting.with_free_id(replace(new, files=work.stamps(new)), index))


def _first_time(work: Workspace, new: Memory, verdict: Verdict, old: Memory | None) -> tuple[Plan, Remembered]:
    if old:
        change = Change.succeed(Op.SUPERSEDE, [old], new, "replaced by the user", JudgedBy.USER)
        return Plan([change]), Remembered("replaced", new, old)
    named = verdict.labels and (verdict.labels.repeats or verdict.labels.replaces)
    other = work.reader.read(lambda index: index.get(named)) if named else None
    if other is None or not other.active or other.project not in (None, *work.scope):
        if named:
            work.notices.append(Notice("verdict_refused", f"no active memory here has the id {named!r}; it is ignored"))
        return Plan([Change(Op.ADD, "remembered", verdict.judged_by, (), (new,))]), Remembered("added", new)
    from exomemory.pipeline.relate import relate  # the guard is slow to import, and the rules never need it

    plan = relate(new, other, verdict)
    work.notices += [Notice("verdict_refused", f"{other.id} stays: {change.reason}") for change in plan.rejected]
    work.notices += [
        Notice("proposal_waiting", f"this may replace {other.id}; `exomemory review` decides: {change.reason}")
        for change in plan.proposals
    ]
    if plan.changes[0].op is Op.MERGE:
        return plan, Remembered("duplicate", other)
    return plan, Remembered("added", new) if plan.changes[0].op is Op.ADD else Remembered("replaced", new, other)
