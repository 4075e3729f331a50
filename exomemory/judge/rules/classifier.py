"""The fallback classifier: a note's kind and importance from a small linear model. See training/README.md.

Training and classifying share the one definition of `features`, which is all that the model sees of a note.
"""

import math
import os
import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import cache
from itertools import pairwise

from exomemory.judge.rules import marker_words
from exomemory.memory import DEFAULT_IMPORTANCE, Kind

# One line a feature: its name, a tab, and in hex one signed byte for each kind and one for importance.
WEIGHTS = os.path.join(os.path.dirname(__file__), "weights.tsv")  # importing pathlib costs more than loading this
KINDS = (Kind.EPISODE, Kind.KNOWLEDGE, Kind.DECISION, Kind.PREFERENCE)
STEPS = 40  # of a byte, to a weight of 1: no weight reaches 127 / 40, and rounding to 1/40 changes few answers

# Both come from cross-validation on the training notes.
SURE = 0.4  # below this probability the answer is knowledge, which neither expires nor gives orders
SURE_OF_EPISODE = 0.55  # higher, because a lasting note that is filed as an episode expires

USUAL_FEATURES = 50  # about what a one-sentence note has; a long note has three to six times as many

STAKES_PREFIX = "+stakes:"
_STAKES = frozenset(STAKES_PREFIX + name for name in marker_words.STAKES.values())

# Particles and pronouns that a Japanese note written all in kanji would hardly hold.
_CHINESE = frozenset("的是們這我你把嗎請")

# A note shows its kind where it starts and, in Japanese, where it ends. The cap also bounds every pattern below.
HEAD_CHARS = 320
TAIL_CHARS = 80


# Particulars give way to one capital letter each, which the lower-cased text cannot otherwise hold:
# Code, Date, Reference (a pull request or commit), Version, Number.
_PARTICULAR = re.compile(
    r"(?P<C>`[^`]*`|https?://[!-~]+)"
    r"|(?P<D>\b20\d\d[-/.]\d\d?(?:[-/.]\d\d?)?|(?:\d{4}年)?\d\d?月(?:\d\d?日)?)"
    r"|(?P<R>#\d+|\b(?=[a-f]*\d)[0-9a-f]{7}\b)"
    r"|(?P<V>\bv\d[\d.]*\b|\d+\.\d+\.\d+)"
    r"|(?P<N>\d+(?:[.,]\d+)*)"
    r"|(?P<I>\b[a-z]+(?:[_./]\w+)+)",
    re.ASCII,
)
_TOKEN = re.compile(r"[a-z]+(?:['-][a-z]+)*|[A-Z]|[.;:,(=→]")
_CLAUSE_ENDS = frozenset(".;:")
_ASIDE = re.compile(r"\([^()]*\)")
_LATIN_RUN = re.compile(r"[A-Za-z][A-Za-z_'-]*[a-z]")
_JAPANESE_SENTENCE = re.compile(r"[^。!?;]+")
_PRESENT = frozenset(("copula", "behaviour", "inability"))
_SHAPE_MARKS = frozenset(("the", "a", "an", "we", "to", "for", "not", "no", "and", "but", "so", "with", "as", "will"))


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


def excerpt(text: str) -> str:
    """The part of a note that is read, with width and letter case folded."""
    if len(text) > HEAD_CHARS + TAIL_CHARS:
        text = f"{text[:HEAD_CHARS]} {text[-TAIL_CHARS:]}"
    return unicodedata.normalize("NFKC", text).lower().replace("’", "'").replace("**", "")


def features(text: str) -> set[str]:
    """The features of an `excerpt`. Those that start with `+` are grammar cues; the rest are words and characters."""
    found = {STAKES_PREFIX + name for word, name in marker_words.STAKES.items() if word in text}
    text = _PARTICULAR.sub(lambda match: match.lastgroup or "", text).lstrip("-*+•#>[ \n")
    found.update(f"+has:{mark}" for mark in "CDRVNI→" if mark in text)
    if text.startswith("D"):
        found.add("+dated")
    # One Japanese character says about as much as three letters, and Japanese notes are full of English terms.
    # However many there are, a note that ends in hiragana has Japanese grammar.
    characters = [] if text.isascii() else kana_and_kanji(text)
    if len(characters) * 6 > len(text) or "ぁ" <= text.rstrip("。. \n")[-1:] <= "ん":
        found.update(characters, _japanese(text))
    else:
        found.update(_english(text))
    return found


