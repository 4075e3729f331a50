"""The terms under which a text is indexed. No dictionary is needed: scripts without spaces are cut into n-grams.

A word is also indexed by its sound, so that カメラ finds `camera`. Japanese prompts spell in katakana what notes and
code spell in English. A loanword keeps its consonants and little of its vowels, so both spellings are reduced to the
consonants that Japanese tells apart.
"""

import re
import unicodedata
from collections.abc import Container, Iterator
from functools import lru_cache
from itertools import chain, pairwise
from operator import add

from exomemory.text.search.stemming import english_stem
from exomemory.text.search.vocabulary import BASE_FORMS, STOP_WORDS

WHOLE = "="  # marks a whole katakana word, as against a piece of one
IN_ENGLISH, IN_KATAKANA = "~", "@"  # mark the sound of a word that is written so
LONGEST = 64  # characters of a word that count; a SHA-256 in hex fits

IDEOGRAPH, HIRAGANA, KATAKANA, HANGUL, SPACED = "IHKGa"
_BLOCKS = (
    (0x0E00, 0x0EFF, IDEOGRAPH),  # Thai and Lao have no spaces either
    (0x3005, 0x3007, IDEOGRAPH),
    (0x3041, 0x309F, HIRAGANA),
    (0x30A1, 0x30FF, KATAKANA),
    (0x3400, 0x9FFF, IDEOGRAPH),
    (0xAC00, 0xD7AF, HANGUL),
    (0xF900, 0xFAFF, IDEOGRAPH),
    (0x20000, 0x323AF, IDEOGRAPH),
)
_UNACCENTED = {"ø": "o", "ł": "l", "đ": "d", "æ": "ae", "œ": "oe", "ı": "i", "’": "'", "♯": "#"}

# These match the shape of a text, in which each character stands for its class. Ranges of real characters would
# take milliseconds to compile, in every hook.
_RUN = re.compile(r"[IH]+|K+|G+|[aA0]+(?:(?:[_']+|(?<=0)\.(?=0))[aA0]+)*(?:(?:#|\+\+)(?![aA]))?")
_PART = re.compile(r"A+(?!a)|A?a+|0+(?:\.0+)*")
_COMPOUND = re.compile(r"(?<![aA0_.-])[aA]++[-.][aA]++(?![-.]?[aA0_])")
_SOUNDED = re.compile(r"[A-Z]?[a-z]{3,}|[ァ-ー]{3,}")
_HEX = "0123456789abcdef"
_HASH_CHARS = 7  # git's short form

_FEWEST_SOUNDS = 3  # with two sounds, ログ would find `leg` and `rig`
_VOWELS = "aeiouy"
_OPENING_VOWEL = "a"

_KANA_ROWS = {
    "k": "カキクケコ",
    "g": "ガギグゲゴジヂ",
    "s": "サシスセソザズゼゾヅ",
    "t": "タチテト",
    "ts": "ツ",
    "d": "ダデド",
    "n": "ナニヌネノン",
    "h": "ハヒヘホ",
    "f": "フ",
    "b": "バビブベボヴ",
    "p": "パピプペポ",
    "m": "マミムメモ",
    "r": "ラリルレロ",
    "w": "ワ",
}
_KANA = {kana: sound for sound, row in _KANA_ROWS.items() for kana in row}
# In this order. A capital is a sound that is settled, which no later rule changes.
_SPELLINGS = [
    pair.split(":")
    for pair in (  # noqa: SIM905 - a list would take a line for each
        "ssion:Son tion:Son sion:Son ture:Tur sch:SK tch:T chr:Kr ch:T sh:S th:S ph:F wh:w wr:r igh:i ck:K qu:K dg:G "
        "x:KS sce:Se sci:Si ce:Se ci:Si cy:Sy mb:NB mp:NP c:k q:k j:g z:s v:b"
    ).split()
]


class _Shapes(dict[int, str]):
    def __missing__(self, code: int) -> str:
        char = chr(code)
        category = unicodedata.category(char)
        if category[0] not in "LNM" or 0xFE00 <= code <= 0xFE0F:
            shape = char if char in "_'.#+-" else " "
        elif category == "Nd":
            shape = "0"
        else:
            blocks = (script for first, last, script in _BLOCKS if first <= code <= last)
            shape = next(blocks, "A" if category == "Lu" else SPACED)
        self[code] = shape
        return shape


class _Plain(dict[int, str]):
    def __missing__(self, code: int) -> str:
        char = chr(code)
        bare = "".join(part for part in unicodedata.normalize("NFD", char) if not "\u0300" <= part <= "\u036f")
        plain = _UNACCENTED.get(char.lower()) or unicodedata.normalize("NFC", bare)
        self[code] = plain = "" if char == "\u00ad" or 0xE0100 <= code <= 0xE01EF else plain
        return plain


_SHAPES = _Shapes()
_PLAIN = _Plain()


def fold(text: str) -> str:
    """`text` in one character width and without accents. Letter case stays, since it divides `parseUserId`."""
    return text if text.isascii() else unicodedata.normalize("NFKC", text).translate(_PLAIN)


def shape_of(folded: str) -> str:
    return folded.translate(_SHAPES)


def runs(folded: str) -> Iterator[tuple[str, str]]:
    """Each word, or stretch of one script, with its shape. Kanji and hiragana stay together: 締め日 is one word."""
    for found in _RUN.finditer(shape_of(folded)):
        yield folded[found.start() : found.end()], found[0]


