"""How closely the words between a secret's name and a value tie the two."""

import re
from enum import IntEnum

from exomemory.text.secrets.names import Name


class Tie(IntEnum):
    NEAR = 1  # in the same sentence
    STATED = 2  # "the password for staging is X", パスワードはX
    ASSIGNED = 3  # password=X, password: X, --password X


_OPEN = r"[ \t　]*+(?:\*\*|[\"'`「『])?$"
_CLOSE = r"[\"'`*\]」】]{0,3}+"
_ASSIGNS = rf"{_CLOSE}(?:[ \t　]*+(?:=>|:=|[:=：＝])(?:\*\*)?|>|\s++value:){_OPEN}"
# After the name come words that say which one, never a noun ("password policy"), and then a word that gives it.
_WHICH = (
    r"(?:,? (?:for|of|on|to|in|at|from|that|which|we|I|you)\b(?:(?! is | was )[^,;:\n])*?)?"
    r"(?: (?:is|was|has been|got)(?: now| just)?(?= (?:set|reset|changed|updated|rotated) ))?"
)
_GIVES = (
    r",? (?:is|was|will be|remains|becomes)(?: now| still| just| currently)?:?|(?<=')s| as| -| to"
    r"| (?:set|reset|changed|updated|rotated)(?: from [^,;\n]*)? to|(?<!ed)(?<!ee) ?[:=]|: \w+ =|:\s*+(?:```\s*+)?"
    r"| ?(?:に?は|が|を|も|って)[、:：]?(?:[^、。\n!-~]{1,8}?[はがのろず:：]|現在|今)?| ?(?:[:：|→⇒,、(（]|->)"
)
_STATES = rf"{_CLOSE}(?: ?[(（][^()（）\n]*+[)）])?(?:{_WHICH}(?:{_GIVES}))?{_OPEN}"
# `admin / X` and "as admin with X": what a password follows when it comes with its user.
_AFTER_USER = r"(?:\w[\"'`]? ?[/／]|\bas \S+ (?:with|and))" + _OPEN


def tie_of(text: str, name: Name, gap: str) -> Tie:
    if is_assigned(text, name, gap):
        return Tie.ASSIGNED
    return Tie.STATED if gap == " " or re.match(_STATES, gap) else Tie.NEAR


def is_assigned(text: str, name: Name, gap: str) -> bool:
    return is_assignment(gap) or (gap.strip("\"'") == " " and _is_option(text, name))


def is_assignment(gap: str) -> bool:
    return any(sign in gap for sign in ":=>：＝") and re.match(_ASSIGNS, gap) is not None


def follows_user(gap: str) -> bool:
    return any(sign in gap for sign in ("/", "／", "as ")) and re.search(_AFTER_USER, gap) is not None


def _is_option(text: str, name: Name) -> bool:
    """Whether the name takes its value after a bare space: `--password X`, and SQL's `PASSWORD 'X'`."""
    before = text[max(0, name.start - 24) : name.start]
    in_sql = text[name.start : name.end].isupper() and text.startswith(" '", name.end)
    return in_sql or re.search(r"(?:^|\s)--[a-z-]*$", before) is not None
