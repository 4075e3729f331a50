"""The words and negations of a text, and how two texts differ. Japanese is cut by script, with no dictionary."""

import re
import unicodedata
from collections import Counter
from functools import lru_cache
from typing import NamedTuple

from exomemory.text.search.stemming import english_stem

KANJI = "\u3400-\u9fff\uf900-\ufaff々"
_LETTERS = "0-9A-Za-z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u1fff"
_KATAKANA = "\u30a1-\u30faー"
_HANGUL = "\uac00-\ud7af"

_WIDE_OR_NARROW = re.compile("[\uff01-\uffee\u3000]+")
# Ranges of kanji take milliseconds to compile, so these three are compiled on first use.
_WORD = f"[{_LETTERS}]+(?:'[a-z]+)?|[{_KATAKANA}]{{2,}}|[{KANJI}{_HANGUL}]+"
_EASTERN = f"[ぁ-ゖ{_KATAKANA}{KANJI}{_HANGUL}]"
_TOKEN = (
    f"[{_LETTERS}_]+(?:[-./'][{_LETTERS}_]+)*|[{_KATAKANA}]+|[{KANJI}]+|[ぁ-ゖ]+|[{_HANGUL}]+"
    "|[^\\s\\w.,;:!`*\"'、。「」()-]"
)
_MEASURE = re.compile(r"(\d++)([a-z]{1,3})")  # 5MB is 5 MB
_HIRAGANA_WORD = re.compile("[ぁ-ゖ]{2,}")
_HIRAGANA = re.compile("[ぁ-ゖ]")
_QUOTED = re.compile(r'`[^`\n]{1,300}+`|"[^"\n]{1,300}+"|「[^「」\n]{1,300}+」')
_PLAIN_WORD = re.compile(r"(?<!\S)[A-Za-z][a-z]*+(?=[\s,.;:]|$)")

# These name no subject, but say how far a statement holds.
_QUALIFIERS = """
    after all always any before both can cannot could either every if may might more most must neither never no
    nor not off once only or shall should some unless until will without would
"""
_GRAMMAR = """
    a about again also am an and are as at be because been being but by did do does doing done during each else
    for from get gets go goes got had has have he her here him his how i in instead into is it its just let me
    my now of on onto other our out over own per please rather same she since so still such than that the their
    them then there these they this those through to too under up us use used uses using very via was we were
    what when whenever where whether which while who why with within yet you your 使 使用 利用 場合 必 時 的
"""
QUALIFIERS = frozenset(_QUALIFIERS.split())
FUNCTION_WORDS = QUALIFIERS | frozenset(_GRAMMAR.split())
_ARTICLES = frozenset(("a", "an", "the"))

# Compiled on first use, since most callers count no negations.
_NOT_NEGATIONS = (
    r"(?i)\bnot only\b|\bor not\b|\bno (?:more|less|fewer) than\b|\bto avoid\b|避けるため"
    r"|(?:なければ|なくては|ないと|ねば)(?:なら|なり|いけ)(?:ない|ません)"
    r"|かもしれ(?:ない|ません)|だけで(?:は)?なく|[少危]な[いくか]|すみません|間もなく|問題な[いく]"
)
_NEGATION = (
    r"(?i)(?<![A-Za-z_-])(?:not|no|never|none|nobody|nothing|nowhere|neither|nor|without|cannot|dont|unless|except"
    r"|avoid(?:s|ed|ing)?|forbid(?:s|den)?|prohibit(?:s|ed)?|disallow(?:s|ed)?|banned|instead of|rather than"
    r"|off[- ]limits)(?![A-Za-z_-])|n't(?![a-z])"
    r"|な(?:い|かっ|く|けれ)|ません|(?<![こみ話])なし|無[いくし]|(?<![必ま])ず(?![つっれらかに])|(?<!ま)ずに|[るうくすむぶつ]な(?![ぁ-ゖ\w])"
    r"|禁止|厳禁|不可(?![欠能])|不可能|不要|避け|ダメ|だめ|駄目|以外|(?<![A-Za-z])(?-i:NG)(?![A-Za-z])"
)
_ONLY = "(しか[^。、]{0,12}?)(?:ない|ません)"  # しか…ない means "only"


def fold(text: str) -> str:
    """`text` in one character width, with plain apostrophes and minus signs."""
    if text.isascii():
        return text
    text = _WIDE_OR_NARROW.sub(lambda run: unicodedata.normalize("NFKC", run[0]), text)
    return unicodedata.normalize("NFC", text).replace("’", "'").replace("−", "-")


