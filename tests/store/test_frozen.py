"""Stores that exist out there must open for good. The samples are model-written, and are never made again."""

import json
import shutil
from collections import Counter
from pathlib import Path

import pytest

from tests.store.probes import assert_sound, memories
from tests.support import markdown, shared_data

FROZEN = Path(__file__).parent / "frozen"


def stored(memory):
    return memory.to_json() | {"summary": memory.own_summary}


def test_format_1_opens_with_every_field(home):
    shutil.copytree(FROZEN / "format-1", home)
    expected = json.loads((FROZEN / "format-1.json").read_text(encoding="utf-8"))
    found = {memory.id: {name: stored(memory)[name] for name in expected[0]} for memory in memories(home)}
    assert found == {each["id"]: each for each in expected}
    assert_sound(home)


def test_last_run_of_format_1_can_be_undone(store, home):
    shutil.copytree(FROZEN / "format-1", home)
    assert store.history()[0].command == "maintain"
    report = store.undo()
    assert report.rejected == []
    assert Counter(memory.status for memory in memories(home)) == {"active": 7, "superseded": 1, "forgotten": 1}
    assert_sound(home)


def test_original_plugins_store_gives_its_entries_and_no_phantom(home):
    shutil.copytree(FROZEN / "original", home)
    found = {memory.title: memory for memory in memories(home)}
    assert Counter(m.kind for m in found.values()) == {"episode": 3, "decision": 1, "knowledge": 2, "preference": 3}
    probe = found["Soil probe drifts in the sun"]
    assert (probe.refs, str(probe.last_ref), str(probe.date)) == (4, "2026-11-28", "2026-06-11")
    assert (probe.summary, probe.tags) == ("shade the housing", ("sensors", "heat"))
    assert found["Give metric units only"].tags == ("style",)
    assert "### Afterwards" in found["Calibrating a probe"].text


@pytest.mark.parametrize("sample, count", [(lambda: FROZEN / "original", 9), (lambda: shared_data("v1-store"), 30)])
def test_original_plugins_store_is_read_unchanged_maintained_and_undone(store, home, sample, count):
    shutil.copytree(sample(), home)
    before, found = markdown(home), store.list(archived=True)
    assert (len(found), store.warnings) == (count, [])
    store.recall("anything at all", touch=False)
    store.maintain(dry_run=True)
    assert markdown(home) == before
    assert store.maintain().changes
    assert {(m.id, m.text, m.tags) for m in found} <= {(m.id, m.text, m.tags) for m in memories(home)}
    assert_sound(home, in_step=False)
    assert store.maintain().changes == []
    store.undo()
    assert markdown(home) == before
