"""The encode step: a judge labels a note. Maintenance has a model label what only the rules have."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import Any

from exomemory.changes import Change, Op, Plan, subject, wording
from exomemory.judge.protocol import Question, Verdict, shown
from exomemory.judge.rules.classifier import classify
from exomemory.memory import JudgedBy, Kind, Memory
from exomemory.pipeline import excerpts
from exomemory.pipeline.saving.labels import Labels, described, labelled
from exomemory.pipeline.snapshot import Snapshot
from exomemory.pipeline.step import Outcome, Step
from exomemory.store.state.judgements import Judgement
from exomemory.text.dates import parse_date
from exomemory.text.secrets import mask

_COMPARED_CHARS = 4000  # of a note and of each stored memory, when the judge must tell whether one replaces the other


@dataclass(frozen=True)
class NoteQuestion(Question):
    nearest: tuple[Memory, ...] = ()  # stored memories that the note may repeat or replace
    stored: bool = False  # the rules have had their say

    @cached_property
    def key(self) -> str:
        return f"{self.step}-{subject(self.memories + self.nearest)}"


def about(memory: Memory, nearest: Iterable[Memory] = ()) -> NoteQuestion:
    return NoteQuestion(Encode.name, (memory,), tuple(nearest))


def cues_asked(memories: Iterable[Memory]) -> dict[str, Judgement]:
    """What to remember of memories that a model has just labelled, so that one with no cues is asked only once."""
    return {_asked(memory): Judgement() for memory in memories if _lacks_cues(memory)}


def _asked(memory: Memory) -> str:
    return f"cues {wording(memory)}"


def _lacks_cues(memory: Memory) -> bool:
    return memory.judged_by in (JudgedBy.CLAUDE, JudgedBy.HOST) and not memory.cues and not memory.derived


class Encode(Step[NoteQuestion, Labels]):
    name, asks, reply = "encode", "notes", {"notes": Labels}
    question, verdict = NoteQuestion, Labels

    def questions(self, snapshot: Snapshot) -> list[NoteQuestion]:
        """What the rules labelled, and once more what a model labelled before there were cues."""
        return [
            NoteQuestion(self.name, (memory,), stored=True)
            for memory in snapshot.active.values()
            if (memory.judged_by is JudgedBy.RULES and not memory.pinned)
            or (_lacks_cues(memory) and not snapshot.judgements.is_settled(_asked(memory)))
        ]

    def show(self, question: NoteQuestion) -> Any:
        (note,) = question.memories
        if question.nearest:
            return _compared(note) | {"nearest": list(map(_compared, question.nearest))}
        return shown(note, excerpts.outline(note) if excerpts.is_long(note) else None)

    def fallback(self, question: NoteQuestion) -> Labels | None:
        (note,) = question.memories
        return None if question.stored else Labels(note.id, *classify(note.content))

    def resolve(self, answers: Sequence[tuple[NoteQuestion, Verdict[Labels]]], snapshot: Snapshot) -> Outcome:
        outcome = Outcome()
        for question, verdict in answers:
            change = _relabel(question, verdict)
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
        return cues_asked(memory for question, _ in settled for memory in snapshot.relabelled(question.memories))


def _compared(memory: Memory) -> dict[str, Any]:
    return shown(memory, mask(memory.text).text[:_COMPARED_CHARS] if len(memory.text) > _COMPARED_CHARS else None)


def _ending(memory: Memory, day: date, by: JudgedBy, today: date) -> Outcome:
    """The change that gives `memory` an end date, through the guard and a second reading."""
    from exomemory.pipeline.guard import checks  # slow to import, and few notes have an end date
    from exomemory.pipeline.steps import confirm

    plan = Plan()
    if not memory.expires and not memory.followed:
        change = Change.update(Op.UPDATE, memory, f"it holds until {day}", by, expires=day)
        checks.file(plan, change, checks.check_end_date(memory, day, today))
    return confirm.required(plan)


def _relabel(question: NoteQuestion, verdict: Verdict[Labels]) -> Change:
    """A second judgement never makes a memory expire sooner, and never overrules a model's first."""
    (old,) = question.memories
    if not question.stored:
        new, reason = labelled(old, verdict.value, verdict.judged_by), "labelled"
    elif old.judged_by is not JudgedBy.RULES:
        new, reason = described(old, verdict.value), "given a summary and cues"
    else:
        new = labelled(old, verdict.value, verdict.judged_by)
        if new.kind is Kind.EPISODE:
            new = replace(new, kind=old.kind)
        reason = f"judged again: {new.kind} {new.importance}, where the rules said {old.kind} {old.importance}"
    return Change(Op.RECLASSIFY, reason, verdict.judged_by, (old,), (new,))


STEP = Encode()
