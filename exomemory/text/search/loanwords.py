"""How a word sounds, so that カメラ finds `camera` with no dictionary.

Japanese prompts spell in katakana what notes and code spell in English. A loanword keeps its consonants and little of
its vowels, so both spellings are reduced to the consonants that Japanese tells apart.
"""

from itertools import pairwise

_FEWEST = 3  # with two sounds, ログ would find `leg` and `rig`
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
    return sound if len(sound) >= _FEWEST else ""
