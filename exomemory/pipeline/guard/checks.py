"""The guard: what a judge's verdict may do. It treats every judge alike."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date
from enum import StrEnum
from itertools import chain
from typing import NamedTuple

from exomemory.changes import Change, Plan
from exomemory.limits import NOTE_CHARS
from exomemory.memory import Kind, Memory, same_event
from exomemory.pipeline.guard import meaning_changes
from exomemory.pipeline.guard.parsed_text import ParsedText, listed, quoted
from exomemory.pipeline.successor import shared_title, without_title
from exomemory.reasons import because, edited, remarked
from exomemory.text.compare.restatement import not_restated
from exomemory.text.compare.specifics import absent, specifics
from exomemory.text.compare.words import share
from exomemory.text.normalise import repeat_key
from exomemory.text.secrets import holds_mask, mask

# "Almost no words": under one in eight. Rewordings of one fact seldom share so little with their summary.
_UNRELATED_SHARE = 1 / 8
_VITAL = 9  # importance, from which no model may retire a memory unasked


class Decision(StrEnum):
    APPLY = "apply"
    PROPOSE = "propose"
    REFUSE = "refuse"


class Ruling(NamedTuple):
    outcome: Decision
    reason: str = ""


def check_merge(sources: Sequence[Memory], text: str) -> Ruling:
    """May `text`, which can be one source's own, stand for all of `sources`?"""
    if len(sources) < 2:
        return Ruling(Decision.REFUSE, because("needs_two_memories"))
    title = shared_title(sources)
    parsed = [ParsedText(source.text, source.id, source.date) if title else ParsedText.of(source) for source in sources]
    merged = ParsedText(without_title(title, text))
    # A context that they share need not be repeated, but may be drawn on.
    known = [*parsed, ParsedText(title)]
    return _rule(
        chain(
            _bad_grouping(sources),
            _bad_text(merged.text),
            _losses(parsed, merged),
            _inventions(known, merged),
            _unrelated(parsed, merged),
        ),
        chain(
            _pins(sources),
            [because("may_differ_in_mask")] if sum(holds_mask(each.content) for each in sources) > 1 else [],
            meaning_changes.about_merge(parsed, merged, known),
        ),
    )


def check_supersede(outdated: Sequence[Memory], current: Memory) -> Ruling:
    """May `current` retire `outdated`?"""
    if not outdated:
        return Ruling(Decision.REFUSE, because("names_nothing_outdated"))
    newer = (
        because("is_older", id=current.id, day=current.date, other=old.id, other_day=old.date)
        for old in outdated
        if old.date and current.date and current.date < old.date
    )
    undated = (because("undated", id=current.id) for old in outdated if old.date and not current.date)
    return _rule(
        chain(_bad_grouping([*outdated, current]), newer),
        chain(
            _pins(outdated),
            _vital(outdated),
            undated,
            meaning_changes.about_replacement(map(ParsedText.of, outdated), ParsedText.of(current)),
        ),
    )


def check_repeat(note: Memory, stored: Memory) -> Ruling:
    """May `note` be dropped because `stored` already says it? Only APPLY means yes.

    A repeat gets no second reading, so this is strict. A note that is saved can still be merged by maintenance.
    """
    if stored.project not in (None, note.project):
        return Ruling(Decision.REFUSE, because("in_another_project", id=stored.id))
    if not same_event(note, stored):
        return Ruling(Decision.REFUSE, because("different_events"))
    if note.pinned and not stored.pinned:
        return Ruling(Decision.PROPOSE, because("only_note_is_pinned", id=stored.id))
    if holds_mask(note.content):
        return Ruling(Decision.PROPOSE, because("may_differ_in_mask"))
    if repeat_key(note.content) == repeat_key(stored.content):
        return Ruling(Decision.APPLY)
    new, kept = ParsedText.of(note), ParsedText.of(stored)
    expiring = [because("only_stored_expires", id=stored.id)] if stored.fades and not note.fades else []
    own = (
        because("not_plainly_said", id=stored.id, words=quoted(each))
        for each in not_restated(new.sentences, kept.sentences)
    )
    return _rule(_losses([new], kept), chain(expiring, own))


def check_rewrite(source: Memory, text: str) -> Ruling:
    """May `text` stand for `source`, promoted or shortened? It may leave detail out."""
    old, new = ParsedText.of(source), ParsedText(text)
    is_unrelated = old.speaks_like(new) and share(new.words, old.words) < _UNRELATED_SHARE
    unrelated = [because("unrelated", id=source.id)] if is_unrelated else []
    return _rule(
        chain(_bad_text(text), _inventions([old], new), unrelated),
        chain(_pins([source]), meaning_changes.about_rewrite(old, new)),
    )


