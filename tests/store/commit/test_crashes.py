"""A run happens wholly or not at all, whatever goes wrong at whichever write."""

import io
import itertools
import json
import os
import random
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from exomemory import Exomemory
from exomemory.store.commit import file_swap
from tests.store import probes
from tests.store.probes import EPISODES, KILLED, KNOWLEDGE, append, command, files, run_with_fault, spawn, texts, wait
from tests.support import markdown, write_jsonl

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="faults are injected in forked processes")

OLD, FACT, NEW = "The March outage came from a full disk", "Builds use the shared cache", "Deploys wait for the canary"


def fill(home):
    with Exomemory(home) as store:
        store.remember(OLD, kind="episode", date="2026-03-01")
        return store.remember(FACT, kind="knowledge").memory.id


def prepare(name, home):
    """Set up for a command, and return its arguments."""
    if name in ("init", "first remember"):
        return ["init"] if name == "init" else ["remember", NEW, "--kind", "knowledge"]
    fact = fill(home)
    if name == "undo":
        command("maintain")
    if name == "maintain":  # its time is noted after the run, in a step of its own: if that is lost, it only runs again
        (home / ".last_maintenance").write_text((home / ".last_maintenance").read_text().replace(" created", ""))
    if name == "consolidate":
        notes = home.parent / "cwd" / "notes"
        notes.mkdir()
        for file, text in zip("abcd", ["Use tabs", "Use tabs", "Tag each release", "Tag each release"], strict=True):
            (notes / f"{file}.md").write_text(f"---\nname: {text}\ntype: feedback\n---\n{text}\n")
        (notes / "MEMORY.md").write_text("".join(f"- [{file}]({file}.md)\n" for file in "abcd"))
        return ["consolidate", notes, "--apply"]
    return {"remember": ["remember", NEW, "--kind", "knowledge"], "erase": ["erase", fact, "--yes"]}.get(name, [name])


class Trial:
    """A command, and the state of everything before and after it."""

    def __init__(self, name, home):
        self.home, self.folders = home, (home, home.parent / "cwd" / "notes")
        self.args = prepare(name, home)
        for folder in filter(Path.exists, self.folders):
            shutil.copytree(folder, f"{folder}.saved", ignore=shutil.ignore_patterns(".cache"))
        self.before = self.state()
        assert command(*self.args) == 0
        self.after = self.state()
        assert self.before != self.after

    def state(self):
        found = probes.memories(self.home)  # any command finishes an interrupted run
        written = {name: data for folder in self.folders for name, data in files(folder).items()}
        kept = {name: data for name, data in written.items() if not name.endswith(".staged")}
        erasures = sorted(kept.pop(name) for name in list(kept) if name.startswith("erased/"))  # their names are random
        return found, kept, erasures

    def statuses(self, fault):
        for step in itertools.count(1):
            for folder in self.folders:
                shutil.rmtree(folder, ignore_errors=True)
                if os.path.exists(f"{folder}.saved"):
                    shutil.copytree(f"{folder}.saved", folder)
            if (status := run_with_fault(self.args, step, fault)) is None:
                assert step > 10
                return
            yield status


COMMANDS = ["init", "first remember", "remember", "maintain", "undo", "erase", "consolidate"]


@pytest.mark.parametrize(
    "name, fault",
    [
        *itertools.product(COMMANDS, ["is killed", "fails from then on"]),
        ("remember", "fails once"),
        ("remember", "is interrupted"),
    ],
)
def test_next_command_sees_all_of_a_run_or_none(home, name, fault):
    trial = Trial(name, home)
    outcomes = set()
    for status in trial.statuses(fault):
        allowed = {0: [trial.after], 1: [trial.before]}.get(status, [trial.before, trial.after])
        assert status in {"is killed": [KILLED], "is interrupted": [130]}.get(fault, [0, 1])
        state = trial.state()
        assert state in allowed
        outcomes.add(state == trial.after)
        if name == "erase" and state == trial.after:
            assert not probes.holding(home, FACT)
    assert outcomes == {True, False}


def test_run_is_whole_also_where_files_cannot_be_swapped(home, monkeypatch):
    monkeypatch.setattr(file_swap, "exchange", lambda first, second: False)
    trial = Trial("maintain", home)
    assert all(trial.state() in (trial.before, trial.after) for _ in trial.statuses("is killed"))


