"""JSON records: one a line, in an array, or in an array inside an object.

`JsonFile` finds the records, so that each can be read, replaced or removed alone. `JsonLines` reads each as one memory,
of whose fields only `text` is required.
"""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

from exomemory.limits import IMPORT_NOTES, JSON_DEPTH, check_count
from exomemory.memory import DEFAULT_IMPORTANCE, Memory
from exomemory.note import Note
from exomemory.sources.formats.record import TEXT_KEYS, BadRecord, field_name, owner, text_key, to_note
from exomemory.sources.formats.source import Edit, Files, Outcome, Source, TextFile
from exomemory.text.context import context_line

_REMARKS = ("//", "#", "```")  # lines that a person, or a chat window, puts around JSON
_SKIP_REMARKS = r"(?>\s*+(?://|#|```)[^\r\n]*+)*+\s*+"
_ARRAY_START = re.compile(_SKIP_REMARKS + r'(\[)\s*+[{"\]]')
_STRING_OR_LAST_COMMA = re.compile(r'("(?>[^"\\]++|\\.)*+"?)|,(?=\s*+[}\]])')
_UP_TO_PUNCTUATION = re.compile(r'(?>[^"\[\]{},]++|"(?>[^"\\\n]++|\\.)*+"?)*+([\[\]{},]|\Z)')
_TEXT_MEMBER = re.compile(rf'(?i)\s{{0,200}}+"(?:{"|".join(TEXT_KEYS)})"\s*+:\s*+"')
_DECODER = json.JSONDecoder(strict=False)  # a raw tab in a string is no reason to refuse it

# A record that has these fields gets the merged memory's values for them. `source` always stays the record's own.
_FOLLOW_THE_TEXT = (
    "id",
    "kind",
    "type",
    "title",
    "date",
    "pinned",
    "judged_by",
    "keywords",
    "summary",
    "fixed",
    "derived",
    "files",
)


class Span(NamedTuple):
    start: int
    end: int
    line: int


class JsonFile:
    def __init__(self, file: TextFile) -> None:
        self.file = file
        wrapped = _wrapped_arrays(file.text)
        self._array, end = wrapped[0] if wrapped else (_array_start(file.text), len(file.text))
        self.spans = list(
            islice(_items(file.text, self._array, end) if self._array else _lines(file), IMPORT_NOTES + 1)
        )
        check_count(file.path, len(self.spans))
        message = "only the first list of records in a file is read; put this one in a file of its own"
        self.problems = file.damage() + [
            file.problem(file.text.count("\n", 0, at) + 1, message) for at, _ in wrapped[1:]
        ]

    @property
    def is_array(self) -> bool:
        return bool(self._array)

    def load(self, index: int) -> dict[str, Any]:
        """One record. Raises BadRecord."""
        start, end, _ = self.spans[index]
        raw = self.file.readable(self.file.text[start:end])
        too_deep = f"the record is nested more than {JSON_DEPTH} deep"
        try:
            value = _parse(raw)
        except json.JSONDecodeError as error:
            raise BadRecord(f"not valid JSON: {error.msg.removesuffix(' at')} at column {error.colno}") from error
        except ValueError as error:
            raise BadRecord("the record holds a number with thousands of digits") from error
        except RecursionError as error:
            raise BadRecord(too_deep) from error
        if not isinstance(value, dict):
            raise BadRecord('a record must be a JSON object, such as {"text": "..."}')
        if raw.count("[") + raw.count("{") > JSON_DEPTH and _depth(value) > JSON_DEPTH:
            raise BadRecord(too_deep)
        return value

    def edited(self, changes: Mapping[int, Mapping[str, Any] | None], *, compact: bool = False) -> bytes:
        """The file with some records replaced, or for None removed."""
        edits: list[Edit] = []
        text, spans = self.file.text, self.spans
        last_kept = next((i for i in reversed(range(len(spans))) if changes.get(i, {}) is not None), -1)
        for index, record in changes.items():
            start, end, _ = spans[index]
            if record is not None:
                edits.append((start, end, dump(record, compact=compact)))
            elif not self._array:
                while start and text[start - 1] not in "\r\n":
                    start -= 1
                rest = re.compile(r"[^\r\n]*\r?\n?").match(text, end)
                edits.append((start, rest.end() if rest else end, ""))
            elif index < last_kept:  # an item goes with the comma after it, or at the end with the one before
                edits.append((start, spans[index + 1].start, ""))
            else:
                edits.append((spans[index - 1].end if index else start, end, ""))
        return self.file.edited(edits)


