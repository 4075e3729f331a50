"""Secrets that only the words beside them give away.

Two things are weighed: how plainly the words say that a value is the named secret, and how much the value looks like
one. `DB_PASSWORD=marmalade` needs nothing of its value; a value that is merely near the word must look random.
"""

import re
from collections.abc import Iterator
from enum import IntEnum
from itertools import islice
from typing import NamedTuple

from exomemory.text.secrets.names import Name, Sort
from exomemory.text.secrets.values import Grade, Secret, grade, is_one_word, is_placeholder, is_reference


class Value(NamedTuple):
    start: int
    end: int
    text: str
    quoted: bool  # as a string is. Backticks mark code of any sort, so they do not count


class Claim(IntEnum):
    """How plainly the words between a secret's name and a value say that the value is that secret."""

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


def _claim_of(text: str, name: Name, gap: str) -> Claim:
    if _is_assigned(text, name, gap):
        return Claim.ASSIGNED
    return Claim.STATED if gap == " " or re.match(_STATES, gap) else Claim.NEAR


def _is_assigned(text: str, name: Name, gap: str) -> bool:
    return _is_assignment(gap) or (gap.strip("\"'") == " " and _is_option(text, name))


def _is_assignment(gap: str) -> bool:
    return any(sign in gap for sign in ":=>：＝") and re.match(_ASSIGNS, gap) is not None


def _follows_user(gap: str) -> bool:
    return any(sign in gap for sign in ("/", "／", "as ")) and re.search(_AFTER_USER, gap) is not None


def _is_option(text: str, name: Name) -> bool:
    """Whether the name takes its value after a bare space: `--password X`, and SQL's `PASSWORD 'X'`."""
    before = text[max(0, name.start - 24) : name.start]
    in_sql = text[name.start : name.end].isupper() and text.startswith(" '", name.end)
    return in_sql or re.search(r"(?:^|\s)--[a-z-]*$", before) is not None


# The least grade and length of a secret, by its name's sort, whether that name is sure, and the claim.
_NEEDED = {
    (Sort.PASSWORD, True): {
        Claim.ASSIGNED: (Grade.SLUG, 4),
        Claim.STATED: (Grade.SLUG, 6),
        Claim.NEAR: (Grade.RANDOM, 8),
    },
    (Sort.PASSWORD, False): {Claim.ASSIGNED: (Grade.RANDOM, 8), Claim.STATED: (Grade.RANDOM, 8)},
    (Sort.PIN, True): {Claim.ASSIGNED: (Grade.RANDOM, 8), Claim.STATED: (Grade.RANDOM, 8)},
    (Sort.KEY, True): {
        Claim.ASSIGNED: (Grade.MIXED, 8),
        Claim.STATED: (Grade.RANDOM, 10),
        Claim.NEAR: (Grade.RANDOM, 20),
    },
    (Sort.KEY, False): {Claim.ASSIGNED: (Grade.RANDOM, 20), Claim.STATED: (Grade.RANDOM, 20)},
    (Sort.LOGIN, True): {Claim.ASSIGNED: (Grade.RANDOM, 20), Claim.STATED: (Grade.MIXED, 7)},
    (Sort.LOGIN, False): {Claim.STATED: (Grade.RANDOM, 8)},
}
_NEAR_CHARS = 80  # characters from a name to its value: a clause. It also keeps the search linear
_NEAR_WORDS = 12
_QUOTED_CHARS = 130  # how far to look for the quote that closes a value
_LONGEST = 4096
_ROW_CHARS, _TABLE_CHARS = 300, 2000  # of a table, as much as is read for each name

_VALUE = (
    r"(?<![A-Za-z0-9])(?P<quote>[\"'])(?P<string>(?![\s,:)])(?>(?!(?P=quote))[^\n]){1,512}+)(?P=quote)"
    r"|[「『](?P<japanese>[^\n」』]{1,128}+)[」』]"
    r"|(?![\"'`=:,;()|>*\]]|[/-] |->)(?P<bare>(?>(?![\"'`]|&\w{1,30}=|;\w{1,30}[= ]|</|\\[nr])[!-~])++)"
)
_TRAILING = ".,;:)]}"
_SENTENCE_ENDS = ("\n", "。", ". ", "! ", "? ", "<!--")
# What follows a product's name and never a password: パスワードはWindows11の資格情報にある.
_GOES_ON = (
    r"[\"'`」]? ?(?:の(?!まま)|から|へ|と[同別]|に(?!変|設定|し|リセット|更新|戻|な[っりる]|統一)"
    r"|で(?:管理|保[存管]|暗号|ハッシュ|生成))"
)
_USER_AND_PASSWORD = r"[A-Za-z][\w.@-]{0,63}[:/](?!/)"
# A value, and then the words that name it: "X is the password", `admin / X でログイン`.
_BEFORE_NAME = (
    r"(?<![!-~])(?P<user>[\w.@-]+ ?/ ?)?[\"'`]?(?P<value>(?>(?![\"'`])[!-~]){6,}+)[\"'`」]?"
    r"(?: (?:is|as) (?:the|your|our|my|an?) (?:[\w-]+ ){0,2}| ?(?:が[^、。\n]{0,12}|で ?))$"
)
_NAME_ENDS = r"$|[\r\n.,;)。、）]| (?:for|of|on|to|in|at|when)\b|です|だ|に"  # not "X is the password library"
_IDENTIFIER = r"(?i)(?:commit|sha|sha\d+|hash|id|fingerprint|checksum|digest|revision|コミット|ハッシュ)\W{0,3}は? ?`?$"
# Before a name whose plain value is a variable or a switch: `connect(password=typed)`, `require_password=sometimes`.
_IN_CODE = (
    r"\w\([^()\n]*$|self\.$|"
    r"(?i:(?<![a-z])(?:require|use|ask|has|show|allow|is|need|no|skip|check|save|store)s?[_-]?$)"
)
_ENDS = r"[\"'`」』]? ?(?:$|[\r\n.,;)}<。、）]|です|だ|でした|に(?:変更|設定|し))"


