"""What the fallback classifier sees of a note. Training and classifying share this one definition."""

import re
import unicodedata
from itertools import pairwise

from exomemory.judge.rules import marker_words

# A note shows its kind where it starts and, in Japanese, where it ends. The cap also bounds every pattern below.
HEAD_CHARS = 320
TAIL_CHARS = 80

STAKES_PREFIX = "+stakes:"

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
