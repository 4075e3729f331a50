"""The commands that the report gives to copy, pasted into a real shell."""

import os
import subprocess

import pytest

from exomemory import Exomemory
from tests.support import write_jsonl

pytestmark = pytest.mark.browser


def paste(page, verb, within=".detail"):
    """Copy a command with its button, and run it in a terminal that knows nothing of the store."""
    line = page.locator(f"{within} .command", has=page.locator(f"small:text-is('{verb}')")).first
    line.locator("button").click()
    line.locator("text=Copied").wait_for()
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied == line.locator("code").inner_text()
    terminal = {name: value for name, value in os.environ.items() if name != "EXOMEMORY_HOME"}
    terminal["VISUAL"] = "sed -i s/80/443/"
    subprocess.run(["sh", "-c", copied], env=terminal, check=True, capture_output=True)


@pytest.fixture
def copying(open_report):
    return lambda address: open_report(address, permissions=["clipboard-read", "clipboard-write"])


def test_a_memory_is_corrected_whatever_its_id_and_its_store_are_called(copying, tmp_path, monkeypatch):
    monkeypatch.setenv("EXOMEMORY_HOME", str(tmp_path / "Mei's $HOME `notes` 記憶"))
    with Exomemory() as m:
        m.import_from(write_jsonl(tmp_path / "in.jsonl", [{"id": "-h", "text": "Port 80 is open"}]))
        page = copying("memories/-h")
        for verb in ("Edit", "Pin", "Forget"):
            paste(page, verb)
        (memory,) = m.list(archived=True)
        assert (memory.text, memory.pinned, memory.status) == ("Port 443 is open", True, "forgotten")
        paste(copying("memories/-h"), "Restore")
        assert [memory.id for memory in m.list()] == ["-h"]


def test_a_proposal_is_accepted_and_an_episode_kept(m, load, copying):
    load(
        {"text": "CI runs on Node 20", "date": "2026-01-01"},
        {"text": "CI runs on Node 22", "date": "2026-05-01"},
        {"text": "The disk filled up", "kind": "episode", "date": "2026-10-01"},
    )
    assert m.maintain().proposals
    paste(copying("runs/proposals"), "Accept")
    paste(copying(""), "Pin", within=".lines")
    assert {(each.text, each.pinned) for each in m.list()} == {
        ("CI runs on Node 22", False),
        ("The disk filled up", True),
    }


def test_a_memory_is_muted_and_unmuted_and_loses_a_trigger(m, load, copying):
    triggers = [{"command": "git push --force*", "unless": ["it's fine"]}, {"path": "*.sql"}]
    (memory,) = load({"text": "Take care with shared state", "triggers": triggers, "finished": True})
    page = copying("memories")
    assert page.locator(".trigger").all_inner_texts() == ["command git push --force*; unless it's fine", "path *.sql"]
    paste(page, "Remove")
    paste(page, "Mute")
    page = copying("memories?status=muted")
    assert page.locator(".detail > .meta .badge").all_inner_texts() == ["muted", "finished"]
    paste(page, "Unmute")
    now = m.show(memory.id)
    assert (now.muted, list(map(str, now.triggers))) == (False, ["path *.sql"])


def test_where_the_clipboard_is_denied_the_command_is_selected(load, open_report):
    (memory,) = load("Port 80 is open")
    page = open_report("memories")
    page.evaluate("() => { navigator.clipboard.writeText = () => Promise.reject(new Error()) }")
    page.click(".command button")
    page.wait_for_selector("text=Selected")
    assert page.evaluate("getSelection().toString()").strip().endswith(f"exomemory edit {memory.id}")
