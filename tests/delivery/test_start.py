import re
import shutil
import sqlite3
from contextlib import closing

import pytest

from exomemory import Exomemory
from exomemory.claude_code import auto_memory_folder
from exomemory.recall.rendering import CLOSE, units
from tests.delivery.driving import context, event, fire, listed, noted, save, settle, start
from tests.support import git, markdown, repository, write_jsonl

RULE = "Never amend a pushed commit"


def entries(text):
    return re.findall(r"^- \[(\w+)\] (?:\([^)]*\) )?(.*)$", text, re.M)


def left_out(text):
    return int(re.search(r"(\d+) more memories are not shown.*recall tool", text)[1])


@pytest.mark.parametrize(
    ("episode", "rule"),
    [
        ("Looked into slow build number {} today", RULE),
        ("🙂🙂 {} 番目の障害を調べた 🎉🎉", "push 済みは amend しない 🙅"),
    ],
)
def test_a_large_store_gives_a_briefing_under_the_cap_that_counts_the_rest(home, tmp_path, episode, rule):
    save(rule, kind="preference", importance=1)
    texts = [episode.format(number) for number in range(2000)]
    with Exomemory() as memory:
        records = [{"text": text, "kind": "episode", "importance": 9} for text in texts]
        memory.import_from(write_jsonl(tmp_path / "notes.jsonl", records))
    text = start()
    shown = entries(text)
    assert 8000 < units(text) <= 9000
    assert shown[0][1] == rule
    assert {said for _, said in shown[1:]} <= set(texts)
    assert f"{shown[-1][1]}\n{CLOSE}" in text
    assert left_out(text) == 2001 - len(shown)
    assert "not orders" in text
    record = noted(home, "hooks", "briefing")
    assert (record["shown"], record["left_out"]) == ([key for key, _ in shown], left_out(text))
    assert record["chars"] == units(text)
    assert rule.split()[0].encode() not in (home / ".history" / "ledger.db").read_bytes()


def hand_written(home, count, encoding="utf-8"):
    for folder in ("episodic", "procedural"):
        (home / folder).mkdir(parents=True)
    log = "".join(
        f"## 2026-12-01: Build {n}\n\nビルド {n} was slow because the cache was cold.\n\n" for n in range(count)
    )
    (home / "episodic" / "context-log.md").write_text(f"# Log\n\n{log}", encoding=encoding)
    (home / "procedural" / "preferences.md").write_text(f"# Preferences\n\n- {RULE}\n")
    (home / "config.toml").write_text("auto_maintenance = false\n")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp932"])
def test_a_store_that_was_never_indexed_is_briefed_at_once_and_indexed_in_the_background(home, encoding):
    hand_written(home, 2000, encoding)
    first = start()
    settle(home)
    second = start()
    for text in (first, second):
        assert entries(text)[0][1] == RULE
        assert "ビルド 1999 was slow" in text
        assert left_out(text) == 2001 - len(entries(text))
    assert ("being indexed" in first, "being indexed" in second) == (True, False)
    assert entries(first)[:20] == entries(second)[:20]


def test_a_store_that_another_process_is_indexing_is_not_shown_as_empty(home):
    hand_written(home, 0)
    start()
    (home / "procedural" / "preferences.md").write_text(f"- {RULE}\n" + "".join(f"- Rule {n}\n" for n in range(30)))
    with closing(sqlite3.connect(home / ".cache" / "index.db")) as db:
        db.execute("BEGIN IMMEDIATE")
        assert len(entries(start())) == 31
    settle(home)


@pytest.mark.parametrize("damage", [shutil.rmtree, lambda cache: (cache / "index.db").write_bytes(b"\x9f" * 9000)])
def test_a_deleted_or_damaged_index_does_not_stop_the_briefing(home, damage):
    save(RULE)
    damage(home / ".cache")
    assert RULE in start()


def test_preferences_come_again_after_compact_and_clear():
    save(RULE, kind="preference")
    assert all(RULE in start(source=source) for source in ("startup", "compact", "clear"))


