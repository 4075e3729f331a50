"""Statements that give different values for the same thing."""

import datetime
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import PurePath

from exomemory.findings.claims import DATE, NAME, TESTS, StatedValue, claims
from exomemory.findings.prose import Spot
from exomemory.findings.subjects import settings, shorter_subjects, subject
from exomemory.memory import Kind, Memory
from exomemory.text.compare.numbers import numbers
from exomemory.text.compare.words import fold
from exomemory.text.normalise import clip

_SERIES = 8  # so many values in one form of words are a log or a table, not a disagreement
_FIELD_VALUES = 2  # with more, `Time spent: 2 hours` is a field that each note fills in for itself
_COMPARED = 40  # of the statements about one thing, each against each
_SELF_CONTAINED = 2  # words of a subject
_QUOTE_CHARS = 100
_FIELD = re.compile(r":(?!\d)")
_PRODUCT_NAME = re.compile(r"[A-Z][a-z]\S* (?:は ?)?$")
_REFERS_BACK = re.compile(r"\b(?:it|its|this|that|they|their|default)\b|[こそ][のれ]|デフォルト|既定|^\x00|た$")

_Key = tuple[str | None, str, frozenset[str]]  # project, measure, subject


def conflicts(memories: Iterable[Memory]) -> list[list[Spot]]:
    """One cluster for each thing, with the most values first."""
    groups: dict[_Key, list[StatedValue]] = defaultdict(list)
    for memory in memories:
        for claim in claims(memory):
            groups[memory.project, claim.measure, claim.subject].append(claim)
    _join_rewordings(groups)
    clusters = [cluster for group in groups.values() if len(group) > 1 for cluster in _clusters(group)]
    clusters.sort(key=lambda cluster: -len({_amount(claim) for claim in cluster}))
    return [[_spot(claim) for claim in cluster] for cluster in clusters]


def _join_rewordings(groups: dict[_Key, list[StatedValue]]) -> None:
    """A group joins the one whose subject is its own less a word, unless other groups would too."""
    longer: dict[_Key, set[_Key]] = defaultdict(set)
    for key, group in groups.items():
        project, measure, words = key
        if measure not in (NAME, TESTS) and len(words) > _SELF_CONTAINED:
            for shorter in shorter_subjects(group[0].wording):
                if shorter != words and (project, measure, shorter) in groups:
                    longer[project, measure, shorter].add(key)
    for key, (only, *others) in longer.items():
        if not others:
            groups[key] += groups.pop(only, [])


def _clusters(group: list[StatedValue]) -> Iterator[list[StatedValue]]:
    values = {claim.value for claim in group}
    is_field = len({claim.wording for claim in group}) == 1 and _FIELD.search(group[0].wording)
    if len(values) < 2 or (len(values) > (_FIELD_VALUES if is_field else _SERIES) and group[0].measure != TESTS):
        return
    # Each value gets its turn before any is repeated, so that one dissent among many is still compared.
    firsts = {claim.value: claim for claim in reversed(group)}
    rest = [claim for claim in group[:_COMPARED] if firsts[claim.value] is not claim]
    clusters: list[list[StatedValue]] = []
    for claim in [*reversed(firsts.values()), *rest][:_COMPARED]:
        home = next((each for each in clusters if all(_same_thing(claim, other) for other in each)), None)
        if home:
            home.append(claim)
        else:
            clusters.append([claim])
    yield from (cluster for cluster in clusters if _disagree(cluster))


def _disagree(cluster: Sequence[StatedValue]) -> bool:
    amounts = sorted({_amount(claim) for claim in cluster}, key=len)
    if any(not f"{amount}.".startswith(f"{amounts[0]}.") for amount in amounts):  # 3.12.1 is a 3.12
        days = {tuple(DATE.findall(f"{claim.heading} {claim.sentence}".replace(claim.value, ""))) for claim in cluster}
        # Two dated figures are a history. A count that note after note restates has left stale ones behind.
        history = len(days) > 1 and all(days)
        return not history or (cluster[0].measure == TESTS and len({claim.memory.id for claim in cluster}) > 2)
    return False