def check_end_date(memory: Memory, day: date, today: date) -> Ruling:
    """May `memory` end on `day`? Its text must name that day; without a year, it means the next after its own date."""
    given, written = specifics(memory.content).given, memory.date or today
    named = f"date {day.month}-{day.day}"
    dated = any(form.startswith("date ") and form.endswith(f"-{day.month}-{day.day}") for form in given)
    known = (
        f"date {day.year}-{day.month}-{day.day}" in given
        if dated
        else named in given and 0 <= (day - written).days < 366
    )
    return _rule(
        [] if known else [because("date_not_given", day=day)],
        chain(
            [because("day_is_past")] if day < today else [],
            _pins([memory]),
            [because("is_preference", id=memory.id)] if memory.kind is Kind.PREFERENCE else [],
            _vital([memory]),
        ),
    )


def invented(text: str, sources: Sequence[Memory]) -> list[str]:
    """The numbers, dates, identifiers, paths and URLs in `text` that no source has. A source's date is known."""
    return _new_values([ParsedText.of(source) for source in sources], ParsedText(text))


def add_by_ruling(plan: Plan, change: Change, ruling: Ruling) -> None:
    """Put `change` on the list of `plan` that `ruling` calls for."""
    if ruling.reason:
        remark = edited(ruling.reason, lambda text: mask(text).text)  # it quotes memories, which may be typed by hand
        change = replace(change, reason=remarked(change.reason, remark))
    lists = {Decision.APPLY: plan.changes, Decision.PROPOSE: plan.proposals, Decision.REFUSE: plan.rejected}
    lists[ruling.outcome].append(change)


def hold_back(plan: Plan, doubt: Callable[[Change], str | None]) -> Plan:
    """`plan`, with each change for which `doubt` gives a reason made a proposal."""
    result = Plan([], list(plan.proposals), list(plan.rejected))
    for change in plan.changes:
        reason = doubt(change)
        add_by_ruling(result, change, Ruling(Decision.PROPOSE, reason) if reason else Ruling(Decision.APPLY))
    return result


def _rule(faults: Iterable[str], doubted: Iterable[str]) -> Ruling:
    """The first fault refuses; failing that, the first doubt makes a proposal. Later checks are never run."""
    for outcome, reasons in ((Decision.REFUSE, faults), (Decision.PROPOSE, doubted)):
        for reason in reasons:
            return Ruling(outcome, reason)
    return Ruling(Decision.APPLY)


def _bad_grouping(memories: Sequence[Memory]) -> Iterator[str]:
    if len({memory.id for memory in memories}) < len(memories):
        yield because("uses_id_twice")
    if len({memory.project for memory in memories}) > 1:
        yield because("different_projects")
    yield from (because("no_longer_active", id=memory.id) for memory in memories if not memory.active)


def _pins(memories: Sequence[Memory]) -> Iterator[str]:
    return (because("is_pinned", id=memory.id) for memory in memories if memory.pinned)


def _vital(memories: Sequence[Memory]) -> Iterator[str]:
    return (
        because("is_important", id=memory.id, importance=memory.importance)
        for memory in memories
        if memory.importance >= _VITAL
    )


def _bad_text(text: str) -> Iterator[str]:
    if not any(character.isalnum() for character in text):
        yield because("text_is_empty")
    if len(text) > NOTE_CHARS:
        yield because("text_too_long", limit=NOTE_CHARS)


def _losses(sources: Sequence[ParsedText], new: ParsedText) -> Iterator[str]:
    lost = []
    for source in sources:
        if source.text != new.text:
            lost += absent(source.specifics.values, new.specifics.given)
            lost += [value.shown for value in source.bounds_missing_from([new]) if value.operator]
    if lost:
        if not new.id and (made_up := _new_values(sources, new)):
            yield because("drops_and_invents", lost=listed(lost), words=listed(made_up))
        else:
            yield because("drops", words=listed(lost))


def _inventions(sources: Sequence[ParsedText], new: ParsedText) -> Iterator[str]:
    if made_up := _new_values(sources, new):
        yield because("invents", words=listed(made_up))


def _new_values(sources: Sequence[ParsedText], new: ParsedText) -> list[str]:
    if any(source.text == new.text for source in sources):
        return []
    made_up = absent(new.specifics.values, {form for source in sources for form in source.known})
    made_up += [value.shown for value in new.bounds_missing_from(sources) if value.operator]
    return list(dict.fromkeys(made_up))


def _unrelated(sources: Sequence[ParsedText], new: ParsedText) -> Iterator[str]:
    for source in sources:
        if source.speaks_like(new) and share(source.words, new.words) < _UNRELATED_SHARE:
            yield because("unrelated", id=source.id)
