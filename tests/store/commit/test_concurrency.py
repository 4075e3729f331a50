"""Writers, readers and editors at the same time."""

import itertools
import os
import signal
import subprocess
import sys
import threading
import time

import pytest

from exomemory import Exomemory, ExomemoryError
from exomemory.changes import Change, Op
from exomemory.memory import JudgedBy, Status
from exomemory.store.commit import file_swap
from exomemory.store.lock import Lock
from exomemory.store.reader import Reader
from exomemory.store.store import Store
from tests.store import probes
from tests.store.probes import EPISODES, KNOWLEDGE, append, assert_sound, edit, spawn, texts, wait

forks = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")


def writer(home, lines):
    def work():
        for line in lines:
            with Exomemory(home) as store:
                assert store.remember(line, kind="knowledge", importance=5).action == "added"

    return spawn(work)


def test_eight_writers_a_reader_maintenance_and_an_editor_lose_nothing(home, tmp_path):
    with Exomemory(home) as store:
        store.remember("The March outage came from a full disk", kind="episode", date="2026-03-01")
    lines = [[f"Worker {worker} owns shard {worker * 100 + n}" for n in range(25)] for worker in range(8)]
    typed = [f"Desk {number + 9000} has a lamp" for number in range(20)]
    done = tmp_path / "done"

    def read():
        most = 0
        with Exomemory(home) as store:
            while not done.exists():
                store.recall("outage in March", touch=False)
                count = len(store.list(archived=True))
                assert count >= most
                most = count
                time.sleep(0.05)

    def maintain():
        with Exomemory(home) as store:
            for _ in range(3):
                store.maintain()

    def type_by_hand():
        for line in typed:
            append(home / KNOWLEDGE, f"\n## {line}\n{line}\n")
            time.sleep(0.05)

    reader = spawn(read)
    try:
        statuses = [wait(pid) for pid in [*(writer(home, own) for own in lines), spawn(maintain), spawn(type_by_hand)]]
    finally:
        done.touch()
    assert {*statuses, wait(reader)} == {0}
    assert texts(home, archived=False) == sorted(itertools.chain(typed, *lines))
    assert_sound(home, in_step=False)


def test_first_writes_may_race_on_a_missing_store(home):
    lines = [f"Writer {number} came first" for number in range(6)]
    assert {wait(pid) for pid in [writer(home, [line]) for line in lines]} == {0}
    assert texts(home) == lines
    assert_sound(home)


