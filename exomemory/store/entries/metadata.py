"""The HTML comment that holds an entry's metadata: `<!-- refs: 2 | last_ref: 2026-03-05 | id: … -->`."""

import re
import zlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date
from typing import Any

from exomemory.memory import JudgedBy, Kind, Memory, Origin, Status
from exomemory.text.dates import parse_date
from exomemory.trigger import BadTrigger, Trigger

ID = re.compile(r"[A-Za-z0-9_-]{1,64}")
_NO_DATE = "never"
_UNSAFE = re.compile(r"[%|<>,\x00-\x1f\x7f\x85\u2028\u2029\ud800-\udfff]|^\s|\s$")
_ESCAPES = re.compile(r"(?:%[0-9A-F]{2})+")
_RESTORED = re.compile(r"restored: (\d{1,9})")
_ABOUT = re.compile(r"([0-9a-f]{6})-([0-9a-f]{6})")
_OUTDATED = "outdated summary: "
_NUMBER = re.compile(r"\d+")
_GUESS = re.compile(r"rules \((\w+) (\d{1,2})\)")


def written_id(comment: str) -> str | None:
    found = re.search(r"(?i)(?:\||<!--)[ \t]*id[ \t]*[:：][ \t]*([a-z0-9_-]{1,64}?)[ \t\r]*(?:\||-->|$)", comment)
    return found[1] if found else None


def _quote(value: str) -> str:
    return _UNSAFE.sub(lambda unsafe: "".join(f"%{byte:02X}" for byte in unsafe[0].encode(errors="replace")), value)


def _unquote(value: str) -> str:
    if "%" not in value:
        return value
    return _ESCAPES.sub(lambda run: bytes.fromhex(run[0].replace("%", "")).decode("utf-8", "replace"), value)


def _items(value: str) -> tuple[str, ...]:
    return tuple(_unquote(item.strip()) for item in value.split(",") if item.strip())


def _whole(low: int, high: int) -> Callable[[str], int]:
    def parse(value: str) -> int:
        if not low <= int(value) <= high:
            raise ValueError(value)
        return int(value)

    return parse


def _date(value: str) -> date | None:
    day = parse_date(value)
    if day is None and value.lower() not in (_NO_DATE, "", "-"):
        raise ValueError(value)
    return day


def _id(value: str) -> str:
    if not ID.fullmatch(value):
        raise ValueError(value)
    return value


def _flag(value: str) -> bool:
    return ("no", "yes", "false", "true").index(value.lower()) % 2 == 1


# Key in the comment: the field of Memory, how to read it, and what to say when that fails.
_KEYS: dict[str, tuple[str, Callable[[str], Any], str]] = {
    "refs": ("refs", _whole(0, 10**9), "a whole number"),
    "last_ref": ("last_ref", _date, "a date"),
    "id": ("id", _id, "letters and digits"),
    "importance": ("importance", _whole(1, 10), "a number from 1 to 10"),
    "by": ("judged_by", lambda value: JudgedBy(value.lower().partition(" ")[0]), f"one of {', '.join(JudgedBy)}"),
    "seq": ("seq", _whole(0, 10**12), "a whole number"),
    "kind": ("kind", lambda value: Kind(value.lower()), f"one of {', '.join(Kind)}"),
    "status": ("status", lambda value: Status(value.lower()), f"one of {', '.join(Status)}"),
    "replaced_by": ("replaced_by", _id, "an id"),
    "date": ("date", _date, "a date"),
    "title": ("title", _unquote, ""),
    "project": ("project", lambda value: _unquote(value) or None, ""),
    "pinned": ("pinned", _flag, "yes or no"),
    "derived": ("derived", _flag, "yes or no"),
    "tags": ("tags", _items, ""),
    "keywords": ("keywords", _items, ""),
    "summary": ("summary", _unquote, ""),
    "source": ("source", _unquote, ""),
    "set": ("fixed", _items, ""),
    "files": ("files", _items, ""),
    "cues": ("cues", _items, ""),
    "expires": ("expires", _date, "a date"),
    "origin": ("origin", lambda value: Origin(value.lower()), f"one of {', '.join(Origin)}"),
    "quote": ("quote", _unquote, ""),
    "muted": ("muted", _flag, "yes or no"),
    "finished": ("finished", _flag, "yes or no"),
    "judged_text": ("judged_text", _unquote, ""),
}
_OPTIONAL = (
    *("seq", "project", "pinned", "derived", "tags", "keywords", "summary", "source", "set", "files"),
    *("cues", "expires", "origin", "quote", "muted", "finished", "judged_text"),
)


