"""A memory's fields as another program or a person wrote them, checked and made into a Note.

The checks are written out, because `recall` reads a followed file that has changed and has no time to import pydantic.
"""

import datetime
import re
import unicodedata
from collections.abc import Callable, Mapping
from enum import StrEnum
from functools import lru_cache
from typing import Any

from exomemory.limits import NOTE_CHARS
from exomemory.memory import JudgedBy, Kind, Origin, Status
from exomemory.note import Note
from exomemory.text.dates import parse_date, split_date
from exomemory.text.normalise import clean, clip, one_line
from exomemory.trigger import triggers_from_json

TEXT_KEYS = ("text", "memory", "content")
_ID = re.compile(r"[A-Za-z0-9_-]{1,64}")
_OWNER = re.compile(r"(?i)(?:user|agent|app|group)(?:_?id)?|namespace|scope")
_KIND_OF_TYPE = {"episodic": Kind.EPISODE, "procedural": Kind.PREFERENCE}  # semantic is either of two kinds
_YES, _NO = ("true", "yes", "on", "t", "y", "1", "1.0"), ("false", "no", "off", "f", "n", "0", "0.0", "-0.0")
_SHOWN_FAULTS = 3
_MOST_REFS = 2**31 - 1  # fits every integer column


class BadRecord(ValueError):
    """A record cannot be used. The message says why."""


def _date(value: object) -> datetime.date:
    text = str(value).strip() if isinstance(value, str | int) else ""
    if day := parse_date(text) or split_date(text)[0]:  # the second says why the first found none
        return day
    raise ValueError("not a date; write YYYY-MM-DD")


def _word(value: object) -> str:
    return unicodedata.normalize("NFKC", str(value)).strip().lower() if isinstance(value, str | int | float) else ""


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError("should be a string")
    if len(value) > NOTE_CHARS:
        raise ValueError(f"has {len(value):,} characters and the limit is {NOTE_CHARS:,}; split it")
    return value


def _text_or_number(value: object) -> str:
    return _text(str(value) if type(value) in (int, float) else value)


def _whole(low: int, high: int) -> Callable[[object], int]:
    def read(value: object) -> int:
        digits = re.fullmatch(r"([-+]?[0-9](?:_?[0-9]){0,19})(?:\.0*)?", "0" if value is False else _word(value))
        if not (digits and low <= int(digits[1]) <= high):
            raise ValueError(f"should be a whole number from {low} to {high:,}")
        return int(digits[1])

    return read


def _flag(value: object) -> bool:
    if (word := _word(value)) not in (*_YES, *_NO):
        raise ValueError("should be true or false")
    return word in _YES


def _one_of(choices: type[StrEnum]) -> Callable[[object], StrEnum]:
    def read(value: object) -> StrEnum:
        try:
            return choices(_word(value))
        except ValueError:
            raise ValueError(f"should be one of {', '.join(repr(choice.value) for choice in choices)}") from None

    return read


def _phrases(value: object) -> tuple[str, ...]:
    items = [value] if isinstance(value, str) else value
    if not isinstance(items, list):
        raise ValueError("should be a list")
    return tuple(filter(None, (clean(_text_or_number(item)) for item in items if item is not None)))


def _words(value: object) -> tuple[str, ...]:
    return _phrases(re.split("[,、;]", value) if isinstance(value, str) else value)


def _id(value: object) -> str | None:
    """Another tool's id that could not be ours is no fault."""
    return str(value) if type(value) in (str, int) and _ID.fullmatch(str(value)) else None


_READERS: dict[str, Callable[[object], Any]] = {
    "text": _text,
    **dict.fromkeys(("title", "source", "summary", "project", "quote", "judged_text"), _text_or_number),
    **dict.fromkeys(("tags", "keywords", "fixed", "files"), _words),
    **dict.fromkeys(("date", "last_ref", "expires"), _date),
    **dict.fromkeys(("pinned", "derived", "muted", "finished"), _flag),
    **dict.fromkeys(("id", "replaced_by"), _id),
    "cues": _phrases,
    **dict.fromkeys(("triggers", "obvious_triggers"), triggers_from_json),
    "importance": _whole(1, 10),
    "refs": _whole(0, _MOST_REFS),
    "kind": _one_of(Kind),
    "status": _one_of(Status),
    "judged_by": _one_of(JudgedBy),
    "origin": _one_of(Origin),
}
# Only a fault in one of these refuses a record. Release 0.3.0 passed over every other field, so another tool's field
# that has the name of a later one of ours must not cost a record its import.
_STRICT = {
    *("text", "title", "kind", "importance", "date", "tags", "pinned", "source", "summary", "project", "refs"),
    *("last_ref", "status", "judged_by", "keywords", "fixed", "derived", "files"),
}
_FIELDS = frozenset(_READERS) | {"type"}
_SPELLINGS = {name.replace("_", ""): name for name in _FIELDS}


