"""Negations and opposites: the small words that turn a text's meaning round."""

import re
from typing import NamedTuple

from exomemory.text.words import KANJI, fold, words

_NOT_NEGATIONS = re.compile(
    r"\bnot only\b|\bor not\b|\bno (?:more|less|fewer) than\b"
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
    head: str = ""  # the word nearest to the negation, on the side that it governs


def clauses(text: str) -> list[Clause]:
    found = []
    for piece in _CLAUSE_END.split(_NOT_NEGATIONS.sub(" ", fold(text))):
        negation = _NEGATION.search(piece)
        if not negation:
            found.append(Clause(piece.strip(), frozenset(words(piece)), False))
            continue
        before, after = (
            words(_NEGATION.sub(" ", side)) for side in (piece[: negation.start()], piece[negation.end() :])
        )
        nearest = (after[:1] or before[-1:]) if negation[0].isascii() else (before[-1:] or after[:1])
        found.append(Clause(piece.strip(), frozenset(before + after), True, "".join(nearest)))
    return [clause for clause in found if clause.text]


def is_negated(text: str) -> bool:
    return bool(_NEGATION.search(_NOT_NEGATIONS.sub(" ", fold(text))))


def unmatched(these: list[Clause], those: list[Clause], *, may_omit: bool = False) -> str | None:
    """A negated clause of `these` that `those` do not negate. With `may_omit`, only one that they affirm."""
    denied, affirmed = _sides(those)
    own_denied, own_affirmed = _sides(these)
    only_affirmed = affirmed - denied
    # `npm, not pnpm` against `pnpm, not npm`: each side denies something that the other only affirms.
    crossed = bool((own_affirmed - own_denied) & (denied - affirmed))
    any_denial = any(clause.negated for clause in those)
    for clause in these:
        if not clause.negated:
            continue
        turned = clause.words & only_affirmed
        matched = bool(clause.words & denied) if clause.words else any_denial
        if may_omit:
            turned = frozenset(word for word in turned if word not in own_affirmed)
        if clause.head in turned or (turned and crossed):
            return clause.text
        if not matched and (not may_omit or len(turned) * 2 > len(clause.words)):
            return clause.text
    return None


def _sides(found: list[Clause]) -> tuple[set[str], set[str]]:
    denied = {word for clause in found if clause.negated for word in clause.words}
    return denied, {word for clause in found if not clause.negated for word in clause.words}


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
