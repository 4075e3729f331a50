"""Only `erase` destroys a text on the other machine. Any other removal can be taken back there."""

import pytest

from tests.store.probes import holding, texts
from tests.support import git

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
