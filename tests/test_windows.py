"""What goes wrong on a Japanese Windows. `.ci/wine` runs these there; those that need nothing of it run everywhere."""

import json
import os
import shutil
import subprocess
import sys
import threading

import pytest

from tests.store.probes import KNOWLEDGE, assert_sound, texts
from tests.support import ROOT

NOTE = '請求書の "締め日" は表示どおり毎月25日 🙂'
wheels = pytest.mark.skipif("WINDOWS_WHEELS" not in os.environ, reason="needs the wheels that .ci/wine downloads")


def run(*args, event=None, **env):
    done = subprocess.run(
        [sys.executable, *map(str, args)], input=json.dumps(event).encode(), capture_output=True, env=os.environ | env
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.decode("utf-8")


def hook(name, **fields):
    event = {"session_id": "one", "cwd": os.getcwd(), **fields}
    return json.loads(run("-m", "exomemory", "hook", name, event=event))["hookSpecificOutput"]


@pytest.mark.parametrize("closes", [True, False], ids=["for a moment", "throughout"])
def test_a_note_is_saved_while_a_reader_has_its_file_open(m, home, closes):
    first = m.remember("First", kind="knowledge").memory
    with open(home / KNOWLEDGE, "rb") as notes, open(home / "MEMORY.md", "rb"):
        if closes:
            threading.Timer(0.2, notes.close).start()
        m.remember("Second", kind="knowledge")
        m.forget(first.id)
    assert texts(home, archived=False) == ["Second"]
    assert_sound(home)
    m.remember("Third", kind="knowledge")
    assert not list(home.rglob("*.staged"))


def test_piped_output_is_utf8_with_no_escapes():
    assert NOTE.replace('"', '\\"') in run("-m", "exomemory", "remember", NOTE, "--json", PYTHONIOENCODING="cp932")
    assert NOTE in run("-m", "exomemory", "recall", "締め日")


def test_the_hooks_give_japanese_notes_and_stop_a_command(m):
    m.remember(NOTE, kind="knowledge", importance=8)
    rule = m.remember("`git stash` は実行しないこと", kind="preference", pin=True).memory
    assert NOTE in hook("session-start", source="startup")["additionalContext"]
    assert NOTE in hook("user-prompt", session_id="two", prompt="請求書の締め日はいつ？")["additionalContext"]
    stop = hook("pre-tool", tool_name="PowerShell", tool_input={"command": "git stash"})
    assert (stop["permissionDecision"], rule.id in stop["permissionDecisionReason"]) == ("deny", True)


@pytest.fixture
def launcher(tmp_path):
    """Runs the launcher of a plugin that lies, with its data and its Python, in a Japanese user's folder."""
    user = tmp_path / "山田 表示"
    for name in ("plugin", ".claude-plugin", "exomemory", "prompts"):
        shutil.copytree(ROOT / name, user / "plugin" / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, user / "plugin")
    run("-m", "venv", "--without-pip", user / "python")
    path = os.pathsep.join([str(user / "python" / "Scripts"), os.environ["PATH"]])
    env = {"CLAUDE_PLUGIN_DATA": str(user / "data"), "PIP_NO_INDEX": "1", "PATH": path}
    return lambda *args, **more: run("-E", user / "plugin/plugin/launcher.py", *args, event={}, **env | more)


@wheels
def test_the_plugin_installs_in_a_japanese_folder_and_names_the_missing_python3(launcher):
    launcher("install", PIP_FIND_LINKS=os.environ["WINDOWS_WHEELS"])
    said = json.loads(launcher("hook", "session-start"))
    assert "No memories are saved yet" in said["hookSpecificOutput"]["additionalContext"]
    assert "EXOMEMORY_LAUNCHER" in said["systemMessage"]


@wheels
def test_a_failed_install_gives_its_reason_in_readable_japanese(launcher, tmp_path):
    launcher("install", PIP_CONSTRAINT=str(tmp_path / "無い表.txt"))
    assert "無い表.txt" in json.loads(launcher("hook", "session-start"))["systemMessage"]
