"""Setting up, following and sharing from a conversation."""

from exomemory.claude_code import auto_memory_folder
from tests.delivery.driving import listed, save
from tests.sources.following.notes import NEW_PORT, PORT, QUEUE, write
from tests.support import markdown
from tests.transcripts.writing import tool
from tests.transcripts.writing import write as write_transcript


def test_setup_overwrites_nothing_and_imports_only_when_told(call, home, project):
    assert "Created" in call("setup")
    folder = auto_memory_folder(project)
    folder.mkdir(parents=True)
    (folder / "kiln.md").write_text("---\nname: Kiln\ntype: project\n---\nFire at 1230 degrees\n")
    (home / "MEMORY.md").write_text("# My own index\n")
    before = markdown(home)
    assert "1 new note" in call("setup")
    assert "1 new note" in call("maintain", dry_run=True)
    assert markdown(home) == before
    assert "Imported 1" in call("setup", import_auto_memory=True)
    assert [(memory.text, bool(memory.project)) for memory in listed(project)] == [("Fire at 1230 degrees", True)]
    assert "no new notes" in call("setup")


def test_setup_offers_both_folders_and_follows_only_what_the_user_chose(call, project):
    port = write(auto_memory_folder(project) / "port.md", PORT)
    write(project / ".claude/memory/queue.md", QUEUE)
    offer = call("setup")
    assert ("follow_auto_memory true" in offer, "follow_repository true" in offer, listed(project)) == (True, True, [])
    assert "follow_repository true" in call("setup", follow_auto_memory=True)
    write(port, NEW_PORT)
    found = call("recall", query="server port")
    assert ("9090" in found, "8080" in found, len(listed(project))) == (True, False, 1)
    assert "Ask the user" not in call("setup", follow_repository=True)
    assert "the repository's note" in call("recall", query=QUEUE)


def test_a_global_memory_is_shared_only_at_the_second_call_and_undo_reverses_it(call, project):
    memory = save("Answer briefly", global_=True)
    assert "Not shared yet" in call("share", id=memory.id)
    assert not (project / ".claude").exists()
    assert "Wrote" in call("share", id=memory.id, even_global=True)
    call("undo")
    assert (listed(project), list(project.rglob("*.md"))) == ([memory], [])


def test_a_note_that_left_its_file_is_restored_as_the_users_own(m, tmp_path):
    m.follow((port := write(tmp_path / "notes/port.md", PORT)).parent)
    (old,) = m.list()
    write(port, NEW_PORT)
    m.restore(old.id)
    assert {(memory.text, memory.origin) for memory in m.list()} == {(PORT, "own"), (NEW_PORT, "followed")}


def test_following_with_no_key_names_the_next_step_and_maintenance_says_how_to_merge(call, project, monkeypatch):
    monkeypatch.delenv("EXOMEMORY_JUDGE", raising=False)
    assert "consolidate" not in call("maintain", dry_run=True)
    for folder in (auto_memory_folder(project), project / ".claude/memory"):
        write(folder / "port.md", f"{PORT} in {folder.parent.name}")
        write(folder / "queue.md", f"{QUEUE} {folder.parent.name}")
    followed = call("setup", follow_auto_memory=True, follow_repository=True)
    assert (followed.count("/exomemory:memory-maintenance"), "Warning" in followed) == (1, False)
    preview = call("maintain", dry_run=True)
    assert "/exomemory:consolidate merges" in preview
    assert f"/exomemory:consolidate {project.resolve() / '.claude/memory'} merges" in preview


def test_setup_ends_with_a_replay_of_past_conversations(call, project):
    write_transcript("Pull please", *tool("Bash", given={"command": "git stash"}), folder=project)
    assert "Replayed" not in call("setup")
    call("remember", text="Never run `git stash`.")
    assert "1 call(s) would have been stopped" in call("setup")
