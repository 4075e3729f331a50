"""A summary and cues are kept for as long as the text that they were written for."""

import datetime
import re

import pytest

from exomemory.memory import Origin
from tests.store.probes import KNOWLEDGE, PREFERENCES, assert_sound, edit, holding
from tests.sync.test_merging import judge

TEXT = "Connect through the bastion first.\nThe staging database listens on 5433"
DESCRIBED = {"summary": "Staging is at port 5433", "cues": ("psql to staging on 5433",)}


@pytest.fixture(params=["knowledge", "preference"])
def saved(request, store):
    memory = store.remember(TEXT, kind=request.param).memory
    judge(store, memory, **DESCRIBED)
    return store.show(memory.id)


def file_of(home, memory):
    return home / (KNOWLEDGE if memory.kind == "knowledge" else PREFERENCES)


def test_change_of_labels_alone_is_written_and_the_table_of_contents_follows(store, home, saved):
    labels = {"summary": "How to reach staging", "cues": ("tunnel",), "expires": datetime.date(2027, 1, 1)}
    for name, value in (labels | {"origin": Origin.LEARNED, "quote": "use the bastion, always"}).items():
        judge(store, store.show(saved.id), **{name: value})
        assert getattr(store.show(saved.id), name) == value
    assert "— How to reach staging <!--" in (home / "MEMORY.md").read_text()
    assert_sound(home)
    store.erase(saved.id)
    assert not any(holding(home, said) for said in ("reach staging", "tunnel", "bastion, always", "port 5433", "psql"))


@pytest.mark.parametrize("by_hand", [True, False])
def test_summary_and_cues_lapse_when_the_text_is_edited(store, home, saved, by_hand):
    if by_hand:
        edit(file_of(home, saved), "listens on 5433", "listens on 6000")
    else:
        store.edit(saved.id, TEXT.replace("5433", "6000"))
    for step in (store.show, store.pin, store.forget, store.restore):
        step(saved.id)
        assert (store.show(saved.id).summary, store.show(saved.id).cues) == ("Connect through the bastion first.", ())
    assert "5433" not in (home / "MEMORY.md").read_text()
    assert ("outdated summary: Staging is at port 5433" in file_of(home, saved).read_text()) == by_hand


def test_table_of_contents_drops_a_lapsed_summary_and_takes_the_next(store, home, saved):
    edit(file_of(home, saved), "listens on 5433", "listens on 6000")
    store.maintain()
    assert "5433" not in (home / "MEMORY.md").read_text()
    judge(store, store.show(saved.id), summary="Staging is at port 6000")
    assert "— Staging is at port 6000 <!--" in (home / "MEMORY.md").read_text()
    assert store.maintain().changes == []


def test_summary_that_was_edited_with_the_text_stays(store, home, saved):
    edit(file_of(home, saved), "listens on 5433", "listens on 6000")
    edit(file_of(home, saved), "at port 5433", "at port 6000")
    assert (store.pin(saved.id).summary, store.show(saved.id).cues) == ("Staging is at port 6000", ())


def test_summary_that_release_0_3_wrote_lapses_when_an_edit_takes_its_number_away(store, home, saved):
    path = file_of(home, saved)
    path.write_text(re.sub(r" \| about: \S+", "", path.read_text()))
    edit(path, "The staging", "Our staging")
    assert store.show(saved.id).summary == DESCRIBED["summary"]
    edit(path, "listens on 5433", "listens on 6000")
    assert store.show(saved.id).own_summary == ""


def test_line_made_from_the_text_follows_a_hand_edit_and_one_that_was_typed_stays(store, home):
    for name in ("Staging", "Production"):
        store.remember(f"{name} needs the bastion. Its database listens on 5433", kind="knowledge")
    edit(
        home / "MEMORY.md",
        "— Production needs the bastion. Its database listens on 5433",
        "— Production needs the bastion, alas",
    )
    edit(home / KNOWLEDGE, "listens on 5433", "listens on 6000")
    store.maintain()
    listed = (home / "MEMORY.md").read_text()
    assert "listens on 6000" in listed and "5433" not in listed and "alas" in listed
