import pytest

from exomemory.store import delivery_log
from tests.delivery.driving import save

pytestmark = pytest.mark.claude_code

OPTIONS = ["--allowedTools", "Bash,Read,Write,Agent"]


def test_a_command_is_stopped_before_it_runs_once_for_claude_and_once_for_its_subagent(claude, home):
    note = save("The flag file restarts the kiln.", triggers=["touch flag*"])
    touch, look = ("Bash", {"command": "touch flag"}), ("Bash", {"command": "ls"})
    stopped, before, _, after = claude.say("Go on", touch, look, touch, look, options=OPTIONS)
    assert note.id in stopped and note.text in stopped
    assert "flag" not in before and "flag" in after

    task = {"description": "Look", "prompt": "Count", "subagent_type": "general-purpose", "run_in_background": False}
    claude.say("Again", ("Agent", task), ("Bash", {"command": "touch flag2"}), options=[*OPTIONS, "--continue"])
    assert not (claude.project / "flag2").exists()
    assert [bool(each.agent) for each in delivery_log.read(home, note.date) if each.moment == "action"] == [True, False]


def test_a_write_is_stopped_unless_a_read_has_brought_the_note(claude):
    note = save("These files come from a generator.", triggers=["path gen/*"])
    (claude.project / "gen").mkdir()
    (claude.project / "gen/old.txt").write_text("old")
    write = ("Write", {"file_path": str(claude.project / "gen/new.txt"), "content": "new"})
    assert note.id in claude.say("Go on", write, options=OPTIONS)[0]
    assert not (claude.project / "gen/new.txt").exists()
    claude.say("Go on", ("Read", {"file_path": str(claude.project / "gen/old.txt")}), write, options=OPTIONS)
    assert claude.model.seen.count(note.text) == 2  # in the briefing, and with the file
    assert (claude.project / "gen/new.txt").exists()
