import json
from contextlib import closing

import pytest

from exomemory import cli, config
from exomemory.background import consent
from exomemory.store.state.ledger import Ledger
from tests.delivery import driving
from tests.server.conftest import call as call

OFFER = "/exomemory:memory-setup explains it"


def since(home):
    with closing(Ledger(home, [])) as ledger:
        moment = consent.readable_since(home, ledger, config.load(home))
    return moment and moment.date().isoformat()


def test_setup_gives_the_terms_until_the_user_has_answered(call, home):
    assert consent.TERMS in call("setup")
    assert not config.load(home).background_judge
    assert "is on, without picks" in call("setup", background_judge=True, picks=False)
    assert "is on" in call("setup")
    assert "Do not offer it" in call("setup", background_judge=False)
    assert not config.load(home).background_judge


def test_one_command_switches_it_on_and_one_off(capsys):
    def state(*args):
        assert cli.main(["background", *args, "--json"]) == 0
        standing = json.loads(capsys.readouterr().out)
        return standing["on"], standing["earlier"], standing["state"]

    assert state() == (False, False, "no_consent")
    assert state("on", "--earlier") == (True, True, "not_started")
    assert state("off") == (False, False, "no_consent")
    cli.main(["status"])
    assert "off: you switched it off" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("recorded", "variable", "attended", "runs"),
    [(True, "", True, True), (True, "", False, False), (False, "1", False, True), (True, "0", True, False)],
)
def test_only_the_variable_lets_it_run_headless(home, monkeypatch, recorded, variable, attended, runs):
    consent.decide(home, on=recorded)
    monkeypatch.setenv("EXOMEMORY_BACKGROUND_JUDGE", variable)
    assert consent.at_start(home, "one", attended=attended) is runs


def test_a_conversation_without_consent_leaves_no_trace_where_it_was_never_given(home):
    assert (consent.at_start(home, "one", attended=True), home.exists()) == (False, False)


def test_conversations_are_read_from_the_latest_consent_on(home, monkeypatch):
    for day, on in (("2026-12-01", True), ("2026-12-05", False), ("2026-12-09", True), ("2026-12-15", True)):
        monkeypatch.setenv("EXOMEMORY_NOW", day)
        consent.decide(home, on=on)
    assert since(home) == "2026-12-09"


def test_consent_by_the_variable_counts_from_its_first_conversation(home, monkeypatch):
    monkeypatch.setenv("EXOMEMORY_BACKGROUND_JUDGE", "1")
    for day in ("2026-12-03", "2026-12-10"):
        monkeypatch.setenv("EXOMEMORY_NOW", day)
        consent.at_start(home, day, attended=False)
    assert since(home) == "2026-12-03"


def test_the_briefing_mentions_it_once_a_week_until_the_user_has_answered(home, monkeypatch):
    def is_mentioned(day):
        monkeypatch.setenv("EXOMEMORY_NOW", f"2026-12-{day}")
        return OFFER in driving.start(session_id=str(day))

    driving.save("The dev port is 4000")
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ATTENDED", "1")
    assert [is_mentioned(day) for day in (10, 16, 17)] == [True, False, True]
    consent.decide(home, on=False)
    assert not is_mentioned(28)