def find(text: str, name: Name) -> list[Secret]:
    """The values that `name` gives away."""
    kind = "secret" if name.sort is Sort.KEY else "password"
    values = (*_after(text, name), *_before(text, name), *_below(text, name))
    return [Secret(value.start, value.end, kind) for value in values]


def _after(text: str, name: Name) -> Iterator[Value]:
    if not _has_room(text, name):
        return
    for place, value in enumerate(islice(_values(text, name.end), _NEAR_WORDS)):
        if place and not value.quoted and is_one_word(value.text):
            continue  # most of prose, and a password only right after its name
        gap = text[name.end : value.start]
        if place and any(end in gap for end in _SENTENCE_ENDS) and not _is_assignment(gap):
            return
        if not gap and text[name.start].isascii():
            continue  # the rest of the name's own word: password@host
        if secret := _judge(text, name, gap, value, first=not place):
            yield secret


def _has_room(text: str, name: Name) -> bool:
    """Whether a word that is long enough follows. Most `key`s and `token`s of prose have none."""
    shortest = _shortest(name)
    return (
        _takes_plain_words(name)
        or max(map(len, text[name.end : name.end + _NEAR_CHARS + shortest].split(" "))) >= shortest
    )


def _takes_plain_words(name: Name) -> bool:
    return name.sure and name.sort in (Sort.PASSWORD, Sort.PIN)


def _shortest(name: Name) -> int:
    return min(length for _, length in _NEEDED[name.sort, name.sure].values())


def _values(text: str, start: int) -> Iterator[Value]:
    pattern, limit = re.compile(_VALUE), start + _NEAR_CHARS
    at = start + (text[start : start + 1] in "\"'")  # the quote that closes a quoted name
    while match := pattern.search(text, at, limit + _QUOTED_CHARS):
        if match.start() >= limit:
            return
        match = pattern.match(text, match.start(), match.start() + _LONGEST) or match
        group = match.lastgroup or ""
        found = match[group]
        if group == "bare":
            found = found.rstrip(_TRAILING)
            found = found.removesuffix("**") if text.endswith("**", 0, match.start()) else found
        yield Value(match.start(group), match.start(group) + len(found), found, group != "bare")
        at = match.end()


def _judge(text: str, name: Name, gap: str, value: Value, *, first: bool) -> Value | None:
    """`value`, or the part of it that is the secret, if it is one."""
    has_user = name.sort is Sort.LOGIN or text[name.start - 1 : name.start] in ("/", "／")  # ID/PW
    user = re.match(_USER_AND_PASSWORD, value.text) if has_user else None
    if user:
        value = value._replace(start=value.start + user.end(), text=value.text[user.end() :])
    quality = grade(value.text)
    if quality is Grade.WORD:
        could_be_given = first or value.text.isdigit() or _is_passphrase(value.text)
        is_password = _takes_plain_words(name) and could_be_given
        return value if is_password and _is_plain_password(text, name, gap, value) else None
    if not any(
        quality >= least and len(value.text) >= length for least, length in _NEEDED[name.sort, name.sure].values()
    ):
        return None  # no wording would do, so its patterns need not be compiled
    claim = _claim_of(text, name, gap)
    if has_user and (user or _follows_user(gap)):
        claim = Claim.STATED
    elif name.sort is Sort.LOGIN and claim is Claim.STATED:
        return None  # "the login is kim2024" gives only the user
    if claim is not Claim.ASSIGNED and re.match(r"[A-Za-z_-]{2,}=[^=]", value.text):
        return None  # another setting, which its own name speaks for
    if claim is Claim.NEAR and (any(end in gap for end in _SENTENCE_ENDS) or _is_identifier(gap, value.text)):
        return None
    if claim is not Claim.ASSIGNED and re.match(_GOES_ON, text[value.end : value.end + 8]) and quality < Grade.RANDOM:
        return None
    return value if _suffices(name, claim, value.text) else None


