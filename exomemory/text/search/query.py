"""The terms that a query asks for, and how much each one says."""

from collections.abc import Container, Iterable, Iterator
from functools import cache
from itertools import groupby
from typing import NamedTuple

from exomemory.text.search import terms as indexed
from exomemory.text.search import vocabulary
from exomemory.text.search.terms import (
    HANGUL,
    HIRAGANA,
    IDEOGRAPH,
    IN_ENGLISH,
    IN_KATAKANA,
    KATAKANA,
    WHOLE,
    bigrams,
    trigrams,
)

# Weights, as against 1 for a word.
_PART = 0.5  # of an identifier, a version or a compound
_LIGHT = 0.3  # `get`, `not`, and pairs of hiragana, which are mostly grammar
_CHARACTER = 0.4  # one kanji of a longer word: 返答 and 答え share only that
_LONE_CHARACTER = 0.8  # 鍵 is a word, but as often a lone kanji is the stem of a verb
_ENDING = 0.6  # the pair where a word meets its ending or particle
_KATAKANA = 1.3  # the whole word, on top of its pieces
_UNSPACED = 0.5  # times those, since a word of a script without spaces makes several terms and is worth one word
_SOUND = 0.7  # the same word in the other script, or another word that sounds like it
_COMMON = 0.5  # times the weight of a word such as `fix` or `error`, which a store of a few notes cannot tell is common
_SOUNDS_FROM_ENGLISH = 4  # with three, `kiln` finds クローン; katakana words are nearly all loans, so they need no more


class Term(NamedTuple):
    text: str
    weight: float  # in scoring; 1 for an ordinary word
    proof: float = 0  # a memory matches only if these add up to 1: sharing です or half a word is not a match
    word: str = ""  # the word of the query that it stands for, if any
    share: float = 0  # how much of a word a memory has if it has this term

    @property
    def is_sound(self) -> bool:
        return indexed.is_sound(self.text)


def query_terms(query: str) -> list[Term]:
    """Each term once, in order. There are none in a query of stop words and symbols."""
    found: dict[str, Term] = {}
    folded = indexed.fold(query)
    for run, shape in dict.fromkeys(indexed.runs(folded)):
        for term in map(_discounted, _run_terms(run, shape)):
            known = found.get(term.text)
            if known is None or (term.share, term.weight) > (known.share, known.weight):
                found[term.text] = term
    for closed in indexed.compounds(folded):
        found.setdefault(closed, Term(closed, _PART, 1))
    return list(found.values())


def shares(terms: Iterable[Term], held: Container[str] | None = None) -> dict[str, float]:
    """How much of each word of a query is there, in a memory that has the terms `held`. None: it has them all."""
    most: dict[str, float] = {}
    found: dict[str, float] = {}
    for term in terms:
        if term.word:
            most[term.word] = max(most.get(term.word, 0), term.share)
            if held is None or term.text in held:
                found[term.word] = found.get(term.word, 0) + term.share
    return {word: min(share, most[word]) for word, share in found.items()}


def is_small_talk(word: str) -> bool:
    """Whether a `Term.word` belongs to any conversation, and so names no subject."""
    return word in _stems(vocabulary.CHAT_WORDS)


def is_everyday(word: str) -> bool:
    """Whether a `Term.word` belongs to any conversation or any kind of work, as `fix` and `error` do."""
    return is_small_talk(word) or word in _stems(vocabulary.EVERYDAY_WORDS)


def _discounted(term: Term) -> Term:
    word = term.word
    is_common = is_everyday(word) or word.isdigit()
    is_common = is_common or (len(word) == 1 and word.isascii())
    return term._replace(weight=term.weight * _COMMON) if is_common else term


@cache
def _stems(words: str) -> frozenset[str]:
    return frozenset(indexed.stem(word) if word.isascii() else indexed.katakana_word(word) for word in words.split())


