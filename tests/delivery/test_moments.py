"""Passages with prompts and failures, subagents, and resumed conversations."""

import io
import json
import os
import re
import time
from contextlib import closing
from datetime import date

import pytest

from exomemory import hooks
from exomemory.memory import Kind
from exomemory.recall.rendering import units
from exomemory.store.state import hooks as state
from exomemory.store.state.ledger import Ledger
from tests.delivery.driving import context, event, noted, save
from tests.support import markdown, memory

FILLER = "The team went through the backlog and moved several cards. " * 20
CURE = "When pg_restore stops with ERROR 42704 role reporting_ro does not exist, pass --no-owner."
ADVICE = "Thumbnails of portrait photos need the EXIF orientation applied before resizing."
NOTE = {"text": f"{FILLER}\n\n{CURE}\n\n{FILLER}\n\n{ADVICE}\n\n{FILLER}", "summary": "Lessons from staging"}
FAILURE = {
    "tool_name": "Bash",
    "tool_input": {"command": "pg_restore -d app nightly.dump"},
    "error": 'Exit code 1\npg_restore: ERROR 42704: role "reporting_ro" does not exist',
}
ASKED = "Apply the EXIF orientation to portrait thumbnails before resizing"
RULE = "Never amend a pushed commit"


@pytest.fixture
def hook(monkeypatch, capsys):
    """Fires a hook in this process, which is faster, and gives its context."""

    def fire(name, **fields):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(event(**fields).encode())))
        hooks._run(name)
        output = capsys.readouterr()
        assert not output.err
        return context(json.loads(output.out or "{}"))

    return fire


@pytest.fixture
def note(load):
    return load(*(f"Parcel {n} left the depot" for n in range(40)), NOTE)[-1]


def test_a_note_that_the_briefing_gave_as_a_line_comes_with_its_passage_once(hook, note):
    assert "Lessons from staging…" in hook("session-start")
    text = hook("user-prompt", prompt=ASKED)
    assert all(part in text for part in (note.id, "Lessons from staging", ADVICE))
    assert hook("user-prompt", prompt=ASKED) == ""


def test_three_long_notes_fit_in_2000_characters(hook, load):
    notes = [{"text": f"{FILLER}{ADVICE} Case {n} 🙂. {FILLER}", "summary": "A long summary " * 30} for n in range(4)]
    load(*(f"Parcel {n} left the depot" for n in range(60)), *notes)
    text = hook("user-prompt", prompt=ASKED)
    assert (text.count("\n- ["), text.count(ADVICE)) == (3, 3)
    assert units(text) <= 2000


def test_a_note_that_was_edited_comes_again(hook, note, m):
    hook("user-prompt", prompt=ASKED)
    m.edit(note.id, note.text.replace("before resizing.", "before resizing, with Pillow."))
    assert "with Pillow" in hook("user-prompt", prompt=ASKED)


def test_a_machine_made_prompt_gets_nothing(hook, note):
    assert hook("user-prompt", prompt=f"<task-notification>\n<summary>{ASKED}</summary></task-notification>") == ""


def test_a_failure_gets_its_cure_once_though_a_prompt_brought_another_passage(hook, note):
    assert CURE not in hook("user-prompt", prompt=ASKED)
    assert CURE in hook("tool-failure", **FAILURE)
    assert hook("tool-failure", **FAILURE) == ""
    assert CURE in hook("tool-failure", **FAILURE, agent_id="helper")


@pytest.mark.parametrize(
    "change",
    [
        {"is_interrupt": True},
        {"tool_name": "Read", "tool_input": {"file_path": "nightly.dump"}},
        {"tool_input": None},
        {"tool_input": {"command": "cat nope.txt"}, "error": "Exit code 1\ncat: nope.txt: No such file or directory"},
    ],
)
def test_other_failures_get_nothing(hook, note, change):
    assert hook("tool-failure", **FAILURE | change) == ""


def test_a_subagent_gets_only_what_is_pinned_and_the_preferences(hook, load):
    rules = [{"text": f"{FILLER}{n}", "summary": f"Rule {n}: {FILLER}", "kind": "preference"} for n in range(55)]
    *wanted, _ = load(*rules, {"text": "Deploy on Tuesdays", "pinned": True}, {"text": "Vital", "importance": 10})
    text = hook("subagent-start", agent_id="a1", agent_type="Explore")
    assert set(re.findall(r"^- \[(\w+)\]", text, re.M)) == {each.id for each in wanted}
    assert units(text) <= 4000
    assert hook("subagent-start", agent_id="a2", agent_type="exomemory:judge") == ""


