"""The encode step: a judge labels a note. Maintenance has a model label each text that none has seen."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import Any

from exomemory.changes import Change, Op, Plan, subject
from exomemory.judge.protocol import Question, Verdict, shown
from exomemory.judge.rules.classifier import classify
from exomemory.memory import JudgedBy, Kind, Memory, Origin
from exomemory.pipeline.saving.labels import Labels, described, labelled
from exomemory.pipeline.snapshot import Snapshot
from exomemory.pipeline.step import Outcome, Step
from exomemory.reasons import because
from exomemory.store.state.judgements import Judgement
from exomemory.text.dates import parse_date
from exomemory.text.secrets import mask

_NOTE_BYTES = 42_000  # with its summary, it still fits in one request
_NEAREST_BYTES = 6000  # of each stored memory that the note may repeat or replace


@dataclass(frozen=True)
class NoteQuestion(Question):
    nearest: tuple[Memory, ...] = ()  # stored memories that the note may repeat or replace
    stored: bool = False  # the rules have had their say

    @cached_property
    def key(self) -> str:
        return f"{self.step}-{subject(self.memories + self.nearest)}"


def about(memory: Memory, nearest: Iterable[Memory] = ()) -> NoteQuestion:
    return NoteQuestion(Encode.name, (memory,), tuple(nearest))


def is_due(memory: Memory) -> bool:
    """Whether a model has yet to label this text."""
    return memory.origin is not Origin.ACCOUNT and memory.judged_text != memory.text_digest


def about_stored(memories: Iterable[Memory]) -> list[NoteQuestion]:
    """A question for each of `memories` that is due. The most important come first, since a run may be cut short."""
    due = [memory for memory in memories if is_due(memory)]
    due.sort(key=lambda memory: (memory.pinned, memory.kind is Kind.PREFERENCE, memory.importance), reverse=True)
    return [NoteQuestion(Encode.name, (memory,), stored=True) for memory in due]


class Encode(Step[NoteQuestion, Labels]):
    name, asks, reply = "encode", "notes", {"notes": Labels}
    question, verdict = NoteQuestion, Labels

    def questions(self, snapshot: Snapshot) -> list[NoteQuestion]:
        """Maintenance leaves alone what the user has labelled. Only the background judge adds cues to that."""
        return about_stored(memory for memory in snapshot.active.values() if memory.judged_by is not JudgedBy.USER)

    def show(self, question: NoteQuestion) -> Any:
        (note,) = question.memories
        item = _within(note, _NOTE_BYTES) | ({"summary": note.own_summary} if note.own_summary else {})
        nearest = [_within(memory, _NEAREST_BYTES) for memory in question.nearest]
        return item | {"nearest": nearest} if nearest else item

    def fallback(self, question: NoteQuestion) -> Labels | None:
        (note,) = question.memories
        return None if question.stored else Labels(note.id, *classify(note.content))

    def resolve(self, answers: Sequence[tuple[NoteQuestion, Verdict[Labels]]], snapshot: Snapshot) -> Outcome:
        outcome = Outcome()
        for question, verdict in answers:
            change = _without_wide_triggers(_relabel(question, verdict), snapshot)
            if change.after != change.before:
                outcome.plan.changes.append(change)
            if day := parse_date(verdict.value.expires) if verdict.value.expires else None:
                ending = _ending(change.after[0], day, verdict.judged_by, snapshot.today)
                outcome.plan.extend(ending.plan)
                outcome.follow_ups += ending.follow_ups
        return outcome

    def judgements(
        self, settled: Sequence[tuple[NoteQuestion, Labels]], unsettled: Collection[str], snapshot: Snapshot
    ) -> dict[str, Judgement]:
        """Nothing: a memory's `judged_text` says that it was labelled, on every machine."""
        return {}


def _within(memory: Memory, room: int) -> dict[str, Any]:
    """A memory whole, or if it has over `room` bytes, its start and its end."""
    if len(memory.text.encode()) <= room:
        return shown(memory)
    whole, half = mask(memory.text).text.encode(), room // 2  # a piece of a secret might no longer be recognised
    return shown(memory, f"{whole[:half].decode(errors='ignore')}\n…\n{whole[-half:].decode(errors='ignore')}")


def _ending(memory: Memory, day: date, by: JudgedBy, today: date) -> Outcome:
    """The change that gives `memory` an end date, through the guard and a second reading."""
    from exomemory.pipeline.guard import checks  # slow to import, and few notes have an end date
    from exomemory.pipeline.steps import confirm

    plan = Plan()
    if not memory.expires and not memory.followed:
        change = Change.update(Op.UPDATE, memory, because("holds_until", day=day), by, expires=day)
        checks.file(plan, change, checks.check_end_date(memory, day, today))
    return confirm.required(plan)


def _without_wide_triggers(change: Change, snapshot: Snapshot) -> Change:
    (new,) = change.after
    if "triggers" in new.fixed or not change.by_model:
        return change
    kept = tuple(trigger for trigger in new.triggers if snapshot.allows_trigger(new, trigger))
    return replace(change, after=(replace(new, triggers=kept),))


def _relabel(question: NoteQuestion, verdict: Verdict[Labels]) -> Change:
    """A stored memory never becomes an episode, which would expire. A model's labels stand until the text changes."""
    (old,), labels, by = question.memories, verdict.value, verdict.judged_by
    was_edited = bool(old.judged_text)
    if not question.stored:
        new, reason = labelled(old, labels, by), because("labelled")
        if by is JudgedBy.HOST and not new.cues:  # the conversation's Claude may leave those to a later judge
            new = replace(new, judged_text="")
    elif old.pinned or not (was_edited or old.judged_by is JudgedBy.RULES):
        new, reason = described(old, labels), because("given_summary_and_cues")
    else:
        new = labelled(old, labels, by)
        if new.kind is Kind.EPISODE:
            new = replace(new, kind=old.kind)
        now, then = (
            because("kind_and_importance", kind=because(m.kind.value), importance=m.importance) for m in (new, old)
        )
        reason = because("judged_after_edit" if was_edited else "judged_after_rules", new=now, old=then)
    return Change(Op.RECLASSIFY, reason, by, (old,), (new,))


STEP = Encode()
