"""A store in git, changed on two machines and merged with nothing but what `init` wrote."""

import re
import shutil
from pathlib import Path

import pytest

from exomemory import Exomemory, ExomemoryError
from tests.store.probes import KINDS, KNOWLEDGE, append, assert_sound, edit, memories, texts
from tests.support import git, markdown, write_jsonl

BLOCK = "```sh\nmake clean\nmake deps\nmake build\nmake test\n```"


class Machines:
    def __init__(self, folder):
        self.homes = folder / "laptop", folder / "desktop"
        self.a, self.b = map(Exomemory, self.homes)

    def share(self):
        self.a.init()
        git(self.homes[0], "init")
        self.commit(self.homes[0])
        git(self.homes[0], "clone", ".", self.homes[1])

    def commit(self, home):
        git(home, "add", "-A")
        git(home, "commit", "--allow-empty", "-m", f"Work on the {home.name}")

    def merge(self):
        """Each pulls the other's work, so that both orders of the two sides are tried."""
        for home in self.homes:
            self.commit(home)
        for home, other in (self.homes, self.homes[::-1]):
            git(home, "fetch", other, "main")
        for home in self.homes:
            git(home, "merge", "--no-edit", "FETCH_HEAD")

    def assert_both_hold(self, expected, describe=lambda memory: (memory.text, memory.status)):
        """At once, and also after a write to each file and the maintenance that tidies up."""
        for store in (self.a, self.b):
            assert sorted(map(describe, store.list(archived=True, all_projects=True))) == sorted(expected)
            assert store.warnings == []
            later = [store.remember(f"Later {kind}", kind=kind).memory.id for kind in KINDS]
            store.maintain()
            kept = [memory for memory in memories(store.home) if memory.id not in later]
            assert sorted(map(describe, kept)) == sorted(expected)
            assert (
                len(re.findall(rb"(?m)^(?:## |- ).*\n?<!-- refs", b"".join(markdown(store.home).values())))
                == len(kept) + 4
            )
            assert_sound(store.home)


@pytest.fixture
def machines(tmp_path):
    pair = Machines(tmp_path)
    yield pair
    pair.a.close()
    pair.b.close()


@pytest.mark.parametrize(
    "ours, theirs",
    [
        ("Staging is on port 5433", "本番は東京リージョン"),
        ("Rotate key 1\nAsk Mei first", "Renew cert 2\nAsk Mei first"),
        ("Release checklist\nTag version 1", "Release checklist\nSign build 2"),
        (f"Build service 1\n{BLOCK}\nThen deploy", f"Build worker 2\n{BLOCK}\nThen rest"),
        (f"Steps\n{BLOCK}\nhost 1\n{BLOCK}\nend 3", f"Steps\n{BLOCK}\nhost 2\n{BLOCK}\nend 4"),
    ],
    ids=["nothing", "last line", "heading", "a block", "heading and two blocks"],
)
@pytest.mark.parametrize("kind", ["decision", "preference"])
def test_entries_stay_whole_whatever_lines_they_share(machines, kind, ours, theirs):
    machines.share()
    expected = [machines.a.remember(ours, kind=kind).memory, machines.b.remember(theirs, kind=kind).memory]
    machines.merge()

    def describe(memory):
        return memory.id, memory.title, memory.date, memory.text

    machines.assert_both_hold(list(map(describe, expected)), describe)


@pytest.mark.parametrize("text", ["The cache was cleared", f"The build was redone\n{BLOCK}"])
@pytest.mark.parametrize("kind", ["episode", "knowledge", "preference"])
def test_note_saved_on_both_is_one_memory_unless_it_happened_twice(machines, monkeypatch, kind, text):
    machines.share()
    machines.a.remember(text, kind=kind)
    monkeypatch.setenv("EXOMEMORY_NOW", "2026-12-21")
    machines.b.remember(text, kind=kind)
    machines.merge()
    machines.assert_both_hold([(text, "active")] * (2 if kind == "episode" else 1))


def test_maintenance_on_both_archives_each_memory_once(machines, tmp_path):
    old = [f"Outage {number} was at rack {number}\n\nIt was fixed by noon" for number in range(3)]
    notes = [{"text": text, "kind": "episode", "date": "2026-03-01"} for text in old]
    notes.append({"text": "Restarting clears the queue", "kind": "episode", "date": "2026-12-01", "refs": 3})
    machines.a.import_from(write_jsonl(tmp_path / "notes.jsonl", notes))
    machines.share()
    machines.b.forget(machines.b.remember("Only on the desktop", kind="episode").memory.id)
    for store, text in ((machines.a, "Laptop day 7\n\nQuiet"), (machines.b, "Desktop night 8\n\nQuiet")):
        store.maintain()
        store.remember(text, kind="episode")
    machines.merge()
    machines.assert_both_hold(
        [(text, "expired") for text in old]
        + [("Restarting clears the queue", status) for status in ("active", "merged")]
        + [("Only on the desktop", "forgotten")]
        + [("Laptop day 7\n\nQuiet", "active"), ("Desktop night 8\n\nQuiet", "active")]
    )


@pytest.mark.parametrize("kind", ["knowledge", "preference"])
def test_one_entry_changed_on_both_is_one_memory(machines, monkeypatch, kind):
    saved = machines.a.remember("Lint before pushing\nand fix what it finds", kind=kind).memory
    machines.share()
    machines.a.pin(saved.id)
    monkeypatch.setenv("EXOMEMORY_NOW", "2026-12-22")
    machines.b.recall("lint before pushing")
    machines.merge()
    machines.assert_both_hold([(saved.id, saved.text, True)], lambda memory: (memory.id, memory.text, memory.pinned))


