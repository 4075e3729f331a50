"""What a memory keeps when its note is edited, moved, lost or brought back."""

import shutil
from dataclasses import replace

import pytest

from exomemory import Exomemory
from exomemory.changes import Change, Op
from exomemory.claude_code import auto_memory_folder
from exomemory.memory import JudgedBy
from exomemory.pipeline.labelling import Labelling
from exomemory.pipeline.steps.encode import is_due
from exomemory.workspace import Workspace
from tests.sources.following.notes import NEW_PORT, PORT, QUEUE, codes, commit, saying, texts, write
from tests.standin import encodes
from tests.support import git

LABELS = ("kind", "importance", "cues", "keywords", "triggers", "finished", "tags")


def test_an_edited_note_keeps_its_labels_until_it_is_judged_again(m, notes, claude):
    trigger = {"command": "docker compose up", "path": "", "contains": "", "unless": []}
    claude.default = encodes(kind="decision", importance=9, cues=["start it"], finished=True, triggers=[trigger])
    m.follow(notes)
    m.mute(saying(m, PORT).id)
    old, calls = saying(m, PORT), claude.calls
    write(notes / "port.md", edited := f"{PORT}\nAnd on 8443.")
    new = saying(m, edited)
    assert [getattr(new, name) for name in LABELS] == [getattr(old, name) for name in LABELS]
    assert (new.importance, bool(new.triggers), new.muted, claude.calls) == (9, True, True, calls)
    assert [memory.text for memory in m.list() if is_due(memory)] == [edited]
    claude.default = encodes(importance=4, cues=["open the port"])
    m.maintain()
    assert (saying(m, edited).importance, saying(m, edited).cues) == (4, ("open the port",))


def test_a_judges_summary_stays_with_an_addition_and_goes_with_a_correction(m, tmp_path, claude):
    (note := tmp_path / "port.md").write_text(f"---\ntype: project\n---\n{PORT}\n")
    claude.default = encodes(summary="It listens on 8080")
    m.follow(note)
    note.write_text(f"{note.read_text()}Ask before changing it.\n")
    assert [memory.summary for memory in m.list()] == ["It listens on 8080"]
    note.write_text(note.read_text().replace("8080", "9090"))
    assert [memory.summary for memory in m.list()] == [NEW_PORT]


def test_a_description_that_a_judge_replaced_returns_only_when_it_is_edited(m, notes, claude):
    claude.default = encodes(summary="The server listens", summary_outdated=True)
    m.follow(notes)
    before = m.list(archived=True)
    m.follow(notes)
    assert (m.list(archived=True), saying(m, PORT).summary) == (before, "The server listens")
    (notes / "port.md").write_text((notes / "port.md").read_text().replace("About the port", "Where it listens"))
    assert saying(m, PORT, archived=True).summary == "Where it listens"


def test_a_file_that_is_renamed_and_edited_at_once_keeps_its_pin_and_use(m, tmp_path, monkeypatch):
    lines = "\n".join(f"Step {number} of the firing." for number in range(6))
    m.follow(write(tmp_path / "notes/kiln.md", lines).parent)
    m.pin(m.list()[0].id)
    monkeypatch.setenv("EXOMEMORY_NOW", "2026-12-21")
    m.recall("firing step")
    (tmp_path / "notes/kiln.md").unlink()
    write(tmp_path / "notes/firing.md", f"{'Read all of this first. ' * 30}\n{lines}")
    write(tmp_path / "notes/clay.md", "The clay comes on Mondays")
    assert [(each.pinned, each.refs) for each in m.list()] == [(False, 0), (True, 1)]


def test_undoing_a_catch_up_brings_back_what_was_deleted_and_says_where_a_file_prevails(m, notes):
    write(notes / "logs.md", "Logs are kept")
    m.follow(notes)
    write(notes / "port.md", NEW_PORT)
    (notes / "queue.md").unlink()
    m.list()
    report = m.undo(m.history()[0].id)
    assert [notice.code for notice in report.warnings] == ["no_longer_followed", "file_prevails"]
    write(notes / "logs.md", "Logs are dropped")
    assert (texts(m), saying(m, QUEUE).followed) == (["Logs are dropped", NEW_PORT, QUEUE], False)
    write(notes / "queue.md", QUEUE)
    assert saying(m, QUEUE, archived=True).followed


