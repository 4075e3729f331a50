"""The order of results, and which of them count as used."""

from datetime import timedelta

import pytest

from exomemory.memory import Kind, Status
from tests.support import TODAY, memory

LONG_AGO = TODAY - timedelta(800)


def episode(text, **fields):
    return memory(text, kind=Kind.EPISODE, **fields)


def test_the_score_is_the_product_of_its_factors_and_orders_the_results(shelf):
    shelf.add(*(episode(f"build {'slow ' * n}", importance=n, date=TODAY - timedelta(40 * n)) for n in range(1, 9)))
    hits = shelf.hits("slow build")
    assert len(hits) == 8
    assert [hit.score for hit in hits] == sorted((h.recency * h.importance * h.relevance for h in hits), reverse=True)
    assert all(0.85 <= factor <= 1 for hit in hits for factor in (hit.recency, hit.importance))
    assert set(hits[0].to_json()) == {"memory", "score", "recency", "importance", "relevance", "passage", "warnings"}


def test_only_unpinned_episodes_fade_and_use_refreshes_them(shelf):
    shelf.add(
        episode("cache old", date=LONG_AGO),
        episode("cache used", date=LONG_AGO, last_ref=TODAY),
        episode("cache pinned", date=LONG_AGO, pinned=True),
        episode("cache ahead", date=TODAY + timedelta(90)),
        memory("cache known", date=LONG_AGO),
    )
    assert [hit.memory.text for hit in shelf.hits("cache") if hit.recency != 1] == ["cache old"]


def test_a_use_dated_by_a_clock_far_ahead_does_not_keep_an_episode_fresh(shelf):
    shelf.add(episode("cache", date=LONG_AGO, last_ref=TODAY + timedelta(3650)))
    assert shelf.hits("cache")[0].recency < 1


def test_a_match_far_behind_the_best_is_weak_but_an_archived_one_is_not(shelf):
    shelf.add("Migrations need a lock timeout", "The HTTP timeout is 40 s")
    shelf.add(memory("Migrations had no lock timeout", status=Status.FORGOTTEN))
    hits = shelf.hits("migration lock timeout", archived=True)
    assert [hit.memory.text for hit in hits if hit.weak] == ["The HTTP timeout is 40 s"]


def test_even_the_best_match_is_weak_if_it_shares_only_a_common_word(shelf):
    shelf.add("Write the changelog last", "Other")
    assert [hit.weak for query in ("write a haiku about rain", "write") for hit in shelf.hits(query)] == [True, False]


def test_age_and_importance_never_bury_the_answer(shelf):
    shelf.add(episode("The linker ran out of memory", date=LONG_AGO, importance=1), episode("Memory", importance=10))
    assert shelf.texts("linker memory")[0] == "The linker ran out of memory"


def test_importance_picks_from_among_hundreds_of_equal_matches(shelf):
    shelf.add(memory("deploy freeze", importance=9), *(f"deploy {n}" for n in range(300)))
    assert shelf.texts("deploy", limit=1) == ["deploy freeze"]


def test_an_expired_episode_is_found_marked_and_lower(shelf):
    shelf.add(episode("Disk filled up", date=LONG_AGO), episode("Disk filled", date=LONG_AGO, status=Status.EXPIRED))
    active, expired = shelf.hits("disk")
    assert (active.warnings, [notice.code for notice in expired.warnings]) == ((), ["expired"])


def test_a_retired_memory_leads_to_its_latest_successor_and_stays_below_it(shelf):
    last = episode("CI runs on Node 24", importance=1, date=LONG_AGO)
    middle = memory("CI runs on Node 22", status=Status.MERGED, replaced_by=last.id)
    first = memory("Jenkins runs on Node 20", status=Status.SUPERSEDED, replaced_by=middle.id, importance=10, refs=50)
    shelf.add(first, middle, last)
    assert shelf.texts("jenkins") == shelf.texts("node") == [last.text]
    assert shelf.texts("jenkins", archived=True) == [last.text, first.text]
    assert shelf.texts("jenkins", kind=Kind.EPISODE) == [last.text]


def test_a_forgotten_memory_is_found_only_in_the_archive(shelf):
    gone = memory("The wifi name is attic", status=Status.FORGOTTEN)
    shelf.add(gone, memory("The router is upstairs", status=Status.MERGED, replaced_by=gone.id))
    assert shelf.texts("wifi router") == []
    assert shelf.texts("wifi", archived=True) == [gone.text]


def test_successors_that_are_missing_circular_or_elsewhere_lead_nowhere(shelf):
    shelf.add(
        memory("loop one", id="a1", status=Status.MERGED, replaced_by="a2"),
        memory("loop two", id="a2", status=Status.MERGED, replaced_by="a1"),
        memory("loop three", status=Status.MERGED, replaced_by="missing"),
        memory("loop four", status=Status.MERGED, replaced_by="a3"),
        memory("private", id="a3", project="other"),
    )
    assert shelf.texts("loop") == []


def test_a_label_that_the_query_names_counts_for_more(shelf):
    shelf.add("billing: retries stop at three", "search: retries skip billing")
    assert shelf.texts("billing retries")[0].startswith("billing")


@pytest.mark.parametrize(("kind", "gains"), [(Kind.EPISODE, True), (Kind.KNOWLEDGE, False)])
def test_only_an_episode_that_matched_gains_from_its_neighbour(shelf, kind, gains):
    log = ["Why is the importer slow?", "The cause was a missing index on a rather wide column", "Lunch"]
    others = [f"cause {n}" for n in range(8)] + ["slow importer cause", "cause of the slow importer"]
    shelf.add(*(memory(text, kind=kind) for text in log))
    shelf.add(*(memory(text, kind=kind, date=TODAY - timedelta(n)) for n, text in enumerate(others, 1)))
    found = shelf.texts("cause slow importer", limit=20)
    assert set(found[:3]) == {log[0], *others[-2:]}
    assert found.index(log[1]) == (3 if gains else len(found) - 1)
    assert "Lunch" not in found


@pytest.mark.parametrize(
    ("query", "clear"),
    [
        ("migration lock timeout", ["Migrations need a lock timeout"]),
        ("what was the problem with the migration lock?", ["Migrations need a lock timeout"]),
        ("締め日はいつですか", ["請求書の締め日は毎月25日"]),
        ("timeout of the pottery kiln", []),
        ("kiln timeout", []),
        ("today", []),
    ],
)
def test_a_clear_match_answers_most_of_the_query(shelf, query, clear):
    shelf.add("Migrations need a lock timeout", "The HTTP timeout is 40 s", "請求書の締め日は毎月25日")
    hits = shelf.hits(query)
    assert hits
    assert [hit.memory.text for hit in hits if hit.clear] == clear


def test_the_long_tail_is_never_clear(shelf):
    shelf.add(*(f"deploy {n}" for n in range(20)))
    assert [hit.clear for hit in shelf.hits("deploy")] == [True] * 3 + [False] * 7
