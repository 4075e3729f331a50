"""A judge's labels, and what of them a memory takes."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

from exomemory.memory import JudgedBy, Kind, Memory
from exomemory.text.normalise import SUMMARY_CHARS, TITLE_CHARS, clean, clip, one_line, title_of
from exomemory.text.secrets import mask
from exomemory.trigger import BadTrigger, Trigger

_MOST_TAGS, _MOST_KEYWORDS, _WORD_CHARS = 6, 16, 40
_MOST_CUES, _CUE_CHARS = 3, 160
_MOST_TRIGGERS = 6


@dataclass(frozen=True)
class OfferedTrigger:
    """A trigger as a judge wrote it, unchecked."""

    command: str = ""
    path: str = ""
    contains: str = ""
    unless: Sequence[str] = ()


@dataclass(frozen=True)
class Labels:
    id: str
    kind: Kind
    importance: int
    title: str = ""
    summary: str = ""
    cues: Sequence[str] = ()
    tags: Sequence[str] = ()
    keywords_en: Sequence[str] = ()
    keywords_ja: Sequence[str] = ()
    everywhere: bool = False  # a preference that holds in every project
    expires: str = ""
    relation: Literal["new", "repeats", "replaces"] = "new"
    related_id: str = ""
    triggers: Sequence[OfferedTrigger] = ()
    finished: bool = False
    summary_outdated: bool = False

    @property
    def related(self) -> str:
        return "" if self.relation == "new" else self.related_id


def labelled(memory: Memory, labels: Labels, by: JudgedBy) -> Memory:
    """`memory` with a judge's labels, wherever the user has set none. Its text and its scope stay."""
    kind = memory.kind if "kind" in memory.fixed else labels.kind
    # The API does not enforce a schema's bounds.
    importance = memory.importance if "importance" in memory.fixed else min(max(labels.importance, 1), 10)
    if by is JudgedBy.RULES:
        return replace(memory, kind=kind, importance=importance)
    retitle = "title" not in memory.fixed and memory.title == title_of(memory.text)
    tags = () if memory.judged_text else _phrases(labels.tags)[:_MOST_TAGS]  # or each edit would add some
    return replace(
        described(memory, labels),
        kind=kind,
        importance=importance,
        title=(retitle and checked(labels.title, memory)) or memory.title,
        tags=tuple(dict.fromkeys(memory.tags + tags)),
        judged_by=JudgedBy.USER if {"kind", "importance"} <= set(memory.fixed) else by,
    )


def described(memory: Memory, labels: Labels) -> Memory:
    """`memory` with only the labels that say when it is of use. Triggers that a person or Claude gave it stay."""
    keywords = _phrases([*labels.keywords_en, *labels.keywords_ja])[:_MOST_KEYWORDS]
    written = memory.keywords if "summary" in memory.fixed or not keywords else ()  # a topic file's index line
    return replace(
        _summarised(memory, labels),
        cues=_phrases(labels.cues, _CUE_CHARS)[:_MOST_CUES] or memory.cues,
        keywords=tuple(dict.fromkeys(written[:_MOST_KEYWORDS] + keywords)),
        triggers=memory.triggers if "triggers" in memory.fixed else _usable(labels.triggers),
        finished=labels.finished and labels.kind is not Kind.PREFERENCE and not memory.pinned,
        judged_text=memory.text_digest,
    )


def _summarised(memory: Memory, labels: Labels) -> Memory:
    """A summary that a person wrote gives way only if the text has overtaken it, and a followed file still holds it."""
    overtaken = labels.summary_outdated or labels.finished
    if "summary" in memory.fixed:
        replaceable = overtaken and memory.followed
    else:
        replaceable = overtaken or not memory.own_summary or memory.judged_by in (JudgedBy.CLAUDE, JudgedBy.HOST)
    if replaceable and (summary := checked(labels.summary, memory, SUMMARY_CHARS)):
        return replace(memory, summary=summary, fixed=tuple(name for name in memory.fixed if name != "summary"))
    return memory


def _usable(offered: Iterable[OfferedTrigger]) -> tuple[Trigger, ...]:
    """Those that are well formed and do not match nearly everything."""
    triggers = []
    for each in offered:
        with suppress(BadTrigger):
            triggers.append(Trigger(each.command, each.path, each.contains, each.unless).checked())
    return tuple(dict.fromkeys(triggers))[:_MOST_TRIGGERS]


def checked(line: str, source: Memory, chars: int = TITLE_CHARS + 20) -> str:
    """A model's title or summary, or nothing if it names a value that `source` lacks."""
    from exomemory.pipeline.guard.checks import invented  # a slow import, which only a model's words need

    line = clip(mask(clean(line)).text, chars)
    return "" if not line or invented(line, [source]) else line


def _phrases(given: Iterable[str], chars: int = _WORD_CHARS) -> tuple[str, ...]:
    tidy = (one_line(mask(clean(phrase)).text) for phrase in given)
    return tuple(dict.fromkeys(phrase for phrase in tidy if 0 < len(phrase) <= chars))
