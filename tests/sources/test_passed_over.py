"""Not every Markdown file in a folder is a note, and the user is told which were passed over."""

import subprocess

import pytest

from exomemory import ExomemoryError, cli

NO_NOTES = {
    "logseq/bak/pages/kiln/2026-01-01.md": ("- Old", "a backup"),
    "kiln.bak.md": ("- Older", "a backup"),
    "kiln.sync-conflict-20260101-101010-ABCDEFG.md": ("- Theirs", "a conflict copy"),
    "kiln (Ann's conflicted copy 2026-01-01).md": ("- Hers", "a conflict copy"),
    "窯 (佐藤 の競合コピー 2026-01-01).md": ("- 別の版", "a conflict copy"),
    "journals/2026_01_02.md": ("---\ntitle: Jan 2nd, 2026\n---\n\n-\n", "an empty page"),
    "journals/2026-01-03.md": ("# 2026-01-03\n", "an empty page"),
    "journals/2026-01-04.md": ("# 日曜日\n\n## やること\n\n- [ ] \n\n## Notes\n", "an empty page"),
    "plan.excalidraw.md": ("---\nexcalidraw-plugin: parsed\n---\n## Drawing\n```json\n{}\n```", "a drawing"),
    "build/docs/api.md": ("- Generated", "ignored by git"),
    "env/lib/README.md": ("- Installed", "made by a tool"),
}


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")


def texts(m):
    return sorted(memory.text for memory in m.list(all_projects=True))


@pytest.fixture
def vault(tmp_path):
    subprocess.run(["git", "init", "-q", root := tmp_path.resolve() / "vault"], check=True)
    write(root, {name: text for name, (text, _) in NO_NOTES.items()})
    write(root, {".gitignore": "build/\nCLAUDE.local.md\n", "env/pyvenv.cfg": "", "conflict resolution.md": "- Talk"})
    write(root, {"kiln.md": "- Vent it", "web/CLAUDE.local.md": "- Mine"})
    return root


@pytest.mark.parametrize("bring", ["import_from", "follow"])
def test_copies_empty_pages_drawings_and_ignored_folders_are_passed_over_and_named(m, vault, bring):
    getattr(m, bring)(vault)
    told = [each.message for each in m.warnings if each.code == "passed_over"]
    assert texts(m) == ["Mine", "Talk", "Vent it"]
    for name, (_, reason) in NO_NOTES.items():
        assert any(f"({reason})" in each and str(vault / name.partition("/")[0]) in each for each in told), name


@pytest.mark.parametrize("name", ["kiln.bak.md", "build", "build/docs/api.md", "env/lib"])
def test_what_the_user_names_is_read(m, vault, name):
    m.follow(vault)
    assert m.follow(vault / name).added == 1
    m.follow(vault)
    assert len(m.followed()) == 2 and len(texts(m)) == 4


def test_a_folder_that_is_ignored_or_a_page_that_is_emptied_later_gives_no_memory(m, vault):
    m.follow(vault)
    write(vault, {"build/new.md": "- Generated too", "kiln.md": "-\n", "glaze.md": "- Sieve it"})
    assert texts(m) == ["Mine", "Sieve it", "Talk"]


def test_consolidating_leaves_what_is_passed_over_as_it_is(m, vault, tmp_path):
    write(vault, {"kiln.md": "- Vent it\n- Vent it\n", "kiln.bak.md": "- Old\n- Old\n"})
    m.consolidate(vault, out=tmp_path / "out")
    m.consolidate(vault, apply=True)
    for root in (vault, tmp_path / "out"):
        assert [(root / name).read_text() for name in ("kiln.md", "kiln.bak.md")] == ["- Vent it\n", "- Old\n- Old\n"]
        assert (root / "plan.excalidraw.md").exists()


@pytest.mark.parametrize(
    "pattern", ["drafts", "drafts/", "a/drafts/**", "./a/drafts", "**/drafts", "*.tmp.md", "a/*/*.md"]
)
@pytest.mark.parametrize("command", ["import", "follow"])
def test_excluded_files_are_not_read(m, tmp_path, command, pattern):
    write(tmp_path / "notes", {"a/kiln.md": "- Vent it", "a/drafts/idea.tmp.md": "- Maybe"})
    assert cli.main([command, str(tmp_path / "notes"), "--exclude", pattern]) == 0
    assert texts(m) == ["Vent it"]


def test_patterns_stay_with_a_followed_source_until_others_are_given(m, tmp_path):
    write(root := tmp_path / "notes", {"kiln.md": "- Vent it", "drafts/a.md": "- Maybe", "sub/b.md": "- Sieve it"})
    m.follow(root)
    assert m.follow(root, exclude=["drafts"]).archived == 1
    write(root, {"drafts/b.md": "- Perhaps", "kiln.md": "- Vent it well"})
    m.follow(root)
    assert (texts(m), m.followed()[0].exclude) == (["Sieve it", "Vent it well"], ("drafts",))
    with pytest.raises(ExomemoryError, match="as part of"):
        m.follow(root / "sub", exclude=["b.md"])
    m.follow(root, exclude=[])
    assert len(texts(m)) == 4


def test_an_empty_task_is_no_note_and_stays_in_its_file(m, tmp_path):
    (page := tmp_path / "today.md").write_text(text := "## Tasks\n\n- [ ] Order clay\n- [ ] \n\n## Later\n\n- [ ]\n")
    m.import_from(page)
    assert [memory.text for memory in m.list()] == ["[ ] Order clay"]
    m.consolidate(page, apply=True)
    assert page.read_text() == text
