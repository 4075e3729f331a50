import random
import subprocess
import sys
from collections import Counter
from datetime import date

from benchmarks import grouping
from exomemory.pipeline.steps.merge.groups import GROUP_SIZE, ROUNDS
from exomemory.pipeline.steps.merge.groups import groups as with_excerpts
from tests.support import ROOT, memory, shared_data


def groups(*arguments):
    return [members for members, _ in with_excerpts(*arguments)]


def texts(found):
    return sorted([member.text for member in group] for group in found)


def crowd(count):
    rng = random.Random(0)
    vocabulary = ["".join(rng.choices("bcdfgklmnprt", k=6)) for _ in range(count * 2)]
    return [memory(" ".join(rng.sample(vocabulary, 8))) for _ in range(count)]


def test_a_tiny_store_groups_related_notes_and_no_others():
    related = [
        ["Upload limit is 25 MB", "Uploads time out after 40 s"],
        ["鍵は四半期ごとに交換する", "鍵の交換は年に四回"],
    ]
    notes = [*related[0], "Prefer small commits", "請求書の締め日は毎月25日", *related[1]]
    assert texts(groups([memory(text) for text in notes])) == related
    assert texts(groups([memory(text) for text in related[0]])) == related[:1]
    assert groups([]) == groups([memory("?")]) == []


def test_a_group_stays_in_one_project_whatever_the_embeddings_say():
    notes = [memory("The dev port is 4000", project=project) for project in ("p", "q", None)]
    assert groups(notes, [(0, 1, 0.99)]) == []


def test_embeddings_join_notes_that_share_no_word():
    notes = [memory("The kiln is hot"), memory("窯が熱い")]
    assert (groups(notes), groups(notes, [(1, 0, 0.9)])) == ([], [tuple(notes)])


def test_members_are_oldest_first_and_ties_keep_their_order():
    notes = [memory("Cache TTL is 9 s"), memory("Cache TTL is 1 s"), memory("Cache TTL is 5 s", date=date(2026, 1, 1))]
    assert groups(notes) == [(notes[2], notes[0], notes[1])]


def test_a_sentence_is_grouped_with_the_long_page_that_holds_it():
    page = memory("\n".join(f"- {note.text}" for note in crowd(300)) + "\n- Use tabs")
    assert groups([memory("Use tabs."), page])


def test_lookalikes_make_small_groups_and_bounded_text():
    found = groups([memory(text) for text in grouping.templated(600)])
    assert max(map(len, found)) <= GROUP_SIZE
    assert max(Counter(member.id for group in found for member in group).values()) <= ROUNDS


def test_a_large_store_still_finds_a_reworded_note():
    pair = [memory("Invoices are numbered by ULID"), memory("We give each invoice a ULID")]
    assert tuple(pair) in groups([pair[0], *crowd(4200), pair[1]])


def test_an_unrelated_note_changes_no_group():
    notes = crowd(600)
    assert groups([*notes, memory("The kiln is hot")]) == groups(notes)


def test_groups_do_not_depend_on_the_hash_seed():
    code = "from tests.pipeline.steps.merge.test_groups import *; print(groups(crowd(200)))"
    outputs = {
        subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, env={"PYTHONHASHSEED": seed}) for seed in "12"
    }
    assert len(outputs) == 1


def test_most_related_pairs_meet_and_one_more_note_changes_few_groups(monkeypatch):
    monkeypatch.setattr(grouping, "SEEDS", [0])
    figures = grouping.measure(shared_data("pairs.jsonl").parent)
    for filler in ("prose", "developer"):
        assert figures[f"pairs_grouped_{filler}"] >= 0.85 and figures[f"text_sent_{filler}"] <= 3
        assert figures[f"groups_changed_by_one_note_{filler}"] < figures[f"groups_{filler}"] / 10
