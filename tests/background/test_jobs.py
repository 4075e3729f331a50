"""Unattended maintenance, from the hook that starts it to the briefing that reports it."""

import json
import os
import sys
from contextlib import closing

import pytest

from exomemory import Exomemory, config
from exomemory.background.jobs import maintain_if_due
from exomemory.errors import ExomemoryError
from exomemory.store import jobs
from exomemory.store.state.ledger import Ledger
from exomemory.store.state.unattended import due as maintenance_is_due
from tests.delivery.driving import at_once, context, event, fire, listed, noted, save, settle, start
from tests.standin import StandIn, failure, indifferent, served
from tests.support import markdown, run


@pytest.fixture(autouse=True)
def overdue(home, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setenv("EXOMEMORY_NOW", "2026-06-01")
        save("Tidied the imports", kind="episode")
        save("The upload limit is 25 MB per file")
        save("Each file upload has a limit of 25 MB")


def runs():
    with Exomemory() as memory:
        return [each.id for each in memory.history() if each.command == "maintain"]


def is_due(home):
    with closing(Ledger(home, [])) as ledger:
        return maintenance_is_due(home, ledger, config.load(home))


def test_ten_hooks_at_once_start_one_run_which_calls_no_api_and_is_reported(home):
    before = markdown(home)
    with served(model := StandIn()) as env:
        texts = at_once(10, **env)
        settle(home)
    assert all("25 MB" in text for text in texts)
    assert sum("has started" in text for text in texts) == 1
    (run_id,) = runs()
    assert model.calls == 0
    assert len(listed()) == 2
    last = noted(home, "unattended", "last")
    assert (last["run"], last["counts"], last["error"], last["next_try"]) == (run_id, {"expire": 1}, None, None)

    text = start()
    assert "1 expired" in text
    assert f"exomemory undo {run_id}" in text
    assert "1 question(s) are pending" in text
    assert "has started" not in text
    assert "Background" not in context(fire("session-start", event(), EXOMEMORY_NOW="2026-12-24"))
    assert run("undo", run_id).returncode == 0
    assert markdown(home) == before
    assert "since undone" in start()


def test_a_run_is_no_longer_reported_once_the_user_has_finished_its_work(home, monkeypatch):
    maintain_if_due(home)
    monkeypatch.setenv("EXOMEMORY_NOW", "2026-12-20T09:00")
    with Exomemory() as memory:
        memory.maintain()
    assert "Background" not in start()


@pytest.mark.parametrize(("status", "cap"), [(500, 3), (401, 1)])
def test_an_api_that_always_fails_is_called_within_the_cap(home, status, cap):
    (home / "config.toml").write_text("unattended_api = true\n")
    with served(model := StandIn()) as env:
        model.default = lambda data: failure(status)
        for _ in range(5 if status == 500 else 2):
            texts = at_once(10, **env)
            settle(home)
    assert model.calls == cap
    assert len(listed()) == 2  # what needs no model was done
    assert f"answered {status}" in texts[0]
    assert "the next try is on 2026-12-21" in texts[0]


def test_each_failure_doubles_the_wait_and_a_success_ends_it(home, monkeypatch):
    def fail(work):
        raise ExomemoryError("write_failed", "the disk is full")

    tried = []
    with monkeypatch.context() as broken:
        broken.setattr("exomemory.background.jobs.maintain_unattended", fail)
        for day in range(1, 16):
            monkeypatch.setenv("EXOMEMORY_NOW", f"2026-12-{day:02}")
            tried += [day] * is_due(home)
            maintain_if_due(home)
    assert tried == [1, 2, 4, 8]
    assert "the disk is full" in start_on("2026-12-15")
    monkeypatch.setenv("EXOMEMORY_NOW", "2026-12-16")
    maintain_if_due(home)
    assert (len(runs()), is_due(home), noted(home, "unattended", "last")["error"]) == (1, False, None)


def start_on(day, **env):
    return context(fire("session-start", event(), EXOMEMORY_NOW=day, **env))


def test_a_run_that_is_killed_backs_off_too(home, monkeypatch):
    monkeypatch.setattr("exomemory.background.jobs.maintain_unattended", lambda work: sys.exit(1))
    with pytest.raises(SystemExit):
        maintain_if_due(home)
    assert not is_due(home)
    assert "was interrupted" in start()


def test_it_is_due_after_thirty_days_or_with_no_date(home, monkeypatch):
    for day, due in (("2026-06-30", False), ("2026-07-01", True)):
        monkeypatch.setenv("EXOMEMORY_NOW", day)
        assert is_due(home) == due
    monkeypatch.setenv("EXOMEMORY_NOW", "2026-06-02")
    (home / ".last_maintenance").unlink()
    assert is_due(home)


def test_switched_off_it_is_only_offered(home):
    (home / "config.toml").write_text("auto_maintenance = false\n")
    assert "Maintenance is overdue" in start()
    assert not (home / ".history" / "maintain.lock").exists()


def test_the_background_process_imports_nothing_from_the_project(home, tmp_path):
    (tmp_path / "cwd" / "sqlite3.py").write_text("raise SystemExit(1)")
    assert jobs.start(home, "maintain")
    settle(home)
    assert len(runs()) == 1


def test_a_job_whose_process_died_is_started_again_only_later(home):
    claim = home / ".history" / "index.started"
    claim.touch()
    assert not jobs.start(home, "index")
    os.utime(claim, (0, 0))
    assert jobs.start(home, "index")
    settle(home)


def test_a_failing_judge_is_told_until_one_call_succeeds(home):
    (home / "config.toml").write_text("auto_maintenance = false\n")
    with served(model := StandIn()) as env:
        model.default = lambda data: failure(401)
        assert json.loads(run("remember", "One", "--json", **env).stdout)["memory"]["judged_by"] == "rules"
        assert "check ANTHROPIC_API_KEY" in start_on("2026-12-20")
        assert "failing" in start_on("2027-01-20", **env)
        assert "failing" not in start_on("2027-01-20")  # the key is gone, so no call could ever clear it
        model.default = indifferent
        run("remember", "Two", **env)
    assert "failing" not in start()
