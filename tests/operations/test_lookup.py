"""Listing by project, and counting a recall as a use."""

import pytest


@pytest.mark.parametrize(
    ("name", "texts"), [("lo", ["Logger"]), ("global", ["Everywhere"]), ("acme", ["Logger", "Site"]), ("zz", [])]
)
def test_part_of_a_project_name_never_lists_the_global_memories(m, load, name, texts):
    load(
        {"text": "Everywhere", "project": None},
        {"text": "Logger", "project": "example.com/acme/logger"},
        {"text": "Site", "project": "example.com/acme/site"},
    )
    assert [memory.text for memory in m.list(project=name)] == texts


def recalled(m, monkeypatch, day):
    monkeypatch.setenv("EXOMEMORY_NOW", day)
    (hit,) = m.recall("linker crashed")
    return hit.memory.refs, hit.memory.last_ref.isoformat()


def test_one_recall_under_a_clock_far_ahead_does_not_stop_later_ones_counting(m, load, monkeypatch):
    load({"text": "The linker crashed", "kind": "episode", "date": "2026-12-01"})
    assert recalled(m, monkeypatch, "2036-12-20") == (1, "2036-12-20")
    assert recalled(m, monkeypatch, "2026-12-21") == recalled(m, monkeypatch, "2026-12-21") == (2, "2026-12-21")


@pytest.mark.parametrize("behind", ["2026-12-20", "2016-12-21"])
def test_a_time_zone_or_a_clock_that_is_behind_adds_no_use(m, load, monkeypatch, behind):
    load({"text": "The linker crashed", "kind": "episode", "date": "2026-12-01"})
    assert recalled(m, monkeypatch, "2026-12-21") == recalled(m, monkeypatch, behind) == (1, "2026-12-21")