@pytest.mark.parametrize("name", ["remember", "maintain", "undo"])
def test_hand_edit_between_a_crash_and_its_recovery_is_kept(home, name):
    trial = Trial(name, home)
    for _ in trial.statuses("is killed"):
        edited = [path for path in home.glob("*/*.md") if path.parent.name != "procedural"]
        for number, path in enumerate(edited):
            append(path, f"\n## 2026-12-19: By hand {number}\nTyped after the crash\n")
        found = probes.memories(home)
        assert len([memory for memory in found if memory.text == "Typed after the crash"]) == len(edited)
        assert [memory for memory in found if memory.text != "Typed after the crash"] in (
            trial.before[0],
            trial.after[0],
        )
        assert b"".join(markdown(home).values()).count(f"\n{OLD}\n".encode()) == 1


def test_other_tools_files_lose_no_note_to_a_crash_and_an_edit(home):
    trial = Trial("consolidate", home)
    notes = trial.folders[1]
    for _ in trial.statuses("is killed"):
        (notes / "b.md").write_text("Rewritten by hand\n")
        command("list")
        left = "".join(path.read_text() for path in notes.glob("*.md"))
        assert all(note in left for note in ("Rewritten by hand", "Use tabs", "Tag each release"))


def test_leftovers_of_a_crash_go_with_the_next_write(home):
    fill(home)
    assert run_with_fault(["remember", NEW], 4, "is killed") == KILLED
    assert list(home.rglob("*.staged"))
    command("remember", "Another note")
    assert not list(home.rglob("*.staged"))


def test_refused_first_rename_is_a_failure_that_names_the_file(home, monkeypatch, capsys):
    fill(home)
    before = files(home)

    def refuse(name, args):
        if name in ("exchange", "replace") and str(args[1]).endswith(".md"):
            raise PermissionError(1, "Operation not permitted")

    probes.intercept(refuse, monkeypatch.setattr)
    assert command("remember", NEW, "--kind", "knowledge") == 1
    out, err = capsys.readouterr()
    assert str(home / KNOWLEDGE) in err and "saved" not in out.lower()
    assert files(home) == before


@pytest.mark.parametrize("room", [0, 300, 5000, 40_000])
def test_disk_that_fills_up_under_sqlite_too_loses_nothing(home, room):
    import resource

    fill(home)

    def child():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
        with Exomemory(home) as store:
            assert len(store.list()) == 2
            try:
                store.remember(NEW, kind="knowledge")
            except probes.cli.ExomemoryError as error:
                return error.exit_code

    status = wait(spawn(child))
    assert status == (0 if room >= 5000 else 1)
    assert texts(home) == sorted([OLD, FACT, NEW][: 3 - status])
    probes.assert_sound(home)


