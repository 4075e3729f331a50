"""The conversation's Claude learns from past conversations through MCP, with no key."""

from tests.server.pages import answered
from tests.transcripts.writing import learns, lesson, write


def test_it_estimates_and_then_learns_through_pages_once(call, project):
    write("Fix the build, and note that the kiosk has no network", folder=project)
    estimate = call("learn", dry_run=True)
    assert "1 passage(s) are unread" in estimate
    assert "ticket" not in estimate
    result = call("submit_verdicts", **answered(call("learn"), learns(lesson("the kiosk has no network"))))
    assert "add 1" in result
    assert "the kiosk has no network" in call("recall", query="kiosk")
    assert call("learn") == "There is nothing new to read."
