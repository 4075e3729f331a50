"""Statements that give different values for the same thing, and that all claim to hold now.

A setting or a rule claims to hold now. A result, a running count, and what was written about one day or milestone
were each true at their time, so they do not conflict however they differ.
"""

import datetime
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import PurePath

from exomemory.findings.places import Spot
from exomemory.findings.statements import DATE, NAME, NUMBER, Statement, settings, shorter_subjects, statements, subject
from exomemory.memory import Kind, Memory
from exomemory.text.compare.values import numbers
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

# These patterns read a statement's wording, in which NUL stands for the value.
# The past tense. A change to the value, as in `was raised to 5` or `5 に変更した`, still holds.
_PAST = re.compile(
    r"(?<!\bis )(?<!\bare )(?<!\bbe )\b(?:[a-z]{2,}[^e ]ed|took|ran|had|got|found|saw|wrote) (?:in )?(?:about |~)?\x00"
    r"|\x00(?: (?!is |are |be )[a-z]++){1,2} (?!required|needed|allowed)[a-z]{2,}[^e ]ed$"
    r"|\x00(?![^にへ]{0,3}[にへ]| ?と)(?!.*(?:採用|設定|決め|決定)).*(?:た|完了|済み)$"
)
_OUTCOME = re.compile(
    r"\x00.*(?:\b(?:pass|passed|passing|failing|failures|green|done|complete)\b|パス|成功|失敗|通過)"
    r"|\b(?:total|so far)\b|合計|累計"
)
# A rule may speak of an outcome or of an uneven number too: `at least 83% must pass`.
_DEMAND = re.compile(
    r"\b(?:must|should|need|require|max|min(?:imum)?\b|limit|least|most|after)|必[要須]|最[大小]|[上下]限|以[上下]|まで"
)
# How many there are: `has 41 tests`, `Tests: 41`, `the test count is 41`, `テストは 41 件`.
_HOW_MANY = re.compile(
    r"(?:^|:|\b(?:ha[sv]e?|contains?|are|all|now|with|at|to))\W*\x00\+? (?:[\w-]++ )?[a-z]{2,}s\b"
    r"|(?:s:|\bcount\b.{0,12}|number of .*|数.{0,6})\W*\x00"
)
_COUNTER = re.compile("[件個本]$")
_SMALL = 12  # people choose any number up to this; above it they choose multiples of 5 or 8
_OCCASION = re.compile(
    r"(?<![a-z])(milestone|phase|sprint|stage|step|wave|round|iteration|slice|session|week|epic|story|issue|pr|release"
    r"|m(?=\d)|v(?=\d)|マイルストーン|フェーズ|スプリント|ステップ|第)[ _#-]{0,2}(\d++(?>\.\d++)*+[a-z]?)(?![a-z])"
)


def conflicts(memories: Iterable[Memory]) -> list[list[Spot]]:
    """One cluster for each thing, with the most values first."""
    groups: dict[_Key, list[Statement]] = defaultdict(list)
    for memory in memories:
        for statement in statements(memory):
            if not _is_result(statement):
                groups[memory.project, statement.measure, statement.subject].append(statement)
    _join_rewordings(groups)
    clusters = [cluster for group in groups.values() if len(group) > 1 for cluster in _clusters(group)]
    clusters.sort(key=lambda cluster: -len({_amount(statement) for statement in cluster}))
    return [[_spot(statement) for statement in cluster] for cluster in _each_once(clusters)]


def _join_rewordings(groups: dict[_Key, list[Statement]]) -> None:
    """A group joins the one whose subject is its own less a word, unless other groups would too."""
    longer: dict[_Key, set[_Key]] = defaultdict(set)
    for key, group in groups.items():
        project, measure, words = key
        if measure != NAME and len(words) > _SELF_CONTAINED:
            for shorter in shorter_subjects(group[0].wording):
                if shorter != words and (project, measure, shorter) in groups:
                    longer[project, measure, shorter].add(key)
    for key, (only, *others) in longer.items():
        if not others:
            groups[key] += groups.pop(only, [])


def _clusters(group: list[Statement]) -> Iterator[list[Statement]]:
    values = {statement.value for statement in group}
    is_field = len({statement.wording for statement in group}) == 1 and _FIELD.search(group[0].wording)
    if len(values) < 2 or len(values) > (_FIELD_VALUES if is_field else _SERIES) or _are_counts(group):
        return
    # Each value gets its turn before any is repeated, so that one dissent among many is still compared.
    firsts = {statement.value: statement for statement in reversed(group)}
    rest = [statement for statement in group[:_COMPARED] if firsts[statement.value] is not statement]
    clusters: list[list[Statement]] = []
    for statement in [*reversed(firsts.values()), *rest][:_COMPARED]:
        fitting = next((each for each in clusters if all(_same_thing(statement, other) for other in each)), None)
        if fitting:
            fitting.append(statement)
        else:
            clusters.append([statement])
    yield from (cluster for cluster in clusters if _disagree(cluster))


def _disagree(cluster: Sequence[Statement]) -> bool:
    amounts = sorted({_amount(statement) for statement in cluster}, key=len)
    return any(not f"{amount}.".startswith(f"{amounts[0]}.") for amount in amounts)  # 3.12.1 is a 3.12


