"""What a value looks like by itself, whatever the words around it say."""

import re
from enum import IntEnum
from typing import NamedTuple

MASK_START = "[masked:"


class Secret(NamedTuple):
    start: int
    end: int
    kind: str


class Grade(IntEnum):
    """The higher the grade, the less the words before a value have to say for it to be masked."""

    WORD = 1  # marmalade, case-sensitive, 3600
    SLUG = 2  # words and numbers joined up: tls-secret-2024, cl100k_base
    MIXED = 3  # a word with digits or symbols: hunter2, p@ss
    RANDOM = 4  # generated, or made up to pass a password policy: 9fQx2LmZ, Summer2024!


_JUDGED_CHARS = 200  # of a longer value, the start tells enough
_SYMBOLS = frozenset("!@#$%^&*+?~")
_PIECE = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+"

_PLACEHOLDER = (
    r"(?ai)\[masked:|[<{(\[]|\$(?:[{(]|(?-i:[A-Z_][A-Z0-9_]*|[a-z_:]+|\d)$|env:)"
    r"|%(?:\w+%|[s({])|#\{|(?:~|\.{0,2})/[\w.-]+(?:[/?]|$)|[a-z]:\\|\w+://|arn:|enc[(\[]|![a-z]+$"
    r"|[*x.•●_-]+$|(?:your|my|some|the)[_ -][a-z_ -]+$"
    r"|.{0,40}(?:\.\.\.|…|\*\*\*|xxxx|[_-]here$)"
    r"|(?:pass(?:word|wd)?|pwd?|secret|token|change_?-?me|redacted|example|dummy|placeholder|todo|tbd|none|null|nil"
    r"|undefined|true|false|yes|no|str|string|required|optional|empty|unset|always|never|auto|default|prompt)$"
)
_CODE = (
    r"[A-Z][A-Z\d]*+(?>_[A-Z\d]++)++$"  # DB_PASSWORD
    r"|(?i:[a-z_]*(?:password|passwd|secret|token|key))$|[a-z]++(?>_[a-z]++)++$"  # userPassword, read_only
    r"|[@$.]?[A-Za-z_]{1,30}+\d{0,2}+(?>(?:[?!]?\.|::|->)(?:[A-Za-z_]{2}[\w-]*+|[a-z]\d\w*+))++!?$"  # env.X, a.md
    r"|(?>[A-Za-z_]++\d{0,2}+(?:\.|::|->))*+[A-Za-z]?[a-z_]{2}[A-Za-z_]*+[(\[]|[A-Z]{3,}+[(\[]|\w++\.\w++\("  # read()
    r"|(?>[a-z.][a-z\d_.-]*+/)++(?:[a-z\d_.*-]*+|[\w-]++\.[a-z]{1,5})$"  # a relative path
    r"|[a-z]{3,}+[:/][\w./:@-]++$|[\w./-]+/[\w.-]+\.[a-z]{2,4}$"  # session:1, dist/A1.js
    r"|\w*[A-Z][a-z\d]{3,}(?:Key(?:Types?)?|Field)\(?$"  # Ed25519PrivateKey
    r"|[\w.+-]++@[a-z\d-]++(?>\.[a-z]{2,}+)++$"  # a mail address
    r"|(?>[a-z\d-]++\.)++[a-z]{2,}+(?::\d++)?$"  # a host
)
# Names that mix letters and digits, and come up where people write about passwords and keys.
_TERM = (
    r"(?ai:(?:1password|keepass|argon2|pbkdf2|[bs]crypt|2fa|scram|hmac|(?:sha|aes|rsa|utf|base|md|wpa|tls|oauth"
    r"|auth|fido|pkcs|rfc|iso|nist|fips|cve|[hre]s|ed|x)[-.v]?\d{1,5}(?![\d!@#$%^&*]))(?:[a-z]{0,3}\d?)(?:[-_+/(].*)?$"
    r"|(?:[a-z\d]+[-_])*(?:min|max|minimum|chars?|characters?|digits?|hashed|encoded|encrypted|only)(?:[-_][a-z\d]+)*$"
    r"|(?:ctrl|cmd|alt|shift)\+|[a-z]{0,5}(?<!p)#\d+$"  # a shortcut, an issue
    r"|v?\d+(?:[-./:~]\d+)+[a-z]{0,5}$|\d+\+?-?(?:[a-z]{1,2}|bits?|bytes?|chars?|characters?|digits?|days?)?\+?(?<!\d)$)"
    r"|[A-Z]{2,10}-\d{1,6}$|[a-z]{2,5}2[a-z]{2,5}$|[a-z]\d\d?[a-z]$"  # PROJ-12, mem2reg, k8s
)


def grade(value: str) -> Grade:
    value = value[:_JUDGED_CHARS]
    if value.isdigit() or not value.isascii() or " " in value or is_one_word(value):
        return Grade.WORD
    parts = re.split(r"[_./:=-]", value)
    if any(map(_is_generated, parts)) or _is_grouped(parts):
        return Grade.RANDOM
    digits = any(map(str.isdigit, value))
    symbols = not _SYMBOLS.isdisjoint(value if digits else value.strip("!?*+"))  # not "required!" or "C++"
    if not (digits or symbols) or sum(map(str.isalpha, value)) < 3:
        return Grade.WORD
    if symbols:
        return Grade.RANDOM if digits and len(value) >= 8 else Grade.MIXED
    return Grade.SLUG if len(parts) > 1 else Grade.MIXED


def is_one_word(value: str) -> bool:
    return value.isalpha() and (value[1:].islower() or value.isupper()) and len(value) < 20


def _is_grouped(parts: list[str]) -> bool:
    """Whether these are pieces of one generated value, such as a UUID or a licence key."""
    whole = "".join(parts)
    return all(len(part) >= 4 for part in parts) and _is_generated(whole) and len(re.findall(_PIECE, whole)) > 6


def _is_generated(part: str) -> bool:
    """Words are long runs of one case. Generated text changes case, or to digits, every two or three characters."""
    if len(part) < 8 or is_one_word(part):
        return False
    pieces = re.findall(_PIECE, part)
    if len(part) >= 16 and (
        re.fullmatch(r"[0-9a-fA-F]+", part) or 5 * len(re.findall("(?i)[aeiouy]", part)) < len(part)
    ):
        return not part.isdigit()
    return len(pieces) >= 4 and len(part) < 3 * len(pieces) + (not part.isalpha())


def is_placeholder(value: str) -> bool:
    """Whether a value stands in for a secret: `<password>`, `$TOKEN`, `****`."""
    return re.match(_PLACEHOLDER, value[:_JUDGED_CHARS]) is not None


def is_reference(value: str) -> bool:
    """Whether a value names something else: a placeholder, a variable, a file, a host, an algorithm, a version."""
    start = value[:_JUDGED_CHARS]
    return is_placeholder(start) or re.match(_CODE, start) is not None or re.match(_TERM, start) is not None
