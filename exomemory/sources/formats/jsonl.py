"""JSON Lines: one memory a line, of whose fields only `text` is required."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from exomemory.memory import DEFAULT_IMPORTANCE, Memory
from exomemory.note import Note
from exomemory.sources.formats.jsonfile import JsonFile, dump
from exomemory.sources.formats.record import BadRecord, field_name, owner, text_key, to_note
from exomemory.sources.formats.source import Files, Outcome, Source
from exomemory.text.context import context_line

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
