"""Which statements only tell how things once stood.

Two values conflict only if both claim to hold now, as a setting or a rule does. A result, a running count, and what
was written about one day or milestone were each true at their time, so they make a history however they differ.
"""

import datetime
import re
from collections.abc import Sequence
from pathlib import PurePath

from exomemory.findings.statements import DATE, NUMBER, Statement
from exomemory.memory import Kind, Memory
from exomemory.text.compare.words import fold

# These read a statement's wording, in which NUL stands for the value.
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
    r"|m(?=\d)|v(?=\d)|マイルストーン|フェーズ|スプリント|ステップ|第)[ _#-]{0,2}(\d++(?:\.\d++)*+[a-z]?)(?![a-z])"
)


def is_result(statement: Statement) -> bool:
    """Whether it tells what happened or how a run came out."""
    wording = statement.wording
    is_outcome = statement.measure in (NUMBER, "%") and _OUTCOME.search(wording) and not _DEMAND.search(wording)
    return bool(is_outcome or _PAST.search(wording))


def are_counts(group: Sequence[Statement]) -> bool:
    """Whether the statements about one thing give what was counted. Numbers that were chosen are small or round."""
    return any(_is_amount(each) and not _is_round(each) and not _DEMAND.search(each.wording) for each in group)


def same_time(one: Statement, other: Statement) -> bool:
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
