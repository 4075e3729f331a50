"""Only `erase` destroys a text on the other machine. Any other removal can be taken back there."""

import shutil
from contextlib import closing
from pathlib import Path

import pytest

from exomemory import ExomemoryError
from exomemory.store.erasures import FOLDER, id_key
from exomemory.store.state.judgements import ErasedTexts
from exomemory.store.state.ledger import Ledger
from tests.store.probes import KNOWLEDGE, PREFERENCES, append, edit, holding, texts
from tests.support import git, write_jsonl

TEXT = "The vault is behind the painting"


@pytest.mark.parametrize("removal", ["undo of the sync", "file deleted"])
def test_a_removal_that_is_no_erasure_is_told_and_can_be_undone(pair, removal):
    pair.b.remember(TEXT, kind="knowledge")
    pair.share()
    arrival = pair.a.sync()
    if removal == "file deleted":
        (pair.a.home / "semantic/frameworks.md").unlink()
    else:
        pair.a.undo(arrival.run)
    pair.a.sync()
    result = pair.b.sync()
    assert (len(result.removed), texts(pair.b.home)) == (1, [])
    assert [notice.code for notice in pair.b.warnings] == ["sync_removed"]
    pair.b.undo(result.run)
    pair.b.sync()
    pair.a.sync()
    assert texts(pair.a.home) == [TEXT]


def test_an_erasure_is_passed_on_though_it_was_committed_by_hand_and_had_to_be_merged(pair):
    saved = pair.a.remember(TEXT, kind="knowledge").memory
    pair.share()
    pair.a.erase(saved.id)
    git(pair.a.home, "commit", "--all", "--message", "By hand")
    pair.b.remember("Stays", kind="preference")
    pair.b.sync()
    assert pair.merge().removed == [saved.id]
    assert holding(pair.b.home, TEXT) == []


def test_the_remote_learns_nothing_of_a_memory_that_was_erased_before_it_was_sent(pair):
    pair.share()
    saved = pair.a.remember(TEXT, kind="knowledge").memory
    pair.a.erase(saved.id)
    pair.a.sync()
    assert saved.id not in git(pair.a.home, "log", "--patch")


def assert_gone(pair):
    for store in (pair.a, pair.b, pair.a, pair.b):
        store.sync(pair.url)
    assert holding(pair.a.home, TEXT) == holding(pair.b.home, TEXT) == []


@pytest.mark.parametrize("order", ["sent, then erased", "erased first", "the copy is sent first"])
def test_an_erasure_reaches_a_store_that_was_copied(pair, order):
    saved = pair.a.remember(TEXT, kind="knowledge").memory
    pair.a.remember("Stays", kind="knowledge")
    shutil.copytree(pair.a.home, pair.b.home)
    if order != "erased first":
        (pair.a if order == "sent, then erased" else pair.b).sync(pair.url)
    pair.a.erase(saved.id)
    assert_gone(pair)
    assert texts(pair.a.home) == texts(pair.b.home) == ["Stays"]


@pytest.mark.parametrize("undone_again", ["before the erasure arrives", "after"])
def test_undoing_an_undo_does_not_bring_it_back(pair, undone_again):
    pair.share()
    saved = pair.a.remember(TEXT, kind="knowledge").memory
    pair.a.sync()
    undo = pair.b.undo(pair.b.sync().run)
    pair.a.erase(saved.id)
    pair.a.sync()
    if undone_again == "after":
        pair.b.sync()
    pair.b.undo(undo.run)
    assert_gone(pair)


@pytest.mark.parametrize("edit_is_sent_first", [False, True])
@pytest.mark.parametrize(("wording", "kept"), [(f"{TEXT}, upstairs", []), ("We have no safe", ["We have no safe"])])
def test_an_edit_on_the_other_machine_keeps_none_of_the_erased_text(pair, wording, kept, edit_is_sent_first):
    saved = pair.a.remember(f"{TEXT}.", kind="knowledge").memory
    pair.share()
    pair.b.edit(saved.id, wording)
    if edit_is_sent_first:
        pair.b.sync()
    pair.a.erase(saved.id)
    assert_gone(pair)
    assert (texts(pair.a.home), texts(pair.b.home), texts(pair.b.home, archived=False)) == (kept, kept, [])


def test_an_edit_that_goes_with_an_erasure_is_told(pair):
    saved = pair.a.remember(TEXT, kind="knowledge").memory
    pair.share()
    pair.b.edit(saved.id, f"{TEXT}, upstairs")
    pair.a.erase(saved.id)
    (conflict,) = pair.merge().conflicts
    assert "gone too" in conflict.message and conflict.ids == (saved.id,)


