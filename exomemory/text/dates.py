"""Calendar dates as people write them."""

import re
from datetime import date

_NAMES = "January February March April May June July August September October November December"
MONTHS = tuple(name[:3].lower() for name in _NAMES.split())

# Parts of patterns, for every reader of dates. Month names are capitalised: a reader that ignores case says so.
FULL_MONTH = _NAMES.replace(" ", "|")
MONTH = "|".join(dict.fromkeys((*_NAMES.split(), "Sept", *map(str.title, MONTHS))))
DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"

_REIWA_OFFSET = 2018  # 令和1年 is 2019


def month_number(written: str) -> int:
    """The number of a month that is written in digits, or as a name that `MONTH` matches in any letter case."""
    return int(written) if written.isdigit() else MONTHS.index(written[:3].casefold()) + 1


def _numbers(text: str) -> tuple[int, int, int, int] | None:
    """Year, month, day and where they end. The patterns compile on first use, which keeps hooks quick."""
    if found := re.match(r"(\d{4}) ?[-/.年－／] ?(\d{1,2}) ?[-/.月－／] ?(\d{1,2})(?!\d)(?: ?日)?", text):
        return int(found[1]), int(found[2]), int(found[3]), found.end()
    if found := re.match(r"(?:令和|R)(\d{1,2})[年./](\d{1,2})[月./](\d{1,2})(?!\d)日?", text):
        return int(found[1]) + _REIWA_OFFSET, int(found[2]), int(found[3]), found.end()
    if found := re.match(r"((?:19|20)\d\d)([01]\d)([0-3]\d)(?!\d)", text):
        return int(found[1]), int(found[2]), int(found[3]), found.end()
    for named in (rf"(?P<month>{MONTH})\.? {DAY},? ", rf"{DAY}[ -](?P<month>{MONTH})\.?,?[ -]"):
        if found := re.match(named + r"(?P<year>\d{4})(?!\d)", text, re.I):
            return int(found["year"]), month_number(found["month"]), int(found["day"]), found.end()
    if found := re.match(r"(\d{1,2})([-/.])(\d{1,2})\2(\d{4})(?!\d)", text):
        low, high = sorted((int(found[1]), int(found[3])))
        if low != high and high <= len(MONTHS):
            raise ValueError(f"{found[0]} could be day-first or month-first; write it as YYYY-MM-DD")
        return int(found[4]), low, high, found.end()
    return None


def split_date(text: str) -> tuple[date | None, str]:
    """The date that `text` starts with, and the rest. Raises ValueError if that date is ambiguous or impossible."""
    numbers = _numbers(text)
    if numbers is None:
        return None, text
    year, month, day, end = numbers
    try:
        return date(year, month, day), text[end:]
    except ValueError:
        raise ValueError(f"{text[:end]} is not a real date") from None


def parse_date(text: str) -> date | None:
    """The date that `text` starts with (2026-03-05, 2026/3/5, 2026年3月5日, March 5, 2026), if it is a clear one."""
    try:
        return date.fromisoformat(text)
    except ValueError:
        pass
    try:
        return split_date(text.strip())[0]
    except ValueError:
        return None
