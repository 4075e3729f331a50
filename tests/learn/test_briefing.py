"""The hooks offer learning seldom, start it only on an opt-in, and ask Claude to save a plain statement."""

import os
from datetime import datetime
from pathlib import Path

import pytest

from tests import standin
from tests.delivery.driving import listed, prompt, settle, start
from tests.support import repository
from tests.transcripts.writing import learns, lesson, write

OFFER = "/exomemory:learn"
RULE = "From now on, run the linter first."


def conversation(changed, session="talk"):
    path = write(RULE, session=session)
    os.utime(path, (datetime.fromisoformat(changed).timestamp(),) * 2)
    return path


@pytest.fixture(autouse=True)
def project(home):
    repository(Path.cwd())


def test_the_offer_comes_once_a_week_and_sooner_before_a_deletion(m, monkeypatch):
    path = conversation("2026-12-19")
    assert OFFER not in start(transcript_path=str(path))
    assert OFFER in start()
    assert OFFER not in start()
    conversation("2026-11-22", "old")
    assert "delete some within days" in start()
    assert OFFER not in start()
    monkeypatch.setenv("EXOMEMORY_NOW", "2026-12-28")
    assert OFFER in start()


def test_there_is_no_offer_once_a_model_has_read_everything(m, claude):
    conversation("2026-12-19")
    claude.default = learns()
    m.learn()
    assert OFFER not in start()


def test_it_runs_in_the_background_only_with_the_setting_and_a_provider(m, home, monkeypatch):
    m.init()
    conversation("2026-12-19")
    model = standin.StandIn()
    model.default = learns(lesson(RULE))
    (home / "config.toml").write_text("auto_learn = true")
    assert OFFER in start()
    with standin.served(model) as environment:
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        (home / "config.toml").write_text("")
        assert "background" not in start()
        (home / "config.toml").write_text("auto_learn = true")
        assert "has started in the background" in start()
        settle(home)
        briefing = start(session_id="two")
    assert ([each.text for each in listed()], model.calls) == ([RULE], 1)
    assert "learned 1 memory" in briefing
    assert "has started" not in briefing


def test_a_plain_statement_gets_one_line_unless_saving_is_switched_off(home):
    assert len(prompt(RULE).splitlines()) == 1
    assert prompt("It always fails here") == ""
    home.mkdir(exist_ok=True)
    (home / "config.toml").write_text("auto_remember = false")
    assert prompt(RULE) == ""
