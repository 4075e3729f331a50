import re
from dataclasses import replace
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from exomemory import Exomemory
from exomemory.delivery import briefing
from exomemory.memory import Kind, Origin
from exomemory.recall.rendering import units
from exomemory.store.index.briefing import by_value
from tests.support import TODAY, memory, write_jsonl


def test_pinned_memories_come_first_then_preferences_then_the_most_valuable(tmp_path):
    records = [
        {"text": "old episode", "kind": "episode", "importance": 7, "date": "2026-09-25"},
        {"text": "pinned", "kind": "episode", "importance": 1, "pinned": True},
        {"text": "minor", "kind": "knowledge", "importance": 4},
        {"text": "used", "kind": "knowledge", "importance": 4, "refs": 3},
        {"text": "preference", "kind": "preference", "importance": 1},
        {"text": "new episode", "kind": "episode", "importance": 7},
        {"text": "vital", "kind": "decision", "importance": 10},
        {"text": "forgotten", "kind": "decision", "importance": 10, "status": "forgotten"},
    ]
    with Exomemory() as store:
        store.import_from(write_jsonl(tmp_path / "notes.jsonl", records))
        with store._operation() as work:
            order = work.reader.read(lambda index: [each.text for each in by_value(index, (), TODAY)])
    assert order == ["pinned", "preference", "vital", "new episode", "used", "minor", "old episode"]


def long_note(number, **fields):
    summary = f"Rule {number} is about one thing, which this summary goes on to describe {'at length ' * 15}"
    return memory(f"Story {number}. " + "It goes on. " * 200, summary=summary, **fields)


def brief(shelf, room=9000, **options):
    return shelf.read(lambda index: briefing.choose(index, (), TODAY, room, **options))


def test_long_notes_get_a_line_each_and_short_ones_come_whole(shelf):
    short = "Use tabs in Makefiles. Spaces break the build, except inside a define block, where they are kept as typed"
    notes = shelf.add(*map(long_note, range(50)), short)
    chosen = brief(shelf)
    assert chosen.left_out == 0
    assert all(f"- [{note.id}]" in chosen.text() for note in notes)
    assert [line.text[-len(short) :] for line in chosen.lines if line.whole] == [short]
    assert all(line.text.endswith("…") and "Story" not in line.text for line in chosen.lines if not line.whole)


def test_lines_are_shortened_before_a_preference_is_left_out(shelf):
    shelf.add(memory("vital", importance=10), *(long_note(n, kind=Kind.PREFERENCE, importance=1) for n in range(130)))
    lines = brief(shelf).lines
    assert [line.memory.kind for line in lines[:130]] == [Kind.PREFERENCE] * 130
    assert all(re.search(r"Rule \d+ is about one thing", line.text) for line in lines[:130])


def test_a_rule_with_no_summary_is_not_cut_to_make_room_for_lesser_notes(shelf):
    rule = "Squash before merging, " * 14 + "but never on release branches"
    shelf.add(memory(rule, kind=Kind.PREFERENCE), *map(long_note, range(200)))
    assert brief(shelf).lines[0].text.endswith(rule)


def test_a_line_shows_its_context_and_whose_note_it_is(shelf):
    context = "[status: rejected] " + "A heading that runs on > " * 9 + "Never do this"
    shelf.add(long_note(1, title=context, fixed=("title",), origin=Origin.REPOSITORY))
    assert f"the repository's note) {context}: Rule 1" in brief(shelf).lines[0].text


@pytest.mark.parametrize(
    "context",
    [
        "Handbook > Never on any account > Work on the databases that is done by hand from a laptop",
        "While a release branch is frozen for the enterprise customers, do none of these.",
        "[paths: services/billing/legacy/**, services/invoices/legacy/**, services/tax/legacy/**] Tests",
        "運用手順 > 本番環境で作業するときに、たとえ急いでいても行ってはならないこと > データベース",
        "Never",
    ],
)
def test_the_narrowest_line_still_has_its_whole_context(context):
    rules = [
        memory(f"Rule {n} " + "goes on " * 12 + "never", kind=Kind.PREFERENCE, title=context, fixed=("title",))
        for n in range(99)
    ]
    chosen = briefing.Briefing(briefing.lay_out(rules, 3000), 9)
    assert len(chosen.lines) > 9
    assert units(chosen.text()) <= 3000
    assert all(not line.whole and f"] {context}: Rule " in line.text for line in chosen.lines)


