"""`exomemory demo`: real commands on a small model-written sample, in a store that is thrown away."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from exomemory.cli.terminal import say, styled
from exomemory.errors import ExomemoryError

_SAMPLE = Path(__file__).with_name("sample.jsonl")
_TODAY = "2026-12-20"  # the sample's own today, so that the same things are always due
_PROMPT_HOOK = ("hook", "user-prompt")
_TOOL_HOOK = ("hook", "pre-tool")
_EVENTS: dict[tuple[str, ...], dict[str, object]] = {
    _PROMPT_HOOK: {"prompt": "Add a thumbnail preview to the photo upload form"},
    _TOOL_HOOK: {"tool_name": "Bash", "tool_input": {"command": "git stash && git pull"}},
}
_STEPS = (
    ("import", _SAMPLE.name),
    ("remember", "We chose Postgres over MySQL because we need range types."),
    ("remember", "コミットの前には必ずテストを実行してください。"),
    ("recall", "why did we choose postgres?", "-n", "1"),
    ("recall", "請求書の締め日はいつ？", "-n", "1"),
    _PROMPT_HOOK,
    ("remember", "Never run `git stash`: all our worktrees share one stash list."),
    _TOOL_HOOK,
    ("maintain",),
    ("list",),
)


def _run(*flags: str) -> Iterator[tuple[str, str]]:
    with tempfile.TemporaryDirectory(prefix="exomemory-demo-") as folder:
        shutil.copy(_SAMPLE, folder)
        own = {"HOME": os.path.join(folder, "store"), "JUDGE": "rules", "NOW": _TODAY, "EMBEDDING_MODEL": "none"}
        env = os.environ | {f"EXOMEMORY_{name}": value for name, value in own.items()} | {"PYTHONIOENCODING": "utf-8"}
        env.pop("CLAUDE_PROJECT_DIR", None)
        env.pop("EXOMEMORY_OFF", None)
        for step in _STEPS:
            event = json.dumps(_EVENTS.get(step, {}))
            command = [sys.executable, "-m", "exomemory", *step, *flags]
            done = subprocess.run(command, cwd=folder, env=env, input=event, capture_output=True, encoding="utf-8")
            if done.returncode:
                raise ExomemoryError("demo_failed", f"`exomemory {step[0]}` failed: {done.stderr}")
            pipe = f"echo {shlex.quote(event)} | " * (step in _EVENTS)
            yield f"{pipe}exomemory {shlex.join(step)}", done.stdout


def show() -> None:
    for command, output in _run():
        say(styled(f"$ {command}", bold=True))
        if command.endswith(_PROMPT_HOOK[-1]):
            context = json.loads(output)["hookSpecificOutput"]["additionalContext"]
            output = f"(Claude Code does this at each prompt, and Claude then also reads:)\n{context}\n"
        elif command.endswith(_TOOL_HOOK[-1]):
            reason = json.loads(output)["hookSpecificOutput"]["permissionDecisionReason"]
            output = f"(Claude Code does this before each command. This one is stopped, and Claude reads:)\n{reason}\n"
        say(styled(output))
    say("That used the rules, with no API key. The store is gone again, and yours was not touched.")


def as_json() -> list[dict[str, Any]]:
    return [{"command": command, "output": json.loads(output)} for command, output in _run("--json")]
