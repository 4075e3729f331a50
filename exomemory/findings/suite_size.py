"""The size of a test suite, which notes restate in ever new words, and which is soon out of date."""

import re

from exomemory.findings.subjects import subject

_TEST_COUNT = re.compile(
    r"(?<![\w.#-])(?:\d++/)?(?P<a>\d[\d,]*+)\+? (?:passing )?(?:(?P<sort>[A-Za-z][\w#-]*+) )??"
    r"(?:tests\b|test cases|passed|passing)"
    r"|(?<![\d.A-Za-z-])(?P<b>\d[\d,]*+) ?(?:[件個本]の?)?テスト"
    r"|(?:[Tt]ests|[Tt]est count|テスト(?:件?数|ケース)?)(?>[ *:は(が全]|is|合計|現在)++(?:\d++/)?(?P<c>\d[\d,]*+)"
    r"(?= ?(?:[件個本),/]|pass|total|green|$))",
    re.ASCII,
)
_OWNER = re.compile(r"[\w-]++(?= (?:now )?has )|[^\sぁ-ゖ\d]++(?= ?のテスト)")
_SUITE_WORDS = subject("suite repo repository codebase passing 全体 全部 件 個 本 プロジェクト リポジトリ")
_WHOLE_SUITE = re.compile(
    r"(?i)pass|green|total|suite|\ball\b|\bha(?:s|ve)\b|count|tests\W*:|全|合計|パス|通|成功|テスト件?[数は]"
)
_PART_OF_SUITE = re.compile(
    r"(?i)\b(?:add|new|wrote|remov|delet|fail|skip|broke)|追加|新規|削除|失敗|test_|_test|\.test\."
)


def suite_size(clause: str) -> tuple[frozenset[str], str] | None:
    """Which tests the clause counts (no words for all of them), and how many there are."""
    found = ("est" in clause or "テスト" in clause or "pass" in clause) and _TEST_COUNT.search(clause)
    if not found or _PART_OF_SUITE.search(clause):
        return None
    count = (found["a"] or found["b"] or found["c"]).rstrip(",")
    if len(count) < (2 if _WHOLE_SUITE.search(clause) else 3):  # a few tests are those of one change
        return None
    owner = _OWNER.search(clause)
    return subject(f"{found['sort'] or ''} {owner[0] if owner else ''}".lower()) - _SUITE_WORDS, count