def test_a_memory_that_has_ended_is_neither_shown_nor_counted(shelf):
    shelf.add(memory("frozen", pinned=True, expires=TODAY - timedelta(1)), memory("thawing", expires=TODAY))
    chosen = brief(shelf)
    assert ([line.memory.text for line in chosen.lines], chosen.left_out) == (["thawing"], 0)
    assert f"until {TODAY}" in chosen.text()


def test_a_short_note_keeps_the_description_that_its_file_gave_it(shelf):
    shelf.add(
        memory("1230 degrees", summary="How hot to fire", fixed=("summary",)), memory("Tabs", summary="A judge's")
    )
    assert {line.text.partition(") ")[2] for line in brief(shelf).lines} == {"How hot to fire ⏎ 1230 degrees", "Tabs"}


WORDS = st.text("ab <\n🙂語\x1b", min_size=1, max_size=60).filter(str.strip)


@given(
    st.lists(st.tuples(WORDS, st.integers(1, 30), st.booleans(), st.booleans()), max_size=40), st.integers(500, 4000)
)
def test_the_briefing_always_fits_with_one_line_a_memory(drawn, room):
    notes = [
        memory(text * times, kind=Kind.PREFERENCE if n < 20 else Kind.EPISODE, title=text[::-1] * 3, id=f"{n:010}")
        for n, (text, times, _, _) in enumerate(drawn)
    ]
    notes = [
        replace(note, fixed=("title",) * titled, summary=text * 5 * summarised)
        for note, (text, _, titled, summarised) in zip(notes, drawn, strict=True)
    ]
    lines = briefing.lay_out(notes, room)
    assert units(briefing.Briefing(lines, 100_000).text()) <= room
    assert [line.memory for line in lines] == notes[: len(lines)]
    assert all(len(line.text.splitlines()) == 1 for line in lines)


def test_a_narrow_line_gives_a_notes_own_title_rather_than_two_fragments(shelf):
    title = "Restart servers with systemd, never kill"
    shelf.add(*(long_note(n, kind=Kind.PREFERENCE, title=title, fixed=("title",)) for n in range(50)))
    assert all(line.text.endswith(f"] {title}…") for line in brief(shelf, 3800).lines)
    assert all(f"] {title}: Rule" in line.text for line in brief(shelf).lines)


def test_chores_and_finished_work_are_counted_but_not_shown(shelf):
    shelf.add(
        *(memory(f"Fixed lint errors in {n} files", kind=Kind.EPISODE, importance=3) for n in range(20)),
        *(memory(f"Refactored parser {n}", kind=Kind.EPISODE, importance=4) for n in range(20)),
        memory("The port is done", importance=9, finished=True),
        memory("Keep replies short", kind=Kind.PREFERENCE, finished=True),
        memory("The deploy took the site down", kind=Kind.EPISODE, importance=7),
    )
    chosen = brief(shelf)
    latest = [f"Refactored parser {n}" for n in (19, 18, 17)]
    assert [line.memory.text for line in chosen.lines] == [
        "Keep replies short",
        "The deploy took the site down",
        *latest,
    ]
    assert chosen.left_out == 38


def test_long_headings_leave_the_rule_its_room(shelf):
    context = "Engineering handbook > Working on the backend services > Databases and their migrations > Conventions"
    rule = "Give every migration a lock timeout, and run it against a copy of production before it is merged. "
    shelf.add(*(memory(f"{rule}{n} " * 6, title=context, fixed=("title",)) for n in range(100)))
    assert all("lock timeout, and run it" in line.text for line in brief(shelf).lines)


@pytest.mark.parametrize(
    ("one", "other", "lines"),
    [
        (("Shop", "a.md"), ("[alwaysApply: true] printer", "b.mdc"), 1),
        (("Staging", "a.md"), ("Production", "a.md"), 2),
        (("Always", "a.md"), ("Never", "b.md"), 2),
        (("[paths: web/**] Rules", "a.md"), ("[paths: api/**] Rules", "b.md"), 2),
    ],
)
def test_a_sentence_that_several_sources_hold_has_one_line_unless_its_context_changes_it(shelf, one, other, lines):
    copies = [memory("Restart the workers", id=title, title=title, source=file) for title, file in (one, other)]
    shelf.add(*(replace(copy, id=f"{n:010}", fixed=("title",)) for n, copy in enumerate(copies)))
    assert (len(brief(shelf).lines), brief(shelf).left_out) == (lines, 0)


def test_the_most_important_rules_get_the_longest_lines(shelf):
    shelf.add(*(long_note(n, kind=Kind.PREFERENCE, importance=9 if n < 5 else 5) for n in range(60)))
    lengths = [len(line.text) for line in brief(shelf).lines]
    assert len(lengths) == 60
    assert min(lengths[:5]) > max(lengths[5:]) + 30
