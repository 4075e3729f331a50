"""What becomes of a memory that two machines changed."""

import itertools
import shutil
from pathlib import Path

import pytest

from benchmarks.sync import Simulation
from exomemory import config
from exomemory.changes import Change, Op
from exomemory.memory import JudgedBy
from exomemory.workspace import Workspace
from tests.store.probes import KNOWLEDGE, PREFERENCES, append, edit, holding, memories, texts


def judge(store, memory, **fields):
    with Workspace(store.home).once() as work:
        work.store.commit("maintain", [Change.update(Op.RECLASSIFY, memory, "judged", JudgedBy.CLAUDE, **fields)])


def test_random_work_on_two_clones_merges_as_the_model_says(tmp_path):
    merges = list(itertools.islice(Simulation(tmp_path, seed=101).merges(), 10))
    assert [merge.faults for merge in merges] == [[]] * 10
    assert sum(merge.shared for merge in merges) > 2


@pytest.mark.parametrize("kind, file", [("knowledge", KNOWLEDGE), ("preference", PREFERENCES)])
def test_edit_meets_recall_pin_and_a_neighbour_in_one_memory(pair, kind, file):
    saved = pair.a.remember("Staging is on port 5433", kind=kind).memory
    pair.share()
    pair.a.edit(saved.id, "Staging is on port 6000")
    edit(pair.a.home / file, "| by:", "| owner: Mei | by:")
    pair.b.recall("staging port")
    pair.b.pin(saved.id)
    pair.b.remember("本番は東京", kind=kind)
    edit(pair.b.home / file, "| by:", "| ticket: 7 | by:")
    append(pair.b.home / file, "\n<!--\n- look at this again\n-->\n" * (kind == "preference"))
    result = pair.merge()
    assert (result.updated, result.conflicts) == ([saved.id], [])
    assert [(m.text, m.refs, m.pinned) for m in pair.a.list()] == [
        ("Staging is on port 6000", 1, True),
        ("本番は東京", 0, False),
    ]
    written = (pair.a.home / file).read_text()
    assert "owner: Mei" in written and "ticket: 7" in written
    assert ("<!--\n- look at this again\n-->" in written) == (kind == "preference")


def test_both_wordings_are_kept_and_the_user_is_told(pair):
    saved = pair.a.remember("Port 1", kind="knowledge").memory
    pair.share()
    pair.a.edit(saved.id, "Port 2")
    pair.b.edit(saved.id, "Port 3")
    (conflict,) = pair.merge().conflicts
    assert [pair.a.show(key).text for key in conflict.ids] == ["Port 2", "Port 3"]
    assert pair.b.warnings == [] and all(key in conflict.message for key in conflict.ids)


def test_typed_bullet_is_followed_through_an_edit_and_keeps_its_own_label(pair):
    pair.a.init()
    append(pair.a.home / PREFERENCES, "\n- Indent with 2 spaces\n")
    pair.share()
    edit(pair.a.home / PREFERENCES, "with 2", "with 4")
    append(pair.a.home / PREFERENCES, "\n【禁止事項】\n- Force push\n")
    pair.a.maintain()
    pair.b.pin(pair.b.list()[0].id)
    append(pair.b.home / PREFERENCES, "- Write tests\n")
    pair.merge()
    found = {memory.content: memory.pinned for memory in pair.a.list()}
    assert found == {"Indent with 4 spaces": True, "【禁止事項】\nForce push": False, "Write tests": False}


def test_erased_and_undone_memories_stay_gone_and_an_erased_one_leaves_no_trace(pair):
    erased = pair.a.remember("The vault is behind the painting", kind="knowledge").memory
    undone = pair.a.remember("Saved by mistake", kind="preference").memory
    pair.share()
    pair.a.undo()
    pair.a.erase(erased.id)
    pair.b.recall("vault painting")
    pair.b.pin(undone.id)
    pair.b.remember("Stays", kind="preference")
    assert sorted(pair.merge().removed) == sorted([erased.id, undone.id])
    assert texts(pair.a.home) == ["Stays"]
    assert holding(pair.b.home, "behind the painting") == []


def test_new_wording_of_an_erased_memory_is_neither_active_nor_lost(pair):
    saved = pair.a.remember("Port 1", kind="knowledge").memory
    pair.share()
    pair.a.erase(saved.id)
    pair.b.edit(saved.id, "Port 2")
    assert [conflict.ids for conflict in pair.merge().conflicts] == [(saved.id,)]
    assert [(memory.text, memory.status) for memory in memories(pair.a.home)] == [("Port 2", "forgotten")]


def test_edit_outweighs_a_replacement_that_did_not_see_it(pair):
    saved = pair.a.remember("CI runs on Node 20", kind="knowledge").memory
    pair.share()
    pair.a.remember("CI runs on Node 22", kind="knowledge", replaces=saved.id)
    pair.b.edit(saved.id, "CI runs on Node 20, and on Deno")
    assert "stays active" in pair.merge().conflicts[0].message
    assert texts(pair.a.home, archived=False) == ["CI runs on Node 20, and on Deno", "CI runs on Node 22"]


