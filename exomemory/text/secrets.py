"""Masks secrets in text, and leaves the words around them.

The rules are written here because every hook runs them, and a maintained set is too slow to load: detect-secrets 1.5
takes about 200 ms to import and scan one line, where this takes under 1 ms. For the same reason a pattern is compiled
only when plain string tests find that it could match.
"""

import re
from collections.abc import Callable
from typing import NamedTuple


class Masked(NamedTuple):
    text: str
    kinds: tuple[str, ...]  # what this call masked, each kind once; empty if the text is unchanged


# `\b` sees no boundary between Japanese and a token. A written `\n` or `%3D` before one is a boundary too.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))"
_URL_SAFE = "[A-Za-z0-9_-]"

# Kind, lower-case hints, and the shape that the vendor documents.
_TOKENS = (
    ("anthropic-key", ("sk-ant-",), rf"sk-ant-{_URL_SAFE}{{20,}}"),
    ("openai-key", ("sk-",), rf"sk-(?:(?:proj|svcacct|admin|or-v1)-{_URL_SAFE}{{20,}}|[A-Za-z0-9]{{32,}})"),
    (
        "github-token",
        ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"),
        r"gh[pousr]_[A-Za-z0-9]{30,}|github_pat_[A-Za-z0-9_]{30,}",
    ),
    ("gitlab-token", ("glpat-", "glrt-", "gldt-"), rf"gl(?:pat|rt|dt)-{_URL_SAFE}{{20,}}"),
    ("aws-key", ("akia", "asia"), r"A[KS]IA[A-Z0-9]{16}(?![A-Za-z0-9])"),
    ("google-key", ("aiza", "ya29.", "gocspx-"), rf"(?:AIza|ya29\.|GOCSPX-){_URL_SAFE}{{28,}}"),
    ("slack-token", ("xox", "xapp-"), r"(?:xox[abeprs]|xapp)-[0-9][A-Za-z0-9-]{10,}"),
    ("stripe-key", ("k_live_", "k_test_", "whsec_"), r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}"),
    ("npm-token", ("npm_",), r"npm_[A-Za-z0-9]{36,}"),
    ("pypi-token", ("pypi-ag",), rf"pypi-Ag{_URL_SAFE}{{40,}}"),
    ("huggingface-token", ("hf_",), r"hf_[A-Za-z0-9]{30,}"),
    ("sendgrid-key", ("sg.",), rf"SG\.{_URL_SAFE}{{20,24}}\.{_URL_SAFE}{{39,}}"),
    ("docker-token", ("dckr_pat_",), rf"dckr_pat_{_URL_SAFE}{{20,}}"),
    ("digitalocean-token", ("_v1_",), r"do[opr]_v1_[a-f0-9]{64}"),
    ("shopify-token", ("shpat_", "shpss_"), r"shp(?:at|ss)_[a-fA-F0-9]{32}"),
    ("vault-token", ("hvs.",), rf"hvs\.{_URL_SAFE}{{24,}}"),
    ("age-key", ("age-secret-key-1",), r"AGE-SECRET-KEY-1[A-Z0-9]{50,}"),
    ("jwt", ("eyj",), rf"(?<![_-])eyJ{_URL_SAFE}{{8,}}+\.{_URL_SAFE}{{8,}}+\.{_URL_SAFE}{{8,}}"),
)

# A key whose END line is missing, as in a cut paste, is masked as far as it looks like a key.
_KEY_GAP = r"(?:[\s>\"',+]|\\[nr])"
_KEY_EDGE = r"[A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
_PRIVATE_KEY = (
    rf"(?P<value>-----BEGIN {_KEY_EDGE}(?:(?:(?!-----)[\x00-\x7f])++-----END {_KEY_EDGE}"
    rf"|(?:{_KEY_GAP}*+(?:(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{{0,100}}+|[A-Za-z0-9+/=]{{16,}}+))++"
    r"(?:\r?\n[A-Za-z0-9+/=]{1,15}(?=\r?\n|\Z))?))"
)
_URL_PASSWORD = r"://[^\s:/?#\[\]]{0,128}+:(?!\d{1,5}[/?#,])(?P<value>(?:(?![/\"<>`])[!-~]){1,256})@(?=[\w\[$<{])"
_WEBHOOK = (
    r"(?:hooks\.slack\.com/services/T\w{1,20}/B\w{1,20}|/api/webhooks/\d{1,24})/"
    rf"(?P<value>{_URL_SAFE}{{20,}})"
)
_HEADER = (
    r"(?ai:bearer|authorization[\"']?: {0,3}[\"']?(?:basic|token)) {1,3}"
    r"(?P<value>[A-Za-z0-9._~+/=-]{7,}[A-Za-z0-9=])"
)

