"""Reads a transcript, and keeps only the user's turns and a little of Claude's prose."""

from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from pathlib import Path
from typing import Any

from exomemory.claude_code import as_object
from exomemory.text.normalise import clip, digest
from exomemory.transcripts import words
from exomemory.transcripts.conversation import Conversation, Turn
from exomemory.transcripts.lines import records

# People say what they want before a paste or after it.
_HEAD_CHARS, _TAIL_CHARS = 1400, 600
# A short turn ("yes, the second one") needs the options that it answers. A longer one explains itself.
_SHORT_BYTES, _LEAD_CHARS, _LONG_TURN_LEAD_CHARS = 200, 500, 150
_REPORTS, _REPORT_CHARS = 3, 400  # Claude ends a piece of work by saying what it did, the outcome first
_EDITING_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_WORK_CALLS = 3  # of other tools in one turn; fewer only look something up
_SESSION_CHARS = 80
_BOOKKEEPING = (
    *("system", "summary", "progress", "mode", "permission-mode", "last-prompt", "ai-title", "custom-title", "tag"),
    *("agent-name", "pr-link", "file-history-snapshot", "tools-used", "cost-state", "atis-latch"),
    *("api-request", "api-request-shape", "api-request-route", "api-request-blob", "call-started"),
)


@dataclass
class Transcript:
    conversation: Conversation
    skipped: Counter[str] = field(default_factory=Counter)  # lines, by what is wrong with them
    has_prompts: bool = False  # commands count, though they may hold no words of the user's
    has_replies: bool = False


def read(path: Path) -> Transcript:
    """Raises OSError if `path` cannot be read."""
    reader = _Reader(path.stem, date.fromtimestamp(path.stat().st_mtime))
    for record in records(path, reader.found.skipped):
        reader.take(record)
    return reader.finish()


class _Reader:
    def __init__(self, session: str, day: date) -> None:
        self.found = Transcript(Conversation(session, day))
        self._turns: dict[str, Turn] = {}
        self._queued: dict[str, str] = {}  # by its text, the id of each turn that is so far only in the queue
        self._tools: dict[str, str] = {}  # by call id, the names of those that have no result yet
        self._saving: dict[str, str] = {}  # by call id, the texts that Claude is giving to `remember`
        self._reports: list[str] = []
        self._prose, self._work = "", 0  # Claude's, since the last prompt

    def take(self, record: dict[str, Any]) -> None:
        kind = record.get("type")
        if kind in _BOOKKEEPING or record.get("isSidechain") or record.get("isCompactSummary"):
            return
        content = as_object(record.get("message")).get("content")
        if record.get("isMeta"):
            self._disown(content)
        elif kind == "assistant":
            self._reply(record, content)
        elif kind == "user":
            self._results(record, content)
            self._prompt(record, content, record)
        elif kind == "attachment":
            attached = as_object(record.get("attachment"))
            if attached.get("type") == "queued_command":
                self._prompt(record, attached.get("prompt"), attached)
        elif kind == "queue-operation":
            text = words.typed(record.get("content")) if record.get("operation") == "enqueue" else ""
            if text and not words.is_command(text):
                self._queued[text] = self._add(record, text, self._prose)
        else:
            self.found.skipped["unknown type"] += 1

    def _prompt(self, record: dict[str, Any], content: object, sender: dict[str, Any]) -> None:
        if not words.texts(content):
            return
        is_human = as_object(sender.get("origin")).get("kind", "human") == "human"
        if sender.get("isMeta") or not is_human or sender.get("commandMode", "prompt") != "prompt":
            self._disown(content)
            return
        self.found.has_prompts = True
        if (text := words.typed(content)) and not self._queued.pop(text, ""):
            self._add(record, text, self._prose)
        if sender is record:  # what is typed while Claude works does not end that work
            self._end_work()

    def _disown(self, content: object) -> None:
        """The queue does not say who wrote a text. Its delivery does, and this one was not the user's."""
        if self._queued:
            self._turns.pop(self._queued.pop(words.typed(content), ""), None)

    def _results(self, record: dict[str, Any], content: object) -> None:
        for result in words.blocks(content, "tool_result"):
            call = str(result.get("tool_use_id"))
            tool, saved = self._tools.pop(call, ""), self._saving.pop(call, "")
            if not result.get("is_error"):
                if tool in _EDITING_TOOLS:  # one edit is enough to count as work
                    self._work += _WORK_CALLS
                elif "exomemory" not in tool:
                    self._work += 1
                if saved and self._turns:
                    last = next(reversed(self._turns.values()))
                    self._turns[last.id] = replace(last, saved=(*last.saved, words.excerpt(saved, _HEAD_CHARS, 0)))
            # Another MCP server writes its errors itself, and so could pass one off as the user's refusal.
            is_foreign = tool.startswith("mcp__") and "exomemory" not in tool
            if not is_foreign and (reason := words.refusal_reason(result)):
                self._add(record, reason, self._prose)
            if tool in ("", "AskUserQuestion"):  # any other tool could return a field of that name
                for question, answer in words.answers(record).items():
                    self._add(record, answer, question)

    def _reply(self, record: dict[str, Any], content: object) -> None:
        self.found.has_replies = True
        if record.get("isApiErrorMessage") or as_object(record.get("message")).get("model") == "<synthetic>":
            return
        self._prose = "\n".join(words.texts(content)).strip() or self._prose
        for call in words.blocks(content, "tool_use"):
            key, tool, text = str(call.get("id")), str(call.get("name")), as_object(call.get("input")).get("text")
            self._tools[key] = tool
            if "exomemory" in tool and tool.endswith(("__remember", "__update")) and isinstance(text, str):
                self._saving[key] = text

    def _add(self, record: dict[str, Any], text: str, lead: str) -> str:
        """The new turn's id. A resumed conversation repeats earlier lines with their times, so they get the same."""
        key, so_far = digest(record.get("timestamp") or record.get("uuid"), text), self.found.conversation
        session = record.get("sessionId")
        session = clip(session, _SESSION_CHARS) if isinstance(session, str) and session else so_far.session
        day = _day(record.get("timestamp")) or so_far.date
        self.found.conversation, self.found.has_prompts = Conversation(session, day), True
        room = _LEAD_CHARS if len(text.encode(errors="replace")) <= _SHORT_BYTES else _LONG_TURN_LEAD_CHARS
        text, lead = words.excerpt(text, _HEAD_CHARS, _TAIL_CHARS), words.excerpt(lead, 0, room)
        if text:
            self._turns.setdefault(key, Turn(key, session, day, text, lead))
        return key

    def _end_work(self) -> None:
        if self._work >= _WORK_CALLS and self._prose:
            report = words.excerpt(self._prose, _REPORT_CHARS, 0)
            if report not in self._reports:
                self._reports.append(report)
            del self._reports[1 : 1 - _REPORTS]  # the first says what the work was, and the last how it ended
        self._prose, self._work = "", 0

    def finish(self) -> Transcript:
        self._end_work()
        turns, reports = tuple(self._turns.values()), tuple(self._reports)
        return replace(self.found, conversation=replace(self.found.conversation, turns=turns, reports=reports))


def _day(timestamp: object) -> date | None:
    """The user's own date at that time."""
    try:
        return datetime.fromisoformat(str(timestamp)).astimezone().date()
    except (ValueError, OverflowError, OSError):
        return None
