"""Whether a sentence only says again what another says. If unsure it says no, since one new word may matter."""

import re
from collections.abc import Iterator, Sequence

from exomemory.text.compare.specifics import absent, specifics
from exomemory.text.compare.words import QUALIFIERS, is_grammar, negations, tokens, words

# An irregular verb changes its vowels, and may end in -en: freeze, froze, frozen.
_IRREGULAR = re.compile(r"(?<=[a-z]{3})en$|(?<=[a-z])[aeiou]")


def not_restated(sentences: Sequence[str], known: Sequence[str]) -> Iterator[str]:
    """Those of `sentences` that no one sentence of `known` says too."""
    theirs = {other: _places(other) for other in known}
    for sentence in sentences:
        if sentence in theirs:
            continue
        terms, values = _places(sentence), specifics(sentence).values
        # A value may be written in another way, and a particle of one letter may change.
        needed = {term for term in terms if len(term) > 1 or not is_grammar(term)}
        needed = needed.difference(*(_places(value.shown) for value in values))
        if not terms or not any(
            needed <= places.keys()
            and _strength(sentence) == _strength(other)
            and not absent(values, specifics(other).given)
            and not _exchanges([places[term] for term in terms if term in places])
            for other, places in theirs.items()
        ):
            yield sentence


def _places(sentence: str) -> dict[str, int]:
    """Its terms in order, each with its place."""
    return {term: at for at, term in enumerate(dict.fromkeys(t for token in tokens(sentence) for t in _terms(token)))}


def _terms(token: str) -> list[str]:
    if token.lower() in QUALIFIERS:
        return [token.lower()]
    if is_grammar(token) or not token[0].isalnum() or (len(token) > 1 and token.isupper()):
        return [token]
    return [_IRREGULAR.sub("", word) for word in words(token)]


def _strength(sentence: str) -> tuple[frozenset[str], list[str], int]:
    """Its qualifiers, its ending (which qualifies a Japanese sentence), and its number of negations."""
    found = tokens(sentence.lower())
    return QUALIFIERS.intersection(found), list(filter(is_grammar, found[-1:])), negations(sentence)


def _exchanges(places: Sequence[int]) -> bool:
    """Whether two terms have changed sides around a third, as in `npm, not pnpm`. Moving a phrase does not do that."""
    highest = highest_passed = -1
    for place in places:
        if place > highest:
            highest = place
        elif place > highest_passed:
            highest_passed = place
        else:
            return True
    return False