def dump(record: Mapping[str, Any], *, compact: bool = False) -> str:
    line = json.dumps(record, ensure_ascii=False, separators=(",", ":") if compact else None)
    if line.isascii():
        return line
    # UTF-8 cannot hold a lone surrogate, and some readers end a line at the other three.
    return re.sub("[\ud800-\udfff\x85\u2028\u2029]", lambda char: f"\\u{ord(char[0]):04x}", line)


def _parse(raw: str) -> object:
    try:
        return _DECODER.decode(raw)
    except json.JSONDecodeError:
        return _DECODER.decode(_STRING_OR_LAST_COMMA.sub(lambda found: found[1] or " ", raw))


def _array_start(text: str) -> int:
    """Where the first item may start; 0 for JSON Lines, even if its first line happens to be a list."""
    found = _ARRAY_START.match(text)
    if not found or re.compile(r"[^\r\n]*\][ \t]*+[\r\n]\s*+\{").match(text, found.end(1)):
        return 0
    return found.end(1)


def _wrapped_arrays(text: str) -> list[tuple[int, int]]:
    """Where the lists of records start and end, in a file that is one object around them: `{"results": [...]}`."""
    if not (start := re.match(_SKIP_REMARKS + r"\{", text)):
        return []
    arrays, depth, opened = [], 0, None
    for found in _UP_TO_PUNCTUATION.finditer(text, start.end() - 1):
        mark = found[1]
        if depth == 1 and _TEXT_MEMBER.match(text, found.start()):
            return []  # the object is a record itself
        if mark == "[" and opened is None:
            opened = found.end(), depth
        depth += (mark in ("[", "{")) - (mark in ("]", "}"))
        if opened and depth == opened[1]:
            if _TEXT_MEMBER.search(text, opened[0], found.end()):
                arrays.append((opened[0], found.end()))
            opened = None
        if not depth:
            return [] if re.compile(_SKIP_REMARKS + r"\S").match(text, found.end()) else arrays
    return []


def _lines(file: TextFile) -> Iterator[Span]:
    """A record a line, or from a lone `{` to a lone `}`, as `jq` prints them."""
    at = 0
    opened: Span | None = None
    for number, line in enumerate(file.lines(), 1):
        start, at = at, at + len(line)
        bare = line.strip().strip("\ufeff\x1a").removesuffix(",")  # files joined with `cat` have marks inside
        if not bare or bare.startswith(_REMARKS):
            continue
        start += line.index(bare)
        span = Span(start, start + len(bare), number)
        if opened and line[0] != "{":
            opened = opened._replace(end=span.end)
            if line[0] == "}":
                yield opened
                opened = None
            continue
        if opened:
            yield opened
        opened = span if bare == "{" else None
        if not opened:
            yield span
    if opened:
        yield opened


def _items(text: str, start: int, end: int) -> Iterator[Span]:
    """The items of an array, told apart by their brackets alone, so that one bad item spoils no other."""
    depth, line, counted = 0, 1, 0
    for found in _UP_TO_PUNCTUATION.finditer(text, start, end):
        mark = found[1]
        if mark in ("[", "{"):
            depth += 1
        elif depth and mark in ("]", "}"):
            depth -= 1
        elif not mark or (not depth and mark in ",]"):
            raw = text[start : found.start(1)]
            if (bare := raw.strip()) and bare != "```":
                first = start + len(raw) - len(raw.lstrip())
                line, counted = line + text.count("\n", counted, first), first
                yield Span(first, first + len(bare), line)
            start = found.end()