class Metadata:
    """A comment, read. What is not a field of Memory is kept in `unknown`, to be written back."""

    def __init__(self, comment: str) -> None:
        self.fields: dict[str, Any] = {}
        self.unknown: list[str] = []
        self.faults: list[str] = []
        self.guess: tuple[str, int] | None = None
        self._about: tuple[str, ...] = ()  # checksums of the content that was summarised, and of the summary
        self._judged_triggers = _sum("")  # the checksum of the triggers as a judge left them
        inside, closed, _ = comment.removeprefix("<!--").partition("-->")
        if comment and not closed:
            self.faults.append("the metadata comment is not closed with -->")
        for part in inside.split("|"):
            if part := part.strip():
                self._read(part)

    def _read(self, part: str) -> None:
        key, _, value = re.sub("^([^:：]*)：", r"\1:", part).partition(":") if "：" in part else part.partition(":")
        key, value = key.strip().lower().replace("-", "_").replace(" ", "_"), value.strip()
        if key == "about" and (about := _ABOUT.fullmatch(value)):
            self._about = about.groups()
            return
        if key in ("triggers", "trigger"):
            self._read_triggers(value)
            return
        if key == "judged_triggers":
            self._judged_triggers = value
            return
        if key not in _KEYS:
            self.unknown.append(part)
            if not value:
                self.faults.append(f"metadata {part!r} is not `key: value`; it is kept, and ignored")
            return
        name, parse, expected = _KEYS[key]
        try:
            self.fields[name] = parse(value)
        except ValueError:
            self.unknown.append(f"unreadable {key}: {value}")
            self.faults.append(f"metadata {key} is {value!r}, not {expected}; it is kept, and ignored")
        if key == "by" and (guess := _GUESS.fullmatch(value)):
            self.guess = guess[1], int(guess[2])

    def _read_triggers(self, value: str) -> None:
        """They add to those read so far: a sync by 0.4.0 leaves the key twice if both machines changed it."""
        for written in filter(None, map(str.strip, re.split(r"[,、，](?![^{}]*\})", value))):  # but not in `{a,b}`
            try:
                triggers = (*self.fields.get("triggers", ()), Trigger.read(written, _unquote))
                self.fields["triggers"] = tuple(dict.fromkeys(triggers))
            except BadTrigger as error:
                self.unknown.append(f"unreadable trigger: {written}")
                self.faults.append(f"metadata triggers: {error}; it is kept, and ignored")

    @property
    def triggers_were_edited(self) -> bool:
        """Whether a person has typed, changed or deleted a trigger, so that they are no longer a judge's."""
        return _sum(_written_triggers(self.fields.get("triggers", ()))) != self._judged_triggers

    def without_outdated(self, memory: Memory, is_edited: Callable[[], bool]) -> Memory:
        """`memory` without a summary and cues that were written for an earlier text. The summary goes to `unknown`.

        Where the comment does not say which text that was, a summary is outdated if the entry `is_edited` and no
        longer has one of its numbers.
        """
        summary = memory.own_summary
        if self._about:
            if self._about[0] == _sum(memory.content):
                return memory
            if self._about[1] != _sum(summary):
                return replace(memory, cues=())  # the summary was edited along with the text
        elif (
            set(_NUMBER.findall(summary)) <= set(_NUMBER.findall(memory.content) if summary else ()) or not is_edited()
        ):
            return memory
        if summary:
            self.unknown = [part for part in self.unknown if not part.startswith(_OUTDATED)]
            self.unknown.append(_OUTDATED + _quote(summary))
        return undescribed(memory)


