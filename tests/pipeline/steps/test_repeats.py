from datetime import date

import pytest

from exomemory.memory import Kind
from exomemory.pipeline.steps.repeats import among
from tests.support import memory

MARCH = date(2026, 3, 10)


def test_the_first_copy_survives_with_what_the_others_had():
    copies = [
        memory("APIを使う", date=MARCH),
        memory("ＡＰＩ を使う。", importance=8),
        memory("API を使う", tags=("t",)),
    ]
    (change,) = among(copies).changes
    kept = change.outcome
    assert (len(change.ids), kept.id, kept.text, kept.importance, kept.tags) == (
        3,
        copies[0].id,
        "APIを使う",
        8,
        ("t",),
    )


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (memory("Set debug"), memory("Set DEBUG")),
        (memory("The dev port is 4000", project="p"), memory("The dev port is 4000", project="q")),
        (memory("It broke", kind=Kind.EPISODE), memory("It broke", kind=Kind.EPISODE, date=MARCH)),
        (memory("The outage was yesterday"), memory("The outage was yesterday", date=MARCH)),
        (memory("Port 1", title="Staging", fixed=("title",)), memory("Port 1", title="Live", fixed=("title",))),
    ],
)
def test_equal_looking_memories_that_say_different_things_both_stay(one, other):
    plan = among([one, other])
    assert plan.changes == plan.proposals == []


def test_a_pinned_copy_survives_and_only_with_consent():
    pinned = memory("Use tabs", pinned=True)
    plan = among([memory("Use tabs"), pinned])
    assert not plan.changes and plan.proposals[0].result == pinned.id
