"""A Markdown file of the store: finds its entries, gives each an id, and writes a Memory as an entry."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from exomemory.memory import Kind, Memory, new_id
from exomemory.store import layout
from exomemory.store.entries import metadata, preferences, union_repair
from exomemory.store.entries.blocks import Block, split
from exomemory.store.entries.metadata import Metadata, written_id
from exomemory.store.entries.reading import Parts, heading_of, is_edited, parts_of, read_entry, read_heading
from exomemory.store.entries.syntax import conflict_line, escape, hide_nul, show_nul
from exomemory.text.normalise import clean, title_of


class Entry(NamedTuple):
    """A block with a name. `key` and `nth` are unique in its file; ids are made unique across files by the index."""

    key: str
    nth: int
    bare: bool  # no id is written in it
    block: Block


class Past(NamedTuple):
    """What is known of an entry's earlier text."""

    is_edited: bool = False
    summary: str = ""  # the one that it had before it was edited by hand


class StoreFile:
    """One Markdown file of the store, as text."""

    def __init__(self, name: str, text: str) -> None:
        self.name, self.text = name, text
        self.kind = layout.kind_of(name)
        self.archived = layout.is_archive(name)
        self.conflict = conflict_line(text) is not None

    def blocks(self, start: int = 0, *, for_ids: bool = False) -> Iterator[Block]:
        bullets, dated = self.kind is Kind.PREFERENCE, self.kind is not Kind.KNOWLEDGE
        titled = not self.archived and self.name not in layout.FILES.values()
        if bullets and not for_ids:
            return iter(preferences.split(self.text, titled=titled))
        return split(self.text, bullets=bullets, dated=dated, titled=titled, start=start, for_ids=for_ids)

    def entries(self) -> Iterator[Entry]:
        seen: Counter[object] = Counter()
        for block in self.blocks():
            key = self._written_id(block)
            bare = key is None
            if key is None:
                key = self._orphaned_id(block) or self._made_ids.get(block.start) or self._made_id(block, seen)
            yield Entry(key, seen[key], bare, block)
            seen[key] += 1

    def _written_id(self, block: Block) -> str | None:
        return written_id(self.text[slice(*block.comment)] if block.comment else self.parts(block).comment)

    @cached_property
    def _made_ids(self) -> dict[int, str]:
        """The ids of the entries that have none written, by where they start."""
        seen: Counter[object] = Counter()
        bare = (
            block for block in self.blocks(for_ids=True) if not (self._written_id(block) or self._orphaned_id(block))
        )
        return {block.start: self._made_id(block, seen) for block in bare}

    @property
    def has_entangled_ids(self) -> bool:
        """Whether the id of one typed entry may depend on another, since release 0.3.0 cut the file in other places."""
        spans = {block[:2] for block in self.blocks(for_ids=True)}
        return "\n</" in self.text or any(block[:2] not in spans for block in self.blocks())

    def _made_id(self, block: Block, seen: Counter[object]) -> str:
        memory = self.read(block, "")[0]
        label = memory.title if block.shape == "heading" else memory.text
        name = memory.date, f"{block.context}\n{label}" if block.context else label
        seen[name] += 1
        return new_id(self.name, *name, seen[name] - 1)

    @cached_property
    def _written_ids(self) -> set[str | None]:
        return {written_id(self.parts(block).comment) for block in self.blocks()}

    def _orphaned_id(self, block: Block) -> str | None:
        """The id in the closing comment of an entry whose metadata comment was deleted."""
        if block.comment:
            return None
        parts = self.parts(block)
        written = None if parts.comment or block.shape == "loose" else union_repair.Written.of(parts.closing)
        if not written or not (written.had_heading(parts.heading) or written.began_with(parts.text)):
            return None  # the second half of an entry that was split by hand has the closing comment too
        return None if written.key in self._written_ids else written.key

    def find(self, key: str) -> Block | None:
        """A quick way to an entry as a commit wrote it, without splitting the file. None does not mean absent."""
        mark = f" | id: {key} |"
        position = self.text.find(mark)
        if position < 0 or self.text.find(mark, position + 1) >= 0:
            return None
        start = self.text.rfind("\n", 0, position) + 1
        if self.kind is not Kind.PREFERENCE or not self.text.startswith("- ", start):
            start = self.text.rfind("\n", 0, max(start - 1, 0)) + 1
            if not self.text.startswith("## ", start):
                return None
        if self.kind is Kind.PREFERENCE:
            block = preferences.entry_at(self.text, start)
        else:
            block = next(self.blocks(start), None)
        return block if block and written_id(self.parts(block).comment) == key else None

    def parts(self, block: Block) -> Parts:
        return parts_of(self.text, block, has_conflict=self.conflict)

    def read(self, block: Block, key: str) -> tuple[Memory, list[str]]:
        """The memory in `block`, and what is wrong with how it is written. Its text is empty if it has none."""
        memory, meta = self._read(block, key)
        return memory, meta.faults

    def unknown(self, block: Block) -> list[str]:
        """The metadata that is no field of the memory, which has to go wherever the entry goes."""
        return self._read(block, "")[1].unknown

    def past(self, block: Block) -> Past:
        return Past(is_edited(block, self.parts(block)), metadata.outdated_summary(self.unknown(block)))

    def _read(self, block: Block, key: str) -> tuple[Memory, Metadata]:
        parts = self.parts(block)
        lost_comment = not parts.comment and bool(self._orphaned_id(block))
        return read_entry(block, parts, key, kind=self.kind, archived=self.archived, lost_comment=lost_comment)

    def render(
        self, memory: Memory, unknown: list[str] | None = None, closing: str = "", *, titled: bool = False
    ) -> str:
        """`memory` as a new entry of this file. A bullet that is `titled` takes no title from the lines above it."""
        if self.kind is Kind.PREFERENCE:
            first, *rest = hide_nul(memory.text).split("\n")
            entry = f"- {first} {self._comment(memory, unknown, headed=False, titled=titled)}\n"
            body = "\n".join(f"  {line}" if line else "" for line in rest)
            return f"{entry}{body}\n{closing or union_repair.closing(memory.id, '', body)}" if rest else entry
        heading, body = f"## {heading_of(memory)}", escape(hide_nul(memory.text))
        comment = self._comment(memory, unknown, headed=True)
        return f"{heading}\n{comment}\n{body}\n{union_repair.closing(memory.id, heading, body)}"

    def revise(self, block: Block, memory: Memory, unknown: list[str] | None = None) -> str:
        """The entry in `block`, changed to hold `memory`. A heading or a text that stays the same keeps its form.

        The closing comment stays as it is: it keeps this change apart from what another machine appends after it.
        """
        parts = self.parts(block)
        if f"<!-- end: {memory.id} " not in parts.body:  # left from an entry that was split or copied by hand
            parts = parts._replace(body=parts.text)
        heading, comment, body = parts
        old, meta = self._read(block, memory.id)
        unknown = meta.unknown if unknown is None else unknown
        if block.shape == "bullet" or (block.shape == "loose" and self.kind is Kind.PREFERENCE):
            was_prose = block.shape == "loose"
            apart = "\n" * (was_prose and bool(self.text[block.end : block.end + 1].strip()))  # from a label under it
            return self.render(memory, unknown, parts.closing, titled=was_prose or "title" in meta.fields) + apart
        shown = read_heading(show_nul(clean(heading)), [])[1] or old.title
        retitled = (old.date, shown) != (memory.date, memory.title)
        if heading and retitled:
            heading = f"{'#' * (len(heading) - len(heading.lstrip('#')))} {heading_of(memory)}"
        if old.text != memory.text or (retitled and not parts.text.strip()):
            body = f"{escape(hide_nul(memory.text))}\n{parts.closing}"
        # A heading that a command changed no longer has its checksum, and must not be taken for a hand edit.
        written = union_repair.Written.of(parts.closing)
        noted = bool(written and "title" not in memory.fixed and not written.had_heading(heading))
        comment = self._comment(memory, unknown, headed=bool(heading), titled=noted)
        if block.shape == "loose" and not block.comment:
            heading = "<!-- untitled -->"  # or the comment would seem to belong to a file's title above it
        return (f"{heading}\n" if heading else "") + f"{comment}\n{body}"

    def _comment(self, memory: Memory, unknown: list[str] | None, *, headed: bool, titled: bool = False) -> str:
        also: tuple[str, ...] = ("kind", "status", "replaced_by") if self.archived else ()
        if not headed:
            also += ("date",) if memory.title == title_of(memory.text) and not titled else ("date", "title")
        elif titled:
            also += ("title",)
        return metadata.render(memory, also, unknown)
