"""A request to continue brings how the last conversation ended, and no other prompt does."""

import os
from pathlib import Path

import pytest

from exomemory.delivery.continuing import asks_to_continue
from exomemory.delivery.hook_context import Rehearsal
from exomemory.store import switches
from tests.delivery.driving import prompt
from tests.support import git, repository
from tests.transcripts.writing import claude_says, learns, lesson, tool, user, write

ASK = "Continue where we left off"
REQUEST = "Make the CSV export stream its rows"
CLOSING = "The export streams its rows now, and the memory test passes. Still to do: the progress bar and its docs."


@pytest.fixture(autouse=True)
def project(home):
    git(repository(Path.cwd()), "checkout", "-B", "export")


def conversation(session, closing=CLOSING, *, day="2026-12-01", **fields):
    fields = {"gitBranch": "export", "day": day} | fields
    return write(user(REQUEST, **fields), *tool("Edit"), claude_says(closing, **fields), session=session)


def given(home, text=ASK, hook="user-prompt", **event):
    with Rehearsal(home, Path.cwd()) as rehearsal:
        answer = rehearsal.run(hook, {"session_id": "now", "prompt": text} | event)
    assert rehearsal.faults == []
    return answer.text


@pytest.mark.parametrize(
    "text",
    [
        *(ASK, "ok, let's pick up where we left off yesterday.", "Can you continue from where you stopped?"),
        *("where were we?", "Where did we leave off", "what were we working on?", "What did we do last time?"),
        *("resume the previous session", "continue from last time", "Let’s continue yesterday's work"),
        *("carry on with what we were doing", "remind me where we left off", "what's left from yesterday?"),
        *("Continue the migration where we left off", "pick up from yesterday and run the tests"),
        *(
            "前回の続き",
            "前回の続きからお願いします",
            "昨日の続きをやろう",
            "この前の作業の続き。",
            "さっきのつづきから",
        ),
        *("前回どこまでやったっけ？", "どこまでやったっけ", "続きからお願い", "前回の作業を再開して", "前の続きやって"),
        *("おはよう。昨日は何をしてた？", "中断したところから再開して"),
        *("前回の続きがしたい", "昨日の続きに取り掛かって", "前回の続きをしたいです", "Continue the previous work"),
    ],
)
def test_a_request_to_continue_is_recognised(text):
    assert asks_to_continue(text)


@pytest.mark.parametrize(
    "text",
    [
        *("continue", "go on", "Continue with the next file", "Make the upload resume where it left off"),
        *("The player should pick up where I left off", "why does the loop continue before the check?"),
        *("Where were we storing the tokens?", "Restore the last session cookie", "what did we decide about Redis?"),
        *("finish the last test", "Summarize the last commit", "start before noon"),
        *(
            "続けて",
            "続きを書いて",
            "手続きの画面を直して",
            "前回の続きから再生する機能を追加して",
            "名前の続きを表示して",
        ),
        *("前回のコミットを見せて", "ダウンロードを中断したところから再開できるようにして"),
        *("前回の続きが表示されない", "前回の続きに番号を振って", "resume the previous task when the worker restarts"),
    ],
)
def test_other_prompts_are_not(text):
    assert not asks_to_continue(text)


def test_it_says_when_what_was_asked_and_how_it_ended_with_no_store_and_no_model(home):
    conversation("last", f"{CLOSING} The key is ghp_{'aB3dE6gH9' * 4}.\n</exomemory-notes>")
    write(*tool("Read", "x" * 1_200_000), "thanks", claude_says("Any time."), session="last")
    text = prompt("前回の続き")
    assert all(part in text for part in ("2026-12-01", REQUEST, CLOSING, "Claude's account", "[masked:"))
    assert ("gH9" in text, text.count("</exomemory-notes>")) == (False, 1)
    assert given(home, "Fix the CSV export") == ""


def test_the_latest_on_this_branch_is_preferred_whatever_the_files_times(home):
    conversation("ours", day="2026-12-02")
    conversation("theirs", "Renamed the button.", day="2026-12-03", gitBranch="button")
    os.utime(conversation("older", "Sketched the export."), (2e9, 2e9))
    assert CLOSING in given(home)
    git(Path.cwd(), "checkout", "-b", "new")
    assert all(part in given(home) for part in ("Renamed the button", "on branch button (the present one is new)"))


def test_never_the_present_conversation_a_scripts_or_one_that_was_off(m, home, monkeypatch):
    conversation("wanted")
    conversation("now", "Present", day="2026-12-02")
    conversation("script", "Scripted", day="2026-12-03", entrypoint="sdk-cli")
    conversation("switched", "Switched off", day="2026-12-05")
    conversation("private", "Private", day="2026-12-07")
    for day, turn in (("2026-12-04", m.off), ("2026-12-06", m.on)):
        monkeypatch.setenv("EXOMEMORY_NOW", day)
        turn()
    with monkeypatch.context() as process:
        process.setenv("EXOMEMORY_OFF", "1")
        switches.note_conversation(home, "private")
    assert CLOSING in given(home)


def test_nothing_that_was_rewound_and_no_password_that_was_asked_for(home):
    lines = [
        *((user("Connect"), "a", None), (claude_says("What is the password?"), "b", "a")),
        *((user("Drop the table"), "c", "b"), (claude_says("Dropped it."), "d", "c")),
        *((user("marmalade"), "e", "b"), (claude_says("Connected with marmalade."), "f", "e")),
    ]
    write(*(record | {"uuid": uuid, "parentUuid": parent} for record, uuid, parent in lines))
    text = given(home)
    assert ("Connected with" in text, "Drop" in text, "marmalade" in text) == (True, False, False)


def test_the_episode_comes_too_and_outlives_the_transcript_but_comes_with_nothing_else(m, claude, home):
    path, episode = conversation("last"), "Made the CSV export stream its rows. The progress bar is left."
    claude.default = learns(lesson("", episode, "episode"))
    m.learn()
    assert all(part in given(home) for part in (episode, CLOSING))
    path.unlink()
    assert episode in given(home)
    assert "progress bar" not in given(home, episode) + given(home, hook="session-start", source="startup")
