"""The span of days that a query names: "last week", "in March", "since Monday", "recently", 先月, 2026-03-05."""

import re
from collections.abc import Callable
from datetime import date, timedelta
from typing import NamedTuple

from exomemory.text.dates import DAY, MONTH, month_number

Span = tuple[date, date]


class Period(NamedTuple):
    first: date
    last: date
    words: str  # those of the query that name it
    rest: str  # the query without them
    ongoing: bool = False  # it runs up to today, and the newest of it matters most
    vague: bool = False  # "recently": `first` is a guess, and in a quiet month the newest memories are older


_MONTH_NAMES = tuple(MONTH.lower().split("|"))
_MONTH = rf"(?P<month>{MONTH.lower()})\b\.?"
_DAY = rf"{DAY}\b"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_JAPANESE_WEEKDAYS = "月火水木金土日"
_COUNTS = ("a", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join(_COUNTS)})"
_UNIT = r"(?P<unit>day|week|month|year)s?\b"
_JAPANESE_UNIT = r"(?P<unit>日|週|[かヶケカヵ]月|年)間?"
_UNITS = {"日": "day", "週": "week", "月": "month", "年": "year"}
_UNIT_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}
# Longer phrases come before those that they contain.
_NAMED = {
    **dict.fromkeys(("day before yesterday", "一昨日", "おととい"), ("day", 2)),
    **dict.fromkeys(("yesterday", "last night", "昨日", "きのう", "昨夜", "昨晩", "昨天", "어제"), ("day", 1)),
    **dict.fromkeys(("today", "this morning", "今日", "本日", "今朝", "今天", "오늘"), ("day", 0)),
    **dict.fromkeys(("先々週", "先先週"), ("week", 2)),
    **dict.fromkeys(("last week", "先週", "上周", "지난주"), ("week", 1)),
    **dict.fromkeys(("this week", "今週", "本周", "이번 주"), ("week", 0)),
    **dict.fromkeys(("先々月", "先先月"), ("month", 2)),
    **dict.fromkeys(("last month", "先月", "上个月", "지난달"), ("month", 1)),
    **dict.fromkeys(("this month", "今月", "这个月", "이번 달"), ("month", 0)),
    **dict.fromkeys(("一昨年", "おととし"), ("year", 2)),
    **dict.fromkeys(("last year", "去年", "昨年", "작년"), ("year", 1)),
    **dict.fromkeys(("this year", "今年", "올해"), ("year", 0)),
}
_RECENTLY = (
    *("pick up where we left off", "where we left off", "leave off", "left off", "the other day", "what's new"),
    *("last time", "last session", "previous session", "most recent", "recently", "recent", "lately", "latest"),
    *("newest", "前回の続き", "この前の続き", "このところ", "前回", "最近", "直近", "最新", "先日", "この前", "この間"),
    *("続きから", "さっき"),
)
_RECENT_DAYS = 14
_SINCE, _ONWARDS = "since ", ("から", "以降", "以来")
_YEARS_BACK = {"今年": 0, "去年": 1, "昨年": 1, "this year": 0, "last year": 1}


