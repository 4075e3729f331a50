"""Whether the user really said it: a lesson's quotation is found in a turn, and its text is checked against that."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from exomemory.learn.statements import plain_statements
from exomemory.memory import Memory
from exomemory.pipeline.guard import checks, meaning_changes
from exomemory.pipeline.guard.checks import Decision, Ruling
from exomemory.pipeline.guard.parsed_text import ParsedText, listed, quoted
from exomemory.reasons import because
from exomemory.text.compare.words import share, weight, words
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
_QUOTED = re.compile(r'"[^"\n]+"|“[^”\n]+”|「[^」\n]+」|『[^』\n]+』')
_PHRASE_END = re.compile(r"[,;:、。\n]|[.!?](?:\s|$)|\b(?:and|but|also|then|so)\b")
_BORROWED_WORDS = 3  # from one sentence of Claude's: more than the name of what the user called "it"
# What Claude asks, and what of it the user takes up.
_QUESTION = re.compile(r"(?:[?？]|か。?)\W*$")
_OPEN_QUESTION = re.compile(r"(?i)\b(?:what|which|where|when|who|how|or)\b|どちら|どれ|どの|どこ|いつ|何[をにでがの]")
_HEARSAY = re.compile(r"(?i)\b(?:says?|said|reads|states|according to)\b|と(?:書|あり|ある|のこと)|によ(?:ると|れば)")
_OPTION = re.compile(r"(?:^|\s)[(（*]*([1-9A-D])[.):）]\**\s")
_CHOICE = re.compile(
    r"(?i)\b(first|second|third|last)(?: one| option|\W*$)|\b(former|latter)\b|\boption ([1-9a-d])\b|([前後])者"
    r"|([1-9一二三])(?:つ目|番)|^(?:\w+,? ){0,2}([1-9]|(?-i:[A-D]))(?:[.,。、]|で|に| please|$)"
)
_PLACES = (
    *(("1", "a", "一", "first", "former", "前"), ("2", "b", "二", "second", "latter", "後")),
    *(("3", "c", "三", "third"), ("4", "d")),
)
_AGREES = re.compile(
    r"(?i)\W*(?:(?:yes|yeah|yep|yup|y|sure|ok|okay|right|correct|exactly|agreed|please do|go ahead|do (?:it|that)"
    r"|sounds (?:good|right))(?![a-z])|はい|うん|ええ|そう|それで|お願い|いいよ|いいです|了解)"
)
_DECLINES = re.compile(r"(?i)\W*(?:(?:no|nope|nah|never|don'?t|not)\b|いいえ|いや|いえ|だめ|ダメ|不要|やめ)")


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


def check_lesson(new: Memory, quotation: Quotation, turn: Turn, claudes: Sequence[str]) -> Ruling:
    """May `new` be saved as what the user said in `turn`? `claudes` is all of Claude's prose that the judge saw."""
    if fault := _fault(new, f"{turn.lead}\n{turn.text}"):
        return Ruling(Decision.REFUSE, fault)
    doubt = next(_doubts(new, quotation, turn, claudes), "")
    return Ruling(Decision.PROPOSE if doubt else Decision.APPLY, doubt)


def check_account(new: Memory, told: str) -> Ruling:
    """May `new` be saved as Claude's account of the conversation in which all of `told` was said?"""
    fault = _fault(new, told) or (because("account_gives_order") if plain_statements(new.text) else "")
    return Ruling(Decision.REFUSE if fault else Decision.APPLY, fault)


def _fault(new: Memory, passage: str) -> str:
    passage = _with_spellings(passage, new.text)
    text, source = ParsedText(new.text), ParsedText(passage)
    if not any(map(str.isalnum, new.text)):
        return because("text_is_empty")
    if len(new.text) > _LONGEST:
        return because("text_too_long", limit=_LONGEST)
    if made_up := checks.invented(new.text, [replace(new, text=passage)]):
        return because("invents", words=listed(made_up))
    if source.speaks_like(text) and share(text.words, source.words) < _UNRELATED_SHARE:
        return because("unrelated", id=because("what_was_said"))
    return ""


def _with_spellings(passage: str, text: str) -> str:
    """`passage`, and those names in `text` that it has in another letter case, or as a part of a longer one.

    A model writes GitHub for Github, and src/a.py for src/a.py:203. In a number or an option, every character counts.
    """
    found = ParsedText(text).specifics
    names = {value.shown for value in (*found.values, *found.names) if not re.match(r"[-+$#]|v?\d", value.shown)}
    edged = r"(?ai)(?<![\w.-]){}(?![\w-]|\.\w)"
    return "\n".join([passage, *sorted(name for name in names if re.search(edged.format(re.escape(name)), passage))])


