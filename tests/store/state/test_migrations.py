"""Local state that release 0.3.0 wrote still counts. The sample is model-written, and is never made again."""

import json
import re
import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from exomemory import Exomemory
from exomemory.doctor.status import status
from exomemory.workspace import Workspace

FROZEN = Path(__file__).parents[1] / "frozen" / "state-0.3.0"
EXPECTED = json.loads((FROZEN / "expected.json").read_text())


@pytest.fixture(autouse=True)
def written_by_0_3(tmp_path, home, monkeypatch):
    shutil.copytree(FROZEN, tmp_path, dirs_exist_ok=True)
    (home / ".history").mkdir()
    script = (FROZEN / "ledger.sql").read_text().replace("{folder}", tmp_path.as_posix())
    with closing(sqlite3.connect(home / ".history" / "ledger.db")) as db:
        db.executescript(script)
    then = float(re.search(r'"sent": ([\d.]+)', script)[1])
    monkeypatch.setattr(time, "time", lambda: then + 3600)


def shown(claude):
    return " ".join(json.dumps(claude.data(number)) for number in range(claude.calls))


def test_spend_and_the_last_failure_are_kept():
    with Workspace().once() as work:
        state = status(work)
    assert (state["spend"], state["batches"]) == (EXPECTED["spend"], 1)
    assert state["judge"].items() >= EXPECTED["judge"].items()


def test_proposals_keep_their_ids_and_can_be_accepted(m, tmp_path):
    assert [change.id for change in m.review().proposals] == EXPECTED["proposals"]
    report = m.review(accept=EXPECTED["proposals"])
    assert (len(report.changes), report.proposals) == (2, [])
    assert len((tmp_path / "near.jsonl").read_text().splitlines()) == 1


def test_what_was_declined_stays_declined_and_what_waits_is_not_doubled(tmp_path):
    with Exomemory(judge="rules") as m:
        assert ["backup" in change.before[0].text for change in m.maintain().proposals] == [True]
        m.consolidate(tmp_path / "near.jsonl", apply=True)
        assert len(m.review().proposals) == 2


def test_what_was_found_distinct_is_not_asked_again(m, claude):
    m.maintain()
    assert ("backup" in shown(claude), "kiln" in shown(claude)) == (True, False)


@pytest.mark.parametrize(("name", "batch"), [("previewed.jsonl", False), ("batched.jsonl", True)])
def test_a_verdict_that_was_paid_for_needs_only_its_second_reading(m, claude, tmp_path, name, batch):
    claude.batches = json.loads(json.dumps(EXPECTED["batches"]))
    report = m.consolidate(tmp_path / name, apply=True, batch=batch)
    assert ([change.op for change in report.changes], claude.calls, list(claude.data())) == (["merge"], 1, ["checks"])
