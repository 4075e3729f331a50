"""Dates, times of day and weekdays in a text, in forms that do not depend on its language."""

import re
from collections.abc import Callable, Iterator
from datetime import date, timedelta

from exomemory.text.compare.numbers import Value
from exomemory.text.dates import DAY, FULL_MONTH, MONTH, month_number

_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_DAYS_AWAY = {
    **dict.fromkeys(("today", "tonight", "this morning", "今日", "本日", "今朝", "今夜"), 0),
    **dict.fromkeys(("yesterday", "last night", "昨日", "昨夜", "昨晩"), -1),
    **dict.fromkeys(("tomorrow", "明日"), 1),
    "一昨日": -2,
    "明後日": 2,
}
_RELATIVE = re.compile(
    "|".join(_DAYS_AWAY)
    + r"|\b(?:last|this|next) (?:week|month|year|\w{3,6}day)|\bago\b|[先今来][週月]|[昨去今来]年|日前",
    re.IGNORECASE,
)


def day_value(shown: str, year: int | None, month: int, day: int | None) -> Value:
    """A date, whole or in part. It gives each of its parts, so `2026-03-04` keeps `March 4`."""
    forms = [f"month {month}"]
    if day:
        forms.append(f"date {month}-{day}")
    if year:
        forms += [str(year), f"{year} year", f"month {year}-{month}"]
    if year and day:
        forms.append(f"date {year}-{month}-{day}")
    return Value(shown, (forms[-1],), tuple(forms))


def _date(found: re.Match[str]) -> Value | None:
    fields = found.groupdict()
    month = month_number(fields["month"])
    year, day = (int(fields[name]) if fields.get(name) else None for name in ("year", "day"))
    return day_value(found[0], year, month, day) if 1 <= month <= 12 and (day or 1) <= 31 else None


def _clock(found: re.Match[str]) -> Value | None:
    fields = found.groupdict()
    hour, half = int(fields["hour"]), (fields["half"] or "").lower()
    minute = int(fields["minute"] or (30 if found[0].endswith("半") else 0))
    if half:
        hour = hour % 12 + (12 if half in ("p", "午後") else 0)
    form = f"time {hour}:{minute:02}"
    return Value.exact(found[0], form) if minute else Value(found[0], (form,), (form, fields["hour"].lstrip("0")))


def _weekday(found: re.Match[str]) -> Value:
    name = found[0]
    return Value.exact(
        name, "weekday " + (name[:3].lower() if name.isascii() else _WEEKDAYS["月火水木金土日".index(name[0])])
    )


_START = r"(?<![A-Za-z0-9_./:#=-])"
_END = r"(?![A-Za-z0-9_/]|[-.][A-Za-z0-9])"
_READERS: tuple[tuple[str, Callable[[re.Match[str]], Value | None]], ...] = (
    (_START + r"(?P<year>(?:19|20)\d\d)([-/.])(?P<month>\d\d?)\2(?P<day>\d\d?)(?:T(?=\d)|" + _END + ")", _date),
    (r"(?<!\d)(?:(?P<year>\d{4}) ?年 ?)?(?P<month>\d\d?) ?月(?: ?(?P<day>\d\d?) ?日)?", _date),
    (_START + rf"(?P<month>{MONTH})\.? {DAY}(?:,? (?P<year>\d{{4}}))?(?!\w|:\d)", _date),
    (_START + rf"{DAY} (?:of )?(?P<month>{MONTH})\b(?:,? (?P<year>\d{{4}}))?", _date),
    (_START + rf"(?P<month>{MONTH}),? (?P<year>\d{{4}})\b", _date),
    # At the start of a sentence, May is a verb.
    (_START + rf"(?!(?<![a-z] )May)(?P<month>{FULL_MONTH})" + _END, _date),
    (_START + r"(?P<month>\d\d?)/(?P<day>\d\d?)" + _END, _date),
    (_START + r"(?P<hour>\d\d?)(?::(?P<minute>\d\d))? ?(?P<half>[apAP])\.?[mM]\b", _clock),
    (r"(?P<half>午[前後])? ?(?<![\d.])(?P<hour>\d\d?) ?時(?![間点])(?:半| ?(?P<minute>\d\d?) ?分)?", _clock),
    (r"(?P<half>午[前後] ?)?" + _START + r"(?P<hour>\d\d?):(?P<minute>\d\d)(?![\d:])", _clock),
    (_START + r"(?i:(?:mon|tues|wednes|thurs|fri|satur|sun)days?)" + _END + "|[月火水木金土日]曜日?", _weekday),
    (_START + r"(?:Mon|Tue|Wed|Thu|Fri)" + _END, _weekday),
)


def take_times(text: str) -> tuple[list[Value], str]:
    """The dates, times and weekdays in `text`, and the text without them."""
    values = []
    for pattern, read in _READERS:

        def take(found: re.Match[str], read: Callable[[re.Match[str]], Value | None] = read) -> str:
            if not (value := read(found)):
                return found[0]
            values.append(value._replace(shown=value.shown.strip()))
            return " ; "

        text = re.sub(pattern, take, text)
    return values, text


def is_relative(text: str) -> bool:
    """Whether `text` means something else on another day: `yesterday`, `来週`."""
    return bool(_RELATIVE.search(text))


def days_meant(text: str, written: date) -> Iterator[date]:
    """The day on which `text` was written, and those that it names by words such as `yesterday`."""
    yield written
    for word in set(_RELATIVE.findall(text)):
        away = timedelta(_DAYS_AWAY.get(word.lower(), 0))
        if date.min - written <= away <= date.max - written:
            yield written + away
