"""The fallback classifier: a note's kind and importance from a small linear model. See training/README.md."""

import math
import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from exomemory.judge.features import excerpt, features
from exomemory.memory import DEFAULT_IMPORTANCE, Kind

# One line a feature: its name, a tab, and in hex one signed byte for each kind and one for importance.
WEIGHTS = Path(__file__).with_name("weights.tsv")
KINDS = (Kind.EPISODE, Kind.KNOWLEDGE, Kind.DECISION, Kind.PREFERENCE)
STEPS = 40  # of a byte, to a weight of 1: no weight reaches 127 / 40, and rounding to 1/40 changes few answers

# Both come from cross-validation on the training notes.
SURE = 0.4  # below this probability the answer is knowledge, which neither expires nor gives orders
SURE_OF_EPISODE = 0.55  # higher, because a lasting note that is filed as an episode expires

# Scripts that the model has never seen: Greek to Southeast Asian, and Hangul.
_FOREIGN = re.compile("[\u0370-\u1dff\uac00-\ud7af]")
_KANA = re.compile("[ぁ-ヿ]")
# With no kana about, these particles and pronouns tell Chinese from a Japanese note that is all kanji.
_CHINESE = re.compile("[的是们們这這我你请請吗嗎个为在不把]|(?<![完終])了")


def classify(text: str) -> tuple[Kind, int]:
    """The kind of a note and its importance, from 1 to 10."""
    return classify_with(_weights(), text)


def classify_with(weights: Mapping[str, str], text: str) -> tuple[Kind, int]:
    """`classify` with other weights, so that cross-validation measures the code that ships."""
    text = excerpt(text)
    if _is_foreign(text):
        return Kind.KNOWLEDGE, DEFAULT_IMPORTANCE
    # Decoding only the rows that a note needs keeps loading to a few milliseconds.
    rows = memoryview(bytes.fromhex("".join(filter(None, map(weights.get, features(text)))))).cast("b")
    width = len(KINDS) + 1
    *scores, importance = (sum(rows[column::width]) / STEPS for column in range(width))
    return _choose(scores), min(10, max(1, round(DEFAULT_IMPORTANCE + importance)))


def _choose(scores: list[float]) -> Kind:
    best = max(scores)
    kind = KINDS[scores.index(best)]
    probability = 1 / sum(math.exp(score - best) for score in scores)
    return kind if probability >= (SURE_OF_EPISODE if kind is Kind.EPISODE else SURE) else Kind.KNOWLEDGE


def _is_foreign(text: str) -> bool:
    if text.isascii() or _KANA.search(text):
        return False
    return bool(_CHINESE.search(text)) or len(_FOREIGN.findall(text)) * 4 > len(text)


@cache
def _weights() -> dict[str, str]:
    cells = WEIGHTS.read_text(encoding="utf-8").replace("\n", "\t").split("\t")
    return dict(zip(cells[::2], cells[1::2], strict=False))