def test_a_folder_that_becomes_empty_is_reported_and_retires_nothing(m, notes, tmp_path):
    m.follow(notes)
    before = m.list()
    notes.rename(tmp_path / "away")
    notes.mkdir()
    for _ in range(2):
        assert (m.list(), codes(m)) == (before, ["source_unreadable"])
    shutil.copy(tmp_path / "away/port.md", notes)
    assert (texts(m), codes(m)) == ([PORT], [])


@pytest.mark.parametrize("target", ["", "port.md"])
def test_a_link_that_is_pointed_elsewhere_is_followed_there(m, tmp_path, target):
    for folder, text in (("old", PORT), ("new", NEW_PORT)):
        write(tmp_path / folder / "port.md", text)
    (link := tmp_path / (target or "current")).symlink_to(tmp_path / "old" / target)
    m.follow(link)
    link.unlink()
    link.symlink_to(tmp_path / "new" / target)
    assert texts(m) == [NEW_PORT]
    assert m.unfollow(link).kept == 1


def test_a_folder_behind_a_link_in_the_repository_loses_nothing_to_an_edit(m, shop, notes):
    (shop / "linked").symlink_to(notes)
    m.follow(shop / "linked")
    write(notes / "port.md", NEW_PORT)
    assert texts(m) == [NEW_PORT, QUEUE]


def test_an_erased_note_stays_erased_across_branches_a_damaged_ledger_and_an_import(m, home, shop, notes):
    m.follow(notes)
    m.erase(saying(m, QUEUE).id)
    git(shop, "checkout", "-b", "other")
    (notes / "queue.md").unlink()
    commit(shop)
    m.list()
    git(shop, "checkout", "main")
    assert texts(m, archived=True) == [PORT]
    m.close()
    (home / ".history/ledger.db").write_bytes(b"damaged" * 999)
    assert texts(m, archived=True) == [PORT]
    assert (m.import_from(notes).added, codes(m)) == (0, ["stays_erased"])


@pytest.mark.parametrize("moved_along", [False, True])
def test_auto_memory_is_followed_to_its_new_folder_when_the_project_is_renamed(m, shop, tmp_path, moved_along):
    m.follow(old := write(auto_memory_folder(shop) / "port.md", PORT).parent)
    before = m.list()
    new = auto_memory_folder(renamed := shop.rename(tmp_path / "renamed"))
    if moved_along:
        old.parent.rename(new.parent)
    write(new / "queue.md", QUEUE)
    with Exomemory(cwd=renamed) as there:
        assert (texts(there, archived=True), codes(there)) == ([PORT, QUEUE], ["source_moved"])
        assert ([each.path for each in there.followed()], codes(there)) == ([str(new)], [])
        assert there.show(before[0].id).followed == moved_along


def test_a_masked_secret_is_reported_with_its_file(m, notes):
    m.follow(notes)
    write(notes / "deploy.md", "Deploy with ghp_" + "a1B2" * 9)
    m.list()
    assert [str(notes / "deploy.md") in notice.message for notice in m.warnings] == [True]


def test_a_shared_memory_ends_for_a_teammate_too(m, shop, notes, tmp_path, monkeypatch):
    shared = m.share(m.remember("The freeze holds", kind="knowledge", expires="2026-12-24").memory.id).memory
    with Exomemory(tmp_path / "teammate", cwd=shop) as teammate:
        teammate.follow(notes)
        theirs = saying(teammate, "The freeze holds")
        assert (theirs.expires, theirs.context) == (shared.expires, "")
        assert replace(m.show(shared.id), last_ref=None) == replace(shared, last_ref=None)
        assert str(shared.expires) == "2026-12-24"
        path = notes / shared.source
        path.write_text(path.read_text().replace("12-24", "12-31"))
        assert str(teammate.show(theirs.id).expires) == "2026-12-31"


def test_a_memory_that_another_command_changes_during_a_catch_up_keeps_both_changes(m, tmp_path, monkeypatch):
    m.follow(note := write(tmp_path / "notes/port.md", PORT))
    (old,), save = m.list(), Labelling.save

    def pinned_meanwhile(self, *arguments):
        monkeypatch.setattr(Labelling, "save", save)
        with Workspace().once() as other:
            other.store.commit("pin", [Change.update(Op.UPDATE, old, "pinned", JudgedBy.USER, pinned=True)])
        return save(self, *arguments)

    monkeypatch.setattr(Labelling, "save", pinned_meanwhile)
    write(note, NEW_PORT)
    assert ([(memory.text, memory.pinned) for memory in m.list()], codes(m)) == ([(NEW_PORT, True)], [])