def test_each_can_be_switched_off(hook, note, home):
    save(RULE, kind="preference")
    (home / "config.toml").write_text("failure_recall = false\n")
    assert (hook("tool-failure", **FAILURE), RULE in hook("subagent-start")) == ("", True)
    (home / "config.toml").write_text("subagent_briefing = false\n")
    assert (CURE in hook("tool-failure", **FAILURE), hook("subagent-start")) == (True, "")


@pytest.mark.parametrize(("setting", "least", "most"), [(2000, 1700, 2000), (50_000, 9000, 10_000)])
def test_the_size_of_the_briefing_is_a_setting(hook, load, home, setting, least, most):
    load(*(f"Parcel {n} left the depot" for n in range(200)))
    (home / "config.toml").write_text(f"briefing_chars = {setting}\n")
    assert least < units(hook("session-start")) <= most


def test_no_hook_shows_a_memory_that_has_ended(hook, load, monkeypatch):
    ending = NOTE | {"pinned": True, "expires": "2026-12-20"}
    key = load(*(f"Parcel {n} left the depot" for n in range(40)), ending)[-1].id
    for today, shown in (("2026-12-20", True), ("2026-12-21", False)):
        monkeypatch.setenv("EXOMEMORY_NOW", today)
        for name in ("session-start", "user-prompt", "tool-failure", "subagent-start"):
            assert (key in hook(name, session_id=name + today, prompt=ASKED, **FAILURE)) == shown


def test_a_resumed_conversation_is_told_only_what_changed(hook, load, m):
    kept, edited, forgotten = load(RULE, "The dev port is 4000", "CI runs on Node 20")
    hook("session-start")
    m.recall("amend pushed commit")
    assert hook("session-start", source="resume") == ""
    m.edit(edited.id, "The dev port is 4100")
    m.forget(forgotten.id)
    save("Staging is rebuilt nightly")
    text = hook("session-start", source="resume")
    assert all(part in text for part in ("4100", "rebuilt nightly", f"forgotten): {forgotten.id}."))
    assert kept.id not in text
    assert hook("session-start", source="resume") == ""
    assert RULE in hook("session-start", source="resume", session_id="never briefed")


def test_a_match_is_noted_for_an_episode_even_if_it_was_briefed_and_writes_no_markdown(hook, load, home):
    *_, episode, _ = load(*(f"Parcel {n} left" for n in range(40)), {"text": ADVICE, "kind": "episode"}, CURE)
    before = markdown(home)
    assert ADVICE in hook("session-start")
    assert noted(home, "matches", episode.id) is None
    assert hook("user-prompt", prompt=ASKED) == ""
    assert CURE in hook("tool-failure", **FAILURE, session_id="two")
    with closing(Ledger(home, [])) as ledger:
        assert state.Matches(ledger).items() == {episode.id: state.Match("2026-12-20")}
    assert markdown(home) == before


def test_only_the_latest_matches_are_kept(home, monkeypatch):
    monkeypatch.setattr(state, "_MATCHES", 3)
    with closing(Ledger(home, [])) as ledger:
        for day, key in enumerate("abcad", 1):
            state.Matches(ledger).note([memory(key, id=key, kind=Kind.EPISODE)], date(2026, 12, day))
        assert list(state.Matches(ledger).items()) == ["c", "a", "d"]


def test_a_fork_is_not_briefed_again_and_holds_what_its_parent_was_given(hook, note):
    assert note.id in hook("session-start", source="fork", session_id="of one that was never briefed")
    hook("session-start")
    assert ADVICE in hook("user-prompt", prompt=ASKED)
    assert hook("session-start", source="fork", session_id="fork") == ""
    assert hook("user-prompt", prompt=ASKED, session_id="fork") == ""
    assert CURE in hook("tool-failure", **FAILURE, session_id="fork")
    assert CURE in hook("tool-failure", **FAILURE)


def test_a_fork_of_an_older_conversation_is_told_what_has_changed_since_that(hook, note, tmp_path):
    for session, idle in (("oldest", 9000), ("older", 3600), ("latest", 0)):
        save(f"Saved before the {session} began")
        hook("session-start", session_id=session)
        (tmp_path / f"{session}.jsonl").touch()
        os.utime(tmp_path / f"{session}.jsonl", (time.time() - idle,) * 2)
    transcript = str(tmp_path / "fork.jsonl")
    text = hook("session-start", source="fork", transcript_path=transcript, seconds_since_last_response=3700)
    assert re.findall(r"Saved before the (\w+)", text) == ["latest"]
