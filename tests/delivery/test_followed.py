"""Hooks serve nothing that a followed file has dropped, and brief nothing that Claude Code loads."""

from exomemory import Exomemory
from exomemory.claude_code import auto_memory_folder
from tests.delivery.driving import context, event, fire, prompt, settle, start
from tests.sources.following.notes import NEW_PORT, PORT, QUEUE, write
from tests.support import repository


def test_an_old_value_is_held_back_until_the_background_has_caught_up(m, home, tmp_path):
    port = write(tmp_path / "notes/port.md", PORT)
    write(tmp_path / "notes/queue.md", QUEUE)
    m.follow(port.parent)
    question = "Which port does the server listen on?"
    assert "8080" in prompt(question)
    write(port, f"{PORT}0")
    assert prompt(question, session_id="two") == ""
    settle(home)
    write(port, NEW_PORT)
    briefing = start()
    assert ("8080" in briefing, QUEUE in briefing, "being read again" in briefing) == (False, True, True)
    settle(home)
    assert NEW_PORT in start()
    port.parent.rename(tmp_path / "away")
    assert all(words in start() for words in (NEW_PORT, "notes is missing"))


def test_a_line_is_held_back_when_its_heading_has_changed(m, home, tmp_path):
    (rules := tmp_path / "rules.md").write_text("## Always\n- Restart the database\n## Other\n- Squash merges\n")
    m.follow(rules)
    rules.write_text(rules.read_text().replace("Always", "Never"))
    briefing = start()
    settle(home)
    assert ("Restart" in briefing, "Squash" in briefing) == (False, True)


def test_instruction_files_are_briefed_only_if_claude_code_does_not_load_them(tmp_path):
    root = repository(tmp_path / "site").resolve()
    files = {
        "CLAUDE.md": "1. Always alpha\n\n@docs/style.md\n",
        "docs/style.md": "- Always bravo\n",
        ".claude/rules/all.md": "- Always charlie\n",
        ".claude/rules/some.md": "---\npaths: src/**\n---\nAlways delta\n",
        "api/CLAUDE.md": "- Always echo\n",
        "AGENTS.md": "- Always foxtrot\n",
    }
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    with Exomemory(cwd=root) as memory:
        for name in ("CLAUDE.md", ".claude/rules", "api/CLAUDE.md", "AGENTS.md"):
            memory.follow(root / name)
        assert len(memory.list()) == 6

    def shown(text):
        return [word for word in ("alpha", "bravo", "charlie", "delta", "echo", "foxtrot") if word in text]

    assert shown(start(cwd=str(root))) == ["delta", "echo", "foxtrot"]
    assert shown(start(cwd=str(root / "api"))) == ["delta", "foxtrot"]
    subagents = [context(fire("subagent-start", event(cwd=str(root), agent_type=kind))) for kind in ("Explore", "any")]
    assert ["charlie" in text for text in subagents] == [True, False]


def test_auto_memory_that_claude_code_lists_is_counted_as_loaded_and_not_as_left_out(tmp_path):
    root = repository(tmp_path / "app")
    folder = auto_memory_folder(root)
    folder.mkdir(parents=True)
    (folder / "tabs.md").write_text("---\nname: tabs\ntype: feedback\n---\nAlways indent with tabs\n")
    (folder / "MEMORY.md").write_text("- [Tabs](tabs.md) — how to indent\n")
    with Exomemory(cwd=root) as memory:
        memory.follow(folder)
    briefing = start(cwd=str(root))
    assert "Not repeated here: 1 note(s)" in briefing
    assert not any(words in briefing for words in ("tabs", "not shown", "No memories"))
    subagents = [context(fire("subagent-start", event(cwd=str(root), agent_type=kind))) for kind in ("Explore", "any")]
    assert ["tabs" in text for text in subagents] == [True, False]
