"""What happened in a conversation, in order and as a stream: what its hooks would have been called for."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any, Literal, NamedTuple

from exomemory.claude_code import as_object
from exomemory.transcripts import words
from exomemory.transcripts.lines import Record, content_of, records, text_of, time_of


class Event(NamedTuple):
    """`result` follows the `call` of a tool that ran well, and `failure` one that ran and failed."""

    kind: Literal["prompt", "call", "result", "failure", "compaction"]
    time: datetime | None
    cwd: str
    text: str = ""  # a prompt's own words, or a failure's error; not masked
    tool: str = ""
    input: dict[str, Any] = {}  # noqa: RUF012 - a default of a tuple's field, which nobody changes


def events(path: Path, skipped: Counter[str] | None = None) -> Iterator[Event]:
    """Subagents' lines are left out, and so are those that a resumed conversation repeats. Raises OSError.

    A prompt that was rewound or came from a script counts here, since the hooks were called for it.
    """
    seen: set[str] = set()
    calls: dict[str, Event] = {}  # by id, those that have no result yet
    for record in records(path, skipped):
        key = text_of(record, "uuid")
        if record.get("isSidechain") or record.get("isCompactSummary") or (key and key in seen):
            continue
        seen.add(key)
        yield from _of_record(record, calls)


def _of_record(record: Record, calls: dict[str, Event]) -> Iterator[Event]:
    kind, content, cwd = record.get("type"), content_of(record), text_of(record, "cwd")
    attached = as_object(record.get("attachment"))
    if record.get("subtype") == "compact_boundary":
        yield Event("compaction", time_of(record), cwd)
    elif kind == "assistant":
        for call in words.blocks(content, "tool_use"):
            event = Event("call", time_of(record), cwd, "", str(call.get("name")), as_object(call.get("input")))
            calls[str(call.get("id"))] = event
            yield event
    elif kind == "user" or attached.get("type") == "queued_command":
        for result in words.blocks(content, "tool_result"):
            called = calls.pop(str(result.get("tool_use_id")), None)
            if called and not result.get("is_error"):
                yield called._replace(kind="result", time=time_of(record))
            elif called and not words.was_stopped(record, result):
                error = "\n".join(words.texts(result.get("content")))
                yield called._replace(kind="failure", time=time_of(record), text=error)
        sender = (attached or record) | {"entrypoint": ""}
        if words.is_from_user(sender) and (text := words.typed(attached.get("prompt", content))):
            yield Event("prompt", time_of(record), cwd, text)
