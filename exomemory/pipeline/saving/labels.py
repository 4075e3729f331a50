"""A judge's labels, and what of them a memory takes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from exomemory.memory import JudgedBy, Kind, Memory
from exomemory.text.normalise import SUMMARY_CHARS, TITLE_CHARS, clean, clip, one_line, title_of
from exomemory.text.secrets import mask

_MOST_TAGS, _MOST_KEYWORDS, _WORD_CHARS = 6, 16, 40
_MOST_CUES, _CUE_CHARS = 3, 160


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
    return replace(
        described(memory, labels),
        kind=kind,
        importance=importance,
        title=(retitle and checked(labels.title, memory)) or memory.title,
        tags=tuple(dict.fromkeys(memory.tags + _phrases(labels.tags)[:_MOST_TAGS])),
        judged_by=JudgedBy.USER if {"kind", "importance"} <= set(memory.fixed) else by,
    )


def described(memory: Memory, labels: Labels) -> Memory:
    """`memory` with only the labels that help to find it. A summary that a person wrote stays."""
    keywords = _phrases([*labels.keywords_en, *labels.keywords_ja])[:_MOST_KEYWORDS]
    written = memory.keywords if "summary" in memory.fixed or not keywords else ()  # a topic file's index line
    return replace(
        memory,
        summary=memory.own_summary or checked(labels.summary, memory, SUMMARY_CHARS),
        cues=_phrases(labels.cues, _CUE_CHARS)[:_MOST_CUES] or memory.cues,
        keywords=tuple(dict.fromkeys(written + keywords)),
    )


def checked(line: str, source: Memory, chars: int = TITLE_CHARS + 20) -> str:
    """A model's title or summary, or nothing if it names a value that `source` lacks."""
    from exomemory.pipeline.guard.checks import invented  # a slow import, which only a model's words need

    line = clip(mask(clean(line)).text, chars)
    return "" if not line or invented(line, [source]) else line


def _phrases(given: Iterable[str], chars: int = _WORD_CHARS) -> tuple[str, ...]:
    tidy = (one_line(mask(clean(phrase)).text) for phrase in given)
    return tuple(dict.fromkeys(phrase for phrase in tidy if 0 < len(phrase) <= chars))
