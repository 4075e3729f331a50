"""Triggers: a command or an edit is stopped once, and a read is given the note."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from exomemory import Exomemory
from exomemory.delivery import precheck
from exomemory.delivery.hook_context import HookContext
from exomemory.delivery.moments import HOOKS, Answer
from exomemory.store import delivery_log, layout
from tests.delivery.driving import COMMAND, event, fire, settle

STASH = {"text": "Stashes are shared between worktrees.", "triggers": [{"command": "git stash"}]}
SQL = {"text": "Merged migrations are frozen.", "triggers": [{"path": "db/**/*.sql"}]}
DROP = {"text": "Dropping needs a backup.", "triggers": [{"path": "*.sql", "contains": "drop table"}]}
HOOK_SH = Path(__file__).parents[2] / "plugin/hook.sh"


@pytest.fixture(autouse=True)
def settled_at_once(monkeypatch):
    monkeypatch.setattr(layout, "CLOCK_TICK_NS", 0)


def run(name, **fields):
    """As the door runs a hook, precheck included, but in this process."""
    payload = json.loads(event(**fields))
    if HOOKS[name].precheck and not precheck.may_have_notes(payload):
        return Answer()
    with HookContext(name, payload) as hook:
        return hook.answer()


def bash(command, **fields):
    return run("pre-tool", tool_name="Bash", tool_input={"command": command}, **fields)


def edit(path, new="x", **fields):
    given = {"file_path": os.path.abspath(path), "old_string": "drop table", "new_string": new}
    return run("pre-tool", tool_name="Edit", tool_input=given, **fields)


def read(path):
    return run("file-read", tool_name="Read", tool_input={"file_path": os.path.abspath(path)})


def repository(folder):
    (folder / ".git").mkdir(parents=True)
    return folder


def test_call_is_stopped_with_the_note_and_then_goes_through(load, m, home):
    [note] = load(STASH)
    call = event(tool_name="Bash", tool_input={"command": "cd 表 && git stash"})
    output = fire("pre-tool", call)
    said = output["hookSpecificOutput"]
    assert (said["hookEventName"], said["permissionDecision"]) == ("PreToolUse", "deny")
    assert all(part in said["permissionDecisionReason"] for part in (note.id, note.text, "repeat it"))
    assert note.id in output["systemMessage"] and "\n" not in output["systemMessage"]
    assert fire("pre-tool", call) == {}
    [logged] = delivery_log.read(home, note.date)
    assert (logged.moment, logged.ids, logged.about) == ("action", [note.id], "cd 表 && git stash")
    assert m.show(note.id).refs == 0


def test_note_stops_again_after_compaction_and_in_each_subagent(load):
    load(STASH)
    assert not bash("git status").text
    for where in ({}, {"agent_id": "a"}, {"agent_id": "b"}, {"session_id": "two"}):
        assert [bash(line, **where).deny for line in ("git stash", "git stash pop")] == [True, False]
    run("session-start", source="resume")
    assert not bash("git stash").deny
    run("session-start", source="compact")
    assert bash("git stash").deny


def test_stops_are_capped(load):
    load(*({"text": f"Mind tool {n}.", "triggers": [{"command": f"tool{n}"}]} for n in range(15)))
    assert sum(bash(f"tool{n}").deny for n in range(15)) == precheck.MOST_STOPS


def test_many_long_notes_make_one_stop_that_names_each(load):
    filler = "Some history of the project. " * 90
    texts = (f"Note {n}. {filler}So git stash loses work {n}. {filler}" for n in range(8))
    notes = load(*(STASH | {"text": text} for text in texts))
    answer = bash("git stash")
    assert all(note.id in answer.text for note in notes) and "git stash loses work 0" in answer.text
    assert len(answer.text) < 6000 and not bash("git stash").deny


def test_of_parallel_calls_only_one_is_stopped(load):
    load(STASH)
    hooks = [subprocess.Popen([*COMMAND, "pre-tool"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) for _ in range(4)]
    for hook in hooks:
        hook.stdin.write(event(tool_name="Bash", tool_input={"command": "git stash"}).encode())
        hook.stdin.close()
    outputs = []
    for hook in hooks:
        with hook:
            outputs.append(hook.stdout.read())
    assert sum(b"deny" in output for output in outputs) == 1


@pytest.mark.parametrize(
    ("tool", "given"),
    [
        ("Write", {"file_path": "a.sql", "content": "DROP TABLE a"}),
        ("Edit", {"file_path": "a.sql", "new_string": "DROP TABLE a"}),
        ("MultiEdit", {"file_path": "a.sql", "edits": [{"new_string": "x"}, {"new_string": "DROP TABLE a"}]}),
        ("NotebookEdit", {"notebook_path": "a.sql", "new_source": "DROP TABLE a"}),
        ("PowerShell", {"command": "Git Stash"}),
    ],
)
def test_each_tool_is_covered(load, tool, given):
    load(DROP, STASH)
    assert not edit("a.sql").deny
    assert run("pre-tool", tool_name=tool, tool_input=given).deny


def test_read_gives_the_note_and_then_only_contains_stops_an_edit(load):
    frozen, drop, _ = load(SQL, DROP, {"text": "No logging.", "triggers": [{"path": "*", "contains": "console.log"}]})
    assert not read("a.py").text
    answer = read("db/a.sql")
    assert (set(answer.ids), answer.deny) == ({frozen.id, drop.id}, False)
    assert not read("db/b.sql").text and not edit("db/a.sql").text
    assert edit("db/a.sql", "drop table a").ids == (drop.id,)


def test_read_gives_only_the_gist_of_a_note_that_waits_for_a_text(load):
    load(DROP | {"text": "Some history of the schema. " * 50 + "So drop table needs a backup."})
    assert len(read("a.sql").text) < 800 < len(edit("a.sql", "drop table a").text)


def test_read_is_silent_where_many_notes_wait_for_a_text_in_such_files(load):
    load(*({"text": f"Trap {n}.", "triggers": [{"path": "*.py", "contains": f"trap{n}("}]} for n in range(3)))
    assert not read("a.py").text and edit("a.py", "trap1()").deny


def test_path_is_taken_from_the_top_of_the_repository_or_worktree(load, tmp_path):
    load(SQL)
    root = repository(tmp_path / "app")
    (tree := root / ".claude/worktrees/fix").mkdir(parents=True)
    (tree / ".git").write_text(f"gitdir: {root}/.git/worktrees/fix\n")
    (link := tmp_path / "link").symlink_to(root)
    for path, stopped in ((root, True), (tree, True), (link, True), (root / "sub", False), (tmp_path / "other", False)):
        assert edit(path / "db/a.sql", cwd=str(root / "sub"), session_id=str(path)).deny is stopped


def test_only_memories_that_hold_here_and_now_speak(load, tmp_path):
    barred = ({"muted": True}, {"status": "forgotten"}, {"expires": "2026-01-01"}, {"project": "example.com/other"})
    load(*(STASH | fields | {"text": f"Reason {n}."} for n, fields in enumerate(barred)))
    assert not bash("git stash").text


def test_switching_off_and_on_is_seen(load, tmp_path, monkeypatch):
    load(STASH)
    monkeypatch.chdir(repository(tmp_path / "app"))
    assert not bash("ls").text
    with Exomemory() as memory:
        memory.off()
        assert not bash("git stash").text
        assert not precheck.may_have_notes(json.loads(event(tool_name="Bash", tool_input={"command": "git stash"})))
        memory.on()
    with monkeypatch.context() as patch:
        patch.setenv("EXOMEMORY_OFF", "yes")
        assert not bash("git stash").text
    assert bash("git stash").deny


def test_typed_prohibition_and_typed_trigger_are_seen_at_once(m, home):
    m.init()
    assert not bash("git clean -fd").text
    with (home / "procedural/preferences.md").open("a") as file:
        file.write("\n- `git clean` は禁止\n- Ask before a deploy <!-- id: a1 | triggers: make deploy -->\n")
    assert bash("git clean -fd").deny and bash("make deploy").deny


def test_obvious_trigger_is_listed_and_follows_the_text(m):
    saved = m.remember("Never run `git stash`.").memory
    assert [trigger["command"] for trigger in saved.to_json()["triggers"]] == ["git stash"]
    m.edit(saved.id, "Never run `git clean`.")
    assert (bash("git stash").deny, bash("git clean").deny) == (False, True)


def test_followed_rule_speaks_for_its_paths_and_its_change_is_seen(m, home, tmp_path):
    rule = tmp_path / "rules/api.md"
    rule.parent.mkdir()
    rule.write_text('---\npaths:\n  - "src/api/**/*.{ts,tsx}"\n---\n- Validate every request body with zod.\n')
    m.follow(rule.parent)
    assert not read("src/web/a.ts").text and "zod" in read("src/api/a.ts").text
    rule.write_text("- Never run `npm publish`.\n")
    assert not edit("src/api/a.ts", session_id="two").text
    settle(home)
    assert bash("npm publish").deny


@pytest.mark.parametrize("damage", [b"", b"\xff\x00", b"[]", b'{"stamps": {}, "root": "/", "rows": [3]}'])
def test_damaged_cache_is_made_again(load, home, damage):
    load(STASH)
    bash("ls")
    [cached] = (home / precheck.FOLDER).glob("*.json")
    cached.write_bytes(damage)
    assert bash("git stash").deny


def test_call_goes_ahead_if_the_stop_cannot_be_noted_or_the_event_is_bad(load, home):
    load(STASH)
    (home / precheck.FOLDER).write_text("in the way")
    for stdin in (event(tool_name="Bash", tool_input={"command": "git stash"}), '{"tool_input": [', b"\xff"):
        assert fire("pre-tool", stdin) == {}


def test_routine_and_repeated_calls_import_nothing_slow(load):
    load(STASH)
    bash("git stash")
    for command in ("git status", "git stash"):
        stdin = event(tool_name="Bash", tool_input={"command": command})
        program = "from exomemory import hooks; import sys; hooks.main(['pre-tool']); print(*sys.modules)"
        done = subprocess.run([sys.executable, "-c", program], input=stdin, capture_output=True, text=True, check=True)
        assert "exomemory.delivery.precheck" in done.stdout
        assert {"re", "json", "typing", "sqlite3", "pathlib"}.isdisjoint(done.stdout.split())


def test_no_python_is_started_while_there_is_no_trigger(m, home, tmp_path):
    python = tmp_path / "python"
    python.write_text("#!/bin/sh\necho started\n")
    python.chmod(0o755)

    def starts():
        env = os.environ | {"EXOMEMORY_PYTHON": str(python)}
        return bool(subprocess.run(["sh", HOOK_SH, "pre-tool"], input=b"{}", capture_output=True, env=env).stdout)

    assert not starts()
    saved = m.remember("The dev port is 4000.").memory
    assert not starts()
    m.edit(saved.id, "Never run `git stash`.")
    assert starts()
    m.forget(saved.id)
    (notes := tmp_path / "notes.md").write_text("- Deploys are on Tuesday.\n")
    m.follow(notes)
    assert not starts()
    for typed in (notes, home / "procedural/preferences.md"):
        os.utime(typed, (time.time() + 5,) * 2)
        assert starts()
        os.utime(typed, (0, 0))
