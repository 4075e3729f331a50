from concurrent.futures import ThreadPoolExecutor

import pytest

from exomemory import Exomemory
from exomemory.judge.model.budget import Budget
from exomemory.judge.protocol import JudgeError
from exomemory.store.state.api_use import ApiHealth
from exomemory.store.state.ledger import Ledger
from tests.standin import StandIn, failure, served
from tests.support import run

CALL_USD = (1000 * 0.10 + 200 * 0.50) / 1e6  # the stand-in's usage at the default prices


def test_past_the_budget_the_rules_take_over_until_the_next_day(m, claude, monkeypatch):
    monkeypatch.setenv("EXOMEMORY_BUDGET_USD", "0.002")
    judges = [m.remember(f"Fact number {number}").memory.judged_by for number in range(12)]
    assert 0 < claude.calls == judges.count("claude") < 12
    assert claude.calls * CALL_USD <= 0.002
    assert [notice.code for notice in m.warnings] == ["budget_reached"]
    monkeypatch.setenv("EXOMEMORY_NOW", "2026-12-21")
    assert m.remember("A new day").memory.judged_by == "claude"


def test_a_budget_of_nothing_makes_no_call(m, claude, monkeypatch):
    monkeypatch.setenv("EXOMEMORY_BUDGET_USD", "0")
    assert (m.remember("A fact").memory.judged_by, claude.calls) == ("rules", 0)


def test_holds_from_many_connections_never_pass_the_limit(home):
    def hold(_):
        try:
            return Budget(Ledger(home, []), 1.0).hold(0.25).usd
        except JudgeError:
            return 0

    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(hold, range(16))) == 1.0


def test_one_process_sees_what_another_spent(home):
    Budget(Ledger(home, []), 1.0).hold(0.9999)
    with served(model := StandIn()) as env:
        done = run("remember", "A fact", "--json", **env)
    assert "budget_reached" in done.stdout
    assert model.calls == 0


def test_the_model_and_its_prices_are_configurable(m, claude, home, load):
    load("The cache holds 10 items", "The cache holds 10 items at most, for speed")
    (home / "config.toml").write_text('model = "another"\ninput_usd_per_mtok = 3\noutput_usd_per_mtok = 15')
    report = m.consolidate()
    assert (report.calls, claude.calls, claude.requests[0]["model"]) == (1, 1, "another")
    assert report.cost_usd == pytest.approx(0.006)


def test_a_large_run_is_estimated_before_the_first_call(claude):
    lines = []
    with Exomemory(progress=lambda line: lines.append((claude.calls, line))) as m:
        m.classify([f"Note {number}" for number in range(60)])
    assert lines[0][0] == 0
    assert lines[0][1].startswith("Estimate: 3 requests")
    assert lines[-1] == (3, f"3 call(s) to Claude, ${3 * CALL_USD:.4f}")


def test_a_failure_is_noted_until_one_success(m, claude, home, monkeypatch):
    ledger = Ledger(home, [])
    m.remember("First")
    success = ApiHealth(ledger).get().last_success
    monkeypatch.setenv("EXOMEMORY_NOW", "2026-12-21")
    claude.script = [failure(401)]
    m.remember("Second")
    assert (ApiHealth(ledger).get().failing, ApiHealth(ledger).get().last_success) == (True, success)
    m.remember("Third")
    assert (ApiHealth(ledger).get().failing, claude.calls) == (False, 3)
