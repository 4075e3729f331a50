"""Any text, title, tag or source reads back as it was given."""

import datetime
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exomemory.memory import Kind, Memory, Origin, Status
from exomemory.store import layout
from exomemory.store.entries import contents, union_repair
from exomemory.store.entries.draft import read_text
from exomemory.store.entries.entries import StoreFile
from exomemory.text.normalise import clean, one_line
from tests.store.probes import KINDS, assert_sound, memories
from tests.support import memory, write_jsonl

PIECES = [
    *("\n", "\n", "\n\n", " ", "  ", "\t", "\u3000", "word", "記憶", "🙂", "\\", "\\\\", "|", "%7C", ",", ":", "："),
    *("# ", "## ", "### ", "- ", "* ", "1. ", "---", "```", "````", "~~~", "<!--", "-->", "[a](b)", "](", "_", "`"),
    *("<!-- refs: 1 | last_ref: never | id: abc |", "<!-- end: abc 0123456789 -->", "<!-- id: abc -->", "restored: 7"),
    *("last_ref: YYYY-MM-DD", "YYYY-MM-DD: ", "2026-03-05: ", "01/02/2026", "(not configured yet)", "(no entries yet)"),
    *("<<<<<<< HEAD", "=======", ">>>>>>> x", "\0", "&#0;", "&amp;", "#0;", "\x1b[1m", "\x0c", "\x85", "\u2028"),
    "\ufeff",
]  # fmt: skip
ANYTHING = st.lists(st.sampled_from(PIECES) | st.text(max_size=2), min_size=1, max_size=10).map("".join)
TEXT = ANYTHING.map(clean).filter(bool)
LINE = TEXT.map(one_line)
MEMORY = st.builds(
    Memory,
    id=st.just(""),
    kind=st.sampled_from(Kind),
    title=LINE,
    text=TEXT,
    tags=st.lists(LINE, max_size=2).map(tuple),
    date=st.none() | st.dates(datetime.date(1, 1, 1)),
    source=st.none() | ANYTHING.filter(bool),
    summary=st.just("") | LINE,
    cues=st.lists(LINE, max_size=2).map(tuple),
    expires=st.none() | st.dates(),
    origin=st.sampled_from(Origin),
    quote=st.just("") | TEXT,
)


@settings(max_examples=150)
@given(st.lists(MEMORY, min_size=1, max_size=3), st.sampled_from([*layout.FILES.values(), "archive/2026-12.md"]))
def test_any_memory_reads_back_from_any_file(given_memories, name):
    place = {"status": Status.FORGOTTEN} if layout.is_archive(name) else {"kind": layout.kind_of(name)}
    written = [replace(each, id=f"m{number}", **place) for number, each in enumerate(given_memories)]
    source = "\n".join([layout.header(name), *(StoreFile(name, "").render(each) for each in written)])
    assert read_text(source.encode()) == (source, True)
    assert union_repair.repair(name, source) == (source, [])
    page = StoreFile(name, source)
    assert not page.conflict
    assert [page.read(entry.block, entry.key) for entry in page.entries()] == [(each, []) for each in written]
    for entry, each in zip(page.entries(), written, strict=True):
        assert page.find(each.id) in (entry.block, None)
        assert page.revise(entry.block, each) == source[entry.block.start : entry.block.end]


@given(MEMORY)
def test_any_title_is_one_plain_link_in_the_table_of_contents(given_memory):
    line = contents.render("semantic/a (copy).md", replace(given_memory, id="abc"))
    assert line.count("\n") == 1 and "\0" not in line
    (found,) = contents.lines(line)
    assert (found.title, found.file, found.id) == (given_memory.title, "semantic/a (copy).md", "abc")


def test_markup_in_a_title_is_escaped():
    line = contents.render("semantic/frameworks.md", memory("x", id="abc", title="![a](b) <img> *c* `d _e_ f_g"))
    assert line.startswith(r"- [!\[a\](b) \<img> \*c\* \`d \_e\_ f_g](semantic/frameworks.md)")


@pytest.mark.parametrize("kind", KINDS)
def test_awkward_notes_survive_the_archive_and_the_way_back(store, home, tmp_path, kind):
    bodies = [
        "Intro\n# Heading\n---\n-->\n~~~\ncode",
        "a\0b\0c\0",
        "(not configured yet)",
        "\n".join(PIECES[8:]),
        "Intact",
    ]
    titles = ["Fix: retry (phase: 2)", "*draft*", "no", "[a](b)", "../up"]
    notes = [
        {"text": text, "title": title, "kind": kind, "tags": ["a|b -->"], "source": "last_ref: YYYY-MM-DD"}
        for text, title in zip(bodies, titles, strict=True)
    ]
    store.import_from(write_jsonl(tmp_path / "notes.jsonl", notes))
    outside = set(tmp_path.iterdir())
    for action in (store.pin, store.forget, store.restore):
        for each in store.list(archived=True):
            action(each.id)
        found = [{name: each.to_json()[name] for name in notes[0]} for each in memories(home)]
        assert found == notes
        assert_sound(home)
    assert set(tmp_path.iterdir()) == outside