def undescribed(memory: Memory) -> Memory:
    """`memory` without what was written about its text."""
    fixed = tuple(name for name in memory.fixed if name != "summary")
    triggers = memory.triggers if "triggers" in fixed else ()
    return replace(memory, summary="", cues=(), fixed=fixed, triggers=triggers, finished=False)


def outdated_summary(parts: Sequence[str]) -> str:
    return next((_unquote(part.removeprefix(_OUTDATED)) for part in parts if part.startswith(_OUTDATED)), "")


def _sum(text: str) -> str:
    return f"{zlib.crc32(''.join(text.split()).encode('utf-8', 'surrogatepass')):08x}"[:6]


def join(versions: list[str]) -> str:
    """One comment for the versions that a git merge left: all their keys, with the values of the one used last."""
    if len(versions) == 1:
        return versions[0]

    def use(comment: str) -> tuple[bool, date, int]:
        fields = Metadata(comment).fields
        return "id" in fields, fields.get("last_ref") or date.min, fields.get("refs", 0)

    insides = (comment.removeprefix("<!--").removesuffix("-->") for comment in sorted(versions, key=use))
    parts = {part.partition(":")[0].strip(): part.strip() for inside in insides for part in inside.split("|")}
    return f"<!-- {' | '.join(parts.values())} -->"


def restorations(parts: Sequence[str]) -> int:
    """How often an entry has come back from the archive. After a git merge, this shows which copy is newer."""
    return max((int(found[1]) for part in parts if (found := _RESTORED.fullmatch(part))), default=0)


def restored_again(parts: list[str]) -> list[str]:
    return [*(part for part in parts if not _RESTORED.fullmatch(part)), f"restored: {restorations(parts) + 1}"]


def with_latest_restoration(parts: Sequence[str]) -> list[str]:
    latest = f"restored: {restorations(parts)}"
    return [part for part in parts if part == latest or not _RESTORED.fullmatch(part)]


def _format(value: object) -> str:
    if isinstance(value, tuple):
        return ", ".join(map(_quote, value))
    return "yes" if value is True else _quote(str(value))


def _written_triggers(triggers: Sequence[Trigger]) -> str:
    def quote(text: str) -> str:
        return re.sub("[;`{}、，]", lambda mark: "%" + mark[0].encode().hex("%").upper(), _quote(text))

    return ", ".join(trigger.written(quote) for trigger in triggers)


def render(memory: Memory, also: tuple[str, ...] = (), unknown: list[str] | None = None) -> str:
    """The comment for `memory`. `also` names the keys that its heading and its file do not already tell."""
    # The rules' guess is written down, so that a hand edit of either value is known for the user's own.
    by = f"rules ({memory.kind} {memory.importance})" if memory.judged_by is JudgedBy.RULES else memory.judged_by
    parts = [
        f"refs: {memory.refs} | last_ref: {memory.last_ref or _NO_DATE} | id: {memory.id}",
        f"importance: {memory.importance} | by: {by}",
    ]
    for key in (*also, *_OPTIONAL):
        value = memory.own_summary if key == "summary" else getattr(memory, _KEYS[key][0])
        if value and value is not Origin.OWN:
            parts.append(f"{key}: {_format(value)}")
    if triggers := _written_triggers(memory.triggers):
        parts.append(f"triggers: {triggers}")
        if "triggers" not in memory.fixed:
            parts.append(f"judged_triggers: {_sum(triggers)}")
    if memory.own_summary or memory.cues or (memory.triggers and "triggers" not in memory.fixed):
        parts.append(f"about: {_sum(memory.content)}-{_sum(memory.own_summary)}")
    return f"<!-- {' | '.join(parts + (unknown or []))} -->"
