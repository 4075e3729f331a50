import pytest

from exomemory.text.search.periods import find_period
from tests.support import TODAY  # a Sunday


@pytest.mark.parametrize(
    ("query", "first", "last"),
    [
        ("Yesterday", "2026-12-19", "2026-12-19"),
        ("一昨日の障害", "2026-12-18", "2026-12-18"),
        ("last week", "2026-12-07", "2026-12-13"),
        ("今週", "2026-12-14", "2026-12-20"),
        ("先々月", "2026-10-01", "2026-10-31"),
        ("last Sunday", "2026-12-13", "2026-12-13"),
        ("two weeks ago", "2026-11-30", "2026-12-06"),
        ("12か月前", "2025-12-01", "2025-12-31"),
        ("the last 3 days", "2026-12-17", "2026-12-20"),
        ("in the past week", "2026-12-13", "2026-12-20"),
        ("直近2週間", "2026-12-06", "2026-12-20"),
        ("in March", "2026-03-01", "2026-03-31"),
        ("in March last year", "2025-03-01", "2025-03-31"),
        ("去年の3月", "2025-03-01", "2025-03-31"),
        ("February 2024", "2024-02-01", "2024-02-29"),
        ("on Dec 25th", "2025-12-25", "2025-12-25"),
        ("on 7 May, 2023", "2023-05-07", "2023-05-07"),
        ("2026年3月5日の件", "2026-03-05", "2026-03-05"),
        ("2026-03", "2026-03-01", "2026-03-31"),
        ("since Monday", "2026-12-14", "2026-12-20"),
        ("since March", "2026-03-01", "2026-12-20"),
        ("since 2026-12-01", "2026-12-01", "2026-12-20"),
        ("水曜日から", "2026-12-16", "2026-12-20"),
        ("先週以降の変更", "2026-12-07", "2026-12-20"),
        ("recently", "2026-12-06", "2026-12-20"),
        ("during 2024", "2024-01-01", "2024-12-31"),
    ],
)
def test_a_period_is_read(query, first, last):
    period = find_period(query, TODAY)
    assert (str(period.first), str(period.last)) == (first, last)


@pytest.mark.parametrize(
    "query",
    [
        "it may fail",
        "port 2024",
        "last weekly report",
        "the last day of the month",
        "2026-13-40",
        "毎月25日",
        "毎週月曜から",
    ],
)
def test_other_words_are_no_period(query):
    assert find_period(query, TODAY) is None


def test_the_rest_of_the_query_is_kept_as_written():
    period = find_period("parseUserId bugs Last Week", TODAY)
    assert (period.words, period.rest.strip()) == ("Last Week", "parseUserId bugs")
