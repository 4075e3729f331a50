"""Files outside the store as memories, so that they can be consolidated and the result written back to them."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from exomemory.changes import Change
from exomemory.errors import ExomemoryError, InputError, Notice
from exomemory.judge.rules.classifier import classify
from exomemory.memory import Memory
from exomemory.pipeline import drafting
from exomemory.sources import output, reading
from exomemory.sources.formats import detect
from exomemory.sources.formats.jsonl import JsonLines
from exomemory.sources.formats.paths import JSON_SUFFIXES
from exomemory.store import layout
from exomemory.store.entries.draft import Rewrite, current_signature
from exomemory.workspace import Workspace


class Corpus:
    """The notes in a file or folder, as memories. Their ids stay the same while their texts do."""

    def __init__(self, work: Workspace, path: Path) -> None:
        self.path = path
        self.source = detect.read(path, follow_imports=False)  # only the files that were named may change
        if self.source.problems and not self.source.notes:
            raise InputError("bad_record", f"nothing to consolidate: {self.source.problems[0]}")
        findings = set(self.source.dead_links)  # the report lists them
        work.notices += [Notice("bad_record", str(each)) for each in self.source.problems if each not in findings]
        self.memories: list[Memory] = []
        latest: dict[str, str] = {}  # spares each of many equal notes a walk through all the ids before it
        taken: set[str] = set()
        for note in reading.mask_all(work, self.source.notes, self.source.files, path):
            memory = replace(drafting.draft(note, None, None), last_ref=note.last_ref)
            if note.date and not note.kind:  # the kind tells whether two dates are two events
                memory = replace(memory, kind=classify(memory.content)[0])
            if (own := memory.id) in taken:
                memory = drafting.with_free_id(replace(memory, id=latest.get(own, own)), taken)
                latest[own] = memory.id
            taken.add(memory.id)
            self.memories.append(memory)

    def outcome(self, changes: Sequence[Change]) -> list[Memory | None]:
        """What stands in each note's place after `changes`. A new memory takes the place of its first source."""
        places = {memory.id: place for place, memory in enumerate(self.memories)}
        standing: list[Memory | None] = list(self.memories)
        for change in changes:
            for key in change.ids:
                standing[places[key]] = None
            if result := change.outcome:
                standing[places.setdefault(result.id, min(places[key] for key in change.ids))] = result
        return standing

    def _as_written(self, outcome: Sequence[Memory | None]) -> list[Memory | None]:
        """With the notes' own, unmasked words wherever they did not change, so that a mask is not taken for an edit."""
        return [
            replace(new, text=note.text, tags=note.tags if new.tags == old.tags else new.tags)
            if new and new.text == old.text
            else new
            for note, old, new in zip(self.source.notes, self.memories, outcome, strict=True)
        ]

    def apply(self, work: Workspace, changes: Sequence[Change], command: str) -> str | None:
        """Change the files in place, as a run that `undo` reverses. A note that stays is not touched, secret or not."""
        before, after = (self.source.render(self._as_written(self.outcome(made))) for made in ((), changes))
        rewrites = []
        with work.store.locked():
            for name, data in after.items():
                path = self.source.root / name
                if data != before.get(name):
                    signature, found = current_signature(path), layout.read(path)
                    if found != before.get(name):
                        raise ExomemoryError("conflict", f"{path} changed while it was judged; run the command again")
                    rewrites.append(Rewrite(str(path), data, found, signature))
            return work.store.record(command, changes, rewrites)

    def write(self, work: Workspace, changes: Sequence[Change], target: Path) -> None:
        standing = [memory if memory and memory.active else None for memory in self.outcome(changes)]
        records = self.source.format in ("jsonl", "mcp")
        if target.suffix.lower() in JSON_SUFFIXES and not records:
            output.write_memories(work, target, [memory for memory in standing if memory])
        elif self.path.is_dir():
            files = self.source.render(self._as_written(standing)).items()
            output.write_folder(
                target, {name: output.masked_file(work, data) for name, data in files if data is not None}
            )
        else:
            render = self.source.render_readable if isinstance(self.source, JsonLines) else self.source.render
            data = render(self._as_written(standing))[self.path.name] or b""
            output.write_file(
                target / self.path.name if target.is_dir() else target, output.masked_file(work, data, records=records)
            )
