"""Undo, and the history that it rests on."""

import pytest

from exomemory import InputError
from exomemory.store.commit import history
from tests.store.probes import KNOWLEDGE, append, assert_sound, edit, texts
from tests.support import markdown, write_jsonl


def test_runs_are_undone_to_the_same_bytes_and_an_undo_can_be_undone(store, home):
    store.init()
    states = [markdown(home)]
    for run in (lambda: store.remember("An outage", kind="episode", date="2026-03-01"), store.maintain):
        run()
        states.append(markdown(home))
    store.undo(store.undo().run)
    assert markdown(home) == states[2]
    for state in states[1::-1]:
        store.undo()
        assert markdown(home) == state
    with pytest.raises(InputError, match="no run to undo"):
        store.undo()


def test_undoing_the_first_remember_leaves_an_empty_store(store, home):
    store.remember("The first note")
    store.undo()
    assert store.list(archived=True) == []
    assert len(markdown(home)) == 5


def test_undo_keeps_later_edits_additions_and_refs(store, home):
    store.remember("An outage", kind="episode", date="2026-03-01")
    rule = store.remember("Backups\nThey run nightly", kind="knowledge").memory
    store.pin(rule.id)
    pinning = store.history()[0].id
    maintenance = store.maintain().run
    store.remember("A later episode", kind="episode")
    store.recall("backups nightly")
    edit(home / KNOWLEDGE, "They run nightly", "They run hourly")
    assert store.undo(maintenance).rejected == store.undo(pinning).rejected == []
    assert texts(home, archived=False) == ["A later episode", "An outage", "Backups\nThey run hourly"]
    assert (store.show(rule.id).refs, store.show(rule.id).pinned) == (1, False)
    assert not (home / "archive/2026-12.md").exists()
    assert_sound(home)


def test_memory_edited_since_is_a_conflict_and_stays(store, home):
    store.remember("Backups\nThey run nightly", kind="knowledge")
    edit(home / KNOWLEDGE, "They run nightly", "They run hourly")
    assert "conflict" in store.undo().rejected[0].reason
    assert texts(home) == ["Backups\nThey run hourly"]


def test_undo_that_only_conflicts_records_nothing_and_can_be_tried_again(store, home):
    store.remember("Backups\nThey run nightly", kind="knowledge")
    edit(home / KNOWLEDGE, "They run nightly", "They run hourly")
    (run,) = store.history()
    assert store.undo().run is None
    assert [warning.code for warning in store.warnings] == ["undo_conflict"]
    assert store.history() == [run]
    edit(home / KNOWLEDGE, "They run hourly", "They run nightly")
    assert store.undo(run.id).run and texts(home) == []


def test_undo_that_conflicts_in_part_is_recorded_with_a_warning(store, home, tmp_path):
    notes = [{"text": text, "kind": "knowledge"} for text in ("Backups\nThey run nightly", "Tag releases")]
    store.import_from(write_jsonl(tmp_path / "notes.jsonl", notes))
    edit(home / KNOWLEDGE, "They run nightly", "They run hourly")
    assert store.undo().run
    assert [warning.code for warning in store.warnings] == ["undo_conflict"]
    assert texts(home) == ["Backups\nThey run hourly"]


def test_undo_after_an_erase_says_that_erasing_is_final(store):
    store.erase(store.remember("The gate code is on the fridge").memory.id)
    assert store.undo().changes == []
    assert [warning.code for warning in store.warnings] == ["erase_is_final"]


def test_undo_in_other_tools_files_takes_nothing_out_that_it_cannot_put_back(store, tmp_path):
    (notes := tmp_path / "notes").mkdir()
    for name, text in (("a", "Use tabs"), ("b", "Use tabs"), ("c", "Tag releases")):
        (notes / f"{name}.md").write_text(f"---\nname: {text}\ntype: feedback\n---\n{text}\n")
    (notes / "MEMORY.md").write_text("- [a](a.md)\n- [b](b.md)\n- [c](c.md)\n")
    before = markdown(notes)
    store.consolidate(notes, apply=True)
    assert len(markdown(notes)) == 3
    append(notes / "MEMORY.md", "By hand\n")
    assert "MEMORY.md has changed" in store.undo().rejected[0].reason
    assert markdown(notes) | {"MEMORY.md": b""} == before | {"MEMORY.md": b""}


@pytest.mark.parametrize("limit, value, kept", [("KEPT_RUNS", 5, 5), ("KEPT_BYTES", 1, history.ALWAYS_KEPT)])
def test_history_is_bounded_and_rare_runs_outlive_common_ones(store, monkeypatch, limit, value, kept):
    monkeypatch.setattr(history, limit, value)
    store.forget(store.remember("Forgotten early").memory.id)
    for number in range(12):
        store.remember(f"Note {number}", kind="knowledge", importance=5)
    assert [run.command for run in store.history()] == ["remember"] * kept + ["forget"]
    assert len(store.list(archived=True)) == 13