def _suffices(name: Name, claim: Claim, value: str) -> bool:
    needed = _NEEDED[name.sort, name.sure].get(claim)
    return needed is not None and len(value) >= needed[1] and grade(value) >= needed[0] and not is_reference(value)


def _is_identifier(gap: str, value: str) -> bool:
    """Commits, ids and the names of places look random too, and turn up in any sentence."""
    is_short_hash_or_uuid = re.fullmatch(r"[0-9a-f]{7,12}|[0-9a-f]{8}-[0-9a-f-]{27}", value)
    is_place = gap.rstrip("`").endswith((" in ", " on ", " at ", " from ", " by ", " via ", " under "))
    return bool(is_short_hash_or_uuid or is_place or re.search(_IDENTIFIER, gap) or re.search(r"[(\[]", value))


def _is_plain_password(text: str, name: Name, gap: str, value: Value) -> bool:
    """A plain word or number is a password only where nothing else could stand."""
    word, link = value.text, gap.strip(" \t\"'`")
    # Only these can pass below. Asking first spares most prose the pattern for statements, which is slow to compile.
    could_be_stated = value.quoted or word.isdigit() or link == "は" or _is_passphrase(word)
    if len(word) < 4 or not (could_be_stated or _is_assigned(text, name, gap)):
        return False
    if (claim := _claim_of(text, name, gap)) is Claim.NEAR:
        return False
    rest = text[value.end : value.end + 12]
    ends, unspaced = re.match(_ENDS, rest) is not None, gap.rstrip("\"'") == "="
    if word.isdigit():
        return (ends or unspaced) and not (link.endswith("to") and name.sort is Sort.PIN)
    if name.sort is Sort.PIN or not word[0].isalpha():
        return False
    if value.quoted:
        is_message = (" " in word and not word.islower()) or "pass" in word.lower()
        is_label = not word.isascii() and not all("ぁ" <= character <= "ん" for character in word)
        is_given = claim is Claim.ASSIGNED or (ends and link not in ("", ",", "("))
        return is_given and not (is_message or is_label or is_placeholder(word) or (word.isupper() and "_" in word))
    if claim is Claim.ASSIGNED:
        in_name = text[name.start - 1 : name.start] == "_"
        is_given = unspaced or (ends and (in_name or link in ("=", ">", "")))
        is_given = is_given and not re.search(_IN_CODE, text[max(0, name.start - _NEAR_CHARS) : name.start])
    else:
        is_given = word.islower() and (
            (link == "は" and rest.lstrip().startswith("です")) or (ends and bool(link) and _is_passphrase(word))
        )
    return is_given and not is_reference(word)


def _is_passphrase(word: str) -> bool:
    """Four words or more, joined by hyphens. Prose has three at most: out-of-date."""
    return word.count("-") >= 3


def _before(text: str, name: Name) -> Iterator[Value]:
    start = max(0, name.start - _NEAR_CHARS)
    lead = text[start : name.start]
    if not name.sure or not any(word in lead[-32:] for word in (" is ", " as ", "が", "で")):
        return
    if name.sort is not Sort.LOGIN and not re.match(_NAME_ENDS, text[name.end : name.end + 5]):
        return
    if match := re.compile(_BEFORE_NAME, re.ASCII).search(text, start, name.start):
        named = bool(match["user"]) if name.sort is Sort.LOGIN else not lead.rstrip().endswith("で")
        if named and grade(match["value"]) >= Grade.MIXED and _suffices(name, Claim.STATED, match["value"]):
            yield Value(*match.span("value"), match["value"], quoted=False)


def _below(text: str, name: Name) -> Iterator[Value]:
    """The secrets in the column of a Markdown table that `name` heads."""
    if not name.sure or name.sort is Sort.LOGIN or not text[name.end : name.end + 24].lstrip(" ").startswith("|"):
        return
    column = text[max(0, name.start - _ROW_CHARS) : name.start].rpartition("\n")[2].count("|")
    table = re.compile(r"[^\n]*+\n *+\|[ :|-]++\r?(?P<rows>(?>\n *+\|[^\n]*+)++)")
    if found := table.match(text, name.end, name.end + _TABLE_CHARS):
        cells = re.compile(rf"\n *+(?:[^|\n]*+\|){{{column}}} *+`?(?P<value>[^\s|`]++)`? *+\|")
        for cell in cells.finditer(text, *found.span("rows")):
            if _suffices(name, Claim.STATED, cell["value"]):
                yield Value(*cell.span("value"), cell["value"], quoted=False)