def test_labels_merge_one_by_one_and_a_summary_stays_with_its_text(pair, tmp_path):
    kept, reworded = (pair.a.remember(f"Staging {n} is on port 5433", kind="knowledge").memory for n in "AB")
    pair.share()
    for memory in (kept, reworded):
        judge(pair.a, memory, summary="Port 5433", cues=("reach staging",), kind=memory.kind.DECISION, tags=("db",))
    judge(pair.b, kept, expires=kept.date, quote="it is 5433", origin=kept.origin.LEARNED, tags=("ops",))
    pair.b.edit(reworded.id, "Staging B is on port 6000")
    pair.merge()
    first, second = pair.a.list()
    assert (first.summary, first.cues, first.kind, first.tags) == (
        "Port 5433",
        ("reach staging",),
        "decision",
        ("db", "ops"),
    )
    assert (first.expires, first.quote, first.origin) == (kept.date, "it is 5433", "learned")
    assert (second.summary, second.cues, second.kind) == ("Staging B is on port 6000", (), "decision")


def test_what_people_write_in_the_table_of_contents_and_their_line_ends_survive(pair):
    saved = pair.a.remember("Port 1", kind="knowledge").memory
    pair.share()
    edit(pair.a.home / "MEMORY.md", " <!-- id:", " — ask Mei first <!-- id:")
    append(pair.b.home / "MEMORY.md", "\nSee the wiki as well.\n")
    pair.b.pin(saved.id)
    pair.a.remember("Port 2", kind="knowledge")
    path = pair.b.home / KNOWLEDGE
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    pair.merge()
    assert all(said in (pair.a.home / "MEMORY.md").read_text() for said in ("ask Mei first", "See the wiki as well."))
    assert path.read_bytes().count(b"\n") == path.read_bytes().count(b"\r\n")


def test_store_of_the_original_plugin_is_not_doubled(pair):
    for store in (pair.a, pair.b):
        shutil.copytree(Path(__file__).parents[1] / "store/frozen/original", store.home)
    before = {memory.id: (memory.content, memory.summary, memory.tags) for memory in pair.a.list(archived=True)}
    pair.a.recall("metric units")
    pair.b.recall("table prose")
    pair.share()
    pair.a.sync()
    after = pair.a.list(archived=True)
    assert {memory.id: (memory.content, memory.summary, memory.tags) for memory in after} == before


def test_settings_and_other_files_travel(pair):
    pair.share()
    for store, name, setting in ((pair.a, "a.txt", "episode_days"), (pair.b, "b.txt", "other")):
        (store.home / name).write_text(name)
        (store.home / "photo.png").write_bytes(b"\0" + name.encode())
        (store.home / "switches").mkdir()
        (store.home / "switches" / "one.txt").write_text(f"{'off' if store is pair.a else 'on'}\nshop\n")
        append(store.home / "config.toml", f"# {setting}\n")
    (conflict,) = pair.merge().conflicts
    assert conflict.message.startswith("photo.png was changed on both")
    assert (pair.a.home / "b.txt").exists() and (pair.b.home / "a.txt").exists()
    assert (pair.b.home / "switches" / "one.txt").read_text() == "off\nshop\n"
    assert (pair.a.home / "config.toml").read_text().endswith("# episode_days\n# other\n")


def test_mute_and_triggers_merge_and_local_files_stay(pair):
    saved = pair.a.remember("Never force push", kind="knowledge").memory
    pair.share()
    config.save_local(pair.a.home, picks=False)
    pair.a.mute(saved.id)
    edit(pair.a.home / KNOWLEDGE, "| by:", "| triggers: command git push --force | by:")
    edit(pair.b.home / KNOWLEDGE, "| by:", "| triggers: command git push -f | by:")
    pair.merge()
    (merged,) = pair.b.list()
    assert (merged.muted, {each.command for each in merged.triggers}) == (True, {"git push --force", "git push -f"})
    assert config.load(pair.b.home).picks


def test_a_followed_episode_that_each_machine_dated_by_its_own_file_is_one_memory(pair):
    pair.share()
    for store, day in ((pair.a, "2026-12-05"), (pair.b, "2026-12-02")):
        entry = f"\n## {day}: Outage\n<!-- refs: 0 | id: abc123 | origin: followed -->\nThe disk filled\n"
        append(store.home / "episodic/context-log.md", entry)
    assert pair.merge().conflicts == []
    assert [str(memory.date) for memory in pair.a.list()] == ["2026-12-02"]


def test_a_bullet_keeps_its_written_id_when_the_other_machine_rewords_it_by_hand(pair):
    pair.a.init()
    append(pair.a.home / PREFERENCES, "- Staging listens on port 1\n")
    pair.share()
    first = pair.b.recall("staging port")[0].memory.id
    pair.b.sync()
    edit(pair.a.home / PREFERENCES, "port 1", "port 2")
    pair.b.pin(first)
    pair.merge()
    assert [(each.id, each.text, each.pinned) for each in pair.a.list()] == [(first, "Staging listens on port 2", True)]


def test_a_line_that_two_copies_spaced_differently_is_not_doubled(pair):
    pair.a.remember("Use tabs", kind="preference")
    shutil.copytree(pair.a.home, pair.b.home)
    for store, space in ((pair.a, "\n"), (pair.b, "\n\n")):
        append(store.home / PREFERENCES, f"{space}<!-- look at this again -->\n")
    pair.share()
    assert (pair.b.home / PREFERENCES).read_text().count("look at this again") == 1


def test_a_reworded_bullet_is_told_from_a_new_one_that_looks_as_alike(pair):
    pair.a.init()
    append(pair.a.home / PREFERENCES, "- Host h12 listens on 8034\n")
    pair.share()
    edit(pair.a.home / PREFERENCES, "8034", "9567")
    append(pair.a.home / PREFERENCES, "- Host h13 listens on 8035\n")
    pair.b.pin(pair.b.list()[0].id)
    pair.merge()
    assert [each.text for each in pair.a.list() if each.pinned] == ["Host h12 listens on 9567"]
