"""The same notes in a linked worktree, in a moved folder, and on a second machine."""

import shutil

import pytest

from exomemory import Exomemory
from tests.sources.following.notes import NEW_PORT, PORT, QUEUE, codes, commit, saying, texts, write
from tests.support import git, markdown


def test_each_worktree_sees_its_own_notes_without_copies(m, home, shop, notes, tmp_path):
    m.follow(notes)
    before = markdown(home)
    git(shop, "worktree", "add", tree := tmp_path / "tree")
    with Exomemory(cwd=tree) as there:
        assert there.follow(tree / ".claude/memory").run is None
        assert markdown(home) == before
        write(tree / ".claude/memory/port.md", NEW_PORT)
        assert (texts(there), texts(m), texts(there)) == ([NEW_PORT, QUEUE], [PORT, QUEUE], [NEW_PORT, QUEUE])
    shutil.rmtree(tree)
    write(notes / "port.md", NEW_PORT)
    assert (saying(m, NEW_PORT).source, len(m.list(archived=True))) == (str(notes / "port.md"), 3)


def test_a_worktree_that_lacks_an_untracked_source_retires_nothing(m, shop, tmp_path):
    (shop / "CLAUDE.local.md").write_text("- Use my own database\n")
    m.follow(shop / "CLAUDE.local.md")
    git(shop, "worktree", "add", tmp_path / "tree")
    with Exomemory(cwd=tmp_path / "tree") as there:
        assert (texts(there), codes(there)) == (["Use my own database"], [])


def test_a_moved_repository_is_still_followed(m, shop, notes, tmp_path):
    m.follow(notes)
    with Exomemory(cwd=shop.rename(tmp_path / "renamed")) as there:
        assert all("renamed" in memory.source for memory in there.list(archived=True))
        assert (texts(there, archived=True), codes(there)) == ([PORT, QUEUE], [])


@pytest.fixture
def second(m, shop, notes, tmp_path):
    """Another machine, with a clone that lacks one note. The first one's checkout cannot be seen from it."""
    git(tmp_path, "clone", shop, "clone")
    git(tmp_path / "clone", "remote", "remove", "origin")
    write(notes / "logs.md", "Logs are kept")
    commit(shop)
    git(tmp_path, "init", "--bare", "remote.git")
    m.follow(notes)
    m.sync(str(tmp_path / "remote.git"))
    shop.rename(tmp_path / "unseen")
    with Exomemory(tmp_path / "second", cwd=tmp_path / "clone") as memory:
        memory.sync(str(tmp_path / "remote.git"))
        yield memory


def test_a_second_machine_retires_nothing_and_adds_no_copies(second, tmp_path):
    assert (texts(second), codes(second), second.followed()) == (["Logs are kept", PORT, QUEUE], [], [])
    before = markdown(second.home)
    second.follow(tmp_path / "clone/.claude/memory")
    assert markdown(second.home) == before
    write(tmp_path / "clone/.claude/memory/port.md", NEW_PORT)
    (tmp_path / "clone/.claude/memory/queue.md").unlink()
    assert texts(second) == ["Logs are kept", NEW_PORT]


def test_a_source_of_a_machine_that_is_gone_can_be_given_up(second, notes):
    assert second.unfollow(notes).kept == 3
    assert not any(memory.followed for memory in second.list())


def test_two_machines_that_read_the_same_edit_end_with_one_memory_and_then_rest(m, home, shop, notes, tmp_path):
    git(tmp_path, "clone", shop, clone := tmp_path / "clone")
    git(clone, "remote", "remove", "origin")
    git(tmp_path, "init", "--bare", remote := tmp_path / "remote.git")
    with Exomemory(tmp_path / "second", cwd=clone) as other:
        for machine, root in ((m, shop), (other, clone)):
            machine.sync(str(remote))
            machine.follow(root / ".claude/memory")
            machine.sync()
        write(clone / ".claude/memory/port.md", NEW_PORT)
        assert texts(other) == [NEW_PORT, QUEUE]
        write(notes / "port.md", NEW_PORT)
        assert [machine.sync().conflicts for machine in (m, other, m)] == [[]] * 3
        assert [machine.sync().pushed for machine in (other, m)] == [False, False]
        assert texts(m, archived=True) == texts(other, archived=True) == [PORT, NEW_PORT, QUEUE]
