from datetime import date

import pytest

from benchmarks import guard
from exomemory.judge.protocol import Question, Relation, Verdict
from exomemory.judge.rules.likeness import claims
from exomemory.memory import JudgedBy, Kind
from exomemory.pipeline.steps.merge.resolve import resolve
from tests.support import memory, shared_data


def plan_for(*group):
    return resolve([(Question("merge", group), Verdict(JudgedBy.RULES, claims(group)))], ())[0]


def under(title, text):
    return memory(text, title=title, fixed=("title",))


@pytest.mark.parametrize(
    ("part", "whole"),
    [
        (memory("Never amend a pushed commit"), memory("Keep commits small. Never amend a pushed commit.")),
        (memory("上限は 5 件。"), memory("- 検索は遅い\n- 上限は5件")),
        (under("Staging", "The port is 81."), under("Staging", "The port is 81. TLS is off.")),
    ],
)
def test_a_memory_wholly_inside_another_is_merged_into_it(part, whole):
    (change,) = plan_for(part, whole).changes
    assert (change.outcome.id, change.outcome.text) == (whole.id, whole.text)


@pytest.mark.parametrize(
    ("part", "whole"),
    [
        (memory("Push to main"), memory("Never do these:\n- Push to main\n- Skip tests")),
        (memory("TLS is off."), under("Staging", "The port is 81. TLS is off.")),
        (under("Live", "TLS is off."), memory("# Live\nTLS is on.\n# Staging\nTLS is off.")),
        (memory("It broke.", kind=Kind.EPISODE, date=date(2026, 3, 1)), memory("It broke. We fixed it.")),
        (memory("Stop it. Copy the data."), memory("Copy the data. Stop it.")),
    ],
)
def test_the_same_sentence_in_another_context_is_not_merged(part, whole):
    assert not plan_for(part, whole).changes


@pytest.mark.parametrize(
    ("old", "new", "relation"),
    [
        ("Cache TTL is 60 s", "Cache TTL is 600 s", Relation.UPDATE),
        ("金曜はデプロイする", "金曜はデプロイしない", Relation.UPDATE),
        ("Use tabs in Makefiles", "use tabs in makefiles", Relation.DUPLICATE),
        ("Run the linter before pushing", "Always run the linter before you push", Relation.DUPLICATE),
    ],
)
def test_a_near_match_is_only_proposed(old, new, relation):
    group = memory(old), memory(new)
    plan = plan_for(*group)
    assert [finding.relation for finding in claims(group)] == [relation]
    assert (plan.changes, plan.rejected, plan.proposals[0].result) == ([], [], group[1].id)


@pytest.mark.parametrize(
    "texts",
    [
        ["The worker reads from the jobs queue", "The worker also writes audit rows"],
        ["billing listens on port 81", "mail listens on port 81"],
        [f"The size of the shard is {number} GB" for number in range(4)],
    ],
)
def test_other_facts_and_series_are_not_put_to_the_user(texts):
    assert claims([memory(text) for text in texts]) == ()


def test_the_rules_merge_no_update_or_distinct_pair_and_the_guard_passes_most_faithful_merges():
    figures = guard.measure(shared_data("pairs.jsonl").parent)
    assert figures["wrong_merges_without_a_model"] == 0
    assert figures["faithful_refused"] < 0.1 and figures["faithful_applied"] > 0.5
