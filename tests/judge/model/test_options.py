"""A request holds only the options that its model and provider take."""

import json

import pytest

from exomemory.judge.model.api import takes_effort
from tests.standin import encodes, failure


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        ("claude-haiku-5-5", True),
        ("claude-sonnet-5", True),
        ("claude-opus-4-5-20251101", True),
        ("us.anthropic.claude-sonnet-4-6", True),
        ("anthropic/claude-sonnet-4.6", True),
        ("claude-haiku-4-5@20251001", False),
        ("claude-sonnet-4-20250514", False),
        ("claude-opus-4-1", False),
        ("claude-3-5-haiku-20241022", False),
        ("our-deployment", False),
    ],
)
def test_effort_is_for_the_models_that_take_it(model, expected):
    assert takes_effort(model) is expected


def test_an_older_model_is_sent_no_effort(m, claude, home):
    home.mkdir()
    (home / "config.toml").write_text('model = "claude-haiku-4-5"')
    m.classify(["One"])
    assert [list(request["output_config"]) for request in claude.requests] == [["format"]]


@pytest.mark.parametrize(
    ("complaints", "left"),
    [
        (["This model does not support the effort parameter"], ["format"]),
        (["output_config.format: Extra inputs are not permitted"], ["effort"]),
        (["output_config: Extra inputs are not permitted"] * 2, []),
    ],
)
def test_a_refused_option_is_dropped_for_the_later_requests_too(m, claude, complaints, left):
    claude.script = [failure(400, message=complaint) for complaint in complaints]
    assert {result.judged_by for result in m.classify([f"Note {number}" for number in range(40)])} == {"claude"}
    answered = claude.requests[len(complaints) :]
    assert [list(request.get("output_config", ())) for request in answered] == [left, left]
    assert ('"properties"' in answered[0]["system"]) == ("format" not in left)


def test_a_reply_in_a_code_fence_is_read(m, claude):
    claude.default = lambda data: f"```json\n{json.dumps(encodes()(data))}\n```"
    assert m.classify(["One"])[0].judged_by == "claude"
