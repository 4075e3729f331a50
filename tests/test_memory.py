import pytest


@pytest.mark.parametrize(
    ("text", "memories"),
    [("The code freeze starts next Monday", 2), ("来週リリース予定", 2), ("The code freeze lasts a week", 1)],
)
def test_the_same_words_months_apart_are_two_events_if_they_count_from_their_date(m, text, memories):
    for day in ("2026-03-02", "2026-09-07", "2026-09-07"):
        m.remember(text, kind="knowledge", date=day)
    assert len(m.list()) == memories
    assert (m.maintain().changes, len(m.list())) == ([], memories)
