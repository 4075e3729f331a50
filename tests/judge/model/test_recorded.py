"""Recorded exchanges, replayed through respx and the real SDK. They pin the requests; they say nothing of accuracy."""

import dataclasses
import json

import httpx
import pytest

from exomemory.judge.requests import prompt_of
from tests.fixtures.scenarios import SCENARIOS
from tests.support import ROOT

FIXTURES = ROOT / "tests" / "fixtures"


@pytest.fixture
def replay(m, claude, tmp_path):
    def play(name):
        tape = [json.loads(path.read_text(encoding="utf-8")) for path in sorted((FIXTURES / name).glob("*.json"))]
        sent = []

        def handle(request):
            sent.append({"method": request.method, "path": request.url.path, "body": json.loads(request.content)})
            response = tape[min(len(sent), len(tape)) - 1]["response"]
            return httpx.Response(response["status"], json=response["body"])

        claude.handle = handle
        result = SCENARIOS[name].act(m, tmp_path)
        # Checked out here, where no fallback can swallow it.
        assert sent == [exchange["request"] for exchange in tape], "requests changed: see docs/contributing.md"
        assert m.warnings == []
        return result

    return play


def test_a_japanese_preference_is_found_in_english(m, replay):
    saved = replay("remember_japanese").memory
    assert (saved.kind, saved.judged_by) == ("preference", "claude")
    english = next(word for word in saved.keywords if word.isascii())
    assert [hit.memory.id for hit in m.recall(english)] == [saved.id]


def test_a_newer_note_replaces_the_older(m, replay):
    assert replay("remember_replacement").action == "replaced"
    assert [memory.status for memory in m.list(archived=True)] == ["superseded", "active"]


def test_notes_are_classified_in_one_request(replay):
    results = replay("classify")
    assert [result.kind for result in results] == ["episode", "decision", "knowledge"]
    assert results[0].importance < results[2].importance


def test_maintenance_promotes_merges_and_shortens(replay):
    report = replay("maintain")
    assert [(change.op, change.judged_by) for change in report.changes] == [
        ("promote", "claude"),
        ("merge", "claude"),
        ("shorten", "claude"),
    ]
    assert report.calls == 6


def test_a_changed_prompt_is_noticed(replay, monkeypatch):
    def changed(step):
        return dataclasses.replace(prompt_of(step), text=prompt_of(step).text + "!")

    monkeypatch.setattr("exomemory.judge.requests.prompt_of", changed)
    with pytest.raises(AssertionError, match="requests changed"):
        replay("classify")


def test_every_fixture_says_where_it_came_from():
    origins = {json.loads(path.read_text(encoding="utf-8"))["origin"] for path in FIXTURES.glob("*/*.json")}
    assert origins
    assert origins <= {"live API", "model-written, recorded from a stand-in"}
