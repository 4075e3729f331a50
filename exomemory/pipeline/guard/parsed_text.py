"""A text's words, sentences, values and negations. Each is worked out once, and only if a check asks for it."""

import datetime
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from exomemory.memory import Memory
from exomemory.reasons import because
from exomemory.text.compare.specifics import Specifics, specifics
from exomemory.text.compare.values import Value, day_value, days_meant
from exomemory.text.compare.words import language, negations, wording, words
from exomemory.text.normalise import clip, repeat_key
from exomemory.text.sentences import sentences, unmarked

# A reason is read on one or two lines of a terminal.
_LISTED_VALUES = 8
_QUOTED_CHARS = 80
_FILE_NAME = re.compile(r"[a-z]++(?>[-_][a-z]++)++")


@dataclass(frozen=True)
class ParsedText:
    text: str
    id: str = ""  # empty for a text that is not a memory yet
    date: datetime.date | None = None
    title: str = ""  # the first line of `text`, where a person wrote it as a title

    @classmethod
    def of(cls, memory: Memory) -> "ParsedText":
        content = memory.content
        return cls(content, memory.id, memory.date, memory.title if content != memory.text else "")

    @cached_property
    def prose(self) -> str:
        """The text whose facts must be kept. A file's name is a label, and Title Case makes no word a name."""
        body = self.text.removeprefix(self.title)
        if _FILE_NAME.fullmatch(self.title):
            return body.strip()
        title = self.title.replace(" > ", ": ")  # between headings, it compares nothing
        return (title.lower() if title.istitle() and " " in title else title) + body

    @cached_property
    def specifics(self) -> Specifics:
        return specifics(self.prose)

    @cached_property
    def known(self) -> set[str]:
        """All that a text made from this one may state without inventing."""
        days = days_meant(self.text, self.date) if self.date else ()
        dates = {form for day in days for form in day_value("", day.year, day.month, day.day).gives}
        found = specifics(self.text) if self.title else self.specifics
        return dates | found.given | found.mentioned

    @cached_property
    def words(self) -> set[str]:
        return set(words(self.prose))

    @cached_property
    def wording(self) -> list[str]:
        return wording(self.text)

    @cached_property
    def sentences(self) -> list[str]:
        return [unmarked(sentence) for sentence in sentences(self.prose)]

    @cached_property
    def negations(self) -> int:
        return negations(self.prose)

    @cached_property
    def language(self) -> str:
        return language(self.prose)

    @cached_property
    def sentence_keys(self) -> set[str]:
        return set(map(repeat_key, self.sentences))

    def is_within(self, other: "ParsedText") -> bool:
        """Whether every sentence here is in `other`, word for word."""
        return self.text == other.text or self.sentence_keys <= other.sentence_keys

    def speaks_like(self, other: "ParsedText") -> bool:
        return self.language == other.language or not (self.language and other.language)

    def bounds_missing_from(self, others: Sequence["ParsedText"]) -> list[Value]:
        """The numbers here with a bound (`>= 3`, `3 以上`) that none of `others` puts on them."""
        theirs = {(value.bound, form) for other in others for value in other.specifics.values for form in value.gives}
        bounded = (value for value in self.specifics.values if value.bound)
        return [value for value in bounded if theirs.isdisjoint((value.bound, form) for form in value.needs)]


def quoted(text: str) -> str:
    return f"“{clip(text, _QUOTED_CHARS)}”"


def listed(values: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(values))
    more = len(distinct) - _LISTED_VALUES
    shown = ", ".join(map(quoted, distinct[:_LISTED_VALUES]))
    return because("and_more", items=shown, count=more) if more > 0 else shown
