"""Whether the user really said it: a lesson's quotation is found in a turn, and its text is checked against that."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from exomemory.memory import Memory
from exomemory.pipeline.guard import checks, meaning_changes
from exomemory.pipeline.guard.checks import Decision, Ruling
from exomemory.pipeline.guard.reading import Reading, listed, quoted
from exomemory.text.compare.words import share
from exomemory.text.normalise import word_edges
from exomemory.text.secrets import holds_mask
from exomemory.text.sentences import sentences, unmarked
from exomemory.transcripts.reader import Turn

_LONGEST = 600  # characters; a lesson or an episode is a sentence or two
_UNRELATED_SHARE = 1 / 8  # of a text's words: with fewer in its passage, it is about something else
_KEPT_SHARE = 1 / 2  # of a clause's words: a text with so many restates that clause
_CLAUSE_END = re.compile(r"[,;:、\n]")
# A text may fairly put these as "do not".
_STOPS = re.compile(r"(?i)\b(?:stop|quit|drop|skip|avoid|hate|dislike)|やめ|止め|避け|嫌")
_LISTENER = "Claude"  # the user's "you", which a memory may name
_QUOTATION_MARKS = str.maketrans("‘’“”", "''\"\"")
_ASKS = re.compile(r"[?？]|か[。\n]|か$|\n\s*(?:2[.)]|B[.):])")
_CHOOSES = re.compile(
    r"(?i)\b(?:(?:first|second|third|last) one|former|latter|option)\b|[前後]者|[\d一二三](?:つ目|番)"
)


class Quotation(NamedTuple):
    words: str  # as the user wrote them
    sentences: tuple[str, ...]  # those that it is part of, since a quotation may start after a "never"

    @property
    def said(self) -> str:
        return "\n".join(self.sentences)


def find(quote: str, text: str) -> Quotation | None:
    """Where `text` has `quote`. Only spaces, letter case, the style of quotation marks and the last stop may differ."""
    if not any(map(str.isalnum, quote)):
        return None
    plain, wanted = text.translate(_QUOTATION_MARKS), "".join(quote.translate(_QUOTATION_MARKS).split())
    bare = wanted.rstrip(".。")
    if bare.lower() not in "".join(plain.split()).lower():  # nearly every turn, and much faster than the pattern
        return None
    # "use npm" is no quotation of "reuse npm".
    start, end = word_edges(bare)
    stop = "[.。]?" if bare != wanted else ""
    found = re.search(start + r"\s*".join(map(re.escape, bare)) + end + stop, plain, re.IGNORECASE)
    return found and Quotation(text[found.start() : found.end()], tuple(_around(text, *found.span())))


def _around(text: str, start: int, end: int) -> Iterator[str]:
    at = 0
    for sentence in sentences(text):
        at = max(text.find(sentence, at), at)
        if at < end and at + len(sentence) > start:
            yield unmarked(sentence)
        at += len(sentence)


def check_lesson(new: Memory, quotation: Quotation, turn: Turn) -> Ruling:
    """May `new` be saved as what the user said in `turn`?"""
    whole = f"{turn.lead}\n{turn.text}"
    if fault := _fault(new, whole):
        return Ruling(Decision.REFUSE, fault)
    doubt = next(_doubts(new, quotation, turn, whole), "")
    return Ruling(Decision.PROPOSE if doubt else Decision.APPLY, doubt)


def check_account(new: Memory, told: str) -> Ruling:
    """May `new` be saved as Claude's account of the conversation in which all of `told` was said?"""
    fault = _fault(new, told)
    return Ruling(Decision.REFUSE if fault else Decision.APPLY, fault)


def _fault(new: Memory, passage: str) -> str:
    text, source = Reading(new.text), Reading(passage)
    if not any(map(str.isalnum, new.text)):
        return "the new text is empty"
    if len(new.text) > _LONGEST:
        return f"the new text has over {_LONGEST:,} characters"
    if made_up := checks.invented(new.text, [replace(new, text=passage)]):
        return f"it invents {listed(made_up)}"
    if source.speaks_like(text) and share(text.words, source.words) < _UNRELATED_SHARE:
        return "it shares almost no words with what was said"
    return ""


def _doubts(new: Memory, quotation: Quotation, turn: Turn, whole: str) -> Iterator[str]:
    if new.project is None:
        yield "outside a repository it would be global"
    if holds_mask(new.text):
        yield "it is about a secret"
    text, own = Reading(new.text), Reading(turn.text, "what was said", turn.date)
    # Claude's prose may repeat a web page, so a memory rests on it only where the user was answering a question.
    answers = bool(_ASKS.search(turn.lead) or _CHOOSES.search(quotation.said))
    source = replace(own, text=f"{whole if answers else turn.text}\n{_LISTENER}")
    borrowed = set() if answers else Reading(turn.lead).words - own.words
    mostly_borrowed = bool(text.words) and share(text.words, borrowed) > share(text.words, own.words)
    if mostly_borrowed or checks.invented(new.text, [replace(new, text=source.text)]):
        yield "it rests on Claude's words, not the user's"
    yield from meaning_changes.about_rewrite(source, text)
    # A lesson gets no second reading, so the plainest reversals are looked for here.
    if not text.negations:
        for clause in map(Reading, _CLAUSE_END.split(quotation.said)):
            if clause.negations and clause.words and share(clause.words, text.words) >= _KEPT_SHARE:
                yield f"it drops the negation in {quoted(clause.text)}"
    elif not (source.negations or _STOPS.search(source.text)):
        yield "it adds a negation"
