"""The mod and its child, with no key for exomemory. Only the variable lets them work in a headless conversation."""

import json
import time

import pytest

from exomemory.background import consent
from exomemory.memory import JudgedBy
from tests import standin
from tests.background.mod import answers
from tests.claude_code.loopback import strings

pytestmark = pytest.mark.claude_code

NOTE = "The kiln controller drops its schedule on a restart. " + "Export the schedule first. " * 30 + "Code 7Q."
PROMPT = "Restart the kiln controller"
STEP = ("Bash", {"command": "true"})
OPTIONS = ["--allowedTools", "Bash", "--output-format", "stream-json", "--verbose"]


def until(condition, then=None, seconds=30):
    """A step of the main model's script that waits, as a long turn would."""

    def step(result):
        deadline = time.monotonic() + seconds
        while not condition() and time.monotonic() < deadline:
            time.sleep(0.05)
        return then

    return step


def picking(data):
    return {"picks": [{"id": data["candidates"][0]["id"]}]} if "candidates" in data else answers(data)


@pytest.fixture
def agreed(claude, m):
    m.remember(NOTE)
    claude.env["EXOMEMORY_BACKGROUND_JUDGE"] = "1"
    claude.model.judge.default = picking
    return claude


def is_labelled(m):
    return m.list()[0].judged_by is JudgedBy.CLAUDE


def asked(claude, name):
    return [request for request in claude.model.judge.requests if name in json.loads(request["messages"][0]["content"])]


def test_with_consent_notes_are_labelled_and_picked_and_claude_sees_only_the_pick(agreed, m):
    ready = until(lambda: is_labelled(m) and asked(agreed, "candidates"), ("Bash", {"command": "sleep 1"}))
    agreed.model.script = [STEP, ready]
    output = agreed.run("-p", *OPTIONS, "--", PROMPT)
    assert is_labelled(m)
    (request,) = asked(agreed, "notes")
    assert "haiku" in request["model"]
    assert "notes" in request["output_config"]["format"]["schema"]["properties"]
    first, last = ("\n".join(strings(agreed.model.requests[at]["messages"])) for at in (0, -1))
    assert (first.count("Code 7Q"), last.count("Code 7Q"), "Labelled" in last) == (0, 1, False)
    assert "Labelled 1 memory" in output
    assert [each.moment for each in m.log()].count("pick") == 1


def test_a_pick_that_its_turn_did_not_use_is_dropped(agreed, m):
    def late(data):
        until(lambda: len(agreed.model.requests) > 1)(None)  # Claude is writing its last message
        return picking(data)

    agreed.model.judge.default = late
    agreed.say(PROMPT, STEP, until(lambda: m.background()["today_picks"]), options=OPTIONS)
    agreed.say("Thanks", STEP, options=[*OPTIONS, "--continue"])
    assert len(asked(agreed, "candidates")) == 1
    assert "Code 7Q" not in agreed.model.seen
    assert "pick" not in [each.moment for each in m.log()]


@pytest.mark.parametrize("recorded", [False, True], ids=["no consent", "headless"])
def test_nothing_is_sent_without_consent_or_in_a_headless_conversation(agreed, m, home, recorded):
    del agreed.env["EXOMEMORY_BACKGROUND_JUDGE"]
    if recorded:
        consent.decide(home, on=True)
    agreed.say(PROMPT, STEP, until(lambda: agreed.model.judge.calls, seconds=3), options=OPTIONS)
    assert (agreed.model.judge.calls, is_labelled(m)) == (0, False)


def test_a_failing_model_disturbs_nothing_and_the_next_conversation_goes_on(agreed, m):
    agreed.model.judge.default = standin.failure(400)
    agreed.say("Hello", STEP, until(lambda: m.background()["last_trouble"]), options=OPTIONS)
    assert "400" in m.background()["last_trouble"]["message"]
    assert [memory.text for memory in m.list()] == [NOTE]
    agreed.model.judge.default = answers
    agreed.say("Hello", STEP, until(lambda: is_labelled(m)), options=OPTIONS)
    assert is_labelled(m)
