import random
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from exomemory.text.decoding import decode

JAPANESE = [
    "鍵",
    "設計",
    "# メモ\n",
    "- 金曜はデプロイしない\r\n",
    "表示 ソース",
    "APIを公開",
    "ｻｰﾊﾞｰを再起動",
    "締め日は25日\n",
]
WESTERN = ["café", "don’t", "It’s Ana’s “plan” – 5 €", "Größe prüfen", "AÇÃO", "£5 at 20°C", "déjà vu à Paris", "a—b"]


@pytest.mark.parametrize("encoding", ["cp932", "euc_jis_2004"])
@pytest.mark.parametrize("text", JAPANESE)
def test_short_japanese_is_read_in_a_legacy_encoding(text, encoding):
    assert decode(text.encode(encoding)) == (text, encoding, (), False)


@pytest.mark.parametrize("text", WESTERN)
def test_short_western_text_is_not_taken_for_japanese(text):
    assert decode(text.encode("cp1252")) == (text, "cp1252", (), False)


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
@pytest.mark.parametrize("text", ["- Use tabs\r\n", "一番の鍵は四半期ごとに交換する\n", "# 設計 🙂\n"])
def test_wide_encodings_are_read_with_or_without_a_mark(text, encoding, mark):
    assert decode((mark + text).encode(encoding)) == (text, encoding, (), False)


def test_the_utf8_mark_is_named_and_left_out():
    assert decode(b"\xef\xbb\xbfa\r\n") == ("a\r\n", "utf-8-sig", (), False)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Перед выпуском нужно очистить кэш и проверить журнал сервера.\n", "cp1251"),
        ("发布前先清理缓存，然后检查服务器的日志，确认没有错误以后再通知所有的用户。\n", "gb18030"),
    ],
)
def test_other_languages_are_read_too(text, encoding):
    assert decode(text.encode(encoding)).text == text


@pytest.mark.parametrize("good", ["鍵は交換する\n", "A naïve plan\n", "設計\n"])
@pytest.mark.parametrize("bad", [b"cut \xe3\x81\n", b"\xff\n", "金曜はデプロイしないことに決めた\n".encode("cp932")])
def test_damage_on_one_line_leaves_the_others_readable_and_every_byte_writable(good, bad):
    data = good.encode() + bad + b"end\n"
    decoded = decode(data)
    assert decoded.text.startswith(good)
    assert (decoded.encoding, decoded.damaged, decoded.binary) == ("utf-8", (2,), False)
    assert decoded.text.encode("utf-8", "surrogateescape") == data


@pytest.mark.parametrize("bad", [b"- a \xff b\n", b"x \xff\xfe y\n"])
def test_a_stray_byte_in_an_english_file_is_reported_and_kept(bad):
    decoded = decode(data := b"Use tabs\n" + bad)
    assert (decoded.damaged, decoded.text.encode("utf-8", "surrogateescape")) == ((2,), data)


def test_utf16_cut_in_the_middle_of_a_character_names_the_line():
    decoded = decode("one\ntwo".encode("utf-16")[:-1])
    assert decoded.text.startswith("one\ntw")
    assert decoded.damaged == (2,)


@pytest.mark.parametrize(
    "data", [b"a note\x00 with a NUL in it\n", b"a note\n" + bytes(4096), b"sha a0b0c0 is fine\n\x00"]
)
def test_text_with_nuls_is_still_text(data):
    assert decode(data) == (data.decode(), "utf-8", (), False)


@pytest.mark.parametrize(
    "data", [random.Random(1).randbytes(4000), b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1", bytes(64)]
)
def test_binary_files_are_told_from_text(data):
    assert decode(data).binary


@given(st.binary())
def test_no_bytes_make_decoding_fail(data):
    decode(data).text.encode("utf-8", "surrogateescape")


def test_utf8_needs_no_detector():
    code = "import sys, exomemory.text.decoding as d; d.decode(bytes([0xC3, 0xA9])); print(*sys.modules)"
    assert "chardet" not in subprocess.check_output([sys.executable, "-c", code], text=True)


@pytest.mark.parametrize("encoding", ["cp932", "euc_jp"])
def test_a_few_japanese_words_among_english_are_read(encoding):
    text = "".join(f"- ビルド {number} was slow because the cache was cold\n" for number in range(200))
    assert decode(text.encode(encoding)).text == text
