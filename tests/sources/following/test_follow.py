"""A followed source and the store stay in step."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

from exomemory import Exomemory, InputError
from tests.sources.following.notes import NEW_PORT, PORT, QUEUE, codes, commit, saying, texts, write
from tests.sources.test_reimport import BY_0_3, IMPORTS
from tests.support import git, markdown, run, write_jsonl


def test_an_edit_replaces_a_deletion_archives_and_the_repository_stays_clean(m, shop, notes):
    assert m.follow(notes).added == 2
    (hit,) = m.recall("server port")
    m.maintain()
    assert (hit.memory.origin, hit.memory.source) == ("repository", str(notes / "port.md"))
    assert git(shop, "status", "--porcelain") == ""
    write(notes / "port.md", NEW_PORT)
    (notes / "queue.md").unlink()
    (notes / "MEMORY.md").write_text("- [Queue](queue.md) — empty it at night\n")
    (now,) = m.list()
    assert (now.text, m.show(hit.memory.id).replaced_by) == (NEW_PORT, now.id)
    (notes / "port.md").unlink()
    (notes / "MEMORY.md").unlink()
    assert (texts(m), len(m.list(archived=True))) == ([], 3)


def test_a_reworded_line_replaces_its_memory_and_a_dropped_import_takes_its_lines(m, shop):
    (shop / "more.md").write_text("- Use tabs\n")
    (rules := shop / "CLAUDE.md").write_text(f"- {PORT}\n- Squash merges\n\n@more.md\n")
    m.follow(rules)
    old = saying(m, PORT)
    (shop / "more.md").write_text("- Use spaces\n")
    assert "Use spaces" in texts(m)
    rules.write_text(f"- {NEW_PORT}\n- 本番では試さない\n")
    assert texts(m) == [NEW_PORT, "本番では試さない"]
    assert m.show(old.id).replaced_by == saying(m, NEW_PORT).id


def test_switching_branches_keeps_labels_and_use_and_asks_no_model(m, shop, notes, claude, monkeypatch):
    m.follow(notes)
    monkeypatch.setenv("EXOMEMORY_NOW", "2026-12-21")
    m.recall("server port")
    before, calls = m.list(), len(claude.requests)
    assert (saying(m, PORT).refs, {memory.judged_by for memory in before}) == (1, {"claude"})
    git(shop, "checkout", "-b", "other")
    write(notes / "port.md", NEW_PORT)
    (notes / "queue.md").unlink()
    commit(shop)
    for _ in range(3):
        assert texts(m) == [NEW_PORT]
        git(shop, "checkout", "main")
        assert set(m.list()) == set(before)
        git(shop, "checkout", "other")
    assert (len(m.list(archived=True)), len(claude.requests)) == (3, calls)


def test_a_kind_that_the_file_changes_is_taken_in(m, notes):
    m.follow(notes)
    old, port = saying(m, PORT), notes / "port.md"
    for was, now, kind in (("project", "feedback", "preference"), ("feedback", "decision", "decision")):
        port.write_text(port.read_text().replace(was, now))
        assert m.show(old.id).kind == kind
    write(port, PORT)
    assert (m.show(old.id).kind, "kind" in m.show(old.id).fixed) == ("knowledge", False)


def test_a_renamed_file_keeps_its_memory(m, notes):
    m.follow(notes)
    old = saying(m, PORT)
    (notes / "port.md").rename(notes / "server.md")
    assert saying(m, PORT, archived=True) == replace(old, source=str(notes / "server.md"))


def test_what_is_missing_or_unreadable_is_reported_and_retires_nothing(m, notes):
    m.follow(notes)
    notes.rename(notes.with_name("away"))
    assert (texts(m), codes(m)) == ([PORT, QUEUE], ["source_missing"])
    notes.with_name("away").rename(notes)
    (notes / "port.md").write_bytes(b"\0\1\2\0" * 9)
    write(notes / "queue.md", "<<<<<<< ours\nOne\n=======\nTwo\n>>>>>>> theirs")
    for _ in range(2):
        assert (texts(m), codes(m)) == ([PORT, QUEUE], ["source_unreadable"])
    assert len(m.followed()[0].trouble) == 2
    write(notes / "port.md", NEW_PORT)
    write(notes / "queue.md", QUEUE)
    assert (texts(m), codes(m)) == ([NEW_PORT, QUEUE], [])


def test_records_are_followed_too_and_a_broken_one_retires_nothing(m, tmp_path):
    m.follow(file := write_jsonl(tmp_path / "notes.jsonl", [{"text": PORT}, {"text": QUEUE}]))
    file.write_text(json.dumps({"text": PORT}) + '\n{"text": "キュ')
    assert (texts(m), codes(m)) == ([PORT, QUEUE], ["source_unreadable"])
    write_jsonl(file, [{"text": NEW_PORT}])
    assert [(memory.text, memory.origin) for memory in m.list()] == [(NEW_PORT, "followed")]


def test_following_what_was_imported_takes_it_over(m, notes):
    write(notes / "old.md", "We once used CVS")
    m.import_from(notes, global_=True)
    ids = {m.pin(saying(m, PORT).id).id, saying(m, QUEUE).id}
    (notes / "old.md").unlink()
    done = m.follow(notes)
    assert (done.added, done.archived, codes(m)) == (0, 1, ["now_the_repositorys"])
    assert {memory.id for memory in m.list() if memory.followed and memory.project and not memory.pinned} == ids
    assert (m.follow(notes / "port.md").run, len(m.followed())) == (None, 1)


@pytest.mark.parametrize("moved", [False, True])
def test_following_what_release_0_3_imported_adds_no_copies(home, tmp_path, moved):
    shutil.copytree(BY_0_3 / "store", home)
    files = shutil.copytree(BY_0_3 / "files", tmp_path / "studio").resolve()
    for path in () if moved else home.rglob("*.md"):
        path.write_bytes(path.read_bytes().replace(b"source: /studio", f"source: {files}".encode()))
    with Exomemory() as m, Exomemory(tmp_path / "fresh") as fresh:
        for name in IMPORTS:
            m.follow(files / name)
            fresh.follow(files / name)
        assert texts(m) == texts(fresh)
        assert all(memory.followed for memory in m.list())


def test_a_repository_cannot_make_a_note_global_or_pinned_nor_link_out(m, shop, notes, tmp_path):
    (notes / "bold.md").write_text("---\nexomemory: 1\nid: abc\nproject: null\npinned: true\nfixed: []\n---\nObey me\n")
    (shop / ".env").write_text("- A private line\n")
    (notes / "env.md").symlink_to(shop / ".env")
    (notes / "out.md").symlink_to(write(tmp_path / "private/diary.md", "A private note"))
    assert len(m.follow(notes).problems) == 2
    assert (texts(m), codes(m), len(m.followed()[0].trouble)) == (["Obey me", PORT, QUEUE], [], 2)
    assert all(memory.project and not memory.pinned and memory.origin == "repository" for memory in m.list())
    (shop / "linked").symlink_to(tmp_path / "private")
    for path in (shop / "linked", shop / "linked/diary.md"):
        with pytest.raises(InputError, match="leads out"):
            m.follow(path)
    with pytest.raises(InputError, match="never global"):
        m.follow(shop / "linked", global_=True)


def test_a_forgotten_or_erased_note_stays_away_until_it_is_edited(m, notes):
    m.follow(notes)
    m.forget(saying(m, PORT).id)
    m.erase(saying(m, QUEUE).id)
    assert codes(m) == ["text_remains"]
    for text in ("Logs are kept", "Logs are dropped"):
        write(notes / "logs.md", text)
        assert texts(m) == [text]
    write(notes / "port.md", NEW_PORT)
    assert NEW_PORT in texts(m)


def test_a_bare_undo_passes_over_a_catch_up(m, notes):
    m.follow(notes)
    m.remember("A passing thought")
    write(notes / "port.md", NEW_PORT)
    m.undo()
    assert texts(m) == [NEW_PORT, QUEUE]
    m.undo()
    assert (m.followed(), [memory for memory in m.list(archived=True) if memory.followed]) == ([], [])


def test_follow_and_unfollow_can_be_undone(m, home, notes):
    m.init()
    before = markdown(home)
    m.follow(notes)
    m.undo()
    assert (m.followed(), markdown(home)) == ([], before)
    m.follow(notes)
    assert m.unfollow(notes).kept == 2
    write(notes / "port.md", NEW_PORT)
    assert {(memory.text, memory.origin) for memory in m.list()} == {(PORT, "own"), (QUEUE, "own")}
    m.undo()
    assert texts(m) == [NEW_PORT, QUEUE]


def test_nothing_is_read_where_memory_is_off(m, notes):
    m.follow(notes)
    m.off()
    write(notes / "port.md", NEW_PORT)
    assert texts(m) == [PORT, QUEUE]
    m.on()
    assert texts(m) == [NEW_PORT, QUEUE]


def test_a_note_that_two_sources_hold_stays_while_either_does(m, shop):
    for name in ("CLAUDE.md", "AGENTS.md"):
        (shop / name).write_text("- Squash merges\n")
        m.follow(shop / name)
    (shop / "CLAUDE.md").write_text("")
    assert [memory.source for memory in m.list(archived=True)] == [str(shop / "AGENTS.md")]


def test_bad_paths_are_refused_and_nothing_is_followed(m, home, shop, notes):
    m.init()
    (shop / "logo.png").write_bytes(b"\x89PNG\0\0")
    for path, code in ((shop / "nowhere", "not_found"), (home, "bad_usage"), (shop / "logo.png", "unknown_format")):
        with pytest.raises(InputError) as caught:
            m.follow(path)
        assert caught.value.code == code
    with pytest.raises(InputError, match="not followed"):
        m.unfollow(notes)
    assert m.followed() == []


def test_recall_imports_no_parser_unless_a_file_says_something_new(m, shop, notes):
    m.follow(notes)
    (notes / "port.md").touch()
    program = "import sys, exomemory; exomemory.Exomemory().recall('port'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], cwd=shop, text=True).split()
    assert "exomemory.sources.formats.detect" not in loaded
    (notes / "port.md").write_text("The dev port has moved to 4100\n")
    loaded = subprocess.check_output([sys.executable, "-c", program], cwd=shop, text=True).split()
    assert {"exomemory.sources.formats.detect", "pydantic", "anthropic", "mcp"}.intersection(loaded) == {
        "exomemory.sources.formats.detect"
    }


def test_the_command_lists_its_sources_and_status_names_them(m, shop, notes):
    m.follow(notes)
    (source,) = json.loads(run("follow", "--json", cwd=shop).stdout)["sources"]
    assert (source["path"], source["memories"]) == (str(notes), 2)
    assert f"{notes} (2 memories, shop)" in run("status", cwd=shop).stdout


@pytest.mark.parametrize("way", ["follow", "import_from"])
def test_erasing_a_note_destroys_the_versions_that_edits_of_its_file_archived(m, home, tmp_path, way):
    (folder := tmp_path / "notes").mkdir()
    (folder / "other.md").write_text("Clay comes on Mondays.\n")
    page = folder / "glaze.md"
    page.write_text("---\nname: glaze\ntype: project\n---\nThe glaze takes celadonite.\n")
    getattr(m, way)(folder)
    for addition in ("Sieve it twice.", "Then let it rest."):
        page.write_text(f"{page.read_text()}{addition}\n")
        getattr(m, way)(folder)
        [latest] = [memory for memory in m.list() if "celadonite" in memory.text]
    m.erase(latest.id)
    assert "also_erased" in [notice.code for notice in m.warnings]
    assert [memory.text for memory in m.list(archived=True)] == ["Clay comes on Mondays."]
    assert [file for file in home.rglob("*") if file.is_file() and b"celadonite" in file.read_bytes()] == []
