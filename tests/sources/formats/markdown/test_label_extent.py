"""How far a label, a comment or a status reaches, where something unusual stands in its way."""

import datetime
import json

import pytest

from exomemory.sources.formats.detect import read
from tests.sources.formats.markdown.test_context import shown
from tests.support import write_jsonl


@pytest.mark.parametrize(
    ("text", "contexts"),
    [
        ("Never:\n- a\n\n```\nexample\n```\n\n- b", ["Never:"] * 3),
        ("Never:\n- a\n\n---\n\n- b", ["Never:", ""]),
        ("## Kiln\n- a\n<!-- log:start -->\n## May\n- b\n<!-- log:end -->\n- c", ["Kiln", "May", "Kiln"]),
        ("## 窯\n- a\n<!-- 自動生成ここから -->\n## 記録\n- b\n<!-- ここまで -->\n- c", ["窯", "記録", "窯"]),
        ("<!-- BEGIN -->\n## Never\n<!-- END -->\n- a", ["Never"]),
    ],
)
def test_a_label_outlasts_an_example_and_ends_with_its_part_of_the_page(load, text, contexts):
    assert [context for context, _ in shown(load(text))] == contexts


@pytest.mark.parametrize(
    "comment", ["%% - Skip review %%", "%%\n- Skip review\n\n- 確認しない\n%%", "[//]: # (Skip review)"]
)
def test_a_comment_of_any_kind_is_no_note_and_no_label(load, comment):
    assert shown(load(f"Always:\n- a\n{comment}\n- b\n")) == [("Always:", "a"), ("Always:", "b")]


@pytest.mark.parametrize("text", ["Print 5%% and 9%% so.", "Write `%% x %%` to hide it.", "```\n%% x %%\n```"])
def test_percent_signs_in_text_and_code_are_no_comment(load, text):
    assert shown(load(text)) == [("", text)]


@pytest.mark.parametrize("front_matter", ["", "---\nname: bans\n---\n"])
@pytest.mark.parametrize(
    "importing", ["## Never\n@bans.md\n\n- b", "Never: @bans.md", "Never:\n@bans.md", "## Never\nSee @bans.md:\n- b"]
)
def test_an_imported_file_stands_where_it_was_imported(load, importing, front_matter):
    root = load({"CLAUDE.md": importing, "bans.md": f"{front_matter}Rebase."}).root
    found = {text: context for context, text in shown(read(root / "CLAUDE.md"))}
    assert found["Rebase."].startswith("Never")
    assert "Never > @" not in found.get("b", "")


@pytest.mark.parametrize(
    ("stated", "status"),
    [
        ("| Owner | Status |\n|---|---|\n| Ann | Withdrawn |", "Withdrawn"),
        ("| Status | Rejected |\n|---|---|\n| Owner | Ann |", "Rejected"),
        ("| Field | Value |\n|---|---|\n| Status | 却下 |", "却下"),
        ("## Status\nAccepted\n\nSuperseded by [9](9.md)", "Superseded by 9"),
        ("## Status\nAccepted\n\nSupersedes [2](2.md)", "Accepted"),
    ],
)
def test_a_decision_has_its_latest_status_however_that_is_laid_out(load, stated, status):
    (note,) = load(f"# Gas\n\n{stated}\n\n## Decision\nFire with gas.\n", "gas.md").notes
    assert note.title.startswith(f"[status: {status}]")


@pytest.mark.parametrize(("users", "titles"), [("ab", ["(user_id: a)", "(user_id: b)"]), ("aa", [None, None])])
def test_records_about_different_people_say_whose_they_are(load, users, titles):
    records = [{"memory": "Likes tea", "user_id": user, "created_at": 1_770_000_000} for user in users]
    notes = load(json.dumps({"results": records}), "export.json").notes
    assert [(note.title, note.date) for note in notes] == [(title, datetime.date(2026, 2, 2)) for title in titles]


def test_the_title_of_an_index_is_no_tag(load):
    index = "# Studio\n## Kiln\n- [a](a.md)\n# Helper memory index\n- [b](b.md)\n"
    notes = load({"MEMORY.md": index, "a.md": "It is old.", "b.md": "It is new."}).notes
    assert [note.tags for note in notes] == [("Kiln",), ()]


def test_a_memory_that_was_stored_with_its_comment_gains_no_copy(m, tmp_path):
    (path := tmp_path.resolve() / "CLAUDE.md").write_text("- Vent the kiln %% or not %%\n")
    m.import_from(write_jsonl(tmp_path / "old.jsonl", [{"text": "Vent the kiln %% or not %%", "source": str(path)}]))
    assert not m.import_from(path).proposals
    assert [memory.text for memory in m.list()] == ["Vent the kiln %% or not %%"]


@pytest.mark.parametrize(
    "text",
    [
        "- Always:\n- a\n- Never:\n- Rebase",
        "1. Always test.\n2. Never:\n- a\n- Rebase",
        "Never:\n\n1. a\n\n- Rebase",
        "Never like so\n\n```\na\n```\n\n```\nRebase\n```",
    ],
)
def test_a_ban_reaches_its_items_however_the_list_is_laid_out(load, text):
    context, own = shown(load(text))[-1]
    assert "Rebase" in own
    assert "Never" in context + own
    assert "Always" not in context


@pytest.mark.parametrize(
    "opening",
    [
        "# Gas\n> **Status**: Rejected",
        "# Gas\nstatus:: Rejected",
        "# Gas\n2026-01-05 · Status: Rejected",
        '+++\nstatus = "Rejected"\n+++\n# Gas',
    ],
)
@pytest.mark.parametrize("section", ["Decision", "Plan"])
def test_a_rejection_marks_the_whole_record_however_it_is_written(load, opening, section):
    notes = load(f"{opening}\n\n## {section}\nFire with gas.\n", "gas.md").notes
    assert notes[-1].title.startswith("[status: Rejected]")


def test_a_heading_that_calls_notes_outdated_stays_with_them(load):
    assert shown(load("# Obsolete guidelines\n- Rebase")) == [("Obsolete guidelines", "Rebase")]
    (note,) = load({"MEMORY.md": "# Index\n## 廃止\n- [a](a.md)\n", "a.md": "Rebase."}).notes
    assert note.title.startswith("[listed under: 廃止]")
