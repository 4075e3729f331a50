"""Writes transcripts as Claude Code does, and answers for a model that learns from them."""

import json
from itertools import count
from pathlib import Path

from exomemory.claude_code import transcript_folder
from tests import standin

_numbers = count()


def record(kind, content, day="2026-12-01", **fields):
    number = next(_numbers)
    stamps = {"uuid": f"u{number}", "timestamp": f"{day}T12:00:00.{number:06}"}
    return {"type": kind, "message": {"role": kind, "content": content}, **stamps, **fields}


def user(content, **fields):
    return record("user", content, **fields)


def claude_says(text, **fields):
    return record("assistant", [{"type": "text", "text": text}], **fields)


def tool(name, output="ok", *, given=None, is_error=False, **fields):
    """A call and its result."""
    call = {"type": "tool_use", "id": f"t{next(_numbers)}", "name": name, "input": given or {}}
    result = {"type": "tool_result", "tool_use_id": call["id"], "content": output, "is_error": is_error}
    return [record("assistant", [call]), user([result], **fields)]


def write(*records, session="talk", folder=None, to=None):
    """Add to a conversation that began in `folder`. A text stands for a turn of the user's."""
    folder = folder or Path.cwd()
    path = to or transcript_folder(folder) / f"{session}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", encoding="utf-8") as file:
        for each in records:
            line = (user(each) if isinstance(each, str) else each) | {"cwd": str(folder), "sessionId": session}
            file.write(json.dumps(line, ensure_ascii=False) + "\n")
    return path


def lesson(quote, text=None, kind="preference", **fields):
    return {"quote": quote, "text": text or quote, "kind": kind, **fields}


def learns(*lessons, otherwise=standin.indifferent):
    """A model that gives these lessons whatever passages it is shown."""
    return lambda data: {"memories": list(lessons)} if "passages" in data else otherwise(data)
