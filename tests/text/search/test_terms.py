import re
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from exomemory.text.search.query import query_terms, shares
from exomemory.text.search.terms import english_sound, katakana_sound, sounds, terms


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The caches weren't Ana's", ["cach", "ana"]),
        ("HTTPServer", ["httpserver", "http", "server"]),
        ("__init__.py", ["init", "py"]),
        ("v1.2.10.", ["1.2.10", "1.2", "1"]),
        ("C++, a+b", ["c++", "c", "b"]),
        ("締め日", ["締", "日", "締め", "め日"]),
        ("हिन्दी", ["हिन्दी"]),
    ],
)
def test_a_text_is_cut_into_terms(text, expected):
    assert terms(text) == expected


@pytest.mark.parametrize("text", ["デプロイがだめ", "배포는", "Crème brûlée"])
def test_decomposed_text_has_the_same_terms(text):
    assert terms(unicodedata.normalize("NFD", text)) == terms(text)


@given(st.text() | st.text("aAs1v._'#+ ーサバ鍵の배"))
def test_every_term_is_one_token_for_sqlite(text):
    for term in (*terms(text), *sounds(text), *(term.text for term in query_terms(text))):
        assert re.fullmatch(r"[a-z0-9#+.=~@\x80-\U0010ffff]+", term)


@pytest.mark.parametrize("text", ["parseUserId in v1.2", "エラーログの保存期間", "배포는 화요일에만", "りんごを買う"])
def test_a_text_holds_all_of_the_query_that_it_is(text):
    asked = query_terms(text)
    assert shares(asked, terms(text)) == shares(asked) != {}


@pytest.mark.parametrize("unit", ["a", "A", "a_", "_", "1.", "aA", "ア", "'", "a-"])
def test_one_endless_word_makes_no_endless_term(unit):
    assert all(len(term) < 70 for term in terms("x" + unit * 50_000))


LOANS = """
    camera:カメラ sockets:ソケット folder:フォルダ password:パスワード account:アカウント message:メッセージ
    session:セッション branch:ブランチ migration:マイグレーション method:メソッド template:テンプレート
    schema:スキーマ index:インデックス network:ネットワーク service:サービス inventory:インベントリ
"""


@pytest.mark.parametrize("pair", LOANS.split())
def test_a_loanword_sounds_like_its_english_word(pair):
    english, katakana = pair.split(":")
    assert english_sound(english) == katakana_sound(katakana) != ""


def test_a_word_of_too_few_sounds_has_none():
    assert {english_sound("log"), english_sound("s"), katakana_sound("ログ"), katakana_sound("ー")} == {""}
