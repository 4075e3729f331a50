import pytest

from exomemory.server.leniency import fit
from tests.delivery.driving import listed, save
from tests.plugin.offer import offer

TOOLS = {tool["name"]: tool["inputSchema"] for tool in offer()["tools"]}


@pytest.mark.parametrize("tags", ["ci, node", "ci、node", '["ci", "node"]', "['ci', 'node']", ["ci", None, "node"]])
def test_a_list_may_come_as_text(call, tags):
    call("remember", text="CI runs on Node 22", tags=tags)
    assert listed()[0].tags == ("ci", "node")


@pytest.mark.parametrize("importance", ["7", " 7 ", 7.0, "７"])
def test_a_choice_a_number_and_a_flag_may_come_as_text_in_any_case(call, importance):
    call("remember", text="We Chose SQLite", kind="Decision", importance=importance, pin="True", everywhere="")
    (memory,) = listed()
    assert (memory.text, memory.kind, memory.importance, memory.pinned) == ("We Chose SQLite", "decision", 7, True)


@pytest.mark.parametrize("tool", ["remember", "recall", "update", "setup", "maintain", "review", "undo"])
def test_every_optional_argument_may_be_null(call, tool):
    required = {"text": "The dev port is 4000", "id": save("Use tabs in Makefiles").id}
    given = {name: required[name] for name in TOOLS[tool].get("required", ())}
    assert call(tool, **dict.fromkeys(TOOLS[tool]["properties"]) | given)


def test_an_id_of_digits_may_come_as_a_number(call):
    save("Use tabs in Makefiles")
    assert "Undid r1" in call("undo", run=1)
    assert fit(12345678, TOOLS["review"]["properties"]["accept"]) == ["12345678"]


@pytest.mark.parametrize(
    ("arguments", "fault"),
    [({"text": None}, "text is required"), ({"text": "x", "importance": "high"}, "importance: Input should be")],
)
def test_what_cannot_fit_gets_one_line_that_names_the_argument(call, home, arguments, fault):
    (line,) = call("remember", fails=True, **arguments).splitlines()
    assert fault in line
    assert not home.exists()


def test_an_unknown_argument_is_not_ignored_in_silence(call):
    assert "ignored pinned" in call("remember", text="Use tabs in Makefiles", pinned=True)
