"""What the briefing says once of followed sources."""

import re
from pathlib import Path

import pytest

from exomemory import Exomemory
from tests.delivery.driving import settle, start
from tests.sources.following.notes import commit, texts, write
from tests.support import git


@pytest.fixture
def many(m, shop, notes):
    paths = [write(notes / f"kiln-{number}.md", f"Kiln {number} is out of order") for number in range(6)]
    commit(shop)
    m.follow(notes)
    return paths


def test_notes_that_are_lost_at_once_are_told_once_with_a_way_back(m, shop, many):
    before = texts(m)
    for part in (many[:3], many[3:]):
        list(map(Path.unlink, part))
        m.list()
    briefing = start(cwd=str(shop))
    assert "6 notes were removed" in briefing
    assert "removed" not in start(cwd=str(shop), session_id="two")
    for run in re.findall(r"exomemory undo (r\d+)", briefing):
        m.undo(run)
    assert texts(m) == before


def test_a_loss_is_told_even_before_the_catch_up_has_run(home, shop, many):
    list(map(Path.unlink, many))
    assert "6 note files were removed" in start(cwd=str(shop))
    settle(home)


def test_neither_one_deletion_nor_notes_that_came_back_are_told(m, shop, many):
    list(map(Path.unlink, many))
    m.list()
    git(shop, "checkout", ".")
    many[0].unlink()
    m.list()
    assert "removed" not in start(cwd=str(shop))


@pytest.mark.parametrize("has_store", [False, True])
def test_a_teammate_is_told_once_that_the_repository_has_notes(m, shop, has_store):
    if has_store:
        m.init()
    told = ["exomemory follow .claude/memory" in start(cwd=str(shop), session_id=name) for name in "ab"]
    assert told == [True, False]


def test_two_teammates_each_share_a_note_and_merge_without_a_conflict(m, shop, tmp_path):
    git(tmp_path, "clone", shop, clone := tmp_path / "clone")
    with Exomemory(tmp_path / "teammate", cwd=clone) as teammate:
        for store, root, text in ((m, shop, "Squash merges"), (teammate, clone, "Tag releases")):
            store.share(store.remember(text).memory.id)
            commit(root)
        git(clone, "pull", "--no-rebase", "--no-edit")
        assert ({"Squash merges", "Tag releases"} <= set(texts(teammate)), teammate.warnings) == (True, [])
    assert len((clone / ".claude/memory/MEMORY.md").read_text().splitlines()) == 2