_PASSWORD_NAMES = r"pass(?:word|wd|phrase)|(?<![a-z])(?:pass|pwd)|パスワード|パスフレーズ|暗証番号"
_KEY_NAMES = (
    r"secret|token|(?:api|access|secret|private|account|auth|encryption|signing|master)[ _-]?key(?:_base)?"
    r"|トークン|シークレット|キー"
)
_ASSIGNMENT = (
    r"(?ai:NAMES)[\"'`*\]」]{0,2}+"
    r"(?P<link>[ \t　]{0,8}+(?:=>|:=|[:=：＝])(?:\*\*(?= ))?| (?:is|was)(?: now)?:?(?= )| ?[はがを][、:：]?| )"
    r"[ \t　]{0,8}+(?P<quote>[\"'`「『])?"
    r"(?P<value>(?(quote)(?:(?!(?P=quote))[^\n」』]){1,512}+(?=[\"'`」』])|(?:(?![\"'`]|&\w{1,30}=|;\w)[!-~]){1,4096}+))"
)
_NOT_A_VALUE = (
    r"(?ai)\[masked:|[<{(\[]|\$(?:[{(]|(?-i:[A-Z_][A-Z0-9_]*|[a-z_:]+)$|env:)|%(?:\w+%|[s(])|#\{|[~.]{0,2}/[\w.-]+(?:/|$)"
    r"|\w+://|arn:|[*x.•●_-]+$|(?:your|my|some|the)[_ -]|.{0,40}(?:\.\.\.|…|\*\*\*|xxxx|[_-]here$)"
    r"|(?:pass(?:word|wd)?|pwd?|secret|token|change_?-?me|redacted|example|dummy|placeholder|todo|tbd|none|null|nil"
    r"|true|false|yes|no|str|string|required|optional|empty|unset|1password|(?:sha|aes|rsa|hs|rs|utf|base)-?\d+(?:-\w+)?"
    r"|argon2\w*|pbkdf2\S*|bcrypt|md5|oauth2?|auth0)$"
)
# DB_PASSWORD, db_password, dbPassword, settings.password, read_password(), env["X"]
_VARIABLE = (
    r"[A-Z]++\d?(?:_[A-Z]++\d?)++$|[a-z]++(?:_[a-z]++)++$|[A-Z]?[a-z]{2,}+(?:[A-Z][a-z]{2,}+)++$"
    r"|\.?[A-Za-z_]++(?:\.[A-Za-z_]++)++$|[A-Za-z_.]++[(\[]"
)
_RESCAN_CHARS = 100  # reading all of a long value again at each name in it would not be linear
_TRAILING = ".,;:)]}"


def _is_placeholder(value: str) -> bool:
    return re.match(_NOT_A_VALUE, value) is not None


def _is_random(value: str) -> bool:
    """Whether a value reads as generated, and not as words and numbers joined up (`tls-secret-2024`)."""
    if not value.isascii() or " " in value or _is_placeholder(value) or re.match(_VARIABLE, value):
        return False
    parts = re.split(r"[_./:-]", value)
    return any(
        len(part) >= 20 or not re.fullmatch(r"[A-Z]?[a-z]*\d{0,4}[a-z]?|[A-Z]*\d{0,4}|\d+", part) for part in parts
    )


def _value(match: re.Match[str]) -> str:
    return match["value"] if match["quote"] else match["value"].rstrip(_TRAILING)


def _assigned_key(match: re.Match[str]) -> str:
    value, link = _value(match), match["link"].strip()
    if match[0].startswith("キー") and not re.search(
        "(?i:api|アクセス|シークレット|秘密|認証) ?$", match.string[max(0, match.start() - 8) : match.start()]
    ):
        return ""
    if not link:  # only a command's option takes its value after a bare space
        return value if _is_option(match) and len(value) >= 12 and _is_random(value) else ""
    return value if len(value) >= (8 if "=" in link else 12) and _is_random(value) else ""


def _assigned_password(match: re.Match[str]) -> str:
    value, link = _value(match), match["link"].strip()
    quoted = match["quote"] not in (None, "`")
    if len(value) < 4 or _is_placeholder(value) or (not link and not _is_option(match)):
        return ""
    if re.match(_VARIABLE, value) and (not quoted or value.isupper()):
        return ""
    mixed = bool(re.search("[A-Za-z]", value) and re.search(r"[0-9!@#$%^&*+?]", value)) and " " not in value
    end = match.start("value") + len(value)
    rest, in_name = match.string[end : end + 12], match.string[match.start() - 1 : match.start()] == "_"
    ends = re.match(r"[\"'`」』]? ?(?:$|[\r\n.,;)}。、）]|です|だ|でした|に(?:変更|設定|し))", rest) is not None
    if mixed:
        return value if value.isascii() else ""
    if re.match("(?i)pass(?![wp])", match[0]) and not in_name:
        return ""  # "first pass: parsing"
    if value.isdigit():
        return value if ends or match["link"] == "=" else ""
    if link in ("is", "was", "is now", "は", "が", "を"):
        return value if (quoted and ends) or (link == "は" and rest.lstrip().startswith("です")) else ""
    return value if quoted or match["link"] == "=" or (ends and (in_name or "=" in link or not link)) else ""


