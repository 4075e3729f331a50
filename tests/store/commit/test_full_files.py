"""Once a file of the store is full, new entries go to another, so that a change never rewrites more than that."""

import shutil

import pytest

from exomemory.store import layout
from tests.support import markdown


@pytest.mark.parametrize("kind", ["episode", "knowledge", "preference", "decision"])
def test_entries_spread_over_files_read_the_same_and_can_be_changed_and_undone(m, home, load, monkeypatch, kind):
    m.init()
    monkeypatch.setattr(layout, "FULL_BYTES", 1000)
    empty = markdown(home)
    saved = load(*({"text": f"Shelf {number} holds plates", "kind": kind} for number in range(8)))
    assert (len(markdown(home)) > len(empty)) == (kind != "decision")
    m.edit(saved[4].id, "Shelf 4 holds cups")
    for memory in saved[:4]:
        m.forget(memory.id)
    indexed = m.list(archived=True)
    m.close()
    shutil.rmtree(home / ".cache")
    assert (m.list(archived=True), {memory.kind for memory in indexed}, m.warnings) == (indexed, {kind}, [])
    for _ in range(6):
        m.undo()
    assert markdown(home) == empty