def test_a_bullet_that_is_typed_after_an_erasure_is_not_taken_for_the_erased_one(pair):
    pair.a.init()
    append(pair.a.home / PREFERENCES, "- Deploy the shop on Mondays\n")
    pair.share()
    pair.b.pin(pair.a.erase(pair.a.list()[0].id).id)
    append(pair.a.home / PREFERENCES, "- Deploy the blog on Mondays\n")
    pair.merge()
    assert [(each.text, each.pinned) for each in pair.b.list()] == [("Deploy the blog on Mondays", False)]


def test_a_damaged_ledger_loses_no_erasure(pair):
    saved = pair.a.remember(TEXT, kind="knowledge").memory
    pair.share()
    pair.a.erase(saved.id)
    pair.a.close()
    (pair.a.home / ".history" / "ledger.db").write_bytes(b"damaged" * 999)
    assert_gone(pair)
    for store in (pair.a, pair.b):
        with closing(Ledger(store.home, [])) as ledger:
            assert ErasedTexts(ledger).holds(f"{TEXT}.", ["shop"]) and not ErasedTexts(ledger).holds("Stays", [])


@pytest.mark.parametrize("sent_between", [False, True])
def test_a_text_that_is_saved_again_stays_and_can_be_erased_again(pair, sent_between):
    saved = pair.a.remember(TEXT, kind="knowledge").memory
    pair.share()
    pair.a.erase(saved.id)
    if sent_between:
        pair.merge()
    assert pair.a.remember(TEXT, kind="knowledge").memory.id == saved.id
    pair.a.sync()
    assert pair.b.sync().removed == []
    assert [notice.code for notice in pair.b.warnings] == ["erased_returned"]
    assert texts(pair.b.home, archived=False) == [TEXT]
    pair.b.erase(saved.id)
    assert_gone(pair)


def test_another_stores_memory_that_only_has_the_same_id_is_not_destroyed(pair, tmp_path):
    for store, text in ((pair.a, TEXT), (pair.b, "Invoices close on the 25th")):
        store.import_from(write_jsonl(tmp_path / "in.jsonl", [{"id": "note-1", "text": text}]))
    pair.a.erase("note-1")
    assert_gone(pair)
    assert texts(pair.a.home) == ["Invoices close on the 25th"]


@pytest.mark.parametrize("left", ["in a commit message", "in the ledger"])
def test_an_erasure_by_the_last_release_is_obeyed(pair, left):
    saved = pair.a.remember(TEXT, kind="knowledge").memory
    pair.share()
    pair.a.erase(saved.id)
    shutil.rmtree(pair.a.home / FOLDER)
    if left == "in the ledger":
        with closing(Ledger(pair.a.home, [])) as ledger:
            ledger.put("erasures", {id_key(saved.id): {}})
    else:
        git(pair.a.home, "commit", "--all", "--message", f"Erase memories\n\nErased: {saved.id}")
    assert_gone(pair)


def test_the_last_release_is_told_of_an_erasure(pair):
    saved = pair.a.remember(TEXT, kind="knowledge").memory
    pair.share()
    pair.a.erase(saved.id)
    pair.a.sync()
    assert f"Erased: {saved.id}" in git(pair.a.home, "log", "-1", "--format=%B")


@pytest.mark.parametrize("removal", ["undo", "erase"])
def test_a_removal_is_told_though_the_push_is_refused(pair, removal):
    saved = pair.a.remember(TEXT, kind="knowledge").memory
    pair.share()
    pair.a.undo() if removal == "undo" else pair.a.erase(saved.id)
    pair.a.sync()
    pair.b.remember("Stays", kind="preference")
    hook = Path(pair.url, "hooks", "pre-receive")
    hook.write_text("#!/bin/sh\nexit 1\n")
    hook.chmod(0o700)
    with pytest.raises(ExomemoryError, match=f"gone here: {saved.id}") as refusal:
        pair.b.sync()
    assert ("exomemory undo r" in refusal.value.message) == (removal == "undo")


def test_a_note_that_both_machines_follow_stays_erased_on_both(pair, tmp_path):
    (notes := tmp_path / "notes.md").write_text(f"- {TEXT}\n- Invoices close on the 25th\n")
    pair.a.follow(notes), pair.b.follow(notes)
    pair.share()
    pair.a.erase(next(each.id for each in pair.a.list() if each.text == TEXT))
    assert_gone(pair)
    append(notes, "- Tax is rounded down\n")
    assert [each.text for each in pair.b.list()] == ["Invoices close on the 25th", "Tax is rounded down"]


def test_an_earlier_wording_that_only_a_repair_of_the_contents_names_is_erased_too(pair):
    saved = pair.a.remember("Port 1", kind="knowledge").memory
    for old, new in (("Port 1", TEXT), (TEXT, "We have no safe")):
        edit(pair.a.home / KNOWLEDGE, f"\n{old}", f"\n{new}")
        pair.a.maintain()
    assert holding(pair.a.home / ".history", TEXT)
    pair.a.erase(saved.id)
    assert holding(pair.a.home / ".history", TEXT) == []
