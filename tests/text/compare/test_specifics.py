import pytest
from hypothesis import given
from hypothesis import strategies as st

from exomemory.text.compare.specifics import absent, specificity, specifics


def lost(source, text):
    return absent(specifics(source).values, specifics(text).given)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("25MB", "25 megabytes"),
        ("三十秒", "30 s"),
        ("二〇二六年三月四日", "2026-03-04"),
        ("1万5千円", "¥15,000"),
        ("二百五十件", "２５０ 件"),
        ("twenty-five retries", "25 retries"),
        ("10k rows", "10,000 rows"),
        ("2 hours", "120 分"),
        ("March 4, 2026", "2026/3/4"),
        ("3/14", "3月14日"),
        ("at 3pm", "15 時"),
        ("午後3時半", "15:30"),
        ("Fridays", "金曜"),
        ("v1.2.10", "version 1.2.10"),
        ("Node22", "Node 22"),
        ("−5 ℃", "-5°C"),
        ("See https://a.example/x?y=1.", "(https://a.example/x?y=1)"),
        ("`./run.sh`", "run.shを実行"),
        ("`make proto`", "make proto"),
    ],
)
def test_one_value_in_two_spellings_is_kept(one, other):
    assert lost(one, "") and not lost(one, other) and not lost(other, one)


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("60 s", "600 s"),
        ("25 MB", "25 GB"),
        ("25 MB", "25 Mb"),
        ("25 MB", "25"),
        ("offset 5", "offset -5"),
        ("offset -5", "offset 5"),
        ("5", "2.5"),
        ("3.10", "3.1"),
        ("10²", "102"),
        ("三回", "五回"),
        ("三十秒", "三十分"),
        ("上限は 1", "上限は一覧を参照"),
        ("2026-03-04", "2026-04-03"),
        ("in March", "in May"),
        ("userId", "userid"),
        ("MAX_SIZE", "max_size"),
        ("config/a.toml", "a.toml"),
        ("docs/設計.md", "docs/経理.md"),
        ("--force", "--force-with-lease"),
        ("TZ=UTC", "TZ=JST"),
        ("3fa9c1e", "3fa9c1f"),
        ("C++", "C#"),
        ("`git pull`", "`git push`"),
        ("a != b", "a == b"),
        ("https://a.example/x", "https://a.example/x/y"),
    ],
)
def test_a_changed_value_is_lost(source, text):
    assert lost(source, text)


@pytest.mark.parametrize(
    "text",
    [
        "一覧を統一し、一時的に十分な余裕を取る。もう一度見る。",
        "1. One of the well-known ways, e.g. this and/or that...",
        "May I merge? It's a no-op.",
    ],
)
def test_ordinary_prose_has_no_values(text):
    assert lost(text, "") == []


def test_a_sentence_with_values_is_more_specific_than_a_longer_one_without():
    assert specificity("Set pool_size to 40") > specificity("We talked for a long while about what could be wrong")
    assert specificity("上限を 40 件にした") > specificity("原因についてしばらく皆で話し合った")


@given(
    st.lists(st.sampled_from([*"019٣.,-/:$%` 一十万億年月日時分aKMsİſ²<>=", "May", "ſix", "hundred", "pm"])).map(
        "".join
    )
)
def test_any_text_keeps_its_own_values(text):
    assert lost(text, text) == []
