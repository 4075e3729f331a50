"""What the user does about what Claude is given: triggers of their own, and the mute."""

import json

import pytest

from exomemory import InputError, Trigger, cli
from tests.delivery.test_actions import bash, edit, run

NOTE = "---\nname: stash\ndescription: Stashes are shared\ntype: feedback\n---\n{}\n"


def command(capsys, *args):
    assert cli.main([*args, "--json"]) == 0
    return json.loads(capsys.readouterr().out)["memory"]


def test_command_line_adds_lists_and_removes_triggers(capsys):
    flags = ("--before-command", "make deploy", "--before-command", "git stash", "--before-edit", "*.lock")
    key = command(capsys, "remember", *flags, "Ask first.")["id"]
    assert edit("uv.lock").deny
    cli.main(["show", key])
    assert "command make deploy" in capsys.readouterr().out
    left = command(capsys, "triggers", key, "--remove", "command git stash", "--add", "rm -rf; unless /tmp")["triggers"]
    assert [each["command"] or each["path"] for each in left] == ["make deploy", "*.lock", "rm -rf"]
    assert cli.main(["triggers", key, "--remove", "command ls"]) == 2
    assert "it has “command make deploy”" in capsys.readouterr().err


def test_wide_trigger_is_refused_and_nothing_is_saved(m):
    with pytest.raises(InputError, match="nearly every command"):
        m.remember("Be careful.", triggers=[{"command": "*"}])
    assert m.list() == []


def test_known_note_gains_a_trigger_and_its_replacement_keeps_it(m):
    m.remember("No deploys on Friday.")
    again = m.remember("No deploys on Friday.", triggers=["make deploy"])
    assert (again.action, again.memory.triggers) == ("duplicate", (Trigger("make deploy"),))
    assert m.remember("No deploys after Thursday.", replaces=again.memory.id).memory.triggers == again.memory.triggers


def test_no_hook_volunteers_a_muted_memory_and_recall_finds_it(m, capsys):
    text = "Never run `git stash`: the worktrees share one stash list."
    key = m.remember(text, kind="preference", pin=True).memory.id

    def given(session):
        answers = [run(name, session_id=session) for name in ("session-start", "subagent-start")]
        answers += [run("user-prompt", prompt="do the worktrees share one stash list?", session_id=session * 2)]
        return [key in answer.text for answer in (*answers, bash("git stash", session_id=session))]

    assert command(capsys, "mute", key)["muted"]
    assert not any(given("a")) and m.recall("stash list")[0].memory.id == key
    assert not command(capsys, "unmute", key)["muted"]
    assert all(given("b"))


@pytest.mark.parametrize("new_text", ["Worktrees share stashes.\n\nIt bit us again in May.", "Commit instead."])
def test_mute_and_own_triggers_survive_an_edit_of_a_followed_note(m, tmp_path, new_text):
    (folder := tmp_path / "memory").mkdir()
    (folder / "stash.md").write_text(NOTE.format("Worktrees share stashes."))
    m.follow(folder)
    m.edit_triggers(m.mute(m.list()[0].id).id, add=["git stash"])
    (folder / "stash.md").write_text(NOTE.format(new_text))
    [edited] = m.list()
    assert (edited.text, edited.muted, edited.triggers) == (new_text, True, (Trigger("git stash"),))


def test_the_id_that_a_followed_note_had_before_its_edits_still_steers_it(m, tmp_path):
    (folder := tmp_path / "memory").mkdir()
    (folder / "stash.md").write_text(NOTE.format("Worktrees share stashes."))
    m.follow(folder)
    logged = m.list()[0].id
    for addition in ("It bit us in May.", "It bit us in May, and in June."):
        (folder / "stash.md").write_text(NOTE.format(f"Worktrees share stashes. {addition}"))
        assert m.list()[0].id != logged
    m.mute(logged)
    m.edit_triggers(logged, add=["git stash"])
    [latest] = m.list()
    assert (latest.muted, latest.triggers) == (True, (Trigger("git stash"),))


def test_a_rule_that_two_files_hold_stops_a_call_in_one_wording_and_is_muted_as_one(m, tmp_path):
    for name in ("team.md", "mine.md"):
        (tmp_path / name).write_text("- Never run `git stash`: worktrees share it\n")
        m.follow(tmp_path / name)
    keys = [memory.id for memory in m.list()]
    stop = bash("git stash", session_id="a").text
    assert stop.count("worktrees share it") == 1 and [key in stop for key in keys] == [True, True]
    m.mute(keys[1])
    assert not bash("git stash", session_id="b").text
    assert "worktrees share it" not in run("session-start", session_id="c").text
    m.unmute(keys[1])
    assert "worktrees share it" in run("session-start", session_id="d").text