@lru_cache(maxsize=1024)  # every record of a file has much the same keys
def field_name(key: str) -> str:
    """The field that a key stands for: `Text`, `lastRef` and `Last Ref` are all understood."""
    return key if key in _FIELDS else _SPELLINGS.get(re.sub(r"[\s_-]", "", key.lower()), key)


def text_key(record: Mapping[str, Any]) -> str:
    """The key that holds the record's text. Other tools call it `memory` or `content`."""
    keys = {field_name(key.lower()): key for key in record}
    found = (
        keys[name] for name in TEXT_KEYS if name in keys and (name == "text" or isinstance(record[keys[name]], str))
    )
    return "text" if "text" in record else next(found, "text")


def owner(record: Mapping[str, Any]) -> tuple[str, ...]:
    """Whose memory another tool says it is, as `key: value`. The same words about two people are no repeat."""
    said = ((key, value) for key, value in record.items() if key not in _FIELDS and isinstance(value, str | int))
    return tuple(f"{key}: {one_line(clean(str(value)))}" for key, value in said if value and _OWNER.fullmatch(key))


def _made_on(value: object) -> datetime.date | None:
    if isinstance(value, int | float) and 10**9 <= value < 10**13:  # Unix time, in seconds or milliseconds
        return datetime.datetime.fromtimestamp(value if value < 10**10 else value / 1000, datetime.UTC).date()
    return parse_date(value) if isinstance(value, str) else None


def _with_other_tools_keys(record: Mapping[str, Any]) -> dict[str, Any]:
    fields = {field_name(key): value for key, value in record.items()} | dict(record)
    if (key := text_key(record)) in record:
        fields["text"] = record[key]
    made = (value for key, value in record.items() if key.lower().replace("_", "") in ("createdat", "created"))
    if not fields.get("date") and (day := next(filter(None, map(_made_on, made)), None)):
        fields["date"] = day.isoformat()
    return fields


def to_note(record: Mapping[str, Any]) -> Note:
    """Raises BadRecord. A null or empty value is one that was not said, and unknown fields are passed over."""
    if not record.keys() <= _FIELDS:
        record = _with_other_tools_keys(record)
    said = {name: (clean(value) or None) if isinstance(value, str) else value for name, value in record.items()}
    if said.get("text") is None:
        raise BadRecord('"text" is empty' if "text" in record else 'the record has no "text"')
    fields, faults = {}, []
    for name, value in said.items():
        if value is not None and name in _READERS:
            try:
                fields[name] = _READERS[name](value)
            except ValueError as fault:
                if name in _STRICT or _is_our_triggers(name, value):
                    faults.append(_explain(name, value, str(fault)))
    if faults:
        raise BadRecord("; ".join(faults[:_SHOWN_FAULTS]))
    if obvious := fields.pop("obvious_triggers", ()):  # they follow from the text, and must change with it
        fields["triggers"] = tuple(trigger for trigger in fields.get("triggers", ()) if trigger not in obvious)
    if "kind" not in fields:
        fields["kind"] = _KIND_OF_TYPE.get(_word(said.get("type")))
    return Note(scoped="project" in record, **fields)


def _is_our_triggers(name: str, value: object) -> bool:
    items = value if name == "triggers" and isinstance(value, list) else []
    return any(isinstance(item, dict) and not item.keys().isdisjoint(("command", "path")) for item in items)


def _explain(name: str, value: object, reason: str) -> str:
    # Only a short value is quoted: a long one may be a secret, and a nested one may be huge.
    shown = f" is {clip(repr(value), 40)}" if isinstance(value, str | int | float) and len(str(value)) < 20 else ""
    return f'"{name}" {reason}' if reason.startswith("has ") else f'"{name}"{shown}: {reason}'
