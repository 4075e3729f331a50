"""What one maintenance leaves for the next, when its questions take several pages."""

import json
import re
from collections import defaultdict

import pytest

from exomemory.judge.replies import verdicts
from exomemory.pipeline.steps import merge
from tests.operations.test_host import start, submit
from tests.standin import indifferent

ANIMALS = ["quokka", "narwhal", "axolotl", "pangolin", "capybara", "ocelot", "tapir", "marmot"]
PAIRS = [
    form.format(name)
    for name in ANIMALS[:3]
    for form in (
        "The {0} exporter signs each {0} payload.",
        "Each {0} payload gets signed by the {0} exporter. Always.",
    )
]


def joins(data):
    """Merges the notes about one animal into all their sentences."""
    if "groups" not in data:
        return indifferent(data)
    found = []
    for group in data["groups"]:
        alike = defaultdict(list)
        for note in group:
            alike[re.search("|".join(ANIMALS), note["text"])[0]].append(note)
        for notes in (notes for notes in alike.values() if len(notes) > 1):
            text = ". ".join(dict.fromkeys(part for note in notes for part in note["text"].rstrip(".").split(". ")))
            found.append({"ids": [note["id"] for note in notes], "text": f"{text}."})
    return {"duplicates": found, "updates": []}


def keeps_the_first(data):
    reply = joins(data)
    texts = {note["id"]: note["text"] for group in data.get("groups", ()) for note in group}
    for claim in reply.get("duplicates", ()):
        claim["text"] = texts[claim["ids"][0]]
    return reply


def maintain(m, reply):
    """The steps of its pages."""
    page, steps = start(m)[1], []
    while page:
        steps.append(page.step)
        page = submit(m, page, reply)[1]
    return steps


def test_after_merges_that_keep_a_source_the_next_maintenance_asks_nothing(m, load):
    load(*PAIRS)
    assert (maintain(m, keeps_the_first), len(m.list())) == (["merge", "confirm"], 3)
    assert maintain(m, keeps_the_first) == []


def test_a_merge_that_another_overtook_is_found_again(m, load):
    load(
        *(
            f"The {a} exporter signs each {a} payload. Then {a[:3]}{x}a meets {a[:3]}{x}o."
            for a in ANIMALS
            for x in "bcdfghjklmn"
        )
    )
    for _ in range(2):
        maintain(m, joins)
    assert len(m.list()) == len(ANIMALS)


@pytest.mark.parametrize("judge", ["host", "api"])
def test_the_budget_does_not_cut_off_the_second_reading_of_what_was_found(m, home, load, request, judge):
    load(*PAIRS)
    (home / "config.toml").write_text("run_tokens = 2000\n")
    if judge == "host":
        maintain(m, joins)
    else:
        request.getfixturevalue("claude").default = joins
        m.maintain()
    assert (len(m.list()), m.review().proposals) == (3, [])


def test_a_memory_made_vital_between_pages_is_not_replaced_unasked(m, load):
    old, new = load(*({"text": f"The worker pool size is {n}", "date": f"2026-0{n}-01"} for n in (4, 8)))
    claim = {"duplicates": [], "updates": [{"outdated": [old.id], "current": new.id}]}
    page = submit(m, start(m)[1], lambda data: claim)[1]
    m.remember(old.text, importance=10)
    report = submit(m, page, indifferent)[0]
    assert (report.changes, len(report.proposals), len(m.list())) == ([], 1, 2)


def test_a_pair_shown_as_excerpts_and_whole_keeps_its_merged_text():
    claims = [{"ids": ["a", "b"], "text": text} for text in ("", "The whole text")]
    shape = {"excerpts": ["a", "b", "c"], "whole": ["a", "b"]}
    found = verdicts(merge.STEP, json.dumps({"duplicates": claims, "updates": []}), shape)
    assert [claim.text for claim in found["whole"]] == ["The whole text"]
