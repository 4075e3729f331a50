import re

import pytest

from exomemory.errors import InputError
from exomemory.limits import IMPORT_NOTES
from exomemory.sources.formats.detect import read
from tests.sources.formats.outcomes import outcome, rendered
from tests.support import shared_data

NOTE = "---\ntitle: A\n---\nText\n"
STORES = {
    "automem_loose_yaml": "auto-memory",
    "automem_nested_type": "auto-memory",
    "automem_top_type": "auto-memory",
    "monolithic_memory": "auto-memory",
    "monolithic_memory/MEMORY.md": "markdown",
    "claude_md/claude-md-sample.md": "markdown",
    "cline_bank_crlf": "cline",
    "cline_bank_decision_log": "cline",
}


@pytest.mark.parametrize(
    ("content", "name", "expected"),
    [
        ({"sub/a.md": NOTE}, "", "notes"),
        ({"activeContext.md": "- a", "progress.md": "- b"}, "", "cline"),
        (NOTE, "a.MD", "markdown"),
        ("- a", "notes.txt", "markdown"),
        ('{"text": "a"}', "dump", "jsonl"),
    ],
)
def test_the_format_is_detected(load, content, name, expected):
    assert load(content, name).format == expected


@pytest.mark.parametrize(
    ("content", "name"),
    [("a,b\n1,2\n", "a.csv"), ("words", "a.txt"), ('{"name": "x"}', "a.json"), (bytes(99), "a.md"), ({"a.py": ""}, "")],
)
def test_an_unknown_format_is_refused_naming_those_that_work(load, content, name):
    with pytest.raises(InputError, match=r"auto-memory.*Cline.*JSON Lines.*exomemory store"):
        load(content, name)


def test_a_missing_path_is_named(tmp_path):
    with pytest.raises(InputError, match=r"gone\.md"):
        read(tmp_path / "gone.md")


def test_a_file_over_the_limit_is_refused(load, monkeypatch):
    monkeypatch.setattr("exomemory.sources.formats.source.IMPORT_FILE_BYTES", 10)
    with pytest.raises(InputError, match="limit"):
        load("- eleven bytes or more")


def test_other_files_of_a_folder_are_carried_along_and_hidden_ones_are_not(load):
    source = load({"a.md": NOTE, "img/a.svg": "<svg/>", ".git/b.md": NOTE})
    assert rendered(source) == {"a.md": NOTE, "img/a.svg": "<svg/>"}


def test_a_link_to_a_note_is_no_repeat_of_it_and_a_broken_link_is_reported(load):
    root = load({"b.md": NOTE}).root
    (root / "a.md").symlink_to("b.md")
    (root / "loop.md").symlink_to("loop.md")
    source = read(root)
    assert rendered(source) == {"b.md": NOTE}
    assert [problem.file for problem in source.problems] == [str(root / "loop.md")]


@pytest.mark.parametrize("name", STORES)
def test_a_real_store_loses_no_word_on_the_way_in_and_no_byte_on_the_way_out(name):
    path = shared_data(f"stores/{name}")
    source = read(path)
    files = {file.name: file.read_bytes() for file in (path.iterdir() if path.is_dir() else [path])}
    assert source.format == STORES[name]
    assert source.render(outcome(source)) == files
    everything = " ".join(
        f"{note.title} {note.text} {note.summary} {note.tags} {note.keywords}" for note in source.notes
    )
    for data in files.values():
        body = re.sub(r"(?s)\A---\n.*?\n---\n|\A# [^\n]* index\n|\]\(\w+\.md\)", " ", data.decode())
        assert [word for word in re.findall(r"\w+", body) if word not in everything] == []


def test_a_folder_is_held_to_the_limit_of_a_file(load, monkeypatch):
    monkeypatch.setattr("exomemory.sources.formats.markdown.folder.FOLDER_BYTES", 10)
    with pytest.raises(InputError, match="over the limit of 10 bytes"):
        load({"a.md": "- six b", "b.md": "- six c"})


def test_too_many_records_are_refused_before_any_is_parsed(load):
    with pytest.raises(InputError, match="100,000 notes"):
        load("{}\n" * (IMPORT_NOTES + 1), "a.jsonl")
