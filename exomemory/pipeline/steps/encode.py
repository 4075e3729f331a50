"""The encode step: a judge labels a note. Maintenance has a model label each text that none has seen."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import Any, Literal

from exomemory.changes import Change, Op, Plan, subject
from exomemory.judge.protocol import Question, Verdict, shown
from exomemory.judge.rules.classifier import classify
from exomemory.memory import JudgedBy, Kind, Memory, Origin
from exomemory.pipeline.step import Outcome, Snapshot, Step
from exomemory.reasons import because
from exomemory.store.state.judgements import Judgement
from exomemory.text.dates import parse_date
from exomemory.text.normalise import SUMMARY_CHARS, TITLE_CHARS, both_ends, clean, clip, one_line, title_of
from exomemory.text.secrets import mask
from exomemory.trigger import BadTrigger, Trigger

_MOST_TAGS, _MOST_KEYWORDS, _WORD_CHARS = 6, 16, 40
_MOST_CUES, _CUE_CHARS = 3, 160
_MOST_OFFERED_TRIGGERS = 6

_NOTE_BYTES = 42_000  # with its summary, it still fits in one request
_NEAREST_BYTES = 6000  # of each stored memory that the note may repeat or replace


@dataclass(frozen=True)
class OfferedTrigger:
    """A trigger as a judge wrote it, unchecked."""

    command: str = ""
    path: str = ""
    contains: str = ""
    unless: Sequence[str] = ()


@dataclass(frozen=True)
class Labels:
    """What a judge says about one note."""

    id: str
    kind: Kind
    importance: int
    title: str = ""
    summary: str = ""
    cues: Sequence[str] = ()
    tags: Sequence[str] = ()
    keywords_en: Sequence[str] = ()
    keywords_ja: Sequence[str] = ()
    everywhere: bool = False  # a preference that holds in every project
    expires: str = ""
    relation: Literal["new", "repeats", "replaces"] = "new"
    related_id: str = ""
    triggers: Sequence[OfferedTrigger] = ()
    finished: bool = False
    summary_outdated: bool = False

    @property
    def related(self) -> str:
        return "" if self.relation == "new" else self.related_id


def _labelled(memory: Memory, labels: Labels, by: JudgedBy) -> Memory:
    """`memory` with a judge's labels, wherever the user has set none. Its text and its scope stay."""
    kind = memory.kind if "kind" in memory.fixed else labels.kind
    # The API does not enforce a schema's bounds.
    importance = memory.importance if "importance" in memory.fixed else min(max(labels.importance, 1), 10)
    if by is JudgedBy.RULES:
        return replace(memory, kind=kind, importance=importance)
    retitle = "title" not in memory.fixed and memory.title == title_of(memory.text)
    tags = () if memory.judged_text else _phrases(labels.tags)[:_MOST_TAGS]  # or each edit would add some
    return replace(
        _described(memory, labels),
        kind=kind,
        importance=importance,
        title=(retitle and checked_line(labels.title, memory)) or memory.title,
        tags=tuple(dict.fromkeys(memory.tags + tags)),
        judged_by=JudgedBy.USER if {"kind", "importance"} <= set(memory.fixed) else by,
    )


def _described(memory: Memory, labels: Labels) -> Memory:
    """`memory` with only the labels that say when it is of use. Triggers that a person or Claude gave it stay."""
    keywords = _phrases([*labels.keywords_en, *labels.keywords_ja])[:_MOST_KEYWORDS]
    written = memory.keywords if "summary" in memory.fixed or not keywords else ()  # a topic file's index line
    return replace(
        _summarised(memory, labels),
        cues=_phrases(labels.cues, _CUE_CHARS)[:_MOST_CUES] or memory.cues,
        keywords=tuple(dict.fromkeys(written[:_MOST_KEYWORDS] + keywords)),
        triggers=memory.triggers if "triggers" in memory.fixed else _usable(labels.triggers),
        finished=labels.finished and labels.kind is not Kind.PREFERENCE and not memory.pinned,
        judged_text=memory.text_digest,
    )


def _summarised(memory: Memory, labels: Labels) -> Memory:
    """A person's summary is replaced only if it is out of date and its followed file still keeps it."""
    overtaken = labels.summary_outdated or labels.finished
    if "summary" in memory.fixed:
        replaceable = overtaken and memory.followed
    else:
        replaceable = overtaken or not memory.own_summary or memory.judged_by in (JudgedBy.CLAUDE, JudgedBy.HOST)
    if replaceable and (summary := checked_line(labels.summary, memory, SUMMARY_CHARS)):
        return replace(memory, summary=summary, fixed=tuple(name for name in memory.fixed if name != "summary"))
    return memory


def _usable(offered: Iterable[OfferedTrigger]) -> tuple[Trigger, ...]:
    """The triggers that are well formed and do not match nearly everything."""
    triggers = []
    for each in offered:
        with suppress(BadTrigger):
            triggers.append(Trigger(each.command, each.path, each.contains, each.unless).checked())
    return tuple(dict.fromkeys(triggers))[:_MOST_OFFERED_TRIGGERS]


def checked_line(line: str, source: Memory, chars: int = TITLE_CHARS + 20) -> str:
    """A model's title or summary, or nothing if it names a value that `source` lacks."""
    from exomemory.pipeline.guard.checks import invented  # a slow import, which only a model's words need

    line = clip(mask(clean(line)).text, chars)
    return "" if not line or invented(line, [source]) else line


def _phrases(given: Iterable[str], chars: int = _WORD_CHARS) -> tuple[str, ...]:
    tidy = (one_line(mask(clean(phrase)).text) for phrase in given)
    return tuple(dict.fromkeys(phrase for phrase in tidy if 0 < len(phrase) <= chars))


@dataclass(frozen=True)
class NoteQuestion(Question):
    nearest: tuple[Memory, ...] = ()  # stored memories that the note may repeat or replace
    stored: bool = False  # it is in the store already, so the rules do not label it again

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
    masked = mask(memory.text).text  # before the cut, since a piece of a secret might no longer be recognised
    return shown(memory, both_ends(masked, room, "\n…\n"))


def _ending(memory: Memory, day: date, by: JudgedBy, today: date) -> Outcome:
    """The change that gives `memory` an end date, through the guard and a second reading."""
    from exomemory.pipeline.guard import checks  # slow to import, and few notes have an end date
    from exomemory.pipeline.steps import confirm

    plan = Plan()
    if not memory.expires and not memory.followed:
        change = Change.update(Op.UPDATE, memory, because("holds_until", day=day), by, expires=day)
        checks.add_by_ruling(plan, change, checks.check_end_date(memory, day, today))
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
        new, reason = _labelled(old, labels, by), because("labelled")
        if by is JudgedBy.HOST and not new.cues:  # the conversation's Claude may leave those to a later judge
            new = replace(new, judged_text="")
    elif old.pinned or not (was_edited or old.judged_by is JudgedBy.RULES):
        new, reason = _described(old, labels), because("given_summary_and_cues")
    else:
        new = _labelled(old, labels, by)
        if new.kind is Kind.EPISODE:
            new = replace(new, kind=old.kind)
        now, then = (
            because("kind_and_importance", kind=because(m.kind.value), importance=m.importance) for m in (new, old)
        )
        reason = because("judged_after_edit" if was_edited else "judged_after_rules", new=now, old=then)
    return Change(Op.RECLASSIFY, reason, by, (old,), (new,))


STEP = Encode()
