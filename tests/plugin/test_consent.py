import sys

import pytest

from tests.delivery.driving import event, fire
from tests.support import ROOT

LAUNCHER = [sys.executable, str(ROOT / "plugin" / "launcher.py"), "hook"]


@pytest.mark.parametrize(
    ("agent", "apply", "denied"),
    [
        ("a1", True, True),
        ("a1", "on", True),
        ("a1", 1, True),
        ("a1", "False", False),
        ("a1", None, False),
        (None, True, False),
    ],
)
def test_a_subagent_is_denied_whatever_the_server_might_read_as_apply(agent, apply, denied):
    output = fire("consent", event(agent_id=agent, tool_input={"apply": apply}), LAUNCHER)
    assert (output["hookSpecificOutput"]["permissionDecision"] == "deny") if denied else (output == {})
