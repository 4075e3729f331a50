"""Reads a model's reply to any step. An entry that does not fit the schema costs only itself."""

import json
from collections.abc import Mapping
from functools import cache
from typing import Any

from pydantic import TypeAdapter, ValidationError, create_model

from exomemory.judge.protocol import JudgeError, Shape, Task, V
from exomemory.reasons import because
from exomemory.text.normalise import clean
from exomemory.text.secrets import mask


@cache
def adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def schema(task: Task[Any, Any]) -> dict[str, Any]:
    """The reply's JSON schema. It asks for every field, though a reply may leave out one that has a default."""
    lists: dict[str, Any] = {name: (list[entry], ...) for name, entry in task.reply.items()}  # type: ignore[valid-type]
    whole: dict[str, Any] = create_model("Reply", **lists).model_json_schema()
    for part in (whole, *whole["$defs"].values()):
        for notes in (part, *part.get("properties", {}).values()):
            for name in ("title", "description", "default"):  # they would only cost tokens
                notes.pop(name, None)
        if "properties" in part:
            part["required"] = list(part["properties"])
    return whole


def in_words(schema: Mapping[str, Any]) -> str:
    """What to add to the prompt where the provider may not enforce a schema."""
    return f"\n\nReply with one JSON object and nothing else. It must fit this JSON schema:\n{json.dumps(schema)}"


def verdicts(task: Task[Any, V], text: str, shape: Shape) -> dict[str, V]:
    """The verdicts in a reply, by question key. Raises JudgeError if nothing of it can be used."""
    reply = _lists(task, text)
    entries: dict[str, list[Any]] = {name: [] for name in task.reply}
    damaged, fault = [], ""
    for name, entry in task.reply.items():
        for number, item in enumerate(reply[name]):
            try:
                entries[name].append(adapter(entry).validate_python(_tidy(item, _choices(entry))))
            except ValidationError as cause:
                first = cause.errors(include_input=False)[0]  # never the reply's own words: the message is stored
                fault = fault or f"{'.'.join(map(str, (name, number, *first['loc'])))}: {first['msg']}"
                damaged.append(json.dumps(item))
    found = task.read(entries, shape, damaged)
    if fault and not found:
        raise _invalid(fault)
    return found


def _lists(task: Task[Any, Any], text: str) -> dict[str, Any]:
    try:
        reply = adapter(dict[str, Any]).validate_json(text)
    except ValidationError as cause:
        broken = cause.errors()[0]["type"] == "json_invalid"
        raise _invalid(
            "empty" if not text.strip() else "it is not complete JSON" if broken else "not an object"
        ) from cause
    for name in task.reply:
        if not isinstance(reply.get(name), list):
            raise _invalid(f"{name}: a list is required")
    return dict(reply)


def _invalid(detail: str) -> JudgeError:
    return JudgeError("invalid_reply", because("reply_invalid", fault=detail))


@cache
def _choices(entry: type) -> frozenset[str]:
    """The fields that take one of a few words, whose letter case the API does not guarantee."""
    properties: Mapping[str, Any] = adapter(entry).json_schema()["properties"]
    return frozenset(name for name, field in properties.items() if "enum" in field or "$ref" in field)


def _tidy(value: Any, choices: frozenset[str] = frozenset()) -> Any:
    """An entry with no secret in its strings. A null is a field that was left out."""
    if isinstance(value, dict):
        return {
            name: item.strip().lower() if name in choices and isinstance(item, str) else _tidy(item)
            for name, item in value.items()
            if item is not None
        }
    if isinstance(value, list):
        return [_tidy(item) for item in value]
    return mask(clean(value)).text if isinstance(value, str) else value
