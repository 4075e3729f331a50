import json
import re
import time

import httpx
import pytest

from exomemory import Exomemory
from exomemory.judge.model import api_judge
from tests.standin import confirming
from tests.support import write_jsonl

PAIRS = 60  # three requests, and three more for the second reading


def merge_all(data):
    found = [{"ids": [m["id"] for m in group], "text": group[0]["text"], "reason": "same"} for group in data["groups"]]
    return {"duplicates": found, "updates": []}


@pytest.fixture
def notes(tmp_path, claude):
    claude.default = confirming(merge_all)
    wordings = ("Service svc_{0} keeps its logs for {0} days", "Logs of service svc_{0} are kept for {0} days")
    records = [{"text": text.format(100 + n), "project": f"p{n}"} for n in range(PAIRS) for text in wordings]
    return write_jsonl(tmp_path / "notes.jsonl", records)


def test_results_are_matched_by_id_at_half_the_price(m, claude, notes):
    report = m.consolidate(notes, batch=True)
    assert (len(report.changes), report.rejected, report.pending) == (PAIRS, [], 0)
    assert (len(claude.batches), claude.calls, report.calls) == (2, 6, 6)
    assert report.cost_usd == pytest.approx(6 * 0.0002 / 2)
    assert all(re.fullmatch(r"[\w-]{1,64}", item["custom_id"]) for item in claude.batches["msgbatch_0"]["results"])


@pytest.mark.parametrize(("limit", "value", "batches"), [("MAX_REQUESTS", 2, 4), ("MAX_BYTES", 12_000, 6)])
def test_a_batch_is_split_at_the_limits(m, claude, notes, monkeypatch, limit, value, batches):
    monkeypatch.setattr(api_judge, limit, value)
    assert len(m.consolidate(notes, batch=True).changes) == PAIRS
    assert (len(claude.batches), claude.calls) == (batches, 6)


def test_errored_and_expired_requests_alone_are_asked_again(m, claude, notes):
    claude.fates = ["errored", "expired"]
    report = m.consolidate(notes, batch=True)
    assert {notice.code for notice in report.warnings} == {"batch_errored", "batch_expired"}
    assert (len(report.changes), report.pending) == (10, 50)
    assert len(m.consolidate(notes, batch=True).changes) == PAIRS
    assert claude.calls == (3 + 1) + (2 + 3)


def interrupt(seconds):
    raise KeyboardInterrupt


def test_an_interrupted_batch_is_collected_without_paying_twice(m, claude, notes, tmp_path, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("exomemory.judge.model.api.sleep", interrupt)
        m.consolidate(notes, batch=True, out=tmp_path / "out.jsonl")
    assert not (tmp_path / "out.jsonl").exists()
    assert "batch_outstanding" in [notice.code for notice in m.consolidate(notes).warnings]
    m.consolidate(notes, batch=True, out=tmp_path / "out.jsonl")
    assert len([json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]) == PAIRS
    assert (len(claude.batches), claude.calls) == (2, 6)


@pytest.mark.parametrize("receipt", [None, httpx.Response(504), httpx.Response(200, text="<html>")])
@pytest.mark.parametrize("arrived", [True, False])
def test_a_batch_whose_receipt_was_lost_is_paid_for_once(m, claude, notes, arrived, receipt):
    def lossy(request):
        if arrived:
            handle(request)
        if receipt is None:
            raise httpx.ReadTimeout("no receipt")
        return receipt

    handle, claude.handle = claude.handle, lossy
    assert m.consolidate(notes, batch=True).changes == []
    claude.handle = handle
    assert len(m.consolidate(notes, batch=True).changes) == PAIRS
    assert (len(claude.batches), claude.calls) == (2, 6)


def test_a_batch_keeps_to_the_budget(m, claude, notes, monkeypatch):
    monkeypatch.setenv("EXOMEMORY_BUDGET_USD", "0.003")
    report = m.consolidate(notes, batch=True)
    assert (claude.calls, len(report.proposals)) == (1, 25)  # the second reading is past the budget too
    assert [notice.code for notice in report.warnings] == ["budget_reached"]


def test_progress_tells_how_long_a_batch_has_waited(claude, notes, monkeypatch):
    clock, lines = [time.time()], []
    monkeypatch.setattr("time.time", lambda: clock[-1])
    monkeypatch.setattr("exomemory.judge.model.api.sleep", lambda seconds: clock.append(clock[-1] + 40))
    claude.polls_until_ended = 4
    with Exomemory(progress=lines.append) as m:
        m.consolidate(notes, batch=True)
    assert [line for line in lines if line.startswith("Batch msgbatch_0")] == [
        f"Batch msgbatch_0: waiting for 3 request(s), sent {when}; it may take a day"
        for when in ("just now", "1 min ago", "2 min ago")
    ]
