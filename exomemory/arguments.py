"""Checks on what callers pass in, with errors that say what to pass instead."""

import datetime
import os
from pathlib import Path

from exomemory import limits
from exomemory.errors import InputError
from exomemory.memory import Kind
from exomemory.text.dates import parse_date
from exomemory.text.normalise import clean


def text(given: str) -> str:
    limits.check_length("the text", given, limits.NOTE_CHARS)
    if not clean(given).strip("\ufeff\u200b"):
        raise InputError("empty_text", "the text is empty, so there is nothing to remember")
    return clean(given)


def kind(given: str | None) -> Kind | None:
    try:
        return None if given is None else Kind(given.lower())
    except ValueError:
        raise InputError("bad_kind", f"{given!r} is not a kind; the kinds are {', '.join(Kind)}") from None


def importance(given: int | None) -> int | None:
    if given is not None and (type(given) is not int or not 1 <= given <= 10):
        raise InputError("bad_importance", f"importance is a whole number from 1 to 10, not {given!r}")
    return given


def date(given: datetime.date | str | None) -> datetime.date | None:
    if not isinstance(given, str):
        return given.date() if isinstance(given, datetime.datetime) else given
    if day := parse_date(given):
        return day
    raise InputError("bad_date", f"{given!r} is not a clear, real date; write it as YYYY-MM-DD")


def path(given: str | os.PathLike[str]) -> Path:
    try:
        return Path(os.path.abspath(os.path.expanduser(given)))
    except FileNotFoundError:
        raise InputError("no_folder", "the current folder no longer exists; change to another") from None
