"""Negations and opposites: the small words that turn a text's meaning round."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from exomemory.text.compare.words import KANJI, fold, share, weight, words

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
_CLAUSE_END = re.compile(
    r"[,;:.!?](?!\S)|[\n、。()—]|(?<=[^\x00-\x7f])[,;:!?]| (?:but|and|so|because) "
    r"| (?=without |unless |except |instead of |rather than )|(?<=なく)|(?<=ずに)|(?<=ないで)"
)
_ONLY = re.compile("(しか[^。、]{0,12}?)(?:ない|ません)")  # しか…ない means "only"
# Two clauses that share no more than a third of their words are about different things.
_SAME_CLAUSE = 1 / 3
_RESTATED = 0.75
# A word in more clauses than this tells them apart no longer, and would make a long text slow.
_HOLDERS = 50
_PREFIXED = re.compile(rf"\b(?:un|non-?|dis)([a-z]{{4,}}+)|[非未不無]([{KANJI}]{{2}})")
_OPPOSITE_ROWS = """
    before/after; enable enabled enables/disable disabled disables; true/false; allow allowed allows/deny denied denies;
    accept accepted accepts/reject rejected rejects; include included includes/exclude excluded excludes;
    required mandatory/optional; always/sometimes; public/private; min minimum/max maximum; first/last;
    increase increased/decrease decreased; add added/remove removed; ascending/descending; sync/async;
    有効/無効; 必須/任意; 許可/拒否; 追加/削除; 昇順/降順; 成功/失敗; 手動/自動; 上限/下限; 前に/後に 後で あとに あとで
"""
_OPPOSITES = [[frozenset(side.split()) for side in row.split("/")] for row in _OPPOSITE_ROWS.split(";")]
_OPPOSED = re.compile(
    "|".join(["[a-z]+", *(word for word in re.findall(r"\w+", _OPPOSITE_ROWS) if not word.isascii())])
)


class Clause(NamedTuple):
    text: str
    words: frozenset[str]
    negated: bool


def clauses(text: str) -> list[Clause]:
    pieces = (piece.strip() for piece in _CLAUSE_END.split(_without_idioms(text)))
    return [
        Clause(piece, frozenset(words(_NEGATION.sub(" ", piece))), bool(_NEGATION.search(piece)))
        for piece in pieces
        if piece
    ]


def is_negated(text: str) -> bool:
    return negations(text) > 0


def negations(text: str) -> int:
    return len(_NEGATION.findall(_without_idioms(text)))


def _without_idioms(text: str) -> str:
    return _NOT_NEGATIONS.sub(" ", _ONLY.sub(r"\1", fold(text)))


def unmatched(these: list[Clause], those: list[Clause], *, may_omit: bool = False) -> str | None:
    """A negated clause of `these` that `those` affirm or, unless `may_omit`, do not negate."""
    denied = _Closest(clause for clause in those if clause.negated)
    affirmed = _Closest(clause for clause in those if not clause.negated)
    for clause in these:
        if not clause.negated or clause.words in denied.clauses:
            continue
        if not clause.words:  # a bare `No.` is kept by any negation
            if not (may_omit or denied.clauses):
                return clause.text
            continue
        if denied.has_part_of(clause):  # `Each worker has a cache; it is not shared`
            continue
        against, favour = denied.share_of(clause), affirmed.share_of(clause)
        if favour > max(against, _SAME_CLAUSE) or (not may_omit and against <= _SAME_CLAUSE):
            return clause.text
    return None


def denies(text: list[Clause], claim: list[Clause]) -> str | None:
    """A clause of `claim`, which negates nothing, that `text` has only with a negation."""
    if any(clause.negated for clause in claim) or not any(clause.negated for clause in text):
        return None
    denied = _Closest(clause for clause in text if clause.negated)
    affirmed = _Closest(clause for clause in text if not clause.negated)
    everything = {word for clause in text for word in clause.words}
    for clause in claim:
        if weight(clause.words) >= 2 and share(set(clause.words), everything) >= _RESTATED:
            if denied.share_of(clause) >= affirmed.share_of(clause):
                return clause.text
            # `Nobody, not even admins, can delete`: the negation stands apart from what it governs.
            if frozenset() in denied.clauses:
                return clause.text
    return None


class _Closest:
    """Finds the clauses that share words with another."""

    def __init__(self, found: Iterable[Clause]) -> None:
        self.clauses = dict.fromkeys(clause.words for clause in found)
        self.holders: dict[str, list[frozenset[str]]] = {}
        for held in self.clauses:
            for word in held:
                self.holders.setdefault(word, []).append(held)

    def has_part_of(self, clause: Clause) -> bool:
        return any(held <= clause.words for word in clause.words for held in self.holders.get(word, ())[:_HOLDERS])

    def share_of(self, clause: Clause) -> float:
        shared = Counter(held for word in clause.words for held in self.holders.get(word, ())[:_HOLDERS])
        return max(shared.values(), default=0) / len(clause.words)


def opposite(source: str, text: str) -> tuple[str, str] | None:
    """A word of `source` and its opposite, if `text` has only the second and `source` only the first."""
    source, text = fold(source).lower(), fold(text).lower()
    had, has = set(_OPPOSED.findall(source)), set(_OPPOSED.findall(text))
    for one, other in _OPPOSITES:
        for old, new in ((one, other), (other, one)):
            if had & old and has & new and not (had & new or has & old):
                return min(had & old), min(has & new)
    if pair := _unprefixed(source, text):
        return pair
    return (pair[1], pair[0]) if (pair := _unprefixed(text, source)) else None


def _unprefixed(one: str, other: str) -> tuple[str, str] | None:
    """`unsafe` or `非同期` in one text, and only `safe` or `同期` in the other."""
    prefixed = {found[1] or found[2]: found[0] for found in _PREFIXED.finditer(one)}
    if not prefixed:
        return None
    kept = {found[1] or found[2] for found in _PREFIXED.finditer(other)}
    plain = {*re.findall("[a-z]+", other), *(other[at : at + 2] for at in range(len(other)))}
    return next(((word, base) for base, word in prefixed.items() if base in plain and base not in kept), None)
