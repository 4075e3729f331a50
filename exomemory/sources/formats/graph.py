"""The MCP memory server's knowledge graph: a line for each entity, with its observations, and for each relation."""

from collections import defaultdict
from typing import Any

from exomemory.limits import NOTE_CHARS, check_count
from exomemory.note import Contents, Note
from exomemory.sources.formats.jsonl import JsonFile
from exomemory.sources.formats.record import BadRecord
from exomemory.sources.formats.source import Files, Outcome, Source
from exomemory.text.normalise import clean, one_line

_RECORDS_TO_SNIFF = 50  # so that broken lines at the top do not hide the format


def is_graph(records: JsonFile) -> bool:
    for index in range(min(len(records.spans), _RECORDS_TO_SNIFF)):
        try:
            record = _folded(records.load(index))
        except BadRecord:
            continue
        if "text" in record:
            return False
        if _type(record):
            return True
    return False


class Graph(Source):
    """An observation is a note under its entity's name. So is a relation, and an entity that has no observations."""

    def __init__(self, records: JsonFile) -> None:
        super().__init__("mcp", records.file.path.parent)
        self._records = records
        self._places: list[tuple[int, int | None]] = []  # the record, and which of its observations
        self._entities: dict[str, int] = {}
        self.problems += records.problems
        source = str(records.file.path.resolve())
        for index, span in enumerate(records.spans):
            try:
                found = self._read(index)
            except BadRecord as error:
                self.problems.append(records.file.problem(span.line, str(error)))
                continue
            check_count(records.file.path, len(self.notes) + len(found))
            for place, title, text in found:
                if not isinstance(text, str) or len(text) + len(title or "") > NOTE_CHARS:
                    message = f"an observation is not text of at most {NOTE_CHARS:,} characters"
                    self.problems.append(records.file.problem(span.line, message))
                elif text := clean(text):
                    self.notes.append(Note(text, title, source=source))
                    self._places.append((index, place))
        if not self.problems:  # a broken record's observations would seem to have left the file
            self.contents[source] = Contents("")

    def _read(self, index: int) -> list[tuple[int | None, str | None, object]]:
        record = _folded(self._records.load(index))
        if _type(record) == "relation":
            return [(None, None, " ".join(_required(record, key) for key in ("from", "relationType", "to")))]
        if _type(record) != "entity":
            raise BadRecord('"type" should be "entity" or "relation"')
        name, observations = _required(record, "name"), record.get("observations") or []
        if not isinstance(observations, list):
            raise BadRecord('"observations" should be a list')
        self._entities.setdefault(name, index)
        title = f"{name} ({_required(record, 'entityType')})" if record.get("entitytype") else name
        return [(place, title, text) for place, text in enumerate(observations)] or [(None, None, title)]

    def _render(self, outcome: Outcome) -> Files:
        replaced: dict[int, dict[int, str | None]] = defaultdict(dict)
        added: dict[int, list[str]] = defaultdict(list)
        changes: dict[int, dict[str, Any] | None] = {}
        for (index, place), note, memory in zip(self._places, self.notes, outcome, strict=True):
            if memory and memory.text == note.text:
                continue
            if place is not None:
                replaced[index][place] = memory.text if memory else None
                continue
            record = _folded(self._records.load(index))
            relation = _type(record) == "relation"
            name = _required(record, "from" if relation else "name")
            if memory is None:
                if relation or self._entities[name] != index:  # an entity's first line stays: relations point to it
                    changes[index] = None
            elif name in self._entities:  # free text cannot be a relation, so it is said of the relation's subject
                added[self._entities[name]].append(memory.text)
            else:
                changes[index] = {
                    "type": "entity",
                    "name": name,
                    "entityType": "unknown",
                    "observations": [memory.text],
                }
        for index in replaced.keys() | added.keys():
            record = self._records.load(index)
            key = {_fold(key): key for key in record}.get("observations", "observations")
            new = replaced[index]
            kept = [new.get(at, old) for at, old in enumerate(record.get(key) or []) if new.get(at, "") is not None]
            changes[index] = record | {key: kept + added[index]}
        return {self._records.file.path.name: self._records.edited(changes, compact=True)}


def _fold(key: str) -> str:
    return key.strip().lower().replace("_", "")


def _folded(record: dict[str, Any]) -> dict[str, Any]:
    return {_fold(key): value for key, value in record.items()}


def _type(record: dict[str, Any]) -> str | None:
    said = record.get("type")
    return word if isinstance(said, str) and (word := said.strip().lower()) in ("entity", "relation") else None


def _required(record: dict[str, Any], key: str) -> str:
    value = record.get(key.lower())
    if not isinstance(value, str) or not value.strip():
        raise BadRecord(f'"{key}" is missing or is not text')
    return one_line(clean(value))
