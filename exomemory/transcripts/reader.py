"""Reads a transcript for `learn`: the user's turns and a little of Claude's prose, masked, with long texts cut."""

import datetime
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from exomemory.claude_code import as_object
from exomemory.text.normalise import clip, digest
from exomemory.transcripts import words
from exomemory.transcripts.excerpts import asked_secrets, excerpt, without
from exomemory.transcripts.lines import CODEX_START, Record, content_of, records, text_of, time_of

# People say what they want before a paste or after it.
_HEAD_CHARS, _TAIL_CHARS = 1400, 600
# A short turn ("yes, the second one") needs the options that it answers. A longer one explains itself.
_SHORT_BYTES, _LEAD_CHARS, _LONG_TURN_LEAD_CHARS = 200, 500, 150
# Claude ends a piece of work by saying what it did, the outcome first and what is left last.
_REPORTS, _REPORT_CHARS, _LAST_REPORT_TAIL_CHARS = 3, 400, 300
_REQUEST_CHARS = 200
_WORK_CALLS = 3  # of tools that do not edit, in one turn; fewer only look something up
_CLOSING_BYTES = 40  # a shorter reply that did no work is only a courtesy
_SESSION_CHARS = 80
_OWN_TOOL = re.compile(r"mcp__(?:plugin_exomemory_memory|exomemory)__(\w+)")
_BOOKKEEPING = (
    *("system", "summary", "progress", "mode", "permission-mode", "last-prompt", "ai-title", "custom-title", "tag"),
    *("agent-name", "pr-link", "file-history-snapshot", "tools-used", "cost-state", "atis-latch"),
    *("api-request", "api-request-shape", "api-request-route", "api-request-blob", "call-started"),
)


@dataclass(frozen=True)
class Turn:
    id: str
    session: str
    date: datetime.date
    text: str  # the user's own words
    lead: str = ""  # the end of what Claude had said just before
    saved: tuple[str, ...] = ()  # what Claude saved with `remember` on hearing it; no judge is shown this
    unsure: bool = False  # a refusal that the transcript does not tell apart from a command's output


@dataclass(frozen=True)
class Conversation:
    session: str  # Claude Code's id for it, which `claude --resume` takes
    date: datetime.date  # of its last turn or report
    turns: tuple[Turn, ...] = ()
    reports: tuple[str, ...] = ()  # what Claude said on finishing real work: the first, the last few, its last words
    request: str = ""  # how the user's turn began that led to the first of those
    rewound: tuple[str, ...] = ()  # the turns that the user took back; no judge is shown these


@dataclass
class Transcript:
    conversation: Conversation
    skipped: Counter[str] = field(default_factory=Counter)  # lines, by what is wrong with them
    has_prompts: bool = False  # anyone's; commands count, though they may hold no words of the user's
    has_replies: bool = False
    is_codex: bool = False
    withheld: list[float] = field(default_factory=list)  # the times of the turns that were left out for their time


def read(path: Path, may_read: Callable[[float], bool] = lambda time: True) -> Transcript:
    """What was said at the Unix times that `may_read` allows, and was not rewound. Raises OSError."""
    reader = _Reader(path.stem, datetime.datetime.fromtimestamp(path.stat().st_mtime).astimezone(), may_read)
    for record in records(path, reader.found.skipped):
        reader.take(record)
    return reader.finish()


class _Branches:
    """Which lines were abandoned. Rewinding deletes nothing: the next prompt gets the same parent as an earlier one."""

    def __init__(self) -> None:
        self._parents: dict[str, str] = {}
        self._prompts: dict[str, str] = {}  # by parent, the latest prompt
        self._rewound: set[str] = set()
        self.line = ""  # the id of the latest line that has one

    def take(self, record: Record) -> None:
        if not (line := text_of(record, "uuid")):
            return
        parent = text_of(record, "parentUuid")
        is_new, self.line = line not in self._parents, line  # a resumed conversation may repeat earlier lines
        self._parents.setdefault(line, parent or text_of(record, "logicalParentUuid"))
        if is_new and parent and words.starts_turn(record):
            self._rewound.add(self._prompts.get(parent, ""))
            self._prompts[parent] = line

    def abandoned(self) -> set[str]:
        found = self._rewound - {""}
        for line, parent in self._parents.items():  # a parent is written before its children
            if parent in found:
                found.add(line)
        return found


