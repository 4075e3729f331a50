"""The commands for getting started, for switching things on and off, and for other programs to start."""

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

import click

from exomemory.api import Exomemory
from exomemory.background.consent import TERMS
from exomemory.cli.command import Result, command, examples
from exomemory.cli.health import show_background
from exomemory.cli.terminal import say, styled
from exomemory.delivery.moments import HOOKS
from exomemory.errors import ExomemoryError
from exomemory.switch import switch
from exomemory.workspace import Workspace

# `demo` runs real commands on a small model-written sample, in a store that is thrown away.
_SAMPLE = Path(__file__).with_name("sample.jsonl")
_SAMPLE_TODAY = "2026-12-20"  # the sample's own today, so that the same things are always due
_PROMPT_HOOK = ("hook", "user-prompt")
_TOOL_HOOK = ("hook", "pre-tool")
_DEMO_EVENTS: dict[tuple[str, ...], dict[str, object]] = {
    _PROMPT_HOOK: {"prompt": "Add a thumbnail preview to the photo upload form"},
    _TOOL_HOOK: {"tool_name": "Bash", "tool_input": {"command": "git stash && git pull"}},
}
_DEMO_STEPS = (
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


@command("init", "init")
def init(memory: Exomemory) -> Result:
    """Create the store, or what it lacks. Nothing is overwritten.

    The store is $EXOMEMORY_HOME, or else ~/.local/share/exomemory. The first `remember` creates it too.
    """
    home = memory.init()
    return Result(lambda: {"home": str(home)}, lambda: say("The store is ready at", styled(home)))


@command("demo", "demo")
def demo(memory: Exomemory) -> Result:
    """Take a short tour, in a store that is then thrown away."""
    return Result(lambda: {"steps": _demo_as_json()}, _show_demo)


def _run_demo(*flags: str) -> Iterator[tuple[str, str]]:
    with tempfile.TemporaryDirectory(prefix="exomemory-demo-") as folder:
        shutil.copy(_SAMPLE, folder)
        own = {"HOME": os.path.join(folder, "store"), "JUDGE": "rules", "NOW": _SAMPLE_TODAY, "EMBEDDING_MODEL": "none"}
        env = os.environ | {f"EXOMEMORY_{name}": value for name, value in own.items()} | {"PYTHONIOENCODING": "utf-8"}
        env.pop("CLAUDE_PROJECT_DIR", None)
        env.pop("EXOMEMORY_OFF", None)
        for step in _DEMO_STEPS:
            event = json.dumps(_DEMO_EVENTS.get(step, {}))
            line = [sys.executable, "-m", "exomemory", *step, *flags]
            done = subprocess.run(line, cwd=folder, env=env, input=event, capture_output=True, encoding="utf-8")
            if done.returncode:
                raise ExomemoryError("demo_failed", f"`exomemory {step[0]}` failed: {done.stderr}")
            pipe = f"echo {shlex.quote(event)} | " * (step in _DEMO_EVENTS)
            yield f"{pipe}exomemory {shlex.join(step)}", done.stdout


def _show_demo() -> None:
    for line, output in _run_demo():
        say(styled(f"$ {line}", bold=True))
        if line.endswith(_PROMPT_HOOK[-1]):
            context = json.loads(output)["hookSpecificOutput"]["additionalContext"]
            output = f"(Claude Code does this at each prompt, and Claude then also reads:)\n{context}\n"
        elif line.endswith(_TOOL_HOOK[-1]):
            reason = json.loads(output)["hookSpecificOutput"]["permissionDecisionReason"]
            output = f"(Claude Code does this before each command. This one is stopped, and Claude reads:)\n{reason}\n"
        say(styled(output))
    say("That used the rules, with no API key. The store is gone again, and yours was not touched.")


def _demo_as_json() -> list[dict[str, Any]]:
    return [{"command": line, "output": json.loads(output)} for line, output in _run_demo("--json")]


@command("completion", "completion bash >> ~/.bashrc", "completion fish > ~/.config/fish/completions/exomemory.fish")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(memory: Exomemory, shell: str) -> Result:
    """Print the script that completes commands and ids in a shell."""
    from click.shell_completion import BashComplete, FishComplete, ZshComplete

    root = click.get_current_context().find_root().command
    completer = {"bash": BashComplete, "zsh": ZshComplete, "fish": FishComplete}[shell]
    script = completer(root, {}, "exomemory", "_EXOMEMORY_COMPLETE").source()
    return Result(lambda: {"script": script}, lambda: click.echo(script))


@click.command("mcp", epilog=examples("mcp"))
@click.option("--json", is_flag=True, hidden=True, expose_value=False)
def mcp() -> None:
    """Serve the memory to an MCP client over standard I/O."""
    from exomemory.server import main

    main()


@click.command("hook", epilog=examples("hook session-start < event.json"))
@click.argument("event", type=click.Choice([name for name in HOOKS if name != "late-briefing"]))
def hook(event: str) -> None:
    """Answer a Claude Code hook, whose event is on standard input."""
    from exomemory.hooks import main

    main([event])


@command("off", "off", internal=True)
def off(work: Workspace) -> Result:
    """Switch memory off for this project.

    Claude is given nothing, and nothing is recalled or saved. Its memories are kept, and list, show, edit, export,
    forget, erase and undo still work. Outside a repository it applies to this folder and those below it that are in no
    repository.
    """
    return _switched(work, on=False, then="Its memories are kept; `exomemory on` brings them back.")


@command("on", "on", internal=True)
def on(work: Workspace) -> Result:
    """Switch memory on for this project.

    This is needed after `off`, or if config.toml sets off_by_default.
    """
    return _switched(work, on=True, then="The next conversation gets its briefing.")


def _switched(work: Workspace, *, on: bool, then: str) -> Result:
    result = switch(work, on=on)
    state = f"{'is now' if result.changed else 'was already'} {'on' if on else 'off'}"
    return Result(result.to_json, lambda: say(styled(f"Memory {state} for {result.project}."), then * result.changed))


@command("background", "background", "background on", "background --no-picks", "background off")
@click.argument("state", type=click.Choice(["on", "off"]), required=False)
@click.option("--picks/--no-picks", default=None, help="Let it read each prompt, masked, to pick notes for it.")
@click.option("--earlier/--no-earlier", default=None, help="Let it learn from conversations before your consent.")
def background(memory: Exomemory, state: str | None, picks: bool | None, earlier: bool | None) -> Result:
    """Switch the background judge on or off, or show its state.

    It lets Claude label, merge and learn by itself inside Claude Code, on your plan and with no API key. Your
    answer is kept on this machine only.
    """
    standing = memory.background(state == "on" if state else None, picks=picks, earlier=earlier)

    def show() -> None:
        if state == "on" or not (state or standing["on"]):
            say(TERMS)
        show_background(standing)

    return Result(lambda: standing, show)
