"""A memory's fields as another program or a person wrote them, checked and made into a Note."""

import datetime
import re
import unicodedata
from collections.abc import Mapping
from functools import lru_cache
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from exomemory.limits import NOTE_CHARS
from exomemory.memory import JudgedBy, Kind, Origin, Status
from exomemory.note import Note
from exomemory.text.dates import parse_date, split_date
from exomemory.text.normalise import clean, clip

TEXT_KEYS = ("text", "memory", "content")
_ID = re.compile(r"[A-Za-z0-9_-]{1,64}")
_KIND_OF_TYPE = {"episodic": Kind.EPISODE, "procedural": Kind.PREFERENCE}  # semantic is either of two kinds
_MOST_REFS = 2**31  # fits every integer column


class BadRecord(ValueError):
    """A record cannot be used. The message says why."""


def _date(value: object) -> datetime.date:
    text = str(value).strip() if isinstance(value, str | int) else ""
    if day := parse_date(text) or split_date(text)[0]:  # the second says why the first found none
        return day
    raise ValueError("not a date; write YYYY-MM-DD")


def _word(value: object) -> object:
    return unicodedata.normalize("NFKC", value).strip().lower() if isinstance(value, str) else value


def _number(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("should be a number")
    return _word(value)


def _words(value: object) -> object:
    items = re.split("[,、;]", value) if isinstance(value, str) else value
    if not isinstance(items, list):
        return items
    cleaned = (clean(item) if isinstance(item, str) else item for item in items)
    return [item for item in cleaned if item not in ("", None)]


_Date = Annotated[datetime.date, BeforeValidator(_date)]
_Words = Annotated[tuple[str, ...], BeforeValidator(_words)]


class _Record(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, str_max_length=NOTE_CHARS)

    text: Annotated[str, Field(strict=True)]
    title: str | None = None
    kind: Annotated[Kind, BeforeValidator(_word)] | None = None
    importance: Annotated[int, Field(ge=1, le=10), BeforeValidator(_number)] | None = None
    date: _Date | None = None
    tags: _Words = ()
    pinned: Annotated[bool, BeforeValidator(_word)] = False
    source: str | None = None
    summary: str = ""
    project: str | None = None
    id: Any = None
    refs: Annotated[int, Field(ge=0, lt=_MOST_REFS), BeforeValidator(_number)] = 0
    last_ref: _Date | None = None
    status: Annotated[Status, BeforeValidator(_word)] = Status.ACTIVE
    replaced_by: Any = None
    judged_by: Annotated[JudgedBy, BeforeValidator(_word)] | None = None
    keywords: _Words = ()
    fixed: _Words | None = None
    derived: Annotated[bool, BeforeValidator(_word)] = False
    files: _Words = ()
    cues: Annotated[
        tuple[str, ...], BeforeValidator(lambda cues: _words([cues] if isinstance(cues, str) else cues))
    ] = ()
    expires: _Date | None = None
    origin: Annotated[Origin, BeforeValidator(_word)] = Origin.OWN
    quote: str = ""


_FIELDS = frozenset(_Record.model_fields) | {"type"}
_DEFAULTS: dict[str, object] = {
    name: [] if field.default == () else field.default for name, field in _Record.model_fields.items()
} | {"type": None}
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


def _with_other_tools_keys(record: Mapping[str, Any]) -> dict[str, Any]:
    fields = {field_name(key): value for key, value in record.items()} | dict(record)
    if (key := text_key(record)) in record:
        fields["text"] = record[key]
    made = (value for key, value in record.items() if key.lower().replace("_", "") in ("createdat", "created"))
    if not fields.get("date") and (day := next((parse_date(value) for value in made if isinstance(value, str)), None)):
        fields["date"] = day.isoformat()
    return fields


def to_note(record: Mapping[str, Any]) -> Note:
    """Raises BadRecord. A null or empty value is one that was not said, and unknown fields are passed over."""
    if not record.keys() <= _FIELDS:
        record = _with_other_tools_keys(record)
    said = {}
    for name, value in record.items():
        if isinstance(value, str):
            value = clean(value) or None
        # Most of an export's values are defaults, which need no checking.
        if value is not None and value != _DEFAULTS.get(name, value):
            said[name] = value
    if "text" not in said:
        raise BadRecord('"text" is empty' if "text" in record else 'the record has no "text"')
    try:
        fields = _Record.model_validate(said).__dict__
    except ValidationError as error:
        raise BadRecord(_explain(error)) from error
    if fields["kind"] is None and isinstance(said.get("type"), str):
        fields["kind"] = _KIND_OF_TYPE.get(said["type"].lower())
    for name in ("id", "replaced_by"):
        if (value := fields[name]) is not None:
            fields[name] = str(value) if type(value) in (str, int) and _ID.fullmatch(str(value)) else None
    return Note(scoped="project" in record, **fields)


def _explain(error: ValidationError) -> str:
    faults = []
    for fault in error.errors()[:3]:
        name, value = fault["loc"][0], fault["input"]
        if fault["type"] == "string_too_long":
            faults.append(f'"{name}" has {len(value):,} characters and the limit is {NOTE_CHARS:,}; split it')
            continue
        # Only a short value is quoted: a long one may be a secret, and a nested one may be huge.
        shown = f" is {clip(repr(value), 40)}" if isinstance(value, str | int | float) and len(str(value)) < 20 else ""
        reason = fault["msg"].removeprefix("Value error, ").removeprefix("Input ")
        faults.append(f'"{name}"{shown}: {reason}')
    return "; ".join(faults)
