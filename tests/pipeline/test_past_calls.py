from tests.standin import encodes
from tests.transcripts.writing import tool, write

NOTE = "A forced push once destroyed a colleague's work"
OFFERED = [{"command": "git"}, {"path": "*.py"}, {"command": "git push --force*"}]


def history(rounds):
    calls = [("Bash", {"command": "git status"}), ("Edit", {"file_path": "app.py", "new_string": "x"})] * rounds
    calls.append(("Bash", {"command": "git push --force"}))
    write(*(line for name, given in calls for line in tool(name, given=given)))


def test_models_trigger_that_matches_ordinary_work_is_not_switched_on(m, claude):
    history(20)
    claude.default = encodes(triggers=OFFERED)
    assert list(map(str, m.remember(NOTE).memory.triggers)) == ["command git push --force*"]
    assert [notice.code for notice in m.warnings] == ["trigger_too_wide"] * 2
    assert "21 of your last 41" in m.warnings[0].message


def test_short_history_rules_nothing_out_and_a_persons_trigger_is_never_checked(m, claude):
    history(2)
    claude.default = encodes(triggers=OFFERED)
    assert len(m.remember(NOTE).memory.triggers) == 3
    history(20)
    assert len(m.remember("We use jj, not git", triggers=["git"]).memory.triggers) == 1
