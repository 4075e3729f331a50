import pytest

from exomemory.text.compare.words import language, words


@pytest.mark.parametrize(
    ("one", "other"),
    [("The workers are caching", "worker cached"), ("ｻｰﾊﾞｰのＡＰＩ", "サーバ api"), ("5MB", "5 MB"), ("書く", "書いた")],
)
def test_inflection_width_and_spacing_do_not_change_the_words(one, other):
    assert words(one) == words(other) != []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Deploy on Monday", "en"),
        ("The button is labelled 保存 in the app", "en"),
        ("staging の connection pool は max size に注意", "ja"),
        ("金曜禁止", "ja"),
        ("`make test` TZ=UTC", ""),
    ],
)
def test_language_follows_the_grammar_and_not_the_terms(text, expected):
    assert language(text) == expected
