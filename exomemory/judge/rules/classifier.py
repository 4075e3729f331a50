"""The fallback classifier: a note's kind and importance from a small linear model. See training/README.md."""

import math
import os
from collections.abc import Iterable, Mapping
from functools import cache

from exomemory.judge.rules import marker_words
from exomemory.judge.rules.features import STAKES_PREFIX, excerpt, features, kana_and_kanji
from exomemory.memory import DEFAULT_IMPORTANCE, Kind

# One line a feature: its name, a tab, and in hex one signed byte for each kind and one for importance.
WEIGHTS = os.path.join(os.path.dirname(__file__), "weights.tsv")  # importing pathlib costs more than loading this
KINDS = (Kind.EPISODE, Kind.KNOWLEDGE, Kind.DECISION, Kind.PREFERENCE)
STEPS = 40  # of a byte, to a weight of 1: no weight reaches 127 / 40, and rounding to 1/40 changes few answers

# Both come from cross-validation on the training notes.
SURE = 0.4  # below this probability the answer is knowledge, which neither expires nor gives orders
SURE_OF_EPISODE = 0.55  # higher, because a lasting note that is filed as an episode expires

USUAL_FEATURES = 50  # about what a one-sentence note has; a long note has three to six times as many

_STAKES = frozenset(STAKES_PREFIX + name for name in marker_words.STAKES.values())

# Particles and pronouns that a Japanese note written all in kanji would hardly hold.
_CHINESE = frozenset("的是們這我你把嗎請")


def classify(text: str) -> tuple[Kind, int]:
    """The kind of a note and its importance, from 1 to 10."""
    return classify_with(_weights(), text)


def classify_with(weights: Mapping[str, str], text: str) -> tuple[Kind, int]:
    """`classify` with other weights, so that cross-validation measures the code that ships."""
    text = excerpt(text)
    found = features(text)
    if _in_another_script(text) or _in_unknown_words(found, weights):
        return Kind.KNOWLEDGE, DEFAULT_IMPORTANCE
    *scores, total = _sums(weights, found)
    stakes = _sums(weights, found & _STAKES)[-1]
    # Most words add a little importance, so their sum would measure length. What is at stake counts in full.
    wording = (total - stakes) / math.sqrt(max(1, len(found) / USUAL_FEATURES))
    return _choose(scores), min(10, max(1, round(DEFAULT_IMPORTANCE + stakes + wording)))


def _sums(weights: Mapping[str, str], names: Iterable[str]) -> list[float]:
    """What these features add up to: a score for each kind, then for importance."""
    # Decoding only the rows that a note needs keeps loading to a few milliseconds.
    rows = memoryview(bytes.fromhex("".join(filter(None, map(weights.get, names))))).cast("b")
    width = len(KINDS) + 1
    return [sum(rows[column::width]) / STEPS for column in range(width)]


def _choose(scores: list[float]) -> Kind:
    best = max(scores)
    kind = KINDS[scores.index(best)]
    probability = 1 / sum(math.exp(score - best) for score in scores)
    return kind if probability >= (SURE_OF_EPISODE if kind is Kind.EPISODE else SURE) else Kind.KNOWLEDGE


def _in_another_script(text: str) -> bool:
    if text.isascii():
        return False
    characters = kana_and_kanji(text)
    if not characters:
        return sum(character > "\u036f" and character.isalpha() for character in text) * 4 > len(text)
    if min(characters) <= "ヿ" or len(characters) * 6 <= len(text):  # it has kana, or only quotes a word
        return False
    # Simplified Chinese characters are missing from the Japanese character set.
    return not _CHINESE.isdisjoint(characters) or b"?" in "".join(characters).encode("cp932", "replace")


def _in_unknown_words(found: set[str], weights: Mapping[str, str]) -> bool:
    """True of other languages in Latin letters, and of bare names, where word shapes alone would mislead."""
    if "+english" not in found:
        return False
    words = list(filter(str.isalpha, found))
    known = sum(word in weights or word in marker_words.ENGLISH for word in words)
    return known * 3 < len(words)


@cache
def _weights() -> dict[str, str]:
    with open(WEIGHTS, encoding="utf-8") as file:
        cells = file.read().replace("\n", "\t").split("\t")
    return dict(zip(cells[::2], cells[1::2], strict=False))