def _each_once(clusters: list[list[Statement]]) -> list[list[Statement]]:
    """Clusters are one conflict if they quote the same sentences, or give one thing the same values again."""
    merged: dict[int, dict[tuple[str, str], Statement]] = defaultdict(dict)
    first_with: dict[object, int] = {}
    for number, cluster in enumerate(clusters):
        quoted = {(statement.memory.id, statement.sentence): statement for statement in cluster}
        notes, amounts = frozenset(note for note, _ in quoted), frozenset(map(_amount, cluster))
        about = cluster[0].subject
        keys = [frozenset(quoted), (cluster[0].memory.project, about, amounts)]
        keys += [(notes, words, amounts) for words in (about, *(about - {word} for word in about)) if words]
        first = min((first_with[key] for key in keys if key in first_with), default=number)
        first_with |= dict.fromkeys(keys, first)
        merged[first] |= quoted
    return [list(quoted.values()) for quoted in merged.values()]


def _same_thing(one: Statement, other: Statement) -> bool:
    if not _same_time(one, other):
        return False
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


def _names_its_subject(statement: Statement) -> bool:
    """`the port is 80` leaves it to its context to say whose. `Python 3.12` does not."""
    if len(statement.subject) >= _SELF_CONTAINED:
        return True
    return statement.measure == NUMBER and bool(_PRODUCT_NAME.search(statement.sentence.partition(statement.value)[0]))


def _is_plain_statement(statement: Statement) -> bool:
    """Not a fragment, a field such as `Port: 80`, an event, or a remark on what came before it."""
    opens = _words(fold(statement.sentence).partition(statement.value)[0]) <= statement.subject
    field = _FIELD.search(statement.wording) and len(statement.memory.text) > len(statement.sentence) + 1
    return opens and not field and not _REFERS_BACK.search(statement.wording)


def _adjacent(one: Statement, other: Statement) -> bool:
    """Values that a writer put side by side differ on purpose."""
    start, end = sorted((one.offset, other.offset))
    return "\n\n" not in one.memory.text[start:end] and one.memory.text.count("\n", start, end) < 4


def _contrast(one: Statement, other: Statement) -> bool:
    """Whether their surroundings name different things: two environments, or `billing service` and `mail service`."""
    ours, theirs = _surroundings(one), _surroundings(other)
    here, there = (settings(_words(c.sentence)) or settings(words) for c, words in ((one, ours), (other, theirs)))
    said_differently = settings(_words(one.sentence)) != settings(_words(other.sentence))
    if here != there and (said_differently or (here and there)):
        return True
    ours_only, theirs_only = ours - theirs - one.subject, theirs - ours - one.subject
    return bool(ours & theirs & one.subject) and len(ours_only) == len(theirs_only) == 1 and not here


def _surroundings(statement: Statement) -> frozenset[str]:
    memory = statement.memory
    return _words(f"{memory.context or PurePath(memory.source or '').stem} {statement.heading}")


@lru_cache(maxsize=1024)
def _words(text: str) -> frozenset[str]:
    return subject(fold(text).lower())


def _amount(statement: Statement) -> str:
    return _normal(statement.value, statement.measure)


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


def _spot(statement: Statement) -> Spot:
    sentence = statement.sentence.strip().lstrip("-*+・ ").replace("**", "")
    start = max(sentence.find(statement.value) - _QUOTE_CHARS * 2 // 3, 0)
    gap = "…" if start else ""
    return Spot(statement.memory, statement.offset, f'"{gap}{clip(sentence[start:], _QUOTE_CHARS)}"')


def _is_result(statement: Statement) -> bool:
    """Whether it tells what happened or how a run came out."""
    wording = statement.wording
    is_outcome = statement.measure in (NUMBER, "%") and _OUTCOME.search(wording) and not _DEMAND.search(wording)
    return bool(is_outcome or _PAST.search(wording))


def _are_counts(group: Sequence[Statement]) -> bool:
    """Whether the statements about one thing give what was counted. Numbers that were chosen are small or round."""
    return any(_is_amount(each) and not _is_round(each) and not _DEMAND.search(each.wording) for each in group)


def _same_time(one: Statement, other: Statement) -> bool:
    if _is_earlier_record(one.memory, other.memory) or _is_earlier_record(other.memory, one.memory):
        return False
    ours, theirs = _occasion(one), _occasion(other)
    return not (ours and theirs) or ours == theirs


def _is_amount(statement: Statement) -> bool:
    if statement.measure == NUMBER:
        return bool(_HOW_MANY.search(statement.wording) or _COUNTER.search(statement.value))
    return statement.measure == "%"


def _is_round(statement: Statement) -> bool:
    digits = re.search(r"\d+", statement.value.replace(",", ""))
    number = int(digits[0]) if digits else 0
    is_nines = statement.measure == "%" and number == 99  # as in an uptime of 99.9%
    return number <= _SMALL or number % 5 == 0 or number % 8 == 0 or is_nines


def _is_earlier_record(one: Memory, other: Memory) -> bool:
    """An episode tells how things stood on its day, and a note of finished work how they stood at its end."""
    if one.finished:
        return one.id != other.id
    return one.kind is Kind.EPISODE and one.date is not None and one.date < (other.date or datetime.date.max)


def _occasion(statement: Statement) -> frozenset[str]:
    """The dates and milestones that its sentence names; else those of its headings; else those of its note's name."""
    memory = statement.memory
    sentence = fold(statement.sentence).replace(statement.value, " ", 1)
    for text in (sentence, statement.heading, memory.context, PurePath(memory.source or "").stem):
        text = fold(text).lower()
        if found := [*DATE.findall(text), *map(" ".join, _OCCASION.findall(text))]:
            return frozenset(found)
    return frozenset()
