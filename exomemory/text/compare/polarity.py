"""How often a text says no."""

import re

from exomemory.text.compare.words import fold

_NOT_NEGATIONS = re.compile(
    r"\bnot only\b|\bor not\b|\bno (?:more|less|fewer) than\b|\bto avoid\b|避けるため"
    r"|(?:なければ|なくては|ないと|ねば)(?:なら|なり|いけ)(?:ない|ません)"
    r"|かもしれ(?:ない|ません)|だけで(?:は)?なく|[少危]な[いくか]|すみません|間もなく|問題な[いく]",
    re.IGNORECASE,
)
_NEGATION = re.compile(
    r"(?<![A-Za-z_-])(?:not|no|never|none|nobody|nothing|nowhere|neither|nor|without|cannot|dont|unless|except"
    r"|avoid(?:s|ed|ing)?|forbid(?:s|den)?|prohibit(?:s|ed)?|disallow(?:s|ed)?|banned|instead of|rather than"
    r"|off[- ]limits)(?![A-Za-z_-])|n't(?![a-z])"
    r"|な(?:い|かっ|く|けれ)|ません|(?<![こみ話])なし|無[いくし]|(?<![必ま])ず(?![つっれらかに])|(?<!ま)ずに|[るうくすむぶつ]な(?![ぁ-ゖ\w])"
    r"|禁止|厳禁|不可(?![欠能])|不可能|不要|避け|ダメ|だめ|駄目|以外|(?<![A-Za-z])(?-i:NG)(?![A-Za-z])",
    re.IGNORECASE,
)
_ONLY = re.compile("(しか[^。、]{0,12}?)(?:ない|ません)")  # しか…ない means "only"


def is_negated(text: str) -> bool:
    return negations(text) > 0


def negations(text: str) -> int:
    return len(_NEGATION.findall(_NOT_NEGATIONS.sub(" ", _ONLY.sub(r"\1", fold(text)))))
