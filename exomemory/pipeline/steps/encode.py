"""The encode step: from a note and a judge's labels to a memory."""

from collections.abc import Iterable
from dataclasses import replace

from exomemory.changes import Change, Op
from exomemory.judge.questions import Answer, Question, Step, Verdict
from exomemory.memory import JudgedBy, Kind, Memory
from exomemory.text.normalise import TITLE_CHARS, clean, clip, one_line, repeat_key, title_of
from exomemory.text.secrets import mask

_MOST_TAGS, _MOST_KEYWORDS, _WORD_CHARS = 6, 16, 40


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
