import pytest

from tests.sources.formats.outcomes import rendered

INDEX = (
    "# Memory\n\nThe user is in Oslo.\n\n## Habits\n- [Tabs](tabs.md) — even in YAML\n- [Indent](indent.md) — Tabs\n"
)
FOLDER = {
    "MEMORY.md": INDEX,
    "indent.md": "---\nname: indent\ndescription: Tabs\nmetadata:\n  type: feedback\n---\nUse tabs.\n",
    "tabs.md": "---\nname: tabs\ndescription: About tabs\ntype: feedback\n---\nUse tabs.\n",
}
INDENT, TABS = 1, 2


def test_content_in_the_index_is_a_note_and_a_pointer_belongs_to_its_file(load):
    source = load(FOLDER)
    assert source.format == "auto-memory"
    assert [note.text for note in source.notes] == ["The user is in Oslo.", "Use tabs.", "Use tabs."]
    assert (source.notes[TABS].summary, source.notes[TABS].keywords) == ("About tabs", ("Tabs — even in YAML",))
    assert source.notes[TABS].tags == ("Habits", "tabs")
    assert source.notes[TABS].source == str((source.root / "tabs.md").resolve())


def test_an_index_with_notes_and_no_links_keeps_its_other_notes(load):
    source = load({"MEMORY.md": "# Memory\n\n- Use tabs\n- The port is 4000\n- Use tabs\n"})
    assert rendered(source, {2: None}) == {"MEMORY.md": "# Memory\n\n- Use tabs\n- The port is 4000\n"}


def test_a_retired_note_leaves_the_folder_and_the_index(load):
    expected = FOLDER | {"indent.md": None, "MEMORY.md": INDEX.replace("- [Indent](indent.md) — Tabs\n", "")}
    assert rendered(load(FOLDER), {INDENT: None}) == expected


def test_the_index_follows_a_rewritten_note_and_its_old_words_are_kept(load):
    result = rendered(load(FOLDER), {TABS: "Use tabs, see [a](b.md)."})
    assert "- [Tabs](tabs.md) — Use tabs, see [a]\\(b.md).\n" in result["MEMORY.md"]
    assert "even in YAML" in result["tabs.md"]


@pytest.mark.parametrize("name", ["new.md", "a (b) #1.md", "sub/設計 100%.md"])
def test_a_file_that_the_index_lacks_is_added_and_is_found_there_again(load, name):
    folder = FOLDER | {"MEMORY.md": INDEX.rstrip(), name: "---\nname: x](y) z\n---\nNew.\n"}
    source = load(folder)
    result = rendered(source, {0: None})
    again = load(result)
    assert ([note.text for note in again.notes], again.problems) == ([note.text for note in source.notes[1:]], [])
    assert result["MEMORY.md"].count("\n- [") == 3


def test_a_folder_without_an_index_gets_one_only_when_something_changes(load):
    folder = {name: text for name, text in FOLDER.items() if name != "MEMORY.md"}
    assert rendered(load(folder)) == folder
    assert rendered(load(folder), {0: None})["MEMORY.md"] == "- [tabs](tabs.md) — About tabs\n"


def test_a_dangling_link_is_reported_and_only_its_words_survive_a_rebuild(load):
    source = load(FOLDER | {"MEMORY.md": INDEX + "- [Port](gone.md) — 4000\n"})
    assert [problem.line for problem in source.problems] == [8]
    assert [note.text for note in source.notes] == ["The user is in Oslo.", "Use tabs.", "Use tabs."]
    assert rendered(source, {INDENT: None})["MEMORY.md"].endswith("\n- Port — 4000\n")


def test_an_index_that_cannot_be_read_is_not_replaced(load):
    assert rendered(load(FOLDER | {"MEMORY.md": bytes(64)}), {0: None})["MEMORY.md"] == "\0" * 64


@pytest.mark.parametrize(
    "line",
    [
        "- [port](port.md) — Where the site listens",
        "- ⭐ **[port.md](../port.md)**: Where the site listens",
        "1. [port](Port.md) - Where the site listens",
        "- [[port]] — Where the site listens",
        "| Note | About |\n|---|---|\n| [port](port.md) | Where the site listens |",
    ],
)
@pytest.mark.parametrize("index", ["MEMORY.md", "old/MEMORY.md", "old/before-the-split.md"])
def test_a_link_line_in_any_index_is_its_notes_summary_and_no_note(load, index, line):
    more = "\n\n- [gone](gone.md) — Deleted\n- [lost](lost.md) — Deleted too\n"
    source = load({"MEMORY.md": "", index: f"# Old\n\n{line}{more}", "port.md": "---\nname: port\n---\nOn 4000.\n"})
    assert [(note.text, note.summary) for note in source.notes] == [("On 4000.", "Where the site listens")]
