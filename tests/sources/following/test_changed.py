"""A catch-up reads only what has changed, and gives what a reading of everything would."""

import random
import shutil

import pytest

from exomemory import Exomemory
from exomemory.sources.following import catch_up
from exomemory.sources.following.watch import locked
from exomemory.sources.formats.source import TextFile
from exomemory.store.state import readings
from tests.sources.following.notes import NEW_PORT, PORT, QUEUE, codes, saying, texts, write


@pytest.fixture
def opened(monkeypatch):
    """The names of the files that are parsed."""
    names, init = [], TextFile.__init__
    monkeypatch.setattr(TextFile, "__init__", lambda self, path: names.append(path.name) or init(self, path))
    return names


def test_an_edit_opens_neither_the_other_notes_nor_the_index_nor_another_source(m, shop, notes, opened):
    (notes / "MEMORY.md").write_text("## Network\n- [Port](port.md) — where it listens\n- [Queue](queue.md)\n")
    (rules := shop / "CLAUDE.md").write_text("- Squash merges\n")
    m.follow(notes)
    m.follow(rules)
    opened.clear()
    write(notes / "port.md", NEW_PORT)
    assert ("Network" in saying(m, NEW_PORT).tags, opened) == (True, ["port.md"])
    rules.write_text("- Rebase\n")
    assert (texts(m), opened[1:]) == (["Rebase", NEW_PORT, QUEUE], ["CLAUDE.md"])


def test_a_new_index_line_opens_only_its_own_note(m, notes, opened):
    (notes / "MEMORY.md").write_text("- [Port](port.md)\n")
    m.follow(notes)
    opened.clear()
    (notes / "MEMORY.md").write_text("- [Port](port.md)\n- [Queue](queue.md) — drained nightly\n")
    assert ("drained nightly" in " ".join(saying(m, QUEUE).keywords), opened) == (True, ["MEMORY.md", "queue.md"])


def test_undoing_something_else_opens_no_file(m, notes, opened):
    m.follow(notes)
    m.remember("A passing thought")
    opened.clear()
    m.undo()
    assert (texts(m), opened) == ([PORT, QUEUE], [])


def test_a_command_goes_on_while_another_process_catches_up(m, home, notes, monkeypatch):
    monkeypatch.setattr(catch_up, "_WAIT_SECONDS", 0)
    m.follow(notes)
    write(notes / "port.md", NEW_PORT)
    with locked(home):
        assert (texts(m), codes(m)) == ([PORT, QUEUE], ["catching_up"])
    assert (texts(m), codes(m)) == ([NEW_PORT, QUEUE], [])


def test_a_note_that_two_files_of_a_folder_hold_stays_while_either_does(m, tmp_path):
    (folder := tmp_path / "bank").mkdir()
    for name in ("MEMORY.md", "progress.md"):
        (folder / name).write_text(f"- Squash merges\n- Only in {name}\n")
    m.follow(folder)
    (folder / "MEMORY.md").write_text("")
    assert texts(m) == ["Only in progress.md", "Squash merges"]


def test_the_ledger_keeps_no_index_line_with_a_secret_or_of_an_erased_note(m, home, notes):
    token = "ghp_" + "a1B2" * 9
    (notes / "MEMORY.md").write_text(f"- [Port](port.md) — use {token}\n- [Queue](queue.md) — About the queue\n")
    m.follow(notes)
    m.erase(saying(m, QUEUE).id)
    write(notes / "port.md", NEW_PORT)
    assert texts(m) == [NEW_PORT]
    assert not [
        word for word in (token, "About the queue") if word.encode() in (home / ".history/ledger.db").read_bytes()
    ]


NAMES = ("a.md", "b.md", "c.md", "sub/a.md", "CLAUDE.md", "progress.md", "activeContext.md")


def _any_page(rng):
    body = f"Fact {rng.randrange(10**6)} holds."
    return rng.choice(
        [
            f"---\nname: {rng.choice(['Kiln', 'Clay'])}\ntype: project\n---\n{body}\n",
            f"---\ntitle: {rng.choice(['Kiln', 'Clay'])}\n---\n{body}\n",
            f"# {rng.choice(['Kiln', 'Clay'])}\n{body}\n",
            f"- {body}\n- Rule {rng.randrange(10**6)}\n- Hint {rng.randrange(10**6)}\n\n@b.md\n",
        ]
    )


def _any_index(rng):
    lines = [f"- [Note]({name}) — hook {rng.randrange(3)}\n" for name in rng.sample(NAMES, 3)]
    return rng.choice(["", "## Current\n", "## Deprecated\n"]) + "".join(lines)


@pytest.mark.parametrize("seed", range(4))
def test_after_any_edits_the_store_says_what_a_first_reading_would(m, tmp_path, monkeypatch, seed):
    def said(store):
        return sorted((memory.source, memory.context, memory.text) for memory in store.list())

    monkeypatch.setattr(readings, "_AMENDED_FILES", seed)  # so that readings are also saved as amendments
    rng, folder = random.Random(seed), tmp_path / "folder"
    write(folder / "keep.md", "This one stays")
    (folder / "sub").mkdir()
    m.follow(folder)
    for _ in range(12):
        for name in rng.sample([*NAMES, "MEMORY.md", "MEMORY.md"], rng.choice([1, 1, 2])):
            if rng.random() < 0.2:
                (folder / name).unlink(missing_ok=True)
            else:
                (folder / name).write_text(_any_index(rng) if name == "MEMORY.md" else _any_page(rng))
        with Exomemory(tmp_path / "fresh", cwd=tmp_path / "shop") as fresh:
            fresh.follow(folder)
            assert said(m) == said(fresh)
        shutil.rmtree(tmp_path / "fresh")