def _depth(record: dict[str, Any]) -> int:
    depth = 0
    level: list[Any] = [record]
    while level:
        depth += 1
        children = (child for item in level for child in (item.values() if isinstance(item, dict) else item))
        level = [child for child in children if isinstance(child, dict | list)]
    return depth


def to_jsonl(memories: Iterable[Memory]) -> bytes:
    return b"".join(dump(memory.to_json()).encode() + b"\n" for memory in memories)


class JsonLines(Source):
    """With `in_pieces`, `records` are only some of the file's."""

    def __init__(self, records: JsonFile, *, in_pieces: bool = False) -> None:
        super().__init__("jsonl", records.file.path.parent)
        self._records = records
        self._places: list[int] = []
        self.problems += records.problems
        owners = []
        for index, span in enumerate(records.spans):
            try:
                self.notes.append(to_note(record := records.load(index)))
                self._places.append(index)
                owners.append(owner(record))
            except BadRecord as error:
                self.problems.append(records.file.problem(span.line, str(error)))
        if in_pieces or len(set(owners)) > 1:  # one owner of them all would only lengthen every line
            self.notes = [
                replace(note, title=context_line([], [note.title or ""], whose)) if whose else note
                for note, whose in zip(self.notes, owners, strict=True)
            ]

    def render_readable(self, outcome: Outcome) -> Files:
        """As `render`, without the broken records: for a new file, which a program must be able to read through."""
        broken = set(range(len(self._records.spans))).difference(self._places)
        return {self._records.file.path.name: self._records.edited(self._changes(outcome) | dict.fromkeys(broken))}

    def _render(self, outcome: Outcome) -> Files:
        return {self._records.file.path.name: self._records.edited(self._changes(outcome))}

    def _changes(self, outcome: Outcome) -> dict[int, dict[str, Any] | None]:
        retired = [note for note, memory in zip(self.notes, outcome, strict=True) if memory is None]
        importances = {note.importance for note in retired} - {DEFAULT_IMPORTANCE}
        tags = {tag for note in retired for tag in note.tags}
        changes: dict[int, dict[str, Any] | None] = {}
        for index, note, memory in zip(self._places, self.notes, outcome, strict=True):
            if memory is None:
                changes[index] = None
            elif names := _changed_fields(note, memory, importances, tags):
                changes[index] = _updated(self._records.load(index), memory, names)
        return changes


def _changed_fields(note: Note, memory: Memory, importances: set[int | None], tags: set[str]) -> list[str]:
    """A value that the record did not state is news only if a retired record did: otherwise it is a judge's guess."""
    new_tags = set(memory.tags) - set(note.tags)
    rewritten = memory.text != note.text
    changed = {
        "text": rewritten,
        "importance": memory.importance != note.importance if note.importance else memory.importance in importances,
        "tags": bool(new_tags) and (rewritten or bool(note.tags) or not new_tags.isdisjoint(tags)),
        "refs": memory.refs > note.refs,
        "last_ref": memory.last_ref not in (None, note.last_ref),
        "pinned": memory.pinned and not note.pinned,
        "triggers": "triggers" in memory.fixed and not set(memory.triggers) <= set(note.triggers),
    }
    return [name for name, differs in changed.items() if differs]


def _updated(record: dict[str, Any], memory: Memory, names: list[str]) -> dict[str, Any]:
    keys = {field_name(key): key for key in record} | {key: key for key in record} | {"text": text_key(record)}
    if "text" in names:
        # `type` may be another tool's field of that name.
        foreign = {"type"} if "kind" not in keys else set()
        names = names + [name for name in _FOLLOW_THE_TEXT if name in keys and name not in foreign]
    values = memory.to_json()
    return record | {keys.get(name, name): values[name] for name in names}
