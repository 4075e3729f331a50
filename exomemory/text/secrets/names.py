"""The words that announce a secret, and whether they do so where they stand."""

import re
from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple

from exomemory.text.secrets.values import MASK_START


class Sort(Enum):
    PASSWORD = "password"
    PIN = "pin"
    KEY = "key"
    LOGIN = "login"  # a user's name comes first, then the password


class Name(NamedTuple):
    start: int
    end: int  # after the whole identifier: DB_PASSWORD_PROD
    sort: Sort
    sure: bool  # false of a word that mostly means something else: a compiler's pass, a map's key, パス for a path


_SURE = {
    Sort.PASSWORD: "password passwd passphrase pwd pw psk dbpass dbpw requirepass storepass keypass redis_auth"
    " identified_by securestring"
    " パスワード パスフレーズ パスワ ぱすわーど 合言葉 暗号化キー セキュリティキー ｐｗ ﾊﾟｽﾜｰﾄﾞ",
    Sort.PIN: "passcode pin パスコード 暗証番号",
    Sort.KEY: "secret token apikey トークン シークレット",
    Sort.LOGIN: "login log_in logon sign_in credential creds basic_auth ログイン 認証情報 basic認証",
}
_UNSURE = {
    Sort.PASSWORD: "pass パス",
    Sort.KEY: "key sig auth authorization recovery_code キー 鍵 認証コード",
    Sort.LOGIN: "account アカウント",
}
_WORDS = {
    spelling: (sort, sure)
    for sure, words in ((True, _SURE), (False, _UNSURE))
    for sort, listed in words.items()
    for word in listed.split()
    for spelling in (word, word.replace("_", " "))
}

# What stands just before `key` or `pass` to make it a secret's name, and before `key` or `token` to make it none.
_SECRET_KEYS = """api access secret private account auth encryption signing master license licence app client
    アクセス シークレット 秘密 認証 暗号 署名 ライセンス マスター"""
_OTHER_KEYS = """cache primary foreign partition sort idempotency public publickey publishable pub object s3 gpg pgp
    host row lookup dedup hash unique site kms page next pagination continuation cursor design
    キャッシュ 主 外部 公開 冪等 冪等性 一意 ユニーク パーティション ソート オブジェクト ページ デザイン"""
_ACCOUNTS = "db mysql pg redis smtp mail ftp ssh admin root user login wifi proxy auth 解凍"
_KEY_MAKERS, _KEY_UNMAKERS, _PASS_MAKERS = (tuple(words.split()) for words in (_SECRET_KEYS, _OTHER_KEYS, _ACCOUNTS))

# A name that goes on with one of these names a fact about the secret: PASSWORD_FILE, "the token's id".
_ABOUT = frozenset(
    """file path dir url uri endpoint name id ids arn ref env var field label header prefix type format hash hasher
    digest fingerprint algorithm alg encoder encoding policy pattern regex min max length len size count limit ttl
    timeout expiry expires lifetime version reset manager store provider command cmd stdin prompt hint
    address contract""".split()  # noqa: SIM905
)
_PLURALS = ("password", "key", "credential")
_QUALIFIER_CHARS = 16  # enough for any word in the lists above
_MARK_CHARS = 32
_SUFFIX = r"(?>[_-][A-Za-z0-9]{1,20}|(?<=[a-z])[A-Z][a-z]{1,20}|\d{1,2}){0,4}+"


def find(text: str, lowered: str) -> Iterator[Name]:
    for word in [word for word in _WORDS if word in lowered]:
        at = -1
        while (at := lowered.find(word, at + 1)) >= 0:
            if not _is_in_mark(lowered, at) and (name := _read(text, lowered, word, at)):
                yield name


def _is_in_mark(lowered: str, at: int) -> bool:
    """`[masked:github-token]` and `[not-secret]` name nothing."""
    unclosed = lowered[max(0, at - _MARK_CHARS) : at].rpartition("]")[2]
    return MASK_START in unclosed or unclosed.endswith(("[not-", "[not "))


def _read(text: str, lowered: str, word: str, start: int) -> Name | None:
    sort, sure = _WORDS[word]
    end = start + len(word) + (word in _PLURALS and text.startswith("s", start + len(word)))
    if not _is_whole(text, word, start, end) or (word == "pin" and not _is_pin_code(text, start)):
        return None
    if word.isascii() and (suffix := re.compile(_SUFFIX).match(text, end)) and suffix[0]:
        if not _ABOUT.isdisjoint(part.lower() for part in re.findall("[A-Z]?[a-z]+|[A-Z]+", suffix[0])):
            return None
        end = suffix.end()
    elif lowered[end : end + _QUALIFIER_CHARS].removeprefix("'s").lstrip(" ").partition(" ")[0].rstrip(":") in _ABOUT:
        return None
    before = lowered[max(0, start - _QUALIFIER_CHARS) : start].rstrip(" _-.の")
    if sort is Sort.KEY:
        if _ends_with_word(before, _KEY_UNMAKERS):
            return None
        sure = sure or before.endswith(_KEY_MAKERS)
    elif word == "password":
        sure = not text.startswith("s", start + len(word))  # "passwords" are mostly spoken of in general
    elif word in ("pass", "パス"):
        sure = (_ends_with_word(before, _PASS_MAKERS) and text[start - 1] != " ") or _follows_user(lowered, start)
    return Name(start, end, sort, sure)


def _is_whole(text: str, word: str, start: int, end: int) -> bool:
    """Whether `word` is not just part of another: tokenizer, bypass, キーボード. PGPASSWORD and apiKey count."""
    before, after = text[start - 1 : start], text[end : end + 1]
    if not word.isascii():
        return not "ァ" <= after <= "ー"
    if "a" <= after <= "z" or (text[end - 1].isupper() and "A" <= after <= "Z"):
        return False
    is_short = len(word) <= len("pass")
    return not (is_short and before.isascii() and before.isalpha() and before.islower() == text[start].islower())


def _is_pin_code(text: str, start: int) -> bool:
    """People also pin versions, and wire up pins."""
    return text.startswith("PIN", start) and text[start - 1 : start] != "_"


def _ends_with_word(text: str, words: tuple[str, ...]) -> bool:
    return text.endswith(words) and any(
        text.endswith(word) and not (word.isascii() and "a" <= text[: -len(word)][-1:] <= "z") for word in words
    )


def _follows_user(lowered: str, start: int) -> bool:
    """As in `user: kim, pass: …` and `ID/パス`."""
    return bool(
        re.search(
            r"(?:(?<![a-z])(?:user(?:name)?|id)|ユーザー名?)(?:/|[ :=：は]+[!-~]+[\s,、/]+)$",
            lowered[max(0, start - 48) : start],
        )
    )
