"""What keeps a large or hostile store quick. Nothing is timed: work is counted, or would run for many minutes."""

import subprocess
import sys

import pytest

from exomemory import InputError, limits
from exomemory.store import layout
from exomemory.store.entries import contents, union_repair
from exomemory.store.entries.entries import StoreFile
from tests.store.probes import KINDS, KNOWLEDGE
from tests.support import write_jsonl

COMMENT = "<!-- refs: 0 | id: a | importance: 5 -->"
UNITS = [
    "<!--\n",
    "```\n~~~x\n",
    "<!-- refs:",
    "<!-- |",
    "- <!-- refs: ",
    " ",
    "\n",
    "\\",
    "`",
    "&amp;",
    "- [](",
    "[\\",
]
UNITS += ["a:\n", ":", "- a\nb\n", "b\n", "-- "]
UNITS += ["_", f"{COMMENT}\n", f"- a {COMMENT}\n<!-- end: b 00 -->\n", "<!-- end: a 0000000000 -->\n"]


@pytest.mark.parametrize("unit", UNITS)
def test_repetitive_file_is_read_in_one_pass(unit):
    text = f"- [a\n## a\n{COMMENT}\n#0;" + unit * (100_000 // len(unit))
    for name in (KNOWLEDGE, layout.FILES["preference"]):
        page = StoreFile(name, union_repair.repair(name, text).text)
        assert [page.read(entry.block, entry.key)[0] for entry in page.entries()]
    assert not any(line.id for line in contents.lines(text.replace("\n", " ")))


@pytest.mark.parametrize("kind", KINDS)
def test_everyday_commands_parse_only_the_entries_that_they_change(store, home, tmp_path, monkeypatch, kind):
    notes = [{"text": f"Service {n} listens on port {4000 + n}", "kind": kind, "importance": 5} for n in range(50)]
    store.import_from(write_jsonl(tmp_path / "notes.jsonl", notes))
    store.list()
    monkeypatch.setattr(StoreFile, "entries", lambda page: pytest.fail(f"all of {page.name} was parsed"))
    saved = store.remember("One more\nin two lines", kind=kind).memory
    assert store.recall("port 4007")[0].memory.refs == 1
    store.forget(saved.id)
    assert len(store.list()) == 50


def test_reading_an_indexed_store_imports_no_parser_and_no_writer(store, home):
    store.remember("A note")
    store.list()
    script = """if True:
        import pathlib, sys
        from exomemory.store.reader import Reader
        assert Reader(pathlib.Path(sys.argv[1]), budget=0).read(lambda index: index.memories())
        print(*sys.modules)
    """
    loaded = subprocess.run([sys.executable, "-c", script, home], capture_output=True, text=True, check=True).stdout
    heavy = {
        "ctypes",
        "click",
        *(
            f"exomemory.store.{name}"
            for name in ("entries.entries", "index.indexer", "commit.journal", "commit.history")
        ),
    }
    assert heavy.isdisjoint(loaded.split())


def test_longest_note_is_stored_and_a_longer_one_is_refused(store):
    text = ("# x\n" * limits.NOTE_CHARS)[: limits.NOTE_CHARS - 1] + "y"
    assert store.remember(text, kind="knowledge", importance=5).memory.text == text
    with pytest.raises(InputError, match="the limit is 100,000"):
        store.remember(text + "z")
    with pytest.raises(InputError, match="the limit is 10,000"):
        store.recall("q" * (limits.QUERY_CHARS + 1))
