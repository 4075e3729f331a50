from datetime import date

import pytest

from exomemory.changes import Plan
from exomemory.config import Config, default_home
from exomemory.judge.protocol import Claim, Question, Relation, Verdict
from exomemory.memory import JudgedBy, Kind, Status, new_id
from exomemory.pipeline.guard.consent import required
from exomemory.pipeline.step import Snapshot
from exomemory.pipeline.steps.merge.resolve import merged, resolve
from exomemory.store.state.judgements import Judgements
from exomemory.store.state.ledger import Ledger
from tests.support import TODAY, memory

MARCH, JUNE = date(2026, 3, 10), date(2026, 6, 1)
A, B = memory("Upload limit is 25 MB", id="a"), memory("Uploads time out after 40 s", id="b")
C = memory("An upload may be 25 MB in size", id="c")
BOTH = "Upload limit is 25 MB; uploads time out after 40 s"


def same(ids, text, **fields):
    return Claim(Relation.DUPLICATE, tuple(ids), "the same", text, **fields)


def newer(ids, current):
    return Claim(Relation.UPDATE, tuple(ids), "changed", current=current)


def answer(group, *findings):
    return Question("merge", tuple(group)), Verdict(JudgedBy.CLAUDE, findings)


def test_a_new_text_becomes_a_new_memory_and_the_sources_point_to_it():
    taken = {new_id("a", "b")}
    plan, again = resolve([answer([A, B], same("ba", BOTH))], taken)
    *retired, new = plan.changes[0].after
    assert (new.id, new.text, new.derived, new.judged_by) == (new_id("a", "b", taken=taken), BOTH, True, "claude")
    assert [(old.text, old.status, old.replaced_by) for old in retired] == [
        (source.text, Status.MERGED, new.id) for source in (A, B)
    ]
    assert not again


def test_a_source_whose_text_is_kept_keeps_its_id():
    plan, _ = resolve([answer([A, C], same("ac", C.text + "."))], ())
    assert plan.changes[0].outcome == C


def test_a_merge_keeps_all_that_its_sources_had_earned():
    one = memory("x", importance=9, tags=("t",), files=("f@1",), refs=4, date=MARCH, kind=Kind.PREFERENCE, source="s")
    two = memory("y", tags=("u", "t"), keywords=("k",), files=("f@2", "g@1"), date=JUNE, last_ref=JUNE, pinned=True)
    new = merged([one, two], "x y", JudgedBy.USER, "edited", ()).outcome
    assert (new.importance, new.tags, new.keywords, new.files) == (9, ("t", "u"), ("k",), ("f@2", "g@1"))
    assert (new.refs, new.date, new.last_ref, new.pinned, new.kind, new.source) == (4, JUNE, JUNE, True, one.kind, "s")


@pytest.mark.parametrize(
    ("text", "kind", "expected"),
    [
        ("The build was slow", Kind.EPISODE, "The build was slow (Recorded: 2026-03-10, 2026-06-01)"),
        ("来週リリース予定", Kind.KNOWLEDGE, "来週リリース予定 (記録日: 2026-03-10, 2026-06-01)"),
        ("Slow on 2026-03-10 and June 1, 2026", Kind.EPISODE, "Slow on 2026-03-10 and June 1, 2026"),
        ("The build is slow", Kind.KNOWLEDGE, "The build is slow"),
    ],
)
def test_a_summary_keeps_each_date_that_matters(text, kind, expected):
    group = [memory(text, id="a", kind=kind, date=MARCH), memory(text, id="b", kind=kind, date=JUNE)]
    assert resolve([answer(group, same("ab", text))], ())[0].changes[0].outcome.text == expected


def test_a_refused_finding_is_reported_and_asked_again_while_the_rest_counts():
    asked = answer([A, B, C], same("bz", "Some reply text"), same("ac", C.text))
    plan, again = resolve([asked], ())
    assert [change.ids for change in plan.changes] == [["a", "c"]]
    assert "unknown id: “z”" in plan.rejected[0].reason and not plan.rejected[0].after
    assert again == {asked[0].key}


def test_nothing_is_merged_across_projects():
    plan, _ = resolve([answer([A, memory(A.text, id="b", project="p")], same("ab", A.text))], ())
    assert not plan.changes and "projects" in plan.rejected[0].reason


def test_overlapping_groups_change_a_memory_once():
    first, repeated = answer([A, C], same("ac", C.text)), answer([A, B, C], same("ca", A.text))
    colliding = answer([A, B], same("ab", BOTH))
    plan, again = resolve([first, repeated, colliding], ())
    assert (len(plan.changes), plan.rejected, again) == (1, [], {colliding[0].key})


def test_a_proposal_is_made_once_and_holds_up_nothing():
    unsure = same("ac", C.text, unsure=True)
    plan, again = resolve([answer([A, C], unsure), answer([A, B, C], unsure)], ())
    assert (len(plan.proposals), plan.changes, again) == (1, [], set())
    plan, _ = resolve([answer([A, C], unsure), answer([A, B], same("ab", BOTH))], ())
    assert (len(plan.changes), plan.proposals) == (1, [])


def test_a_replacement_never_leaves_a_lasting_fact_to_expire():
    group = [memory("CI runs on Node 20", id="a", date=MARCH), memory("Moved CI to Node 22", id="b", kind=Kind.EPISODE)]
    old, new = resolve([answer(group, newer("a", "b"))], ())[0].changes[0].after
    assert (old.status, old.replaced_by, new.id, new.kind) == (Status.SUPERSEDED, "b", "b", Kind.KNOWLEDGE)


def test_within_a_day_the_earlier_memory_replaces_only_with_consent():
    plan, _ = resolve([answer([A, C], newer("c", "a"))], ())
    assert not plan.changes and "may be the older" in plan.proposals[0].reason


def consent(plan, active, unattended=False):
    judgements = Judgements(Ledger(default_home(), []))
    return required(plan, Snapshot({}, set(), TODAY, Config(), judgements, active, unattended=unattended))


def replacing(count):
    group = [memory(f"Shard {number} is full", id=f"m{number}") for number in range(count + 1)]
    return resolve([answer(group, newer([old.id for old in group[:-1]], group[-1].id))], ())[0]


@pytest.mark.parametrize(
    ("count", "active", "unattended", "applied"),
    [(19, 20, False, False), (5, 6, False, True), (6, 30, False, True), (6, 29, False, False), (1, 99, True, False)],
)
def test_replacing_much_of_a_store_needs_consent(count, active, unattended, applied):
    plan = consent(replacing(count), active, unattended=unattended)
    assert (len(plan.changes), len(plan.proposals)) == (applied, not applied)


def test_merging_most_of_a_store_needs_consent_unless_it_only_repeated_itself():
    def merging(texts, by=JudgedBy.CLAUDE):
        sources = [memory(text, id=f"m{number}") for number, text in enumerate(texts)]
        return consent(Plan([merged(sources, " ".join(texts), by, "the same", ())]), 20)

    different = [f"Shard {number} is full" for number in range(20)]
    assert "19 of 20" in merging(different).proposals[0].reason
    assert merging(different[:10]).changes
    assert merging(different, JudgedBy.RULES).changes
    assert merging(["The shard is full", "A full shard"] * 10).changes
