"""A rule says where it applies, and a note has the date that it states, however they are brought in."""

import datetime

import pytest

from exomemory.sources.formats.detect import read
from exomemory.text.context import scope_globs
from tests.sources.formats.markdown.test_context import shown

MARCH_5 = datetime.date(2026, 3, 5)


@pytest.mark.parametrize("top", [".git/HEAD", "AGENTS.md"])
@pytest.mark.parametrize("name", ["CLAUDE.md", "AGENTS.md", "CLAUDE.local.md", ".claude/CLAUDE.md"])
@pytest.mark.parametrize("text", ["- Use tabs", "---\nname: Web\n---\nUse tabs", "# Web\n@style.md"])
def test_a_nested_instruction_file_applies_below_its_folder(load, top, name, text):
    file = f"apps/web/{name}"
    root = load({top: "- Be brief", "README.md": "Hello.", file: text}).root
    (root / file).with_name("style.md").write_text("Use tabs")
    notes = [note for note in read(root / file).notes if note.text == "Use tabs"]
    if "@" not in text and "/" not in name:
        found = (note for path in (root / "apps", root) for note in read(path).notes)
        notes += [note for note in found if note.source.endswith(name) and note.text == "Use tabs"]
    assert {scope_globs(note.title) for note in notes} == {("apps/web/**",)}


@pytest.mark.parametrize("name", ["CLAUDE.md", ".claude/CLAUDE.md", "docs/guide.md"])
def test_other_files_have_no_scope(load, name):
    root = load({".git/HEAD": "", "README.md": "Hello.", name: "- Use tabs"}).root
    assert [scope_globs(note.title or "") for note in read(root / name).notes] == [()]


def test_a_codex_group_says_where_it_applies_and_its_fields_are_no_notes(load):
    group = "# Task Group: {0}\n\napplies_to: cwd=/srv/{0}\n\n## Task 1\n### keywords\n- tag, {0}\n## Habits\n- Push\n"
    source = load({"MEMORY.md": group.format("kiln") + group.format("shop")})
    assert shown(source) == [(f"[applies_to: cwd=/srv/{n}] Task Group: {n} > Habits", "Push") for n in ("kiln", "shop")]
    assert source.notes[1].keywords == ("Task 1", "tag", "shop")


@pytest.mark.parametrize(
    "text",
    [
        "## Decision\n* [{}] Use gas\n## Rationale\n* Cheap\n---\n## Decision\n* [{}] Use wood\n## Rationale\n* Free",
        "## Decision\n* [{}] Use gas\n## Rationale\n* Cheap\n\n[{}] - Use wood",
        "[{}] - Use gas\n[{}] - Use wood",
    ],
)
def test_stamped_entries_of_a_log_keep_their_stamps(load, text):
    notes = load(text.format("2025-01-02 09:30:00", "2026-03-05 18:00:00"), "decisionLog.md").notes
    assert [(note.date, "wood" in note.text) for note in notes] == [(datetime.date(2025, 1, 2), False), (MARCH_5, True)]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", "---\ntitle: A\nupdated: 2026-03-05\n---\nVent it."),
        ("a.md", "---\nname: a\nmetadata:\n  modified: 2026-03-05T10:00:00Z\n---\nVent it."),
        ("a.md", "---\ncreated: 2026-03-05\n---\nVent it."),
        ("a.md", "---\nname: a\n---\n# Kiln\n**Last updated:** March 5, 2026\n\nVent it."),
        ("a.md", "---\nname: a\n---\n最終更新：2026年3月5日\n\n換気する。"),
        ("2026-03-05.md", "---\nmodified: 2026-09-09\n---\nVent it."),
        ("CLAUDE.md", "---\nupdated: 2026-03-05\n---\n- Vent it."),
    ],
)
def test_a_note_has_the_date_that_it_states(m, tmp_path, name, text):
    (tmp_path / name).write_text(text, encoding="utf-8")
    m.import_from(tmp_path / name)
    assert [memory.date for memory in m.list()] == [MARCH_5]


@pytest.mark.parametrize(
    ("type", "read_as"), [("project", ("Freeze", MARCH_5)), ("", ("Freeze (expires: 2026-03-05)", None))]
)
def test_only_a_topic_file_ends_on_the_day_that_it_names(load, type, read_as):
    (note,) = load(f"---\ntitle: Freeze\ntype: {type}\nexpires: 2026-03-05\n---\nNo deploys.", "a.md").notes
    assert (note.title, note.expires) == read_as


def test_conflict_markers_in_an_index_enter_no_note(load):
    index = "<<<<<<< HEAD\n- [a](a.md) — Vent\n=======\n- [b](b.md) — Sieve\n>>>>>>> 3fa9c1e\n"
    notes = load({"MEMORY.md": index, "a.md": "Vent the kiln.", "b.md": "Sieve the glaze."}).notes
    assert [(note.title, note.summary) for note in notes] == [("a", "Vent"), ("b", "Sieve")]
