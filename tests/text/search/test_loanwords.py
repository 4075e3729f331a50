import pytest

from exomemory.text.search.loanwords import english_sound, katakana_sound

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
