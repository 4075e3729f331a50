"""`status` tells what is in the store, and whether anything has stopped working."""

import json

import pytest

from exomemory import cli
from exomemory.background import jobs
from tests import standin
from tests.support import repository, run


@pytest.fixture
def status(capsys):
    def ask(*, text=False):
        capsys.readouterr()
        assert cli.main(["status"] if text else ["status", "--json"]) == 0
        out = capsys.readouterr().out
        return out if text else json.loads(out)

    return ask


def test_memories_are_counted_by_kind_and_by_where_they_are_seen(m, load, status, tmp_path, monkeypatch):
    elsewhere = {"text": "The dev port is 4000", "project": "example.com/other"}
    *_, dropped = load({"text": "Use tabs", "kind": "preference"}, elsewhere, "The cache is warm")
    m.forget(dropped.id)
    monkeypatch.chdir(repository(tmp_path / "site"))
    kinds = {"episode": 0, "knowledge": 1, "decision": 0, "preference": 1}
    assert status()["memories"] == {"active": 2, "by_kind": kinds, "here": 1, "archived": 1}
    assert status()["project"].startswith("commit:")
    assert "Project      site\n" in status(text=True)


def test_the_judge_comes_with_its_reason(status, monkeypatch):
    assert (status()["judge"]["name"], status()["judge"]["reason"]) == ("rules", "ANTHROPIC_API_KEY is not set")
    monkeypatch.setenv("ANTHROPIC_API_KEY", standin.KEY)
    assert status()["judge"]["name"] == "claude"
    assert standin.KEY not in status(text=True)
    monkeypatch.setenv("EXOMEMORY_JUDGE", "rules")
    assert status()["judge"]["reason"] == "the judge is set to rules"


def test_calls_are_shown_with_their_time_and_cost(m, claude, status, monkeypatch):
    m.remember("Uploads stop at 25 MB")
    monkeypatch.setenv("EXOMEMORY_NOW", "2026-12-21T09:30")
    m.remember("The queue is called jobs")
    m.recall("queue")
    spend = status()["spend"]
    assert (spend["today_calls"], spend["total_calls"], claude.calls) == (1, 2, 2)
    assert spend["today_usd"] == pytest.approx(0.0002)
    assert "2 calls on record, the last at 2026-12-21 09:30" in status(text=True)


def test_a_failing_api_is_shown_until_one_success(m, claude, status, monkeypatch):
    m.remember("Uploads stop at 25 MB")
    succeeded = status()["judge"]["last_success"]
    monkeypatch.setenv("EXOMEMORY_NOW", "2026-12-22")
    claude.script = [standin.failure(401)]
    m.remember("The queue is called jobs")
    judge = status()["judge"]
    assert (judge["failing"], judge["last_failure"]["code"], judge["last_success"]) == (True, "bad_api_key", succeeded)
    assert "FAILING" in status(text=True)
    m.remember("Logs are kept for 30 days")
    assert not status()["judge"]["failing"]
    assert "FAILING" not in status(text=True)


def test_maintenance_falls_due_and_a_background_run_is_shown(m, home, status, monkeypatch):
    m.init()
    assert (status()["maintenance"]["due"], status()["maintenance"]["next"][:10]) == (False, "2027-01-19")
    assert status()["maintenance"]["last"] is None
    monkeypatch.setenv("EXOMEMORY_NOW", "2027-02-01")
    assert "due now" in status(text=True)
    jobs.maintain_if_due(home)
    after = status()["maintenance"]
    assert (after["due"], after["last"][:10], after["unattended"]["error"]) == (False, "2027-02-01", None)
    assert "in the background at 2027-02-01" in status(text=True)


def test_waiting_proposals_are_counted(m, load, status):
    load("Always run the slow tests before a release", "Always run the slow tests before each release")
    assert status()["proposals"] == 0
    assert len(m.maintain().proposals) == status()["proposals"] == 1


def test_the_last_briefing_and_the_reason_that_a_hook_failed_are_shown(load, status, tmp_path):
    (saved,) = load({"text": "Use tabs", "kind": "preference"})
    run("hook", "session-start", stdin=json.dumps({"cwd": str(tmp_path), "source": "startup"}))
    run("hook", "user-prompt", stdin="{not json")
    hooks = status()["hooks"]
    assert hooks["briefing"]["shown"] == [saved.id]
    assert hooks["last_error"]["hook"] == "user-prompt"
    assert hooks["last_error"]["message"] in status(text=True)


@pytest.mark.parametrize("command", ["status", "doctor", "report"])
def test_looking_creates_no_store_and_imports_no_sdk(command, home):
    done = run(command, ANTHROPIC_API_KEY=standin.KEY, PYTHONPROFILEIMPORTTIME="1")
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0
    assert "click" in imported
    assert "anthropic" not in imported
    assert not home.exists()
