import pytest

from exomemory.sources.formats.detect import read


def read_claude_md(load, files):
    return read(load(files).root / "app" / "CLAUDE.md")


def test_an_import_is_read_once_under_the_heading_where_it_stood(load):
    files = {"app/CLAUDE.md": "## Never\n@doc/git.md\n", "app/doc/git.md": "- Rebase\n- @../CLAUDE.md\n- @git.md\n"}
    source = read_claude_md(load, files)
    assert [(note.title, note.text) for note in source.notes] == [("Never > git", "Rebase")]
    assert (source.notes[0].source, source.problems) == (str(source.root.resolve() / "doc" / "git.md"), [])


@pytest.mark.parametrize(
    "written", ["../out.md", "~/mine.md", "/notes/mine.md", "gone.md", "link.md", ".env", "a.json"]
)
def test_any_other_import_is_named_and_not_read(load, written):
    files = {"app/CLAUDE.md": f"- Ask first\n- @{written}\n", "out.md": "- x", "app/.env": "- x", "app/a.json": "{}"}
    root = load(files).root
    (root / "app" / "link.md").symlink_to(root / "out.md")
    source = read(root / "app" / "CLAUDE.md")
    assert [note.text for note in source.notes] == ["Ask first"]
    assert [(problem.line, f"@{written} " in problem.message) for problem in source.problems] == [(2, True)]


def test_a_sentence_that_imports_stays_and_a_name_or_code_imports_nothing(load):
    text = "See @AGENTS.md, and ask @mika or me@a.md about `@gone.md` and @types/node."
    source = read_claude_md(load, {"app/CLAUDE.md": text, "app/AGENTS.md": "- Rebase"})
    assert ([note.text for note in source.notes], source.problems) == ([text, "Rebase"], [])