def _month(year: int, month: int) -> Span:
    return date(year, month, 1), date(year + month // 12, month % 12 + 1, 1) - timedelta(1)


def _back(unit: str, count: int, today: date) -> Span:
    """The calendar day, week, month or year that is `count` before today's. Weeks start on Monday."""
    if unit == "day":
        return today - timedelta(count), today - timedelta(count)
    if unit == "week":
        monday = today - timedelta(today.weekday() + 7 * count)
        return monday, monday + timedelta(6)
    if unit == "month":
        year, month = divmod(today.year * 12 + today.month - 1 - count, 12)
        return _month(year, month + 1)
    return date(today.year - count, 1, 1), date(today.year - count, 12, 31)


def _amount(parts: dict[str, str]) -> tuple[str, int]:
    count = parts.get("count") or "1"
    unit = _UNITS.get(parts["unit"][-1], parts["unit"])
    return unit, int(count) if count.isdigit() else max(_COUNTS.index(count), 1)


def _ago(parts: dict[str, str], today: date) -> Span:
    return _back(*_amount(parts), today)


def _within(parts: dict[str, str], today: date) -> Span:
    unit, count = _amount(parts)
    return today - timedelta(count * _UNIT_DAYS[unit]), today


def _weekday(parts: dict[str, str], today: date) -> Span:
    name = parts["weekday"]
    weekday = _WEEKDAYS.index(name) if name.isascii() else _JAPANESE_WEEKDAYS.index(name)
    return _back("day", (today.weekday() - weekday - 1) % 7 + 1, today)


def _calendar(parts: dict[str, str], today: date) -> Span:
    """A day, month or year. Without its year, it is the latest one that has begun."""
    if not (name := parts.get("month")):
        return date(int(parts["year"]), 1, 1), date(int(parts["year"]), 12, 31)
    month = month_number(name)
    day = int(parts.get("day") or 1)
    back = _YEARS_BACK.get(parts.get("back") or "", (month, day) > (today.month, today.day))
    year = int(parts.get("year") or today.year - back)
    return (date(year, month, day),) * 2 if parts.get("day") else _month(year, month)


_IN_MONTH = rf"(?:,? (?:of )?(?:{_YEAR}\b|(?P<back>(?:this|last) year)))"
_IN_JAPANESE_YEAR = rf"(?:{_YEAR}年|(?P<back>今年|去年|昨年))の?"
# A pattern is compiled only if the query holds one of its cues, since compiling them all takes longer than a search.
_BEFORE_COUNT = tuple(word + digit for word in ("過去", "直近", "ここ", "この") for digit in "0123456789")
_FORMS: tuple[tuple[tuple[str, ...], str, Callable[[dict[str, str], date], Span]], ...] = (
    (("19", "20"), rf"(?<![\d.-]){_YEAR}[-/](?P<month>\d\d?)(?:[-/](?P<day>\d\d?))?(?![\d-])", _calendar),
    (("月",), rf"(?<!\d)(?:{_IN_JAPANESE_YEAR})?(?P<month>\d\d?)月(?:(?P<day>\d\d?)日)?", _calendar),
    (_MONTH_NAMES, rf"\b{_DAY} (?:of )?{_MONTH}{_IN_MONTH}?", _calendar),
    (_MONTH_NAMES, rf"\b{_MONTH} {_DAY}{_IN_MONTH}?", _calendar),
    (_MONTH_NAMES, rf"\b{_MONTH}{_IN_MONTH}", _calendar),
    (
        _MONTH_NAMES,
        rf"(?:\b(?:in|during|last|this|of|from|early|late|mid)[ -]|(?<=since )|^(?=\w+$)){_MONTH}",
        _calendar,
    ),
    (("ago",), rf"\b{_COUNT} {_UNIT} ago\b", _ago),
    (("日前", "週前", "月前", "年前", "間前"), rf"(?<!\d)(?P<count>\d{{1,3}}){_JAPANESE_UNIT}前", _ago),
    (("last", "past"), rf"\b(?:(?:last|past) {_COUNT}|past|the last(?! \w+ of)) {_UNIT}", _within),
    (_BEFORE_COUNT, rf"(?:過去|直近|ここ|この)(?P<count>\d{{1,3}}){_JAPANESE_UNIT}", _within),
    (_WEEKDAYS, rf"(?:\blast |(?<=since ))(?P<weekday>{'|'.join(_WEEKDAYS)})\b", _weekday),
    (("曜",), rf"(?<!週)(?<!週の)(?P<weekday>[{_JAPANESE_WEEKDAYS}])曜日?(?={'|'.join(_ONWARDS)})", _weekday),
    (("19", "20"), rf"(?:\b(?:in|during|of) |(?<=since )){_YEAR}\b(?![.-]\d)", _calendar),
    (("年",), rf"(?<!\d){_YEAR}年", _calendar),
)


def find_period(query: str, today: date) -> Period | None:
    """The first period that `query` names. The query's characters must be of ordinary width."""
    lower = query.lower()
    if len(lower) != len(query):
        query = lower
    words = set(re.findall("[a-z]+", lower))
    for cues, pattern, read in _FORMS:
        if any(cue in (words if cue.isascii() and cue.isalpha() else lower) for cue in cues) and (
            found := re.search(pattern, lower)
        ):
            try:
                return _period(read(found.groupdict(), today), query, found.span(), today, ongoing=read is _within)
            except (ValueError, OverflowError):  # 2026-13-40 is only text
                continue
    for phrase, (unit, count) in _NAMED.items():
        if place := _place(phrase, lower):
            return _period(_back(unit, count, today), query, place, today)
    for phrase in _RECENTLY:
        if place := _place(phrase, lower):
            return _period((today - timedelta(_RECENT_DAYS), today), query, place, today)._replace(
                ongoing=True, vague=True
            )
    return None


def _place(phrase: str, text: str) -> tuple[int, int] | None:
    start = text.find(phrase)
    end = start + len(phrase)
    if start < 0 or (phrase.isascii() and (text[start - 1 : start].isalpha() or _goes_on(text, end))):
        return None
    return start, end


def _period(span: Span, query: str, place: tuple[int, int], today: date, *, ongoing: bool = False) -> Period:
    before, words, after = query[: place[0]], query[slice(*place)], query[place[1] :]
    if before.lower().endswith(_SINCE) or (after.startswith(_ONWARDS) and "まで" not in after):
        span, ongoing = (span[0], today), True
        after = next((after.removeprefix(word) for word in _ONWARDS if after.startswith(word)), after)
    return Period(*span, words, before + " " + after.removeprefix("'s"), ongoing)


def _goes_on(text: str, end: int) -> bool:
    """Whether a phrase is only the start of something else: `last weekly`, `the last week of the sprint`."""
    return text[end : end + 1].isalpha() or text.startswith(" of ", end)