def _same_thing(one: StatedValue, other: StatedValue) -> bool:
    if not (_same_time(one.memory, other.memory) and _same_time(other.memory, one.memory)):
        return False
    if one.measure == TESTS and abs(len(_amount(one)) - len(_amount(other))) > 1:
        return False  # a suite and a small part of it
    if {_bound(one.wording), _bound(other.wording)} == {"<", ">"}:
        return False
    if one.memory.id == other.memory.id and (one.measure == NAME or _adjacent(one, other)):
        return False
    same_context = one.memory.context == other.memory.context
    if one.memory.id == other.memory.id:
        sections = one.heading != other.heading
    else:
        sections = one.memory.source == other.memory.source and not same_context
    if sections and one.wording == other.wording:
        return False  # sections that follow one pattern, each for its own thing
    if not (_names_its_subject(one) or _names_its_subject(other)):
        return same_context and _is_plain_statement(one) and _is_plain_statement(other) and not _contrast(one, other)
    return not _contrast(one, other)


def _names_its_subject(claim: StatedValue) -> bool:
    """`the port is 80` leaves it to its context to say whose. `Python 3.12` and the size of the test suite do not."""
    if len(claim.subject) >= _SELF_CONTAINED or claim.measure == TESTS:
        return True
    return not claim.measure and bool(_PRODUCT_NAME.search(claim.sentence.partition(claim.value)[0]))


def _is_plain_statement(claim: StatedValue) -> bool:
    """Not a fragment, a field such as `Port: 80`, an event, or a remark on what came before it."""
    opens = _words(fold(claim.sentence).partition(claim.value)[0]) <= claim.subject
    field = _FIELD.search(claim.wording) and len(claim.memory.text) > len(claim.sentence) + 1
    return opens and not field and not _REFERS_BACK.search(claim.wording)


def _same_time(one: Memory, other: Memory) -> bool:
    """An episode tells how things stood on its day, so it contradicts nothing that was written later."""
    if one.kind is not Kind.EPISODE or one.date is None:
        return True
    return one.date >= (other.date or datetime.date.max)


def _adjacent(one: StatedValue, other: StatedValue) -> bool:
    """Values that a writer put side by side differ on purpose."""
    start, end = sorted((one.offset, other.offset))
    return "\n\n" not in one.memory.text[start:end] and one.memory.text.count("\n", start, end) < 4


def _contrast(one: StatedValue, other: StatedValue) -> bool:
    """Whether their surroundings name different things: two environments, or `billing service` and `mail service`."""
    ours, theirs = _surroundings(one), _surroundings(other)
    here, there = (settings(_words(c.sentence)) or settings(words) for c, words in ((one, ours), (other, theirs)))
    said_differently = one.measure != TESTS and settings(_words(one.sentence)) != settings(_words(other.sentence))
    if here != there and (said_differently or (here and there)):
        return True
    ours_only, theirs_only = ours - theirs - one.subject, theirs - ours - one.subject
    return bool(ours & theirs & one.subject) and len(ours_only) == len(theirs_only) == 1 and not here


def _surroundings(claim: StatedValue) -> frozenset[str]:
    memory = claim.memory
    return _words(f"{memory.context or PurePath(memory.source or '').stem} {claim.heading}")


@lru_cache(maxsize=1024)
def _words(text: str) -> frozenset[str]:
    return subject(fold(text).lower())


def _amount(claim: StatedValue) -> str:
    return _normal(claim.value, claim.measure)


@lru_cache(maxsize=1024)
def _normal(value: str, measure: str) -> str:
    """The same for `60 seconds` and `1 min`."""
    if measure in (NAME, "weekday"):
        return value.strip("`").lower().rstrip("s日")
    if measure in ("date", "clock"):
        figures = [int(figure) for figure in re.findall(r"\d+", value)]
        if measure == "clock":
            figures = [figures[0] % 12 + 12 if "pm" in value else figures[0], sum(figures[1:])]
        return str(figures[-2:])
    return next((found.needs[-1] for found in numbers(value) if found.needs), value)


@lru_cache(maxsize=1024)
def _bound(wording: str) -> str:
    return next((found.bound[0] for found in numbers(wording.replace("\0", "1")) if found.bound), "")


def _spot(claim: StatedValue) -> Spot:
    sentence = claim.sentence.strip().lstrip("-*+・ ").replace("**", "")
    start = max(sentence.find(claim.value) - _QUOTE_CHARS * 2 // 3, 0)
    gap = "…" if start else ""
    return Spot(claim.memory, claim.offset, f'"{gap}{clip(sentence[start:], _QUOTE_CHARS)}"')