def _doubts(new: Memory, quotation: Quotation, turn: Turn, claudes: Sequence[str]) -> Iterator[str]:
    if new.project is None:
        yield because("would_be_global")
    if holds_mask(new.text):
        yield because("about_a_secret")
    if turn.unsure:
        yield because("may_be_output")
    text, own = ParsedText(new.text), ParsedText(_QUOTED.sub(" ", turn.text)).words
    if _is_borrowed(text, own, _QUOTED.findall(turn.text), whole=True):
        yield because("user_was_quoting")
    # Claude's prose may repeat a web page, so a memory may draw only on what the user took up of it.
    said = _with_spellings(f"{turn.text}\n{_taken_up(turn, text)}\n{_LISTENER}", new.text)
    source = ParsedText(said, because("what_was_said"), turn.date)
    if _is_borrowed(text, source.words, claudes) or checks.invented(new.text, [replace(new, text=said)]):
        yield because("rests_on_claudes_words")
    yield from meaning_changes.about_rewrite(source, text)
    # A lesson gets no second reading, so the plainest reversals are looked for here.
    if not text.negations:
        for clause in map(ParsedText, _CLAUSE_END.split(quotation.said)):
            if clause.negations and clause.words and share(clause.words, text.words) >= _KEPT_SHARE:
                yield because("drops_negation_in", words=quoted(clause.text))
    elif not (source.negations or _STOPS.search(source.text)):
        yield because("adds_negation")


def _is_borrowed(text: ParsedText, own: set[str], others: Sequence[str], *, whole: bool = False) -> bool:
    """Whether a phrase of `text` has more of its words from one sentence of `others` than from the user's `own`.

    With `whole`, only all of `text` is weighed: users quote labels and messages as a part of what they say.
    """
    if not (foreign := text.words - own):
        return False
    phrases = [text.words, *([] if whole else (ParsedText(each).words for each in _PHRASE_END.split(text.text)))]
    for borrowed in (foreign.intersection(words(sentence)) for other in others for sentence in sentences(other)):
        if not whole and weight(borrowed) >= _BORROWED_WORDS:
            return True
        # One word in common is chance, unless the text has nothing else.
        if any(weight(each & borrowed) > max(weight(each & own), bool(text.words & own)) for each in phrases):
            return True
    return False


def _taken_up(turn: Turn, text: ParsedText) -> str:
    """What the user took up of Claude's prose: the question that they answered, or the option that they chose."""
    lead = [each for each in sentences(turn.lead) if not each.startswith(">")]
    own = [each for each in lead if not _HEARSAY.search(each)]
    question = next((each for each in reversed(own) if _QUESTION.search(each)), "")
    choice = _CHOICE.search(turn.text)
    if choice and len(_OPTION.findall(turn.lead)) > 1:
        return _chosen(turn, next(filter(None, choice.groups())).lower(), _OPTION.split(question)[0], text)
    if choice:
        return "\n".join([question, *own[-2 if question else -1 :]] if _offers(own) else [])
    if _DECLINES.match(turn.text):  # "Shall I add retries?" "No, never."
        return question if text.negations and not ParsedText(question).negations else ""
    answer = ParsedText(turn.text).words
    is_answered = _AGREES.match(turn.text) or (_OPEN_QUESTION.search(question) and not answer.isdisjoint(text.words))
    return question if is_answered else ""


def _chosen(turn: Turn, named: str, question: str, text: ParsedText) -> str:
    """The option that the user `named` in Claude's list, with its question; nothing if `text` draws on another."""
    opening, *parts = _OPTION.split(turn.lead)
    options = {label.lower(): part.partition("\n")[0] for label, part in zip(parts[::2], parts[1::2], strict=True)}
    labels = next((each for each in _PLACES if named in each), [list(options)[-1] if named == "last" else named])
    chosen = [options[label] for label in labels if label in options]
    taken = "\n".join([*chosen, question, *opening.splitlines()[-1:]])
    others = ParsedText("\n".join(options.values())).words - ParsedText(f"{taken}\n{turn.text}").words
    return taken if chosen and others.isdisjoint(text.words) else ""


def _offers(prose: Sequence[str]) -> bool:
    """Whether Claude's last sentences give alternatives."""
    return bool(
        re.search(r"(?i)\b(?:or|which|alternatively|either)\b|どちら|どれ|または|それとも|か、", " ".join(prose[-2:]))
    )