def _run_terms(run: str, shape: str) -> Iterator[Term]:
    if shape[0] == KATAKANA:
        word = indexed.katakana_word(run[: indexed.LONGEST])
        yield from _unspaced(_katakana(word))
        if sound := indexed.sound_of(word)[1:]:
            yield Term(IN_ENGLISH + sound, _SOUND, 1, word)
    elif shape[0] == HANGUL:
        yield from _unspaced(_korean(run))
    elif shape[0] in (IDEOGRAPH, HIRAGANA):
        yield from _unspaced(_japanese(run, shape))
    elif terms := list(_spaced(indexed.spaced_terms(run, shape))):
        yield from terms
        sound = indexed.sound_of(run)[1:] if terms[0].proof and run.isascii() and run.isalpha() else ""
        if len(sound) >= _SOUNDS_FROM_ENGLISH:
            yield Term(IN_KATAKANA + sound, _SOUND, 1, terms[0].word)


def _unspaced(terms: Iterable[Term]) -> Iterator[Term]:
    return (term._replace(weight=term.weight * _UNSPACED) for term in terms)


def _spaced(forms: list[str]) -> Iterator[Term]:
    light = _stems(vocabulary.LIGHT_WORDS)
    for form in forms:
        if form in light:
            yield Term(form, _LIGHT)
        elif form == forms[0]:
            yield Term(form, 1, 1, form, 1)
        elif len(form) == 1 and forms[0].isalnum():  # the 8 of k8s
            yield Term(form, _LIGHT)
        else:
            # All the parts of parseUserId amount to it, but 1.2 and 1 do not amount to 1.2.10, nor C to C++.
            share = 1 / max(len(forms) - 1, 2) if forms[0].isalnum() else 0.2
            yield Term(form, _PART, 1, forms[0], share)


def _katakana(word: str) -> Iterator[Term]:
    yield Term(WHOLE + word, _KATAKANA, 1, word, 1)
    pieces = trigrams(word) or [word]
    for piece in pieces:
        # Three pieces are five letters, which two words seldom share by chance.
        yield Term(piece, _PART / len(pieces) ** 0.5, 1 / min(len(pieces), 3), word, 0.99 / len(pieces))
    for cut in range(2, len(word) - 1):  # a compound also asks for the words that it may start and end with
        for part in (word[:cut], word[cut:]):
            yield Term(WHOLE + indexed.katakana_word(part), _PART, 1, word, len(part) / len(word) / 2)


def _ideographs(word: str) -> Iterator[Term]:
    if len(word) == 1:
        # The 作 and 方 of 作り方 are like `make` and `way`.
        yield Term(word, _LONE_CHARACTER) if is_small_talk(word) else Term(word, _LONE_CHARACTER, 1, word, 1)
        return
    for pair in bigrams(word):  # most words have two characters, but the pairs overlap
        yield Term(pair, 1, 1, pair, len(word) / 2 / (len(word) - 1))
    for char in word:
        yield Term(char, _CHARACTER)


def _korean(run: str) -> Iterator[Term]:
    word = next((run[: -len(end)] for end in vocabulary.KOREAN_PARTICLES if run[1:].endswith(end)), run)
    yield from _ideographs(word)
    for pair in bigrams(run[len(word) - 1 :]):
        yield Term(pair, _ENDING)


def _japanese(run: str, shape: str) -> Iterator[Term]:
    start = 0
    for script, chars in groupby(shape):
        end = start + len(list(chars))
        piece = run[start:end]
        if start:
            yield Term(run[start - 1 : start + 1], _ENDING)
        if script == HIRAGANA:
            yield from _hiragana(piece, follows_stem=start > 0)
        else:
            for asking in vocabulary.QUESTION_IDEOGRAPHS:
                piece = piece.replace(asking, " ")
            for word in piece.split():
                yield from _ideographs(word)
        start = end


def _hiragana(piece: str, *, follows_stem: bool) -> Iterator[Term]:
    """Mostly grammar. What is left without the grammar may be a word, such as りんご."""
    for pair in bigrams(piece):
        yield Term(pair, _LIGHT)
    if len(piece) < 3 or (follows_stem and piece[0] not in vocabulary.JAPANESE_PARTICLES):
        return
    for grammar in vocabulary.HIRAGANA_GRAMMAR:
        piece = piece.replace(grammar, " ")
    for rest in piece.split():
        word = rest.strip(vocabulary.JAPANESE_PARTICLES)
        if len(word) > 2:
            for pair in bigrams(word):
                yield Term(pair, _PART, 1 / (len(word) - 1), word, 1 / (len(word) - 1))
