"""A Markdown file that is one note: frontmatter, then the text."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from exomemory.formats.front_matter import FrontMatter, field_line
from exomemory.formats.markdown_file import Document, MarkdownFile, wording
from exomemory.formats.record import BadRecord, to_note
from exomemory.formats.source import Outcome
from exomemory.formats.textfile import Edit
from exomemory.memory import Kind, Memory
from exomemory.note import Note
from exomemory.text.normalise import clean, clip, one_line

EXPORT_KEY = "exomemory"  # in a note that `export` wrote, whose every field means what it does in a memory

_DESCRIPTION_CHARS = 150  # Claude Code's index lines are about this long
_KINDS = {"user": Kind.PREFERENCE, "feedback": Kind.PREFERENCE} | {kind.value: kind for kind in Kind}
# Other tools' keys that mean the same here, if their values fit. An `id` or a `status` is the other tool's own.
_BORROWED = (
    ("importance", "importance"),
    ("date", "date"),
    ("created", "date"),
    ("tags", "tags"),
    ("pinned", "pinned"),
)
_MERGED = ("importance", "tags", "refs", "last_ref", "pinned")
_REWRITTEN = ("id", "kind", "title", "date", "judged_by", "keywords", "summary", "fixed", "derived", "files")


class NoteFile(Document):
    """`listed`: what an index says of the file, which may be said nowhere else. `tags`: the headings it is under."""

    def __init__(
        self, page: MarkdownFile, front: FrontMatter, listed: Sequence[tuple[str, str]] = (), tags: tuple[str, ...] = ()
    ) -> None:
        super().__init__(page)
        self._front = front
        self._exported = EXPORT_KEY in front.fields
        self.name = one_line(clean(front.text("title") or front.text("name")))
        self.description = one_line(clean(front.text("description") or front.text("summary")))
        body = clean("\n".join(page.lines[page.body :]))
        try:
            note = to_note(front.fields | {"text": body}) if self._exported else self._foreign(body, listed, tags)
        except BadRecord as error:
            self.problems.append(page.file.problem(1, str(error)))
        else:
            self.add(note, page.body)

    def _foreign(self, body: str, listed: Sequence[tuple[str, str]], tags: tuple[str, ...]) -> Note:
        front, stem = self._front, self.page.path.stem
        text = body or self.description or self.name
        if not text:
            raise BadRecord("the note has no text below its frontmatter, and no description")
        slug = one_line(clean(front.text("name")))
        slug = slug if slug != self.name or _is_slug(slug, stem) else ""
        title = "" if self.name == slug else self.name
        names = (stem, self.page.path.name, slug, title)
        remarks = (one_line(clean(remark)) for remark in front.remarks())
        lines = [line for parts in listed if (line := _joined([part for part in parts if part not in names]))]
        summary = _joined([self.description or next(iter(lines), ""), *remarks])
        unsaid = tuple(line for line in dict.fromkeys(lines) if line not in summary)
        # A figure that only the description gives makes it content, which a merge must then keep.
        figures = set(re.findall(r"\d+", f"{text} {self.name} {stem}"))
        title = _joined([title, *(said for said in (summary, *unsaid) if set(re.findall(r"\d+", said)) - figures)])
        said = self._borrowed()
        kind = _KINDS.get(front.text("kind").lower()) or _KINDS.get(front.text("type").lower())
        fixed = [name for name, value in (("importance", said.importance), ("kind", kind), ("title", title)) if value]
        return replace(
            said,
            text=text,
            title=title or self.description or slug or None,
            kind=kind,
            tags=tuple(dict.fromkeys(filter(None, (*said.tags, *tags, slug)))),
            source=self.page.source,
            summary=summary,
            keywords=unsaid,
            lasting=True,
            fixed=tuple(fixed),
        )

    def _borrowed(self) -> Note:
        note = Note("")
        for key, name in reversed(_BORROWED):
            if value := self._front.text(key) or self._front.fields.get(key):
                if key == "tags" and isinstance(value, str) and value.startswith("#"):
                    value = value.replace("#", ",")
                try:
                    note = replace(note, **{name: getattr(to_note({"text": key, name: value}), name)})
                except BadRecord as error:
                    if key == "date":
                        self.problems.append(self.page.file.problem(self._line(key), f"{error} (read as undated)"))
        return note

    def _line(self, key: str) -> int:
        return next((entry.start + 1 for entry in self._front.entries if entry.key == key), 1)

    def described(self, memory: Memory) -> str:
        """A description that is true of `memory`: its own if it brought one, else its opening words."""
        if memory.text == self.notes[0].text:
            return self.description or clip(memory.text, _DESCRIPTION_CHARS)
        if memory.own_summary and memory.own_summary != self.notes[0].summary and not memory.derived:
            return one_line(memory.own_summary)
        return clip(memory.text.partition("\n\n")[0], _DESCRIPTION_CHARS)

    def render(self, outcome: Outcome) -> bytes | None:
        if not self.notes:
            return self.page.file.data
        note, memory = self.notes[0], outcome[0]
        if memory is None:
            return None
        edits = [self._set(key, value) for key, value in self._new_fields(note, memory).items()]
        if memory.text != note.text:
            lines = self.page.lines
            start = next((at for at in range(self.page.body, len(lines)) if lines[at].strip()), len(lines))
            text = memory.text if self._exported else wording(note, memory)
            edits.append(self.page.edit(start, len(lines), text + "\n"))
        return self.page.file.edited(edits)

    def _new_fields(self, note: Note, memory: Memory) -> dict[str, Any]:
        rewritten = memory.text != note.text
        values = memory.to_json()
        if self._exported:
            names = _MERGED + _REWRITTEN if rewritten else _MERGED
            stated = [name for name in names if name in self._front.fields and (rewritten or self._front.fields[name])]
            return {name: values[name] for name in stated if getattr(memory, name) != getattr(note, name)}
        if not rewritten:
            return {}
        fields = {}
        if note.importance not in (None, memory.importance):
            fields["importance"] = values["importance"]
        if self._front.fields.get("tags") and not set(memory.tags) <= set(note.tags):
            fields["tags"] = values["tags"]
        description = self.described(memory)
        if stale := [
            old for old in dict.fromkeys((note.summary, *note.keywords, memory.own_summary)) if old not in description
        ]:
            # The old words no longer describe the text, but someone wrote them.
            earlier = self._front.fields.get("previous_descriptions")
            kept = [item for item in (earlier if isinstance(earlier, list) else [earlier]) if isinstance(item, str)]
            fields["previous_descriptions"] = [*kept, *stale]
        if note.summary or memory.own_summary:
            own = "summary" if self._front.text("summary") and not self._front.text("description") else "description"
            fields = {own: description, **fields}
        return fields

    def _set(self, key: str, value: object) -> Edit:
        closing = self._front.end - 1
        start, end = next(((e.start, e.end) for e in reversed(self._front.entries) if e.key == key), (closing, closing))
        first = self.page.lines[self._front.entries[0].start] if self._front.entries else ""
        return self.page.edit(start, end, first[: len(first) - len(first.lstrip())] + field_line(key, value))


def _is_slug(name: str, stem: str) -> bool:
    """A name that identifies the file and says nothing of its own."""
    return name == stem or bool(re.fullmatch(r"[a-z0-9_.-]+", name))


def _joined(parts: list[str]) -> str:
    kept: list[str] = []
    for part in parts:
        if part and not any(part in earlier for earlier in kept):
            kept.append(part)
    return " — ".join(kept)
