"""What Claude Code loads by itself is not briefed again."""

import unicodedata
from pathlib import Path

import pytest

from exomemory import Exomemory, claude_code
from exomemory.config import default_home
from exomemory.delivery.hook_context import Rehearsal
from tests.support import repository

RULE = "Never deploy the label printer's firmware on a Friday"


@pytest.fixture
def shop(tmp_path):
    return repository(tmp_path / "shop")


def briefing(folder, followed):
    with Exomemory(cwd=folder) as memory:
        memory.follow(followed)
    with Rehearsal(default_home(), folder) as hook:
        return hook.run("session-start", {"session_id": "one"}).text


@pytest.mark.parametrize(
    ("other", "is_briefed"), [("", False), ("CLAUDE.md", True), ("CLAUDE.local.md", True), ("../CLAUDE.md", True)]
)
def test_agents_md_is_briefed_only_where_a_claude_md_displaces_it(shop, other, is_briefed):
    (shop / "AGENTS.md").write_text(f"- {RULE}\n")
    if other:
        (shop / other).write_text("- Use tabs\n")
    assert (RULE in briefing(shop, shop / "AGENTS.md")) == is_briefed


def test_instructions_that_claude_code_is_told_not_to_load_are_briefed(shop, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_DISABLE_CLAUDE_MDS", "1")
    (shop / "CLAUDE.md").write_text(f"- {RULE}\n")
    assert RULE in briefing(shop, shop / "CLAUDE.md")


@pytest.mark.parametrize("name", ["MEMORY.md", "CLAUDE.md"])
@pytest.mark.parametrize(
    "text",
    [
        "- The label printer jams unless\n  the spool lock is deleted\n- Use tabs\n",
        "# Notes\r\n\r\n1. The label printer jams unless\r\nthe spool lock is deleted\r\n\r\nMore on tabs.\r\n",
        "## 印刷\n- label printer は先にロックを\n  消さないと詰まる\n",
    ],
)
def test_a_wrapped_bullet_is_not_briefed_again(shop, name, text):
    notes = claude_code.auto_memory_folder(shop)
    file = (notes if name == "MEMORY.md" else shop) / name
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(text.encode())
    text = briefing(shop, notes if name == "MEMORY.md" else file)
    assert "label printer" not in text
    assert "Not repeated here" in text


@pytest.mark.parametrize(("platform", "dashes"), [("darwin", 3), ("linux", 5)])
def test_a_decomposed_folder_name_is_composed_on_macos(monkeypatch, platform, dashes):
    monkeypatch.setattr(claude_code.sys, "platform", platform)
    folder = Path("/srv", unicodedata.normalize("NFD", "ガイド"))
    assert claude_code.transcript_folder(folder).name == "-srv-" + "-" * dashes