def kana_and_kanji(text: str) -> list[str]:
    # Not a pattern: one with so wide a range takes milliseconds to compile, on every start.
    return [character for character in text if "ぁ" <= character <= "鿿"]


def _shape(word: str) -> str:
    """A rough part of speech, for a word that has no cue class."""
    if len(word) == 1 or word in _SHAPE_MARKS:
        return word
    if word.endswith("ed") and len(word) > 3 and not word.endswith("eed"):
        return "-ed"
    if word.endswith("ing"):
        return "-ing"
    return "-s" if word[-1] == "s" and word[-2] not in "su'" else "-"


def _english(text: str) -> list[str]:
    words = _TOKEN.findall(text.replace("\n", ";"))
    if words[-1:] == ["."]:
        words.pop()
    if not words:
        return []
    pairs = [f"{first} {second}" for first, second in pairwise(words)]
    tags = [marker_words.ENGLISH.get(word) or _shape(word) for word in words]
    if _shape(words[0]) == "-ed" and not _PRESENT.isdisjoint(tags[1:3]):
        tags[0] = "adjective"  # "Signed URLs are…" reports nothing
    found = [*words, *pairs, "+english"]
    found += [f"+en:{marker_words.ENGLISH[term]}" for term in (*words, *pairs) if term in marker_words.ENGLISH]
    found += [f"{first}>{second}" for first, second in pairwise(tags)]
    found += (f"^{words[0]}", f"+first:{tags[0]}", "^" + ">".join(tags[:2]), f"+opens:{_tense(words, tags)}")
    for word, following, tag in zip(words, words[1:], tags[1:], strict=False):
        if word in _CLAUSE_ENDS:
            found += (f"+clause:{tag}", f";{following}")
    return found


def _tense(words: list[str], tags: list[str]) -> str:
    """The first word that looks like a finite verb: it tells a report from a statement from an order."""
    for place, (word, tag) in enumerate(zip(words, tags, strict=True)):
        if tag == "past" or (_shape(word) == "-ed" and tag != "adjective"):
            return "past"
        if tag in _PRESENT:
            return "present"
        if tag in ("taste", "forbid") or word in ("should", "must", "always") or (tag == "order" and place == 0):
            return "order"
    return "none"


def _japanese(text: str) -> list[str]:
    found = ["+japanese"]
    found += [f"+ja:{name}" for cue, name in marker_words.JAPANESE.items() if cue in text]
    # To Japanese grammar an English term is one more noun.
    text = _LATIN_RUN.sub("C", text).replace("I", "C").replace("\n", "。")
    text = "".join(text.split())
    found += map("".join, pairwise(text))
    found += map("".join, zip(text, text[1:], text[2:], strict=False))
    sentences = [
        bare for sentence in _JAPANESE_SENTENCE.findall(_ASIDE.sub("", text)) if (bare := sentence.rstrip("."))
    ]
    for sentence in sentences:
        found += (f"{sentence[-size:]}$" for size in (1, 2, 3, 4))
        found.append(f"+end:{_ending(sentence)}")
    if sentences:
        found += (f"+first-end:{_ending(sentences[0])}", f"+last-end:{_ending(sentences[-1])}", f"^{text[:2]}")
    return found


# Japanese puts tense and mood at the end of a sentence. The first match counts.
_ENDINGS = (
    (
        "resolved",
        ("にした", "とした", "決めた", "選んだ", "採用した", "採用", "決定", "にしました", "見送った", "見送り"),
    ),
    ("request", ("こと", "ください", "ほしい", "欲しい", "ないで", "て", "べき", "禁止", "ように", "たい")),
    ("reason", ("ため", "から", "ので")),
    ("state", ("れる", "なる", "ある", "いる", "できる", "です", "必要", "れない", "ならない", "できない", "いない")),
    ("past", ("た", "んだ", "いだ")),
    ("complete", ("完了", "済み", "済", "中")),
    ("negative", ("ない", "ず", "ません")),
    ("act", ("する", "します")),
    ("verb", tuple("うくぐすつぬぶむる")),
    ("adjective", ("い",)),
)


def _ending(sentence: str) -> str:
    for name, endings in _ENDINGS:
        if sentence.endswith(endings):
            return name
    return "noun" if kana_and_kanji(sentence[-1]) else "term"