def test_threads_that_save_the_same_note_leave_one_entry(home):
    actions = []

    def work():
        with Exomemory(home) as store:
            actions.append(store.remember("Use tabs in Makefiles").action)

    threads = [threading.Thread(target=work) for _ in range(5)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sorted(actions) == ["added"] + ["duplicate"] * 4
    assert texts(home) == ["Use tabs in Makefiles"]


def save_by_appending(path):
    append(path, "\n## By hand\nTyped meanwhile\n")


def save_in_place(path):
    path.write_text(path.read_text().replace("\n## ", "\n## By hand\nTyped meanwhile\n\n## ", 1))


def save_by_renaming(path):
    copy = path.with_suffix(".tmp")
    copy.write_text(path.read_text().replace("\n## ", "\n## By hand\nTyped meanwhile\n\n## ", 1))
    copy.rename(path)


@pytest.mark.parametrize("swaps", [True, False], ids=["swap", "plain rename"])
@pytest.mark.parametrize("save", [save_by_appending, save_in_place, save_by_renaming])
def test_save_at_any_moment_of_a_commit_is_kept(tmp_path, save, swaps):
    """That includes the moment between the last look at a file and its rename."""
    (tmp_path / "a").touch(), (tmp_path / "b").touch()
    if save is save_by_renaming and not (swaps and file_swap.exchange(tmp_path / "a", tmp_path / "b")):
        pytest.skip("only an atomic swap can catch a rename at the last moment")
    for step in itertools.count(1):
        home, calls = tmp_path / str(step), itertools.count(1)
        with Exomemory(home) as store, pytest.MonkeyPatch.context() as patch:
            store.remember("First", kind="knowledge", importance=5)
            if not swaps:
                patch.setattr(file_swap, "exchange", lambda first, second: False)
            probes.intercept(lambda *_, c=calls, s=step, h=home: next(c) == s and save(h / KNOWLEDGE), patch.setattr)
            store.remember("Second", kind="knowledge", importance=5)
            if next(calls) <= step:
                break
            assert sorted(memory.text for memory in store.list()) == ["First", "Second", "Typed meanwhile"], step
    assert step > 10


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells that a file is open for writing")
def test_commit_waits_for_an_editor_that_opened_the_file_before_the_rename(store, home, monkeypatch):
    store.remember("First", kind="knowledge")
    with (home / KNOWLEDGE).open("a") as editor:

        def finish_saving(seconds):
            if not editor.closed and "Second" in (home / KNOWLEDGE).read_text():
                editor.write("\n## By hand\nTyped meanwhile\n")
                editor.close()

        monkeypatch.setattr(time, "sleep", finish_saving)
        store.remember("Second", kind="knowledge")
    assert texts(home) == ["First", "Second", "Typed meanwhile"]


def test_entry_edited_while_it_is_archived_survives_in_both_wordings(store, home, monkeypatch):
    old = store.remember("The outage lasted an hour, from nine to ten", kind="episode").memory
    edits = [lambda: edit(home / EPISODES, "\nThe outage lasted an hour", "\nThe outage lasted two hours")]
    probes.intercept(lambda name, _: name == "exchange" and edits and edits.pop()(), monkeypatch.setattr)
    store.forget(old.id)
    assert [(m.text[18:27], m.active) for m in store.list(archived=True)] == [("two hours", True), ("an hour, ", False)]


def test_plan_that_an_edit_has_outdated_is_skipped_and_the_rest_counts(store, home):
    planned = [store.remember(f"Queue {name} holds the jobs", kind="knowledge").memory for name in "AB"]
    changes = [Change.update(Op.FORGET, m, "planned", JudgedBy.CLAUDE, status=Status.FORGOTTEN) for m in planned]
    store.remember("Added meanwhile")
    edit(home / KNOWLEDGE, "\nQueue A holds the jobs", "\nQueue A holds the mail")
    commit = Store(reader := Reader(home)).commit("maintain", changes)
    reader.close()
    assert [change.ids for change in commit.stale] == [[planned[0].id]]
    assert texts(home, archived=False) == ["Added meanwhile", "Queue A holds the mail"]


@forks
def test_dead_lock_holder_blocks_no_one(home):
    ready, told = os.pipe()

    def hold():
        with Lock(home).hold():
            os.write(told, b"!")
            time.sleep(60)

    holder = spawn(hold)
    os.read(ready, 1)
    with pytest.raises(ExomemoryError, match="another process holds"), Lock(home).hold(patience=0):
        pass
    os.kill(holder, signal.SIGKILL)
    wait(holder)
    with Lock(home).hold(patience=0):
        pass
    assert probes.command("remember", "After the crash") == 0


def test_writes_are_locked_without_fcntl_or_ctypes(tmp_path):
    home = tmp_path / "my 記憶"
    script = """if True:
        import sys
        sys.modules["fcntl"] = sys.modules["ctypes"] = None
        import exomemory
        with exomemory.Exomemory(sys.argv[1]) as store:
            for number in range(5):
                store.remember(f"{sys.argv[2]} wrote {number}", kind="knowledge", importance=5)
            assert store.recall(sys.argv[2])
    """
    writers = [subprocess.Popen([sys.executable, "-c", script, home, name]) for name in ("Ann", "Bob", "Cho")]
    assert {each.wait() for each in writers} == {0}
    assert len(texts(home)) == 15


@pytest.mark.skipif(os.name == "nt", reason="making a link takes a privilege there, and wine makes none")
@pytest.mark.parametrize("linked", ["", "semantic", KNOWLEDGE, "MEMORY.md"])
def test_symbolic_links_stay_links(home, tmp_path, linked):
    probes.command("remember", "First", "--kind", "knowledge")
    (home / linked).rename(tmp_path / "elsewhere")
    (home / linked).symlink_to(tmp_path / "elsewhere")
    with Exomemory(home) as store:
        store.forget(store.remember("Second", kind="knowledge").memory.id)
        store.undo()
        append(home / KNOWLEDGE, "\n## By hand\nThird\n")
        store.maintain()
    assert (home / linked).is_symlink()
    assert texts(home, archived=False) == ["First", "Second", "Third"]
    assert_sound(home)