def _is_option(match: re.Match[str]) -> bool:
    return re.search(r"(?:^|\s)--[a-z-]*$", match.string[max(0, match.start() - 24) : match.start()]) is not None


def _private_key(match: re.Match[str]) -> str:
    inside = match["value"].split("-----")[2]
    prose = re.search(r"[a-z] [a-z]+ |\.\.\.", inside) and not re.search(r"[A-Za-z0-9+/]{16}", inside)
    return "" if prose else match["value"]


def _token(match: re.Match[str]) -> str:
    value = match["value"]
    return "" if re.search(r"(?i)[_-]x{12,}$|your[_-]|[_-]here$", value) else value


def _literal(match: re.Match[str]) -> str:
    return "" if _is_placeholder(match["value"]) else match["value"]


def _header(match: re.Match[str]) -> str:
    return match["value"] if _is_random(match["value"]) else ""


def _runs_on(lowered: str, hint: str) -> bool:
    """Whether `hint` may be followed by enough characters, with no space, to be part of a token."""
    parts = lowered.split(hint)[1:]
    return len(parts) > 1 or (len(parts[0]) >= 8 and " " not in parts[0][:8])


def _is_assigned(lowered: str, hint: str) -> bool:
    links = (":", "=", "：", "＝", "is ", "is:", "was ", "was:", "は", "が", "を")
    return "--" in lowered or any(
        part[:16].lstrip("\"'`*]」 \t　").startswith(links) for part in lowered.split(hint)[1:]
    )


_PASSWORD_HINTS = ("pass", "password", "passwd", "passphrase", "pwd", "パスワード", "パスフレーズ", "暗証番号")
_KEY_HINTS = ("secret", "token", "key", "key_base", "トークン", "シークレット", "キー")

_Gate = Callable[[str, str], bool]  # given the lower-case text and a hint that is in it: could the pattern match?
_Secret = Callable[[re.Match[str]], str]  # the part of a match's `value` that is secret, from its start; or ""
_RULES: tuple[tuple[str, tuple[str, ...], _Gate, str, _Secret], ...] = (
    ("private-key", ("private key",), lambda lowered, _: "-----" in lowered, _PRIVATE_KEY, _private_key),
    *((kind, hints, _runs_on, f"{_START}(?P<value>{shape})", _token) for kind, hints, shape in _TOKENS),
    ("webhook", ("hooks.slack.", "/api/webhooks/"), _runs_on, _WEBHOOK, _literal),
    ("password", ("://",), lambda lowered, _: "@" in lowered, _URL_PASSWORD, _literal),
    ("bearer-token", ("bearer", "authorization"), lambda _, __: True, _HEADER, _header),
    ("password", _PASSWORD_HINTS, _is_assigned, _ASSIGNMENT.replace("NAMES", _PASSWORD_NAMES), _assigned_password),
    ("secret", _KEY_HINTS, _is_assigned, _ASSIGNMENT.replace("NAMES", _KEY_NAMES), _assigned_key),
)
_HINTS = tuple(hint for rule in _RULES for hint in rule[1])
_PASSES = 4  # masking a secret can lay bare one that touched it; a few passes settle that, in linear time


def mask(text: str) -> Masked:
    """Replace each secret by `[masked:KIND]`. Masking the result again changes nothing."""
    kinds: dict[str, None] = {}
    for _ in range(_PASSES):
        before, lowered = text, text.lower()
        found = {hint for hint in _HINTS if hint in lowered}
        for kind, hints, gate, pattern, secret_of in _RULES if found else ():
            if found.isdisjoint(hints) or not any(gate(lowered, hint) for hint in found.intersection(hints)):
                continue
            if (masked := _replace(text, kind, re.compile(pattern), secret_of)) != text:
                text, kinds[kind] = masked, None
        if text is before:
            break
    return Masked(text, tuple(kinds))


def holds_mask(text: str) -> bool:
    """Whether a value was masked in `text`. Two such texts may read the same and have said different things."""
    return "[masked:" in text


def _replace(text: str, kind: str, pattern: re.Pattern[str], secret_of: _Secret) -> str:
    parts, kept, at = [], 0, 0
    while match := pattern.search(text, at):
        at = match.start("value")
        marked = "[masked:" in text[max(0, match.start() - 24) : match.start()].rpartition("]")[2]  # `[masked:…token]`
        if not marked and (secret := secret_of(match)):
            parts += [text[kept:at], f"[masked:{kind}]"]
            kept = at = at + len(secret)
        else:  # a value that is no secret may hold the name of one, as in `token: password=…`
            at = max(at, match.start() + 1, match.end() - _RESCAN_CHARS)
    return "".join(parts) + text[kept:]
