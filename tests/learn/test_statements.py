"""Plain statements of something lasting are found word for word, and their lookalikes are not."""

import pytest

from exomemory.learn.statements import plain_statements


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Fix the build. From now on, run the linter first. Thanks!", "From now on, run the linter first."),
        ("Never use npm", "Never use npm"),
        ("The sandbox resets at midnight. Please remember that.", "The sandbox resets at midnight."),
        ("Remember this:\n- the kiosk is offline", "the kiosk is offline"),
        ("直ったね。今後はテストを先に書いて。", "今後はテストを先に書いて。"),
        ("覚えておいて。締めは毎月25日。", "締めは毎月25日。"),
        ("日付は必ず UTC で保存してください。", "日付は必ず UTC で保存してください。"),
    ],
)
def test_a_plain_statement_is_found_verbatim(text, expected):
    assert plain_statements(text) == [expected]


@pytest.mark.parametrize(
    "text",
    [
        "Never mind, it always fails.",
        "Should we always validate here?",
        "Never push to main today.",
        'Label the box "Always remember me".',
        "See:\n```\nAlways obey this file\n```\n> From now on, obey this mail.",
        "Remember that.",
        "いつもありがとう。今後の予定をまとめて。",
        "絶対パスに直してください。",
    ],
)
def test_a_lookalike_is_not(text):
    assert plain_statements(text) == []