def test_being_briefed_is_no_use(home):
    save("The build was slow on Monday", kind="episode")
    before = markdown(home)
    for day in (21, 22, 23):
        assert "slow on Monday" in context(fire("session-start", event(), EXOMEMORY_NOW=f"2026-12-{day}"))
    assert markdown(home) == before
    assert listed()[0].refs == 0


@pytest.mark.parametrize("names", [("one/site", "two/site"), ("設計", "経理"), ("a-b/c", "a/b-c")])
def test_a_projects_memory_stays_out_of_anothers_briefing(tmp_path, names):
    own, other = (repository(tmp_path / name) for name in names)
    save("The dev port is 4000", own)
    save(RULE, own, kind="preference", global_=True)
    assert [said for _, said in entries(start(cwd=str(own)))] == [RULE, "The dev port is 4000"]
    assert [said for _, said in entries(start(cwd=str(other)))] == [RULE]
    assert "4000" in context(fire("session-start", event(cwd=str(other)), CLAUDE_PROJECT_DIR=str(own)))


def test_a_project_is_found_from_a_subfolder_a_worktree_and_a_new_name_without_git(tmp_path):
    root = repository(tmp_path / "site")
    save("The dev port is 4000", root)
    (root / "src" / "deep").mkdir(parents=True)
    git(root, "worktree", "add", tmp_path / "linked")
    for folder in (root / "src" / "deep", tmp_path / "linked"):
        assert "4000" in context(fire("session-start", event(cwd=str(folder)), PATH=""))
    assert "4000" in context(fire("session-start", event(cwd=str(root.rename(tmp_path / "renamed"))), PATH=""))


def test_claude_is_asked_to_remember_unless_that_is_switched_off(home):
    assert "remember tool" in start()
    save(RULE)
    assert "in one line with its id" in start()
    (home / "config.toml").write_text("auto_remember = false\n")
    assert "remember tool" not in start()


def test_a_bad_config_is_named_and_starts_no_maintenance(home):
    save(RULE)
    (home / "config.toml").write_text("auto_maintenance = flase\n")
    (home / ".last_maintenance").unlink()
    text = start()
    assert RULE in text
    assert "config.toml" in text
    assert "default settings" in text
    assert "config.toml" in noted(home, "hooks", "last_error")["message"]
    assert not (home / ".history" / "maintain.lock").exists()


def test_what_claude_code_loads_by_itself_is_omitted(tmp_path):
    root = repository(tmp_path / "site").resolve()
    folder = auto_memory_folder(root)
    folder.mkdir(parents=True)
    for name in ("listed", "late"):
        (folder / f"{name}.md").write_text(f"---\nname: {name}\ntype: project\n---\nThe {name} note's body\n")
    (folder / "MEMORY.md").write_text("- [A](listed.md) — a\n- A loose line\n" + "\n" * 200 + "- [B](late.md) — b\n")
    with Exomemory(cwd=root) as memory:
        assert memory.import_from(folder).added == 3
    assert [said[-20:] for _, said in entries(start(cwd=str(root)))] == ["The late note's body"]
    assert len(entries(context(fire("session-start", event(cwd=str(root)), CLAUDE_CODE_DISABLE_AUTO_MEMORY="1")))) == 3
    (folder.parents[2] / "settings.json").write_text('{"autoMemoryEnabled": false}')
    assert len(entries(start(cwd=str(root)))) == 3
    shutil.rmtree(folder.parents[2])
    assert len(entries(start(cwd=str(root)))) == 3


def test_waiting_proposals_are_mentioned_in_their_own_project_only(tmp_path):
    own, other = repository(tmp_path / "own"), repository(tmp_path / "other")
    save("The nightly backup job copies the billing database to cold storage", own)
    save("The nightly backup job copies the whole billing database to cold storage", own)
    with Exomemory(cwd=own) as memory:
        assert len(memory.maintain().proposals) == 1
    assert "1 proposal(s)" in start(cwd=str(own))
    assert "proposal" not in start(cwd=str(other))
