"""The two promises, checked against the releases themselves, which are taken from the git history."""

import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from tests import standin
from tests.support import ROOT, write_jsonl

pytestmark = pytest.mark.releases

RELEASES = {"0.3.0": "2eea9a6", "0.4.0": "3d69153"}
PASSWORD = "Log in to postgres://app:" + "Xk29vLq8zz" + "@db.example/app"
RECORDS = [
    {"text": "The disk filled up", "kind": "episode", "importance": 4, "date": "2026-01-02"},
    {"text": "A new key ended the outage", "kind": "episode", "importance": 6, "date": "2026-12-01", "refs": 5},
    {"text": "CI runs on Node 20", "kind": "knowledge", "importance": 5, "date": "2026-01-01"},
    {"text": "CI runs on Node 22", "kind": "knowledge", "importance": 5, "date": "2026-05-01"},
    {"text": "In batch files write %%i", "kind": "knowledge", "importance": 5, "tags": ["windows"]},
]
CALLS = [
    ["remember", "Never amend a pushed commit", "--kind", "preference", "--importance", "8", "--global"],
    ["remember", "請求書の締め日は毎月25日", "--kind", "knowledge", "--tag", "経理", "--date", "2026-11-03"],
    ["remember", "Uploads stop at 25 MB", "--pin"],
    ["remember", "Uploads stop at 50 MB", "--replaces", "$2"],
    ["remember", "Never amend a pushed commit"],
    ["remember", PASSWORD],
    ["remember", " "],
    ["import", "records.jsonl"],
    ["import", "records.jsonl"],
    ["classify", "records.jsonl"],
    ["recall", "締め日"],
    ["recall", "pottery kiln"],
    ["show", "$0"],
    ["show", "nothing"],
    ["pin", "$1"],
    ["unpin", "$1"],
    ["forget", "$5"],
    ["restore", "$5"],
    ["maintain", "--dry-run"],
    ["maintain"],
    ["review"],
    ["export", "out.jsonl"],
    ["forget", "$1"],
]
READING = [["list", "--archived"], ["history"], ["review"], ["status"]]
# Wording, and figures that depend on the prompts or the ranking. They must be there, with any value.
FREE = {"message", "score", "relevance", "tokens", "pending"}


@pytest.fixture(params=RELEASES)
def release(request, tmp_path):
    command = ["git", "-c", "safe.directory=*", "archive", RELEASES[request.param], "exomemory", "prompts"]
    archive = subprocess.run(command, cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip("this checkout lacks the history")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(tmp_path / request.param, filter="data")
    write_jsonl(Path("records.jsonl"), RECORDS)
    return tmp_path / request.param


def run(code, calls, **env):
    done = subprocess.run(
        [sys.executable, Path(__file__).with_name("calls.py")],
        input=json.dumps(calls),
        env=os.environ | {"PYTHONPATH": str(code)} | env,
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def lost(old, new, where=""):
    """The places at which `new` lacks what `old` has, or has another value. It may have more, or fill in a text."""
    if isinstance(old, dict) and isinstance(new, dict):
        missing = [f"{where}.{key} is gone" for key in old.keys() - new.keys()]
        kept = old.keys() & new.keys() - FREE
        return missing + [each for key in kept for each in lost(old[key], new[key], f"{where}.{key}")]
    if where.endswith(".memories") and isinstance(old, list):  # a promoted memory shares its place with its source
        old, new = (sorted(each, key=lambda memory: memory["id"]) for each in (old, new))
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [each for at, pair in enumerate(zip(old, new, strict=True)) for each in lost(*pair, f"{where}[{at}]")]
    return [] if old in (new, "") else [f"{where}: {old!r} became {new!r}"]


def test_the_same_calls_give_all_that_they_gave(release, home):
    calls = [*CALLS, *READING, ["undo"], "interface"]
    then = run(release, calls)
    shutil.rmtree(home)
    Path("out.jsonl").unlink()
    assert lost(then, run(ROOT, calls)) == []


def test_what_a_release_stored_opens_whole_and_its_last_run_can_be_undone(release, home):
    with standin.served(model := standin.StandIn()) as env:
        run(release, [["remember", "Logs are kept for a week"]], **env)
    then = run(release, [*CALLS, *READING])[len(CALLS) :]
    memories, history, review, status = (each["output"] for each in then)
    assert (model.calls, bool(memories["memories"] and history["runs"] and review["proposals"])) == (1, True)
    assert "usd" in json.dumps(status)
    *now, undo, imported = run(ROOT, [*READING, ["undo"], ["import", "out.jsonl"]])
    assert lost(then, now) == []
    assert [change["op"] for change in undo["output"]["changes"]] == ["restore"]
    assert (imported["status"], imported["output"]["added"]) == (0, 0)


def test_a_machine_on_a_release_keeps_what_todays_code_added(release):
    saved, _ = run(ROOT, [["remember", "Stashes get lost", "--before-command", "git stash"], ["mute", "$0"]])
    key = saved["output"]["memory"]["id"]
    assert [each["status"] for each in run(release, [["pin", key], ["maintain"]])] == [0, 0]
    memory = run(ROOT, [["show", key]])[0]["output"]["memory"]
    assert (memory["pinned"], memory["muted"], memory["triggers"][0]["command"]) == (True, True, "git stash")


@pytest.mark.parametrize("release", ["0.4.0"], indirect=True)
def test_the_release_before_reads_todays_history_and_proposals(release):
    """A conversation that began before an update goes on running it."""
    run(ROOT, CALLS)
    _, history, review, _, undo = run(release, [*READING, ["undo"]])
    assert [each["status"] for each in (history, review, undo)] == [0, 0, 0]
    assert len(review["output"]["proposals"]) == 1
