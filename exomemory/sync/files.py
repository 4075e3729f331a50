"""Writes the merged memories into files, keeping their places and the lines that people wrote around them."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date

from exomemory.errors import ExomemoryError
from exomemory.memory import Kind, Memory
from exomemory.store import layout
from exomemory.store.entries import contents
from exomemory.store.entries.blocks import LIST_END
from exomemory.store.entries.draft import Draft, as_bytes, read_text
from exomemory.store.entries.entries import StoreFile
from exomemory.sync.fields import Outcome
from exomemory.sync.memories import Decisions
from exomemory.sync.sequences import merge_in_order
from exomemory.sync.versions import Piece, StoreVersion, loose_lines, plain_text

Token = tuple[str | None, str]  # an entry's id, or else a line


class MergedFiles:
    def __init__(
        self, sides: tuple[StoreVersion, StoreVersion, StoreVersion], decisions: Decisions, today: date
    ) -> None:
        self._sides, self._decisions, self._today = sides, decisions, today
        self._former: Sequence[Mapping[str, str]] = ({}, *decisions.former_ids)
        self._files_of: dict[str, list[str]] = defaultdict(list)
        for side, former in zip(sides, self._former, strict=True):
            for key, version in side.versions.items():
                self._files_of[former.get(key, key)].append(version.file)
        self._held: dict[str, dict[str, list[Outcome]]] = defaultdict(lambda: defaultdict(list))
        for key, outcomes in decisions.outcomes.items():
            for outcome in outcomes:
                self._held[self._file_for(key, outcome)][key].append(outcome)

    def merged(self) -> StoreVersion:
        """The merged store. It is read back, since what an entry means can depend on the lines above it."""
        names = {name for side in self._sides for name in side.store_files} | self._held.keys()
        spelt_out: set[str] = set()
        while True:
            files = {name: data for name in sorted(names) if (data := self._file(name, spelt_out)) is not None}
            result = StoreVersion(files)
            misread = set(self._misread(result))
            if not misread:
                result.files = files | {layout.CONTENTS: self._contents(result)}
                return result
            if misread <= spelt_out:
                message = f"{', '.join(sorted(misread))} would read differently after the merge, so nothing was merged"
                raise ExomemoryError("sync_failed", f"{message}; run `exomemory doctor` on both machines")
            spelt_out |= misread

    def _misread(self, result: StoreVersion) -> Iterator[str]:
        for held in self._held.values():
            for outcome in (outcome for outcomes in held.values() for outcome in outcomes):
                wanted, found = outcome.memory, result.memories.get(outcome.memory.id)
                if not found or _gist(found) != _gist(wanted):
                    yield wanted.id

    def _file_for(self, key: str, outcome: Outcome) -> str:
        memory, files = outcome.memory, self._files_of[key]
        if outcome.unknown is None:
            files = [outcome.form.file]
        for name in sorted(files, key=lambda name: name == files[0]):  # where a side moved it to comes first
            if layout.is_archive(name) != memory.active and (not memory.active or layout.kind_of(name) is memory.kind):
                return name
        return layout.FILES[memory.kind] if memory.active else layout.archive_file(self._today)

    def _file(self, name: str, spelt_out: Collection[str]) -> bytes | None:
        """None if one side deleted the file, and the other left nothing new in it."""
        base, *sides = (side.files.get(name) for side in self._sides)
        held = dict(self._held.get(name, {}))
        if not held and None in sides and set(sides) <= {None, base}:
            return None
        pieces = [side.pieces(name) for side in self._sides]
        if None in sides:  # a file that has to stay keeps its title and its labels
            pieces[1 + sides.index(None)] = pieces[0]
        parts = [] if any(pieces) else [layout.header(name)]
        for piece in self._in_order(pieces):
            if piece.id is None:
                parts += piece.space, piece.text
            for outcome in held.pop(piece.id, ()) if piece.id else ():
                parts += piece.space, _entry(name, outcome, outcome.memory.id in spelt_out)
        for outcome in (outcome for outcomes in held.values() for outcome in outcomes):
            parts += "\n", _entry(name, outcome, outcome.memory.id in spelt_out)
        return _encoded("".join(parts), sides)

    def _in_order(self, pieces: Sequence[Sequence[Piece]]) -> list[Piece]:
        tokens: list[list[tuple[Token, str]]] = [
            [((former.get(p.id, p.id), "") if p.id else (None, p.text), p.space) for p in side]
            for side, former in zip(pieces, self._former, strict=True)
        ]
        # An entry keeps its identity whatever stands above it; the blank lines above any other line are part of it.
        base, ours, theirs = ([(key, text if key else space + text) for (key, text), space in side] for side in tokens)
        # But a line that both sides added is one line, however they spaced it.
        known = {token for token, _ in tokens[0]}
        added = {token: (None, space + token[1]) for token, space in tokens[2] if not (token[0] or token in known)}
        spaced = set(theirs)
        ours = [
            own if own in spaced else added.get(token, own) for (token, _), own in zip(tokens[1], ours, strict=True)
        ]
        spaces = {key: space for side in (tokens[0], tokens[2], tokens[1]) for (key, _), space in side}
        return [Piece(spaces[key] if key else "", text, key) for key, text in merge_in_order(base, ours, theirs)]

    def _contents(self, result: StoreVersion) -> bytes:
        """MEMORY.md, with each line that a person wrote or changed, and one line for each active memory."""
        versions = [side.files.get(layout.CONTENTS) for side in self._sides]
        pieces = [_contents_pieces(data) for data in versions]
        base, *sides = ({line.id: line for line in contents.lines(plain_text(data or b""))} for data in versions)
        active = {
            key: (version.file, version.memory) for key, version in result.versions.items() if version.memory.active
        }
        tails: dict[str, str | None] = {}
        for side, lines in zip(self._sides[1:], sides, strict=True):
            for key in active.keys() & lines.keys() & side.versions.keys():
                tail = contents.tail_by_hand(lines[key], side.memories[key], side.past)
                is_new = key not in base or lines[key].tail != base[key].tail
                if key not in tails or (is_new and (tail or tails[key] == (key in base and base[key].tail))):
                    tails[key] = tail
        parts, unwritten = [], dict(active)
        for piece in self._in_order(pieces):
            if piece.id is None:
                parts.append(piece.text)
            elif placed := unwritten.pop(piece.id, None):
                # The line of a memory that moved names its old file, and the repair below puts it in its new section.
                files = {lines[piece.id].file for lines in sides if piece.id in lines} - {placed[0]}
                parts += piece.space, contents.render(min(files, default=placed[0]), placed[1], tails.get(piece.id))
        draft = Draft(layout.CONTENTS, as_bytes("".join(parts)))
        contents.update(draft, [], active, result.past)
        return _encoded(plain_text(draft.finish().data or b""), versions[1:])


def _contents_pieces(data: bytes | None) -> list[Piece]:
    pieces = loose_lines(plain_text(data or b""))
    return [piece._replace(id=next((line.id for line in contents.lines(piece.text)), None)) for piece in pieces]


def _gist(memory: Memory) -> tuple[object, ...]:
    return memory.content, memory.kind, memory.status, memory.project, memory.pinned, memory.date


def _entry(name: str, outcome: Outcome, spelt_out: bool) -> str:
    """The entry's text, as one side typed it if possible. With `spelt_out`, it takes nothing from the lines above."""
    memory, form = outcome.memory, outcome.form
    unknown = form.unknown if outcome.unknown is None and (spelt_out or name != form.file) else outcome.unknown
    if spelt_out or name != form.file:
        apart = f"{LIST_END}\n" if form.entry.block.ends_list and name == form.file else ""
        blank = "" if layout.kind_of(name) is Kind.PREFERENCE else "\n"
        return apart + blank * spelt_out + StoreFile(name, "").render(memory, unknown, titled=spelt_out)
    if memory == replace(form.memory, id=form.entry.key) and unknown in (None, form.unknown):
        return form.source
    return form.store_file.revise(form.entry.block, memory, unknown)


def _encoded(text: str, sides: Sequence[bytes | None]) -> bytes:
    """The bytes of a side that has this very text, or else UTF-8 with our line ends."""
    for data in sides:
        if data is not None and plain_text(data).rstrip() == text.rstrip():
            return data
    return as_bytes(text.replace("\n", "\r\n") if "\r\n" in read_text(sides[0] or b"")[0] else text)
