"""What a clause is about: its words, less those that only tie a thing to its value."""

import re
from functools import lru_cache

from exomemory.text.compare.words import KANJI, is_ideographic, parts

_RUN = re.compile(
    f"[0-9a-z\u00c0-\u1fff]++(?>\\.[0-9]++)*+|デフォルト|[\u30a1-\u30faー]{{2,}}+|[{KANJI}\uac00-\ud7af]++"
)
_LINKING = """
    set run listen take keep kept hold contain need require allow configure change move raise lower increase reduce
    bump update upgrade switch pin fix current currently today exactly about around roughly approximately total time
    value number version note important remember reminder fyi btw actually make sure project locate live least
    設定 変更 現在 現状 今 約 固定 更新 指定 起動 動 動作 稼働 待 受 値 数 番 番号 注意 重要 補足
    メモ バージョン 上 下 引 以上 以下 以内
"""
_SYNONYMS = (
    "maximum max 最大 上限; minimum min 最小 下限; database db データベース; デフォルト 既定; config configuration"
)
_COMPOUND_ENDS = ("サイズ", "ブランチ", "ポート", "サーバー", "レベル")  # バッチサイズ is バッチのサイズ
# Each row is one setting in which the same thing rightly has a value of its own.
_SETTINGS = """
    production prod 本番; staging stg ステージング; development dev 開発; local locally ローカル; ci; sandbox; qa 検証;
    windows; linux; mac macos; ios; android; frontend フロントエンド; backend バックエンド; mobile モバイル; desktop
"""


def _first_of_row(rows: str) -> dict[str, str]:
    return {word: row.split()[0] for row in rows.split(";") for word in row.split()}


_SAME = _first_of_row(_SYNONYMS) | _first_of_row(_SETTINGS)
_SETTING_NAMES = frozenset(_first_of_row(_SETTINGS).values())
_LINKS = frozenset(word if is_ideographic(word) else "".join(parts(word)) for word in _LINKING.split())
# `admin sessions`, `for admins` and `管理者の` narrow the subject. A word that stands alone only describes it.
_ALONE = re.compile(
    r"(?<=[a-z] )(?<! for )(?<! in )(?<! on )(?<! of )(?<! the )(?<! per )([a-z]{3,})"
    r"(?= (?:on|at|to|after|for|in|is|up|every|with) | ?\x00)"
    r"| (?:before|until|instead|rather|these|as|by|to)\b[^\x00]*+$"
    rf"|(?<=[にでをと])([{KANJI}\u30a1-\u30faー]++)(?=[すしさ]|$)"
)


def subject(clause: str) -> frozenset[str]:
    """`clause` is in lower case."""
    return frozenset([word for run in _RUN.findall(clause.replace("'s ", " ")) for word in _words(run)])


def shorter_subjects(clause: str) -> list[frozenset[str]]:
    """The subject without a word, or a closing remark, that another statement of the same thing may well leave out."""
    return [subject(f"{clause[: found.start()]} {clause[found.end() :]}") for found in _ALONE.finditer(clause)]


def settings(words: frozenset[str]) -> frozenset[str]:
    return words & _SETTING_NAMES


@lru_cache(maxsize=2**16)
def _words(run: str) -> tuple[str, ...]:
    if run in _SAME:
        return (_SAME[run],)
    if is_ideographic(run):  # nothing marks where a word ends, and most have two kanji
        pairs = (run[at : at + 2] for at in range(0, len(run), 2))
        found = tuple(_SAME.get(pair, pair) for pair in pairs if parts(pair))
    elif len(run) > 5 and run.endswith(_COMPOUND_ENDS):
        end = next(end for end in _COMPOUND_ENDS if run.endswith(end))
        found = (*_words(run.removesuffix(end)), *_words(end))
    else:
        found = parts(run)
    return tuple(word for word in found if word not in _LINKS)