def stem(word: str) -> str:
    """The stem of a lower-case word."""
    return english_stem(BASE_FORMS.get(word, word))


def spaced_terms(run: str, shape: str) -> list[str]:
    """A word's own term, then those of its parts: of an identifier, or the shorter forms of a version."""
    run, shape = run[:LONGEST], shape[:LONGEST]
    if "'" in shape:
        if run.lower().endswith("n't"):
            return []
        cut = shape.rindex("'")
        if len(run) - cut <= len("'ll"):
            run, shape = run[:cut], shape[:cut]
    if run[0] in "vV" and shape[1:2] == "0" and "." in shape:
        run, shape = run[1:], shape[1:]
    word = run.casefold().replace("_", "").replace("'", "")
    if word in STOP_WORDS:
        return []
    if is_hash(word):
        return [word]
    found = [stem(word)]
    if shape.endswith("AAa") and run[-1] == "s" and shape.count("a") == 1:  # APIs
        return [stem(word[:-1])]
    for match in _PART.finditer(shape):
        part = run[match.start() : match.end()].casefold()
        if "." in part:
            numbers = part.split(".")
            found += [".".join(numbers[:count]) for count in range(len(numbers), 0, -1)]
        elif part != word and part not in STOP_WORDS:
            found.append(stem(part))
    return list(dict.fromkeys(found))


def is_hash(word: str) -> bool:
    return len(word) >= _HASH_CHARS and not word.strip(_HEX) and not word.isalpha() and not word.isdigit()


def compounds(folded: str) -> list[str]:
    """The terms of words that are also written closed up: e-mail, Node.js."""
    if "-" not in folded and "." not in folded.rstrip("."):
        return []
    words = (folded[found.start() : found.end()] for found in _COMPOUND.finditer(shape_of(folded)))
    return [stem(word[:LONGEST].casefold().replace("-", "").replace(".", "")) for word in words]


def katakana_word(run: str) -> str:
    """サーバー and サーバ are one word."""
    return run.rstrip("ー") if len(run) > len("キー") + 1 else run


def bigrams(run: str) -> list[str]:
    return list(map(add, run, run[1:]))


def trigrams(run: str) -> list[str]:
    return list(map(add, bigrams(run), run[2:]))


def _run_terms(run: str, shape: str) -> list[str]:
    if shape[0] == KATAKANA:
        word = katakana_word(run)
        # Two letters are a word only at an edge: ログ is in エラーログ, and not in プログラム.
        return [WHOLE + word[:LONGEST], *dict.fromkeys((word[:2], word[-2:])), *trigrams(word)]
    if shape[0] in (IDEOGRAPH, HIRAGANA, HANGUL):
        return [char for char, script in zip(run, shape, strict=True) if script != HIRAGANA] + bigrams(run)
    return spaced_terms(run, shape)


def _terms(folded: str) -> tuple[str, ...]:
    return tuple(chain(*(_run_terms(*run) for run in runs(folded)), compounds(folded)))


_remembered_terms = lru_cache(maxsize=2**15)(_terms)


def terms(text: str) -> list[str]:
    """Every term of `text`, as often as it occurs."""
    found: list[str] = []
    for chunk in fold(text).split():
        found += _remembered_terms(chunk) if len(chunk) < 20 else _terms(chunk)  # long ones seldom come again
    return found


def sounds(text: str) -> list[str]:
    """A term for the sound of each English and katakana word of `text`, by which the other script finds it."""
    return list(filter(None, map(sound_of, _SOUNDED.findall(fold(text)))))


def is_sound(term: str) -> bool:
    return term.startswith((IN_ENGLISH, IN_KATAKANA))


def words_sounding(folded: str, wanted: Container[str]) -> list[tuple[str, str]]:
    """The words of a text whose sound is `wanted`, in lower case, each after its sound."""
    return [(sound, word.lower()) for word in set(_SOUNDED.findall(folded)) if (sound := sound_of(word)) in wanted]


@lru_cache(maxsize=2**15)
def sound_of(word: str) -> str:
    word = word[:LONGEST].lower()
    if word.isascii():
        return "" if word in STOP_WORDS else (sound := english_sound(word)) and IN_ENGLISH + sound
    return (sound := katakana_sound(word)) and IN_KATAKANA + sound


def katakana_sound(word: str) -> str:
    """The sound of a katakana word; empty if it has too little to go by."""
    for glide in ("ウィ", "ウェ", "ウォ", "ウイ", "ウエ"):
        word = word.replace(glide, "ワ")
    sounds = "".join(_KANA.get(kana, "") for kana in word)
    return _if_telling(_OPENING_VOWEL + sounds if word[0] in "アイウエオヤユヨ" else sounds)


def english_sound(word: str) -> str:
    """The sound that a lower-case English word would have in katakana; empty if it has too little to go by."""
    if word.endswith("s") and not word.endswith(("ss", "us", "is")):  # a loanword has no plural
        word = word[:-1]
    for spelling, sound in _SPELLINGS:
        if spelling in word:
            word = word.replace(spelling, sound)
    word = word.lower()
    sounds = [_OPENING_VOWEL] if word.startswith(tuple(_VOWELS)) else []
    for letter, following in pairwise(word + " "):
        silent = letter in "rwh" and following not in _VOWELS  # as in `port` and `flow`
        if not (silent or letter in _VOWELS or letter == following):
            sounds.append("r" if letter == "l" else letter)
    return _if_telling("".join(sounds))


def _if_telling(sound: str) -> str:
    return sound if len(sound) >= _FEWEST_SOUNDS else ""
