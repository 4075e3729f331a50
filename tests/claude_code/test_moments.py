import pytest

from exomemory import Exomemory
from tests.claude_code.loopback import strings
from tests.delivery.driving import save

pytestmark = pytest.mark.claude_code

RULE = "Never amend a pushed commit"
FILLER = "The team went through the backlog and moved several cards. " * 20
CURE = "When pg_restore stops with ERROR 42704 role reporting_ro does not exist, pass --no-owner."


def test_a_failing_command_brings_its_cure_and_an_ordinary_one_nothing(claude, load):
    load(*(f"Parcel {n} left the depot" for n in range(40)), f"{FILLER}\n\n{CURE}\n\n{FILLER}")
    (claude.bin / "pg_restore").write_text("#!/bin/sh\necho 'ERROR 42704: role reporting_ro does not exist'\nexit 1\n")
    (claude.bin / "pg_restore").chmod(0o755)
    options = ["--allowedTools", "Bash"]
    assert "No such file" in claude.say("Go on", ("Bash", {"command": "cat nope.txt"}), options=options)[0]
    assert "pass --no-owner" not in claude.model.seen
    claude.say("Go on", ("Bash", {"command": "pg_restore nightly.dump"}), options=options)
    assert "pass --no-owner" in claude.model.seen


def test_a_subagent_gets_the_preferences(claude):
    save(RULE, kind="preference")
    save("The dev port is 4000")
    task = {"description": "Look", "prompt": "Count the kilns", "subagent_type": "general-purpose"}
    claude.say("Go on", ("Agent", task))
    texts = ["\n".join(strings(request["messages"])) for request in claude.model.requests]
    subagent = next(text for text in texts if "Count the kilns" in text and "Go on" not in text)
    assert RULE in subagent
    assert "dev port" not in subagent


def test_a_resumed_conversation_holds_one_briefing_and_what_changed(claude):
    save(RULE, kind="preference")
    claude.say("Hello")
    save("The dev port is 4000")
    claude.say("And now?", options=["--continue"])
    claude.say("And now?", options=["--continue"])
    assert (claude.model.seen.count(RULE), claude.model.seen.count("The dev port is 4000")) == (1, 1)


def test_a_fork_holds_one_briefing_and_agents_md_once(claude):
    save(RULE, kind="preference")
    (claude.project / "AGENTS.md").write_text("- Fire the kiln on Mondays\n")
    with Exomemory(cwd=claude.project) as memory:
        memory.follow(claude.project / "AGENTS.md")
    claude.say("Hello")
    save("The dev port is 4000")
    claude.say("And now?", options=["--continue", "--fork-session"])
    assert [claude.model.seen.count(text) for text in (RULE, "Fire the kiln", "The dev port is 4000")] == [1, 1, 1]


def test_recall_works_in_plan_mode(claude):
    save("The dev port is 4000")
    call, options = ("recall", {"query": "dev port"}), ["--permission-mode", "plan"]
    assert "4000" in claude.say("/exomemory:recall dev port", call, options=options)[0]
