"""The terms that a query asks for, and how much each one says."""

from collections.abc import Iterator
from functools import cache
from itertools import groupby
from typing import NamedTuple

from exomemory.text import terms as indexed
from exomemory.text import vocabulary
from exomemory.text.terms import HANGUL, HIRAGANA, IDEOGRAPH, KATAKANA, WHOLE, bigrams, trigrams

P = dict(part=0.5, light=0.3, uni=0.5, mixed=0.4, hira=0.2, kata=1.0, tri=1.0, lone=1.0)


class Term(NamedTuple):
    text: str
    weight: float  # 1 for an ordinary word
    proof: float  # a memory matches only if these add up to 1: sharing です or half a word is not a match
    word: str  # the word of the query that it comes from


def query_terms(query: str) -> list[Term]:
    """Each term once, in order. None of them for a query of stop words and symbols."""
    found: dict[str, Term] = {}
    for run, shape in dict.fromkeys(indexed.runs(indexed.fold(query))):
        for term in _run_terms(run, shape):
            if term.text not in found or (term.proof, term.weight) > (found[term.text].proof, found[term.text].weight):
                found[term.text] = term
    return list(found.values())


@cache
def _light_stems() -> frozenset[str]:
    return frozenset(map(indexed.stem, vocabulary.LIGHT_WORDS))


def _run_terms(run: str, shape: str) -> Iterator[Term]:
    if shape[0] == KATAKANA:
        return _katakana(indexed.katakana_word(run[: indexed.LONGEST]))
    if shape[0] == HANGUL:
        return _korean(run)
    if shape[0] in (IDEOGRAPH, HIRAGANA):
        return _japanese(run, shape)
    return _spaced(indexed.spaced_terms(run, shape))


def _spaced(forms: list[str]) -> Iterator[Term]:
    for form in forms:
        if form in _light_stems():
            yield Term(form, P["light"], 0, forms[0])
        elif form == forms[0]:
            yield Term(form, 1, 1, form)
        else:
            yield Term(form, P["part"], 1, forms[0])


def _katakana(word: str) -> Iterator[Term]:
    yield Term(WHOLE + word, P["kata"], 1, word)
    pieces = trigrams(word) or [word]
    for piece in pieces:
        yield Term(piece, P["tri"] / len(pieces) ** 0.5, max(1 / len(pieces), 0.34), word)
    for cut in range(2, len(word) - 1):  # a compound also asks for the words that it starts and ends with
        for part in (word[:cut], word[cut:]):
            yield Term(WHOLE + indexed.katakana_word(part), P["part"], 1, word)


def _ideographs(word: str) -> Iterator[Term]:
    if len(word) == 1:
        yield Term(word, P["lone"], 1, word)
        return
    for pair in bigrams(word):
        yield Term(pair, 1, 1, word)
    for char in word:
        yield Term(char, P["uni"], 0, word)


def _korean(run: str) -> Iterator[Term]:
    word = next((run[: -len(end)] for end in vocabulary.KOREAN_PARTICLES if run[1:].endswith(end)), run)
    yield from _ideographs(word)
    for pair in bigrams(run[len(word) - 1 :]):
        yield Term(pair, P["mixed"], 0, word)


def _japanese(run: str, shape: str) -> Iterator[Term]:
    start = 0
    for script, chars in groupby(shape):
        end = start + len(list(chars))
        piece = run[start:end]
        if start:
            yield Term(run[start - 1 : start + 1], P["mixed"], 0, "")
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
        yield Term(pair, P["hira"], 0, "")
    if follows_stem and piece[0] not in vocabulary.JAPANESE_PARTICLES:
        return
    for grammar in vocabulary.HIRAGANA_GRAMMAR:
        piece = piece.replace(grammar, " ")
    for rest in piece.split():
        word = rest.strip(vocabulary.JAPANESE_PARTICLES)
        if len(word) > 2:
            for pair in bigrams(word):
                yield Term(pair, P["part"], 1 / (len(word) - 1), word)
