"""Merges of notes that stand under headings."""

import pytest

from tests.standin import merges

BULLETS = "- The upload limit is 25 MB per file\n- Each file upload has a limit of 25 MB\n"
MERGED = "The limit for each file upload is 25 MB"


@pytest.mark.parametrize("lead", ["", "App > Uploads v2\n", "App > Uploads v2: "])
def test_a_merged_bullet_stays_under_its_headings_and_does_not_repeat_them(m, claude, tmp_path, lead):
    (path := tmp_path / "CLAUDE.md").write_text(f"# App\n\n## Uploads v2\n\n{BULLETS}")
    claude.script = [merges(lead + MERGED)]
    m.consolidate(path, apply=True)
    assert path.read_text() == f"# App\n\n## Uploads v2\n\n- {MERGED}\n"


def test_in_a_folder_the_files_name_is_not_asked_of_the_merged_text(m, claude, tmp_path):
    (folder := tmp_path / "project").mkdir()
    (folder / "CLAUDE.md").write_text(BULLETS)
    claude.script = [merges(MERGED)]
    m.consolidate(folder, apply=True)
    assert (folder / "CLAUDE.md").read_text() == f"- {MERGED}\n"


def test_a_merged_memory_inherits_the_context_that_its_sources_share(m, claude, load):
    load(*({"text": line[2:], "title": "App > Uploads v2"} for line in BULLETS.splitlines()))
    claude.script = [merges(MERGED)]
    m.consolidate(apply=True)
    assert [(memory.context, memory.text) for memory in m.list()] == [("App > Uploads v2", MERGED)]


@pytest.mark.parametrize(("second", "merged"), [("App > Limits", True), ("App > Uploads v2", False)])
def test_contexts_that_differ_must_keep_their_values_but_not_their_separator(m, claude, load, second, merged):
    first, other = (line[2:] for line in BULLETS.splitlines())
    load({"text": first, "title": "App > Uploads"}, {"text": other, "title": second})
    claude.script = [merges("In the app, the limit for each file upload is 25 MB")]
    report = m.consolidate(apply=True)
    assert (len(report.changes), len(report.rejected)) == (merged, not merged)
