from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from exomemory.text.dates import parse_date, split_date


@pytest.mark.parametrize(
    "written",
    [
        *(
            "2026-03-15",
            "2026/3/15",
            "2026.03.15",
            "20260315",
            "2026年3月15日",
            "２０２６年３月１５日",
            "2026 年 3 月 15 日",
        ),
        *("令和8年3月15日", "R8.3.15", "March 15, 2026", "mar. 15th 2026", "15 March 2026", "15-Mar-2026"),
        *("15/03/2026", "3/15/2026"),
    ],
)
def test_dates_are_read_as_people_write_them(written):
    assert split_date(f"{written}: Title") == (date(2026, 3, 15), ": Title")
    assert parse_date(f" {written} ") == date(2026, 3, 15)


@pytest.mark.parametrize(
    "written, cause",
    [("01/02/2026", "day-first or month-first"), ("2026-02-30", "not a real"), ("13/14/2026", "not a")],
)
def test_ambiguous_or_impossible_date_is_never_guessed(written, cause):
    with pytest.raises(ValueError, match=cause):
        split_date(written)
    assert parse_date(written) is None


@pytest.mark.parametrize(
    "text", ["", "v1.2.10", "2026 plans", "2026-03", "May the best win", "2026-03-1500", "10.0.0.1"]
)
def test_other_text_is_left_alone(text):
    assert split_date(text) == (None, text)


@given(st.text() | st.from_regex(r"(?i)\d{1,4}[ /年-](sep|april|\d{1,2})[ /月-]\d{1,4}", fullmatch=True))
def test_parsing_never_raises(text):
    assert isinstance(parse_date(text), date | None)