class _Report(NamedTuple):
    line: str
    day: datetime.date
    request: str
    text: str
    is_work: bool


class _Reader:
    def __init__(self, session: str, changed: datetime.datetime, may_read: Callable[[float], bool]) -> None:
        self.found = Transcript(Conversation(session, changed.date()))
        self._session, self._time, self._may_read = session, changed, may_read  # of the latest line that has them
        self._branches = _Branches()
        self._turns: dict[str, Turn] = {}
        self._lines: dict[str, str] = {}  # by a turn's id, the line that holds it
        self._queued: dict[str, str] = {}  # by its text, the id of each turn that is so far only in the queue
        self._tools: dict[str, str] = {}  # by call id, the names of those that have no result yet
        self._saving: dict[str, str] = {}  # by call id, the texts that Claude is giving to `remember`
        self._reports: list[_Report] = []
        self._secrets: set[str] = set()  # what the user gave when Claude asked for one; Claude may repeat it
        self._prose, self._prose_line, self._prose_day = "", "", changed.date()  # Claude's, since the last prompt
        self._work, self._request = 0, ""
        self._is_scripted = False  # the work under way answers a script
        self._is_readable_reply = True  # neither Claude's prose nor what it answers is of a time that may not be read
        self._records_deliveries = False

    def take(self, record: Record) -> None:
        kind = record.get("type")
        if record.get("isSidechain"):
            return
        self._branches.take(record)
        if kind in _BOOKKEEPING or record.get("isCompactSummary"):
            return
        self._time = time_of(record) or self._time
        self._session = clip(text_of(record, "sessionId"), _SESSION_CHARS) or self._session
        self._records_deliveries |= "origin" in record or words.is_scripted(record)
        content, attached = content_of(record), as_object(record.get("attachment"))
        if kind == "assistant":
            self._reply(record, content)
        elif kind == "user":
            self._results(record, content)
            self._prompt(record, content, record)
        elif kind == "attachment":
            if attached.get("type") == "queued_command":
                self._prompt(record, attached.get("prompt"), {"entrypoint": record.get("entrypoint")} | attached)
        elif kind == "queue-operation":
            self._queue(record)
        elif kind == CODEX_START:
            self.found.is_codex = True
        else:
            self.found.skipped["unknown type"] += 1

    def _queue(self, record: Record) -> None:
        """What is typed while Claude works. Some releases record it nowhere else."""
        text = words.typed(record.get("content"))
        if record.get("operation") == "popAll":  # the user took it back to edit it
            self._turns.pop(self._queued.pop(text, ""), None)
        elif record.get("operation") == "enqueue" and text and not words.is_command(text):
            self._queued[text] = self._add(record, text, self._prose)

    def _prompt(self, record: Record, content: object, sender: Record) -> None:
        if not words.texts(content):
            return
        self.found.has_prompts |= not sender.get("isMeta")
        text, is_users = words.typed(content), words.is_from_user(sender)
        queued = self._queued.pop(text, "")
        if not is_users:  # the queue does not say who wrote a text, but its delivery does
            self._turns.pop(queued, None)
        elif queued:
            self._lines[queued] = self._branches.line
        elif text:
            self._add(record, text, self._prose)
        if sender is record and not record.get("isMeta") and (is_users or "origin" not in record):
            self._end_work()  # neither a notification nor what is typed while Claude works ends that work
            self._is_scripted = not is_users and words.is_scripted(record)
            self._is_readable_reply = self._is_readable()
            self._request = (text if is_users and self._is_readable_reply else "") or self._request

    def _results(self, record: Record, content: object) -> None:
        for result in words.blocks(content, "tool_result"):
            call = str(result.get("tool_use_id"))
            tool, saved = self._tools.pop(call, ""), self._saving.pop(call, "")
            if not result.get("is_error"):
                self._work += _WORK_CALLS if tool in words.EDITING_TOOLS else not _OWN_TOOL.fullmatch(tool)
                if saved and self._turns:
                    last = next(reversed(self._turns.values()))
                    self._turns[last.id] = replace(last, saved=(*last.saved, excerpt(saved, _HEAD_CHARS, 0)))
            if self._is_scripted:  # a script can refuse and answer too
                continue
            # Older releases do not mark a real refusal. A command's is the commonest, and is seldom an imitation.
            is_real = words.is_real_refusal(record, tool)
            if (is_real or tool == "Bash") and (reason := words.refusal_reason(result)):
                self._add(record, reason, self._prose, unsure=not is_real)
            for question, answer in words.answers(record, tool).items():
                self._add(record, answer, question)

    def _reply(self, record: Record, content: object) -> None:
        self.found.has_replies = True
        if prose := words.prose(record):
            self._prose, self._prose_line, self._prose_day = prose, self._branches.line, self._time.date()
            self._is_readable_reply &= self._is_readable()
        for call in words.blocks(content, "tool_use"):
            key, tool, text = str(call.get("id")), str(call.get("name")), as_object(call.get("input")).get("text")
            self._tools[key] = tool
            if (own := _OWN_TOOL.fullmatch(tool)) and own[1] in ("remember", "update") and isinstance(text, str):
                self._saving[key] = text

    def _is_readable(self) -> bool:
        return self._may_read(self._time.timestamp())

    def _add(self, record: Record, text: str, lead: str, *, unsure: bool = False) -> str:
        """The new turn's id. A resumed conversation repeats earlier lines with their times, so they get the same."""
        key = digest(record.get("timestamp") or record.get("uuid"), text)
        self.found.has_prompts = True
        self._secrets |= asked_secrets(lead, text)
        if not self._is_readable():
            self.found.withheld.append(self._time.timestamp())
            self._is_readable_reply = False
            return key
        room = _LEAD_CHARS if len(text.encode(errors="replace")) <= _SHORT_BYTES else _LONG_TURN_LEAD_CHARS
        if text := self._masked(text, _HEAD_CHARS, _TAIL_CHARS):
            lead = self._masked(lead, 0, room) if self._is_readable_reply else ""
            self._turns.setdefault(key, Turn(key, self._session, self._time.date(), text, lead, unsure=unsure))
            self._lines.setdefault(key, self._branches.line)
        return key

    def _end_work(self) -> None:
        if self._prose and self._is_readable_reply and not self._is_scripted:
            is_work = self._work >= _WORK_CALLS
            if is_work or len(self._prose.encode(errors="replace")) >= _CLOSING_BYTES:
                self._reports.append(_Report(self._prose_line, self._prose_day, self._request, self._prose, is_work))
        self._prose, self._work = "", 0

    def finish(self) -> Transcript:
        self._end_work()
        abandoned = self._branches.abandoned()
        undelivered = set(self._queued.values()) if self._records_deliveries else set()
        kept = (turn for key, turn in self._turns.items() if key not in undelivered)
        turns = tuple(turn for turn in kept if self._lines[turn.id] not in abandoned)
        replies = [each for each in self._reports if each.line not in abandoned]
        work = [each for each in replies if each.is_work]
        # The last reply may say what is left, though it did no work itself.
        reports = list({each.text: each for each in (*work, *replies[-1:]) if work}.values())
        del reports[1 : 1 - _REPORTS]
        told = tuple(
            self._masked(each.text, _REPORT_CHARS, _LAST_REPORT_TAIL_CHARS * (each is reports[-1])) for each in reports
        )
        day = max([*(turn.date for turn in turns[-1:]), *(each.day for each in reports)], default=self._time.date())
        request = self._masked(reports[0].request, _REQUEST_CHARS, 0) if reports else ""
        rewound = tuple(turn.text for turn in self._turns.values() if self._lines[turn.id] in abandoned)
        return replace(self.found, conversation=Conversation(self._session, day, turns, told, request, rewound))

    def _masked(self, text: str, head: int, tail: int) -> str:
        return excerpt(without(self._secrets, text), head, tail)