def test_recall_on_one_outweighs_expiry_on_the_other_but_not_forgetting(machines):
    used = machines.a.remember("Rack seven overheated\n\nFans were swapped", kind="episode", date="2026-03-01").memory
    dropped = machines.a.remember("Rack nine has fans\n\nThey are loud", kind="knowledge").memory
    machines.share()
    machines.a.maintain()
    machines.a.forget(dropped.id)
    new = machines.a.remember("Quiet week\n\nNothing broke", kind="knowledge").memory
    machines.b.recall("rack seven overheated")
    machines.b.recall("rack nine loud")
    machines.merge()
    machines.assert_both_hold([(used.text, "active"), (dropped.text, "forgotten"), (new.text, "active")])


@pytest.mark.parametrize("other_work", ["remember", "recall", "maintain"])
def test_shortened_entry_takes_in_no_line_of_its_original(machines, other_work):
    wordy = "\n".join(f"- Disk {n} of the storage rack failed its nightly check." for n in range(7)) + "\n- So it goes."
    machines.a.remember(wordy, kind="episode", date="2026-10-01")
    machines.share()
    machines.a.maintain()
    expected = [(memory.text, memory.status) for memory in machines.a.list(archived=True)]
    if other_work == "recall":
        machines.b.recall("storage rack nightly check")
    elif other_work == "maintain":
        machines.b.maintain()
    if other_work != "recall":
        expected.append((machines.b.remember("A quiet day", kind="episode").memory.text, "active"))
    machines.merge()
    machines.assert_both_hold(expected)


def test_restored_memory_stays_restored(machines):
    back, other = (machines.a.remember(text, kind="knowledge").memory for text in ("Comes back", "Goes away"))
    machines.a.forget(back.id)
    machines.share()
    machines.a.restore(back.id)
    machines.b.forget(other.id)
    machines.merge()
    machines.assert_both_hold([("Comes back", "active"), ("Goes away", "forgotten")])


def test_edit_of_the_last_entry_stays_apart_from_what_the_other_appends(machines):
    machines.a.remember("Heading\nOld last line", kind="knowledge")
    machines.share()
    edit(machines.a.home / KNOWLEDGE, "Old last line", "New last line")
    machines.b.remember("Appended", kind="knowledge")
    machines.merge()
    machines.assert_both_hold([("Heading\nNew last line", "active"), ("Appended", "active")])


def test_store_of_the_original_plugin_is_not_doubled(machines):
    shutil.copytree(Path(__file__).parents[1] / "frozen" / "original", machines.a.home)
    machines.share()
    count = len(memories(machines.a.home))
    for store, query in ((machines.a, "metric units"), (machines.b, "table prose")):
        assert store.recall(query)[0].memory.refs == 1
    machines.a.maintain()
    machines.b.remember("The greenhouse door sticks", kind="episode")
    machines.merge()
    for store in (machines.a, machines.b):
        found = store.list(archived=True)
        assert len([memory for memory in found if not memory.derived]) == count + 1
        assert len({(memory.text, memory.derived) for memory in found}) == len(found)


def test_stores_that_began_apart_can_be_joined(machines):
    for store in (machines.a, machines.b):
        store.remember(f"Noted on the {store.home.name}", kind="knowledge")
        store.forget(store.remember(f"Dropped from the {store.home.name}").memory.id)
        git(store.home, "init")
        machines.commit(store.home)
    git(machines.a.home, "pull", "--no-rebase", "--no-edit", "--allow-unrelated-histories", machines.b.home, "main")
    assert len(texts(machines.a.home)) == 4
    machines.a.maintain()
    assert_sound(machines.a.home)
    assert not any(name.startswith((".cache", ".history")) for name in git(machines.a.home, "ls-files").split())


def test_entries_woven_together_beyond_repair_are_reported(machines):
    machines.share()
    for store in (machines.a, machines.b):
        store.remember(f"Build on the {store.home.name}\n{BLOCK}", kind="knowledge")
    edit(machines.a.home / KNOWLEDGE, "\nBuild on the laptop", "\nEdited before the merge")
    machines.merge()
    said = "\n".join(memory.text for memory in machines.a.list())
    assert all(part in said for part in ("Edited before the merge", "Build on the desktop", BLOCK))
    assert f"{KNOWLEDGE}:6: a git merge wove" in machines.a.warnings[0].message


def test_conflict_markers_are_reported_and_never_stored(store, home):
    kept = store.remember("Before the conflict", kind="knowledge").memory
    append(home / KNOWLEDGE, "\n<<<<<<< HEAD\n## Ours\nPort 1\n=======\n## Theirs\nPort 2\n>>>>>>> origin/main\n")
    store.remember("After the conflict", kind="knowledge")
    assert sorted(m.text for m in store.list()) == ["After the conflict", "Before the conflict", "Port 1", "Port 2"]
    assert f"{KNOWLEDGE}:10: git conflict markers" in store.warnings[0].message
    store.maintain()
    assert not any("<<<<" in line for line in (home / "MEMORY.md").read_text().splitlines())
    with pytest.raises(ExomemoryError, match="resolve the git conflict"):
        store.forget(kept.id)
