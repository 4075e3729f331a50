"""The encode step: from a note and a judge's labels to a memory."""

from collections.abc import Container, Iterable
from dataclasses import replace
from datetime import date

from exomemory.changes import Change, Op
from exomemory.judge.questions import Answer, Question, Step, Verdict
from exomemory.memory import DEFAULT_IMPORTANCE, JudgedBy, Kind, Memory, new_id
from exomemory.note import Note
from exomemory.text.normalise import TITLE_CHARS, clean, clip, one_line, repeat_key, title_of
from exomemory.text.secrets import mask

_MOST_TAGS, _MOST_KEYWORDS, _WORD_CHARS = 6, 16, 40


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
    own_id, heir = (key if key is None or hide(key) == key else None for key in (note.id, note.replaced_by))
    if kinds:
        note = replace(note, project=project, files=files, id=own_id, replaced_by=heir)
        note = replace(note, text=text, title=title, source=source, summary=summary, tags=tags, keywords=keywords)
    return note, tuple(dict.fromkeys(kinds))


def draft(note: Note, project: str | None, today: date | None) -> Memory:
    """The memory that `note` becomes, before any judge has labelled it. Its id is the same for the same note."""
    own_title = title_of(note.text)
    title = one_line(clean(note.title or "")) or own_title
    titled = title != own_title if note.fixed is None else "title" in note.fixed
    given = {"importance": note.importance, "kind": note.kind, "title": titled}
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
    )


def labelled(memory: Memory, verdict: Verdict) -> Memory:
    """`memory` with a judge's labels, wherever the user has set none. Its text and its scope stay."""
    labels = verdict.labels
    if labels is None:
        return memory
    kind = memory.kind if "kind" in memory.fixed else labels.kind
    importance = memory.importance if "importance" in memory.fixed else labels.importance
    if verdict.judged_by is JudgedBy.RULES:
        return replace(memory, kind=kind, importance=importance)
    retitle = "title" not in memory.fixed and memory.title == title_of(memory.text)
    return replace(
        memory,
        kind=kind,
        importance=importance,
        title=(retitle and checked_title(labels.title, memory)) or memory.title,
        tags=tuple(dict.fromkeys(memory.tags + _words(labels.tags)[:_MOST_TAGS])),
        keywords=_words(labels.keywords)[:_MOST_KEYWORDS] or memory.keywords,
        judged_by=JudgedBy.USER if {"kind", "importance"} <= set(memory.fixed) else verdict.judged_by,
    )


def checked_title(title: str, source: Memory) -> str:
    """A model's title, or nothing if it names a value that `source` lacks."""
    from exomemory.pipeline.guard.checks import invented  # a slow import, which only a model's words need

    title = clip(mask(clean(title)).text, TITLE_CHARS + 20)
    return "" if invented(title, [source]) else title


def _words(words: Iterable[str]) -> tuple[str, ...]:
    tidy = (one_line(mask(clean(word)).text) for word in words)
    return tuple(dict.fromkeys(word for word in tidy if 0 < len(word) <= _WORD_CHARS))


def is_repeat(new: Memory, stored: Memory, *, dated: bool = True) -> bool:
    """Whether `stored` says just what `new` does. Without `dated`, `new` has no date of its own to differ by."""
    kind = new.kind if "kind" in new.fixed else stored.kind
    if dated and kind is Kind.EPISODE and new.date != stored.date:
        return False  # it happened again
    return repeat_key(new.content) == repeat_key(stored.content)


def outlasting(heir: Memory, old: Memory) -> Memory:
    """`heir`, of `old`'s kind if it would be an episode: a lasting fact must not give way to one that expires."""
    return replace(heir, kind=old.kind) if heir.kind is Kind.EPISODE else heir


def with_free_id(memory: Memory, taken: Container[str]) -> Memory:
    return replace(memory, id=new_id(memory.id, taken=taken)) if memory.id in taken else memory


def questions(memories: Iterable[Memory]) -> list[Question]:
    """What the rules judged is judged again, once a model can."""
    return [Question(Step.ENCODE, (m,)) for m in memories if m.judged_by is JudgedBy.RULES and not m.pinned]


def reclassify(answers: Iterable[Answer]) -> list[Change]:
    """A second judgement never makes a memory expire sooner."""
    changes = []
    for question, verdict in answers:
        old = question.memories[0]
        new = labelled(old, verdict)
        if new.kind is Kind.EPISODE:
            new = replace(new, kind=old.kind)
        reason = f"judged again: {new.kind} {new.importance}, where the rules said {old.kind} {old.importance}"
        changes.append(Change(Op.RECLASSIFY, reason, verdict.judged_by, (old,), (new,)))
    return changes
