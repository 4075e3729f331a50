"""From a note to the memory that it becomes, before any judge has labelled it."""

from collections.abc import Container
from dataclasses import replace
from datetime import date

from exomemory.memory import DEFAULT_IMPORTANCE, JudgedBy, Kind, Memory, new_id
from exomemory.note import Note
from exomemory.text.normalise import clean, one_line, title_of
from exomemory.text.secrets import mask


def masked(note: Note) -> tuple[Note, tuple[str, ...]]:
    """`note` without its secrets, and the kinds of secret that it had."""
    kinds: list[str] = []

    def hide(text: str) -> str:
        result = mask(text)
        kinds.extend(result.kinds)
        return result.text

    text, summary = hide(note.text), note.summary and hide(note.summary)
    title, source = note.title and hide(note.title), note.source and hide(note.source)
    tags, keywords = tuple(map(hide, note.tags)), tuple(map(hide, note.keywords))
    project, files = note.project and hide(note.project), tuple(map(hide, note.files))
    cues, quote = tuple(map(hide, note.cues)), note.quote and hide(note.quote)
    own_id, heir = (key if key is None or hide(key) == key else None for key in (note.id, note.replaced_by))
    triggers = tuple(trigger.with_texts(hide) for trigger in note.triggers)
    if kinds:
        note = replace(note, triggers=triggers)
        note = replace(note, project=project, files=files, id=own_id, replaced_by=heir, cues=cues, quote=quote)
        note = replace(note, text=text, title=title, source=source, summary=summary, tags=tags, keywords=keywords)
    return note, tuple(dict.fromkeys(kinds))


def draft(note: Note, project: str | None, today: date | None) -> Memory:
    """The memory that `note` becomes, before any judge has labelled it. Its id is the same for the same note."""
    own_title = title_of(note.text)
    title = one_line(clean(note.title or "")) or own_title
    titled = title != own_title if note.fixed is None else "title" in note.fixed
    described = note.summary and "summary" in (note.fixed or ())
    given = {"importance": note.importance, "kind": note.kind, "summary": described, "title": titled}
    given["triggers"] = bool(note.triggers)
    fixed = (note.fixed or ()) if note.exported else tuple(name for name, value in given.items() if value)
    project = note.project if note.scoped else project
    day = note.date if note.date or note.exported else today
    return Memory(
        id=note.id or new_id(project, "title" in fixed and title, note.text, note.date),
        kind=note.kind or Kind.KNOWLEDGE,
        title=title,
        text=note.text,
        importance=note.importance or DEFAULT_IMPORTANCE,
        tags=tuple(dict.fromkeys(filter(None, (one_line(clean(tag)) for tag in note.tags)))),
        date=day,
        refs=note.refs,
        last_ref=note.last_ref or (None if note.exported else day),
        project=project,
        pinned=note.pinned,
        status=note.status,
        replaced_by=note.replaced_by,
        judged_by=note.judged_by or (JudgedBy.USER if note.kind and note.importance else JudgedBy.RULES),
        source=note.source or None,
        keywords=note.keywords,
        summary=one_line(note.summary),
        fixed=fixed,
        derived=note.derived,
        files=note.files,
        cues=note.cues,
        expires=note.expires,
        origin=note.origin,
        quote=note.quote,
        triggers=note.triggers,
        muted=note.muted,
        finished=note.finished,
        judged_text=note.judged_text,
    )


def kept_from_fading(note: Note, memory: Memory) -> Memory:
    """`memory` as it was labelled, unless only the rules' guess would make a lasting note expire."""
    guessed = memory.kind is Kind.EPISODE and memory.kind_is_guessed
    return replace(memory, kind=Kind.KNOWLEDGE) if note.lasting and guessed else memory


def with_free_id(memory: Memory, taken: Container[str]) -> Memory:
    return replace(memory, id=new_id(memory.id, taken=taken)) if memory.id in taken else memory