@pytest.fixture
def public_home():
    """A store that another user can reach, since root may write anywhere."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        yield Path(folder, "store")


def as_reader(home, work):
    for path in (home, *home.rglob("*")):
        path.chmod(0o555 if path.is_dir() else 0o444)

    def child():
        os.chdir(home)
        if os.getuid() == 0:
            os.setuid(65534)
        with Exomemory(home) as store:
            work(store)

    return wait(spawn(child))


def test_read_only_store_is_read_and_refuses_writes(public_home):
    fill(public_home)
    command("recall", "to import what the other user may not be able to")
    append(public_home / KNOWLEDGE, "\n## By hand\nThe cache lives on the runner\n")
    before = files(public_home)

    def work(store):
        assert len(store.recall("cache")) == 2
        assert "write_failed" in [notice.code for notice in store.warnings]
        with pytest.raises(probes.cli.ExomemoryError, match=f"cannot write {public_home}") as raised:
            store.remember(NEW, kind="knowledge")
        assert raised.value.exit_code == 1

    assert as_reader(public_home, work) == 0
    assert files(public_home) == before


def test_half_finished_run_is_read_whole_where_it_cannot_be_finished(public_home, monkeypatch):
    monkeypatch.setenv("EXOMEMORY_HOME", str(public_home))
    fill(public_home)

    def die_between_files():
        probes.intercept(lambda name, args: name == "exchange" and EPISODES in str(args[1]) and os._exit(KILLED))
        command("maintain")

    assert wait(spawn(die_between_files)) == KILLED

    def work(store):
        assert [(m.text, m.status) for m in store.list(archived=True)] == [(OLD, "expired"), (FACT, "active")]
        assert "unfinished_run" in [notice.code for notice in store.warnings]

    assert as_reader(public_home, work) == 0


def replace_by_file(path):
    shutil.rmtree(path.parent)
    path.parent.write_text("not a folder")


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: shutil.rmtree(path.parent),
        lambda path: path.write_bytes(random.Random(1).randbytes(50_000)),
        lambda path: path.write_bytes(b""),
        lambda path: os.truncate(path, path.stat().st_size // 2),
        lambda path: path.write_bytes(path.read_bytes().replace(b"shared cache", b"shaved cache")),
        lambda path: path.with_name("index.db-wal").write_bytes(random.Random(2).randbytes(9000)),
        lambda path: (path.unlink(), path.mkdir()),
        replace_by_file,
    ],
    ids=["missing", "noise", "empty", "cut", "one letter", "log", "a folder", "a file"],
)
def test_damaged_cache_never_reads_as_empty_nor_reaches_the_markdown(home, damage):
    fill(home)
    damage(home / ".cache/index.db")
    with Exomemory(home) as store:
        assert [hit.memory.text for hit in store.recall("shared cache")] == [FACT]
        store.remember(NEW)
    assert texts(home) == sorted([OLD, FACT, NEW])


@pytest.mark.parametrize("file", [".cache/index.db", ".history/ledger.db"])
def test_any_one_damaged_page_is_survived(home, tmp_path, file):
    with Exomemory(home) as store:
        notes = [{"text": f"Service {number} listens on port {4000 + number}"} for number in range(12)]
        store.import_from(write_jsonl(tmp_path / "notes.jsonl", notes))
    with closing(sqlite3.connect(home / ".history/ledger.db")) as db, db:
        db.execute("CREATE TABLE IF NOT EXISTS notes (space, key, value, PRIMARY KEY (space, key))")
        db.execute("INSERT INTO notes VALUES ('judged', 'a', 'true')")
    sound = (home / file).read_bytes()
    for start in range(0, len(sound), 4096):
        (home / file).write_bytes(sound[:start] + random.Random(start).randbytes(4096) + sound[start + 4096 :])
        with Exomemory(home) as store:
            assert store.recall("port 4007", touch=False)[0].memory.text == notes[7]["text"]
            assert len(store.list()) == 12
            assert store.consolidate().changes == []


def test_index_deleted_under_an_open_store_is_rebuilt(store, home):
    store.remember(FACT)
    shutil.rmtree(home / ".cache")
    store.remember(NEW)
    assert [memory.text for memory in store.list()] == [FACT, NEW]


@pytest.mark.parametrize("content", ["{", "[1]", '{"a": 1}'])
def test_damaged_journal_or_record_is_an_error_that_names_it(home, capsys, content):
    fill(home)
    for path, args in ((max((home / ".history/runs").iterdir()), "undo"), (home / ".history/journal.json", "list")):
        path.write_text(content)
        assert command(args, "--json") == 1
        assert str(path) in json.loads(capsys.readouterr().out)["error"]["message"]


def test_ctrl_c_leaves_no_traceback(home, monkeypatch, capsys):
    def interrupt(name, args):
        if name == "fsync":
            raise KeyboardInterrupt

    probes.intercept(interrupt, monkeypatch.setattr)
    assert command("remember", NEW, "--json") == 130
    assert json.loads(capsys.readouterr().out)["error"]["code"] == "interrupted"
    assert not files(home)


@pytest.mark.parametrize("share", [0.3, 0.6, 0.9, 1])
@pytest.mark.parametrize(
    "text", ["Shelf 0 holds " + "cups and saucers, " * 20 + "too", "Empty"], ids=["longer", "shorter"]
)
def test_file_that_windows_half_wrote_over_is_finished_and_not_taken_for_a_hand_edit(m, home, monkeypatch, text, share):
    others = [f"Shelf {number} holds plates" for number in range(1, 6)]
    first, *_ = (m.remember(each, kind="knowledge").memory for each in ("Shelf 0 holds bowls of all sizes", *others))

    def held_by_a_reader(name, args):
        if name in ("exchange", "replace") and args[1] == home / KNOWLEDGE:
            raise PermissionError(13, "Access is denied")

    class Interrupted(io.FileIO):
        def write(self, data):
            super().write(data[: int(len(data) * share)])
            raise KeyboardInterrupt

    def opened(path, mode, **options):
        return (Interrupted if mode == "r+b" else open)(path, mode, **options)

    monkeypatch.setattr(file_swap, "_IS_WINDOWS", True)
    monkeypatch.setattr(file_swap, "_READER_SECONDS", 0)
    probes.intercept(held_by_a_reader, monkeypatch.setattr)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(file_swap, "open", opened, raising=False)
        m.edit(first.id, text)
    assert texts(home, archived=False) == sorted([text, *others])
    probes.assert_sound(home)
    assert not list(home.rglob("*.staged"))
