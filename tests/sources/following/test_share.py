"""A shared memory becomes the repository's note."""

import json
from pathlib import Path

import pytest

from exomemory import Exomemory, InputError
from tests.sources.following.notes import PORT, QUEUE, codes, saying, texts, write
from tests.support import git, markdown, run


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("episode", "The disk filled up"),
        ("knowledge", "no"),
        ("decision", 'Say "when": [it](x.md) #1\n\n---\n- ends'),
        ("preference", "金曜はデプロイしない。理由は当番がいないため"),
    ],
)
def test_a_teammate_reads_it_back_with_its_kind(m, notes, shop, tmp_path, kind, text):
    own = m.remember(text, kind=kind, importance=8).memory
    shared = m.share(own.id).memory
    assert (shared.id, shared.importance, shared.origin) == (own.id, 8, "repository")
    assert texts(m, archived=True) == sorted([text, PORT, QUEUE])
    with Exomemory(tmp_path / "teammate", cwd=shop) as teammate:
        assert teammate.follow(notes).problems == ()
        assert (saying(teammate, text).kind, len(teammate.list())) == (kind, 3)


def test_it_is_never_committed_and_undo_takes_all_of_it_back(m, home, shop, notes):
    (notes / "MEMORY.md").write_bytes(index := b"# Notes\r\n- [Port](port.md)")
    own = m.remember("Squash merges").memory
    before, head = markdown(home), git(shop, "rev-parse", "HEAD")
    path = Path(m.share(own.id).path)
    assert (
        notes / "MEMORY.md"
    ).read_bytes() == index + f"\r\n- [{path.stem}]({path.name}) — Squash merges\r\n".encode()
    assert (git(shop, "rev-parse", "HEAD"), git(shop, "diff", "--cached")) == (head, "")
    assert m.share(own.id).run is None
    m.undo()
    assert (markdown(home), m.followed(), path.exists()) == (before, [], False)
    assert (notes / "MEMORY.md").read_bytes() == index


def test_undo_after_other_changes_removes_the_file_unless_it_was_edited(m):
    first, second = (m.share(m.remember(text).memory.id) for text in ("Squash merges", "Tag releases"))
    m.remember("Something else")
    m.undo(second.run)
    assert (Path(second.path).exists(), saying(m, "Tag releases").origin) == (False, "own")
    Path(first.path).write_text(Path(first.path).read_text() + "Always.\n")
    assert m.undo(first.run).run is None
    assert "Squash merges\nAlways." in texts(m)


def test_the_file_has_no_secret_use_count_or_path_of_this_machine(m, home, shop, notes, tmp_path):
    own = m.remember(f"Run {shop}/seed.sh with {Path.home()}/data and SECRET", kind="knowledge").memory
    file = home / "semantic/frameworks.md"
    file.write_text(file.read_text().replace("SECRET", "password=hunter2Xk9q"))
    shared = m.share(own.id)
    written = "".join(f"{path.name}{path.read_text()}" for path in notes.iterdir())
    assert "Run ./seed.sh with ~/data" in written
    assert not [word for word in (tmp_path.name, "hunter2", "refs", "importance") if word in written]
    assert m.show(own.id).replaced_by == shared.memory.id


def test_its_context_travels_with_it(m, shop, notes, tmp_path):
    (rules := tmp_path / "rules.md").write_text("## Never\n- Restart the database\n")
    m.import_from(rules)
    m.share(m.list()[0].id)
    with Exomemory(tmp_path / "teammate", cwd=shop) as teammate:
        teammate.follow(notes)
        assert saying(teammate, "Restart the database").context == "Never"


def test_a_note_of_auto_memory_stays_one_memory(m, tmp_path):
    m.follow(write(tmp_path / "auto/cache.md", "The cache is cold on Mondays").parent)
    m.share(m.list()[0].id)
    write(tmp_path / "auto/other.md", "Another note")
    assert saying(m, "The cache is cold on Mondays", archived=True).origin == "repository"


def test_a_global_memory_needs_a_second_step(m, shop):
    own = m.remember("Answer briefly", global_=True, pin=True).memory
    refused = run("share", own.id, "--json", cwd=shop)
    assert (json.loads(refused.stdout)["error"]["code"], git(shop, "status", "--porcelain")) == ("not_confirmed", "")
    done = json.loads(run("share", own.id, "--yes", "--json", cwd=shop).stdout)
    assert (bool(done["memory"]["project"]), done["memory"]["pinned"]) == (True, False)
    assert [each["code"] for each in done["warnings"]] == ["global_shared", "now_the_repositorys"]


def test_nothing_is_written_through_a_link_or_outside_a_repository(m, notes, tmp_path):
    own = m.remember("Squash merges").memory
    (notes / "MEMORY.md").symlink_to(outside := write(tmp_path / "diary.md", "Private"))
    with pytest.raises(InputError, match="leads out"):
        m.share(own.id)
    with Exomemory() as elsewhere, pytest.raises(InputError, match="not in a git repository"):
        elsewhere.share(own.id)
    assert "Squash" not in outside.read_text()


def test_the_user_is_told_if_git_ignores_the_file(m, shop):
    (shop / ".gitignore").write_text(".claude/\n")
    m.share(m.remember("Squash merges").memory.id)
    assert codes(m) == ["ignored_by_git"]


def test_a_shared_memory_that_is_erased_stays_away(m):
    m.erase(m.share(m.remember("Squash merges").memory.id).memory.id)
    assert texts(m, archived=True) == [PORT, QUEUE]
