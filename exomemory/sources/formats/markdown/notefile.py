"""A Markdown file that is one note: a topic file, any other file with frontmatter, or a decision record."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from exomemory.markdown.front_matter import NO_FRONT_MATTER, field_line
from exomemory.memory import Kind, Memory
from exomemory.note import Note
from exomemory.sources.formats.markdown.markdown_file import EXPORT_KEY, Document, MarkdownFile, wording
from exomemory.sources.formats.markdown.properties import (
    TOPIC_TYPES,
    FileName,
    end_date,
    is_decision_record,
    lapsed_status,
    opening,
    properties,
    says_outdated,
    status,
    written_date,
)
from exomemory.sources.formats.record import BadRecord, to_note
from exomemory.sources.formats.source import Edit, Outcome
from exomemory.text.context import context_line
from exomemory.text.normalise import clean, clip, one_line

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
    """`listed`: the label and hook of each index line for the file. `tags`: the headings that those lines are under."""

    is_one_note = True

    def __init__(
        self, page: MarkdownFile, name: FileName, listed: Sequence[Sequence[str]] = (), tags: Sequence[str] = ()
    ) -> None:
        super().__init__(page)
        self._front_matter = front_matter = page.front_matter or NO_FRONT_MATTER
        self._exported = EXPORT_KEY in front_matter.fields
        self._file_name = name
        self.description = one_line(clean(front_matter.text("description") or front_matter.text("summary")))
        body = clean("\n".join(page.lines[page.body :]))
        try:
            if self._exported:
                note = to_note(front_matter.fields | {"text": body})
            else:
                note = self._foreign(body, listed, tags)
        except BadRecord as error:
            self.problems.append(page.file.problem(1, str(error)))
        else:
            self.add(note, page.body)

    def _foreign(self, body: str, listed: Sequence[Sequence[str]], tags: Sequence[str]) -> Note:
        front_matter, page = self._front_matter, self.page
        conditions, others = properties(page)
        text = body or self.description or page.title or "; ".join(others)
        if not text:
            raise BadRecord("the note has no text below its frontmatter, and no description")
        slug = one_line(clean(front_matter.text("name")))
        slug = slug if slug != page.title or _is_slug(slug, page.path.stem) else ""
        names = (page.path.stem, page.path.name, slug, page.title)
        lines = [line for parts in listed if (line := _joined([part for part in parts if part not in names]))]
        summary = self.description or next(iter(lines), "")
        unsaid = tuple(line for line in dict.fromkeys(lines) if line not in summary)
        # A figure that only the description or the index gives makes that content, which a merge must then keep.
        figures = _figures(f"{text} {page.title} {page.path.stem}")
        telling = [summary] if _figures(summary) - figures else []
        telling += [line for line in unsaid if _figures(line) - figures - _figures(summary)]
        record = is_decision_record(page)
        if not front_matter.text("status"):
            stated = status(body.split("\n")) if record else lapsed_status(opening(body.split("\n")))
            if stated:
                conditions.insert(0, stated)
        conditions += [f"listed under: {heading}" for heading in dict.fromkeys(tags) if says_outdated(heading)]
        title = context_line(conditions, [_joined([self._name(slug, summary), *telling])], others)
        said = self._borrowed()
        kind = _KINDS.get(front_matter.text("kind").lower()) or _KINDS.get(front_matter.text("type").lower())
        kind = kind or (Kind.DECISION if record else None)
        given = {"importance": said.importance, "kind": kind, "summary": summary, "title": title}
        return replace(
            said,
            text=text,
            title=title or self.description or slug or None,
            kind=kind,
            date=said.date or (written_date(body.split("\n")) if record else None) or self._file_name.date,
            tags=tuple(dict.fromkeys(filter(None, (*said.tags, *tags, slug)))),
            source=page.source,
            expires=end_date(page),
            summary=summary,
            keywords=unsaid,
            fixed=tuple(name for name, value in given.items() if value),
            lasting=True,
        )

    def _name(self, slug: str, summary: str) -> str:
        """The title that a person gave the note, else its file's name."""
        name, title = self._file_name, self.page.title
        if not title:
            return name.label(self.page.heading)
        if self._front_matter.text("type").lower() in TOPIC_TYPES:
            name = FileName("", "", None)  # Claude Code names the file after the note
        if title == slug and summary:  # the summary says what a slug would, and is compared in its place
            title = ""
        return " > ".join(filter(None, (name.label() if name.shares_title else name.folder, title)))

    def _borrowed(self) -> Note:
        note = Note("")
        for key, name in reversed(_BORROWED):
            if value := self._front_matter.text(key) or self._front_matter.fields.get(key):
                if key == "tags" and isinstance(value, str) and value.startswith("#"):
                    value = value.replace("#", ",")
                try:
                    note = replace(note, **{name: getattr(to_note({"text": key, name: value}), name)})
                except BadRecord as error:
                    if key == "date":
                        self.problems.append(self.page.file.problem(self._line(key), f"{error} (read as undated)"))
        return note

    def _line(self, key: str) -> int:
        return next((entry.start + 1 for entry in self._front_matter.entries if entry.key == key), 1)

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
            stated = [
                name
                for name in names
                if name in self._front_matter.fields and (rewritten or self._front_matter.fields[name])
            ]
            return {name: values[name] for name in stated if getattr(memory, name) != getattr(note, name)}
        if not rewritten or not self.page.front_matter:
            return {}
        fields = {}
        if note.importance not in (None, memory.importance):
            fields["importance"] = values["importance"]
        if self._front_matter.fields.get("tags") and not set(memory.tags) <= set(note.tags):
            fields["tags"] = values["tags"]
        description = self.described(memory)
        old_words = dict.fromkeys((note.summary, *note.keywords, memory.own_summary))
        if stale := [old for old in old_words if old not in description]:
            # The old words no longer describe the text, but someone wrote them.
            earlier = self._front_matter.fields.get("previous_descriptions")
            kept = [item for item in (earlier if isinstance(earlier, list) else [earlier]) if isinstance(item, str)]
            fields["previous_descriptions"] = [*kept, *stale]
        if note.summary or memory.own_summary:
            only_summary = self._front_matter.text("summary") and not self._front_matter.text("description")
            own = "summary" if only_summary else "description"
            fields = {own: description, **fields}
        return fields

    def _set(self, key: str, value: object) -> Edit:
        """Replaces the last entry with this key, or adds one at the end, indented like the first."""
        _, entries, after, closed = self._front_matter
        closing = after - 1 if closed else after
        start, end = next(((each.start, each.end) for each in reversed(entries) if each.key == key), (closing, closing))
        first = self.page.lines[entries[0].start] if entries else ""
        return self.page.edit(start, end, first[: len(first) - len(first.lstrip())] + field_line(key, value))


def _is_slug(name: str, stem: str) -> bool:
    """A name that identifies the file and says nothing of its own."""
    return name == stem or bool(re.fullmatch(r"[a-z0-9_.-]+", name))


def _figures(text: str) -> set[str]:
    return set(re.findall(r"\d+", text))


def _joined(parts: list[str]) -> str:
    kept: list[str] = []
    for part in parts:
        if part and not any(part in earlier for earlier in kept):
            kept.append(part)
    return " — ".join(kept)
