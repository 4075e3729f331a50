from contextlib import closing

import pytest

from exomemory.store.state.hooks import Match, Matches
from exomemory.store.state.ledger import Ledger
from tests.standin import encodes

OLD = {"text": "The build broke on a stale cache", "kind": "episode", "date": "2026-01-05"}


def expired(m):
    return [change.op for change in m.maintain().changes].count("expire")


def test_what_has_ended_is_archived_the_day_after_even_if_pinned(m, monkeypatch):
    m.remember("Deploys are frozen", pin=True, expires="2026-12-20")
    assert expired(m) == 0
    monkeypatch.setenv("EXOMEMORY_NOW", "2026-12-21")
    assert (expired(m), m.list()) == (1, [])


@pytest.mark.parametrize("source", ["/notes/build.md", "/repo/.cursorrules"])
def test_the_rules_guess_about_a_written_file_expires_only_once_a_model_agrees(m, load, request, source):
    load(OLD | {"id": "guessed", "fixed": [], "judged_by": "rules", "source": source})
    assert expired(m) == 0
    request.getfixturevalue("claude").script = [encodes(kind="episode")]
    assert expired(m) == 1


def test_a_match_by_a_hook_postpones_expiry(m, home, load, monkeypatch):
    (episode,) = load(OLD)
    with closing(Ledger(home, [])) as ledger:
        Matches(ledger).put({episode.id: Match("2026-12-01")})
    assert expired(m) == 0
    monkeypatch.setenv("EXOMEMORY_NOW", "2027-03-15")
    assert expired(m) == 1


def test_a_use_under_a_clock_set_years_ahead_does_not_postpone_it(m, load):
    load(OLD | {"refs": 1, "last_ref": "2036-12-20"})
    assert expired(m) == 1


def test_a_followed_memory_is_only_labelled(m, load):
    load(
        OLD | {"origin": "followed", "refs": 5},
        OLD | {"origin": "followed", "text": "It broke", "expires": "2026-02-01"},
    )
    assert m.maintain().changes == []
