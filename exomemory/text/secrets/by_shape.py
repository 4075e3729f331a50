"""Secrets that show by their own shape, or by their place in a URL, a header or a command."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from exomemory.text.secrets.values import Grade, Secret, grade, is_placeholder, is_reference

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
_KEY_GAP = r"(?>[\s>\"',+]|\\[nr])"
_KEY_EDGE = r"[A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
_PRIVATE_KEY = (
    rf"(?P<value>-----BEGIN {_KEY_EDGE}(?:(?>(?!-----)[\x00-\x7f])++-----END {_KEY_EDGE}"
    rf"|(?>{_KEY_GAP}*+(?:(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{{0,100}}+|[A-Za-z0-9+/=]{{16,}}+))++"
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
_COOKIE = r"(?i:cookie)[^\n]{0,100}?(?i:sess(?:ion|_?id|ion_?id)?|sid)=(?P<value>[\w%.+/=-]{16,}+)"
_AUTH_PAIR = r"(?i:auth)\w{0,4} ?=? ?\(['\"][^'\"\n]{1,64}['\"], ?['\"](?P<value>[^'\"\s]{1,128})['\"]"
_ADMIN_PAIR = r"(?<![!-~])`?(?:admin|root) ?/ ?(?![0-9a-f]++\b)(?P<value>[\w!#$%&*+?@^-]{8,64}+)(?![/.]\w)"
_URL_TOKEN = r"://(?P<value>[A-Za-z0-9_-]{20,128})@"

# The word that a command starts with, and the option after which its password comes. `-p` is a port or `--parents`
# to most programs, so each is named.
_COMMANDS = {
    "mysql": r"-p(?=[^\s-])",  # after a space comes the database's name
    "mariadb": r"-p(?=[^\s-])",
    "sshpass": "-p ?",
    "mongo": "-p ",
    " login -": "-p ",  # docker, podman, az, oc
    "mosquitto_": "-P ",
    "redis-cli": "-a ",
    "sqlcmd": "-P ?",
    "ipmitool": "-P ",
    "ldap": "-w ",
    "zip -": "-P ",
    "7z ": r"-p(?=[^\s-])",
    "htpasswd": r"-\w{0,3}b\w{0,3} \S{1,128} \S{1,64} ",
    "curl ": r"(?:-u|--user)[ =]?['\"]?[^\s:]{0,64}:",
    "smbclient": r"-U ?['\"]?[^\s%]{1,64}%",
    "openssl": r"(?:-k |-pass\w{0,3} pass:)",
}
_ARGUMENT = r"(?P<quote>['\"])?(?P<value>(?(quote)[^'\"\n]{1,256}+|(?>(?!['\"`]|[.,;)]+(?:\s|$))[!-~]){1,256}+))"
# The rest of one command: it may go on after a backslash, and ends at a pipe, `&&` or three words of prose.
_SAME_COMMAND = r"(?:(?! [a-z]++ [a-z]++ [a-z]++ )[^\n|;&`]|(?<=\\)\n){0,200}?(?<= )"
_PIPED = rf"\becho {_ARGUMENT}['\"]? ?\| ?(?:sudo -S|[^\n|]{{0,100}}--password-stdin)"


def _is_key(value: str) -> bool:
    inside = value.split("-----")[2]
    return not re.search(r"[a-z] [a-z]+ |\.\.\.", inside) or bool(re.search(r"[A-Za-z0-9+/]{16}", inside))


def _is_token(value: str) -> bool:
    return not re.search(r"(?i)[_-]x{12,}$|your[_-]|[_-]here$", value)


def _is_literal(value: str) -> bool:
    return not is_placeholder(value)


def _is_argument(value: str) -> bool:
    return len(value) > 2 and not value.startswith("-") and not is_reference(value)


def _is_random(value: str) -> bool:
    return grade(value) is Grade.RANDOM and not is_reference(value)


def _runs_on(lowered: str, hint: str) -> bool:
    """Whether `hint` may be followed by enough characters, with no space, to be part of a token."""
    parts = lowered.split(hint, 2)[1:]
    return len(parts) > 1 or (len(parts[0]) >= 8 and " " not in parts[0][:8])


def _with(needed: str) -> Callable[[str, str], bool]:
    return lambda lowered, _: needed in lowered


class _Rule(NamedTuple):
    kind: str
    hints: tuple[str, ...]  # in lower case; the text must hold one
    could_match: Callable[[str, str], bool]  # given the lower-case text and a hint that is in it
    pattern: str
    is_secret: Callable[[str], bool]  # given the pattern's `value`


def _command_rule(command: str, option: str) -> _Rule:
    pattern = f"{command.rstrip('-')}{_SAME_COMMAND}{option}{_ARGUMENT}"
    return _Rule("password", (command,), _with(" -"), pattern, _is_argument)


_RULES = (
    _Rule("private-key", ("private key",), _with("-----"), _PRIVATE_KEY, _is_key),
    *(_Rule(kind, hints, _runs_on, f"{_START}(?P<value>{shape})", _is_token) for kind, hints, shape in _TOKENS),
    _Rule("webhook", ("hooks.slack.", "/api/webhooks/"), _runs_on, _WEBHOOK, _is_literal),
    _Rule("password", ("://",), _with("@"), _URL_PASSWORD, _is_literal),
    _Rule("secret", ("://",), _with("@"), _URL_TOKEN, _is_random),
    _Rule("bearer-token", ("bearer", "authorization"), _with(" "), _HEADER, _is_random),
    _Rule("secret", ("cookie",), _with("="), _COOKIE, _is_random),
    _Rule("password", ("auth=(", "auth(", "auth = ("), _with(","), _AUTH_PAIR, _is_argument),
    _Rule("password", ("admin/", "admin /", "root/", "root /"), _with("/"), f"(?a){_ADMIN_PAIR}", _is_random),
    *(_command_rule(command, option) for command, option in _COMMANDS.items()),
    _Rule("password", ("sudo -s", "--password-stdin"), _with("echo "), _PIPED, _is_argument),
)
_HINTED = tuple((hint, rule) for rule in _RULES for hint in rule.hints)


def find(text: str, lowered: str) -> Iterator[Secret]:
    """The secrets of a known shape, the surest rule's first. They may overlap."""
    for rule in dict.fromkeys(rule for hint, rule in _HINTED if hint in lowered and rule.could_match(lowered, hint)):
        for match in re.finditer(rule.pattern, text):
            if rule.is_secret(match["value"]):
                yield Secret(*match.span("value"), rule.kind)
