"""Checks on what callers pass in, with errors that say what to pass instead."""

import datetime
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from exomemory import limits
from exomemory.errors import InputError
from exomemory.memory import Kind
from exomemory.text.dates import parse_date
from exomemory.text.normalise import clean
from exomemory.trigger import BadTrigger, Trigger, triggers_from_json

GivenTriggers = Iterable[Trigger | Mapping[str, object] | str]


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


def triggers(given: GivenTriggers) -> tuple[Trigger, ...]:
    """Each is a Trigger, its JSON, or its written form."""
    listed = [given] if isinstance(given, str | Mapping | Trigger) else list(given)
    try:
        return triggers_from_json([Trigger.read(each) if isinstance(each, str) else each for each in listed])
    except BadTrigger as error:
        raise InputError("bad_trigger", str(error)) from None


def patterns(given: Iterable[str]) -> list[str]:
    """Globs of files to leave out. One may be given by itself, and an empty one excludes nothing."""
    listed = [given] if isinstance(given, str) else list(given)
    if not all(isinstance(each, str) for each in listed):
        raise InputError("bad_usage", "each pattern to exclude is a text, such as `drafts` or `*.tmp.md`")
    return [each.strip() for each in listed if each.strip()]


def path(given: str | os.PathLike[str]) -> Path:
    try:
        return Path(os.path.abspath(os.path.expanduser(given)))
    except FileNotFoundError:
        raise InputError("no_folder", "the current folder no longer exists; change to another") from None