def runs(text: str) -> list[str]:
    """Lower-cased runs of one script, without hiragana, which is mostly grammar. `parts` makes words of them."""
    folded = fold(text).lower()
    return re.findall(_WORD, folded) or _HIRAGANA_WORD.findall(folded)


@lru_cache(maxsize=2**16)
def parts(run: str) -> tuple[str, ...]:
    """The words in a run: none for a function word, a stem, or each kanji, since 返答 and 答え share only that."""
    if run in FUNCTION_WORDS or run.endswith("n't"):
        return ()
    if is_ideographic(run):
        return tuple(run)
    if measure := _MEASURE.fullmatch(run):
        return measure.groups()
    if "'" in run:
        return parts(run.partition("'")[0])
    return (english_stem(run) if run.isascii() else run.rstrip("ー") or run,)


def is_ideographic(run: str) -> bool:
    return run[0] >= "\u3400" or run[0] == "々"


def words(text: str) -> list[str]:
    """The words that carry the meaning, in order."""
    return [word for run in runs(text) for word in parts(run)]


def weight(found: set[str] | frozenset[str]) -> float:
    """How many words `found` amounts to. Most Japanese words have two kanji."""
    return sum(0.5 if len(word) == 1 and is_ideographic(word) else 1.0 for word in found)


def share(found: set[str], other: set[str]) -> float:
    """The part of `found` that is also in `other`, from 0 to 1."""
    return weight(found & other) / weight(found) if found else 1.0


def tokens(text: str) -> list[str]:
    """Every word and symbol as written, in order, apart from punctuation and articles."""
    return [token for token in re.findall(_TOKEN, fold(text)) if token.lower() not in _ARTICLES]


def is_grammar(token: str) -> bool:
    """Whether `token` is a run of hiragana: a particle or an ending."""
    return "ぁ" <= token[0] <= "ゖ"


def language(text: str) -> str:
    """`ja` for Japanese (and its neighbours), `en` for Latin prose, and "" for a text that is only code or values."""
    prose = _QUOTED.sub(" ", fold(text))
    latin = _PLAIN_WORD.findall(prose)
    eastern = len(re.findall(_EASTERN, prose))
    # Japanese notes are full of English terms, so grammar decides: particles against function words.
    particles = len(_HIRAGANA.findall(prose))
    if eastern and (particles > sum(word.lower() in FUNCTION_WORDS for word in latin) or eastern > len(latin)):
        return "ja"
    return "en" if len(latin) > 1 else ""


class Difference(NamedTuple):
    """What is left of two texts once their common start and end are taken off."""

    old: list[str]
    new: list[str]
    common: int

    def __str__(self) -> str:
        return " / ".join(f"“{' '.join(side)}”" for side in (self.old, self.new) if side)


def wording(text: str) -> list[str]:
    """The tokens of `text`, without the capital that only marks the start of a sentence."""
    found = tokens(text)
    return [
        token.lower() if token.istitle() and (at == 0 or token.lower() in FUNCTION_WORDS) else token
        for at, token in enumerate(found)
    ]


def difference(old: list[str], new: list[str]) -> Difference:
    shortest = min(len(old), len(new))
    start = next((at for at in range(shortest) if old[at] != new[at]), shortest)
    end = next((at for at in range(shortest - start) if old[-1 - at] != new[-1 - at]), shortest - start)
    return Difference(old[start : len(old) - end], new[start : len(new) - end], start + end)


def one_word_apart(old: list[str], new: list[str]) -> Difference | None:
    """The one word that was changed, added or removed, if that is all. A Japanese word counts with its ending."""
    found = difference(old, new)
    sizes = [sum(not is_grammar(token) for token in side) for side in (found.old, found.new)]
    return found if found.common and max(sizes) == 1 else None


def reordered(old: list[str], new: list[str]) -> bool:
    """Whether the same words stand in another order, or with their particles changed round."""
    old, new = ([token.lower() for token in side] for side in (old, new))
    return old != new and Counter(old) == Counter(new)


def is_negated(text: str) -> bool:
    return negations(text) > 0


def negations(text: str) -> int:
    """How often `text` says no."""
    return len(re.findall(_NEGATION, re.sub(_NOT_NEGATIONS, " ", re.sub(_ONLY, r"\1", fold(text)))))
