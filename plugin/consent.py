"""PreToolUse for `consolidate`: only the main conversation, which can ask the user, may rewrite their files.

The server cannot tell who calls it, and this hook can. It needs no install, so it also holds while one is under way.
"""

import json
import sys

_NO = ("", "false", "none", "0")  # anything else might be read as a yes
_REASON = (
    "Only the main conversation may set apply, once the user has agreed. Nothing was written. "
    "Report the preview, and leave the decision to the user."
)


def main() -> None:
    event = json.loads(sys.stdin.buffer.read())
    if event.get("agent_id") and str(event["tool_input"].get("apply")).lower() not in _NO:
        output = {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": _REASON}
        print(json.dumps({"hookSpecificOutput": output}))
