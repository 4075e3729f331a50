"""Claude Code's hooks. They call no model, count as no use, wait for no lock, and exit 0 whatever they are given."""

import gc
import json
import os
import sys
from contextlib import suppress
from importlib import import_module

from exomemory.hooks.deferred import defer_unused

# `late-briefing` is the launcher's: a conversation that began during the install is briefed at its next prompt.
_HOOKS = {  # Claude Code's event, and the module that answers it
    "session-start": ("SessionStart", "start"),
    "user-prompt": ("UserPromptSubmit", "prompt"),
    "tool-failure": ("PostToolUseFailure", "failure"),
    "subagent-start": ("SubagentStart", "subagent"),
    "late-briefing": ("UserPromptSubmit", "start"),
}


def main(args: list[str]) -> None:
    gc.disable()  # the process is about to end, and collecting, now or at exit, would take a tenth of its time
    defer_unused()
    try:
        _run(args[0] if args else "")
    finally:
        gc.freeze()
        gc.enable()


def leave() -> None:
    """End a hook's process at once. Its files are closed, and unloading modules would add a twentieth."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        with suppress(OSError, ValueError):
            stream.flush()
    os._exit(0)


def _run(name: str) -> None:
    from exomemory.delivery import faults

    output: dict[str, object] = {}
    try:
        context = _answer(name)
    except Exception as error:  # noqa: BLE001 - whatever went wrong, the user's prompt must go through
        context = ""
        reason = faults.record(name, error)
        if name == "session-start":  # once a conversation is enough
            output["systemMessage"] = f"exomemory could not load your memories: {reason}"
            context = f"exomemory (long-term memory) could not be read, which does not mean that it is empty: {reason}"
    if context:
        output["hookSpecificOutput"] = {"hookEventName": _HOOKS[name][0], "additionalContext": context}
    if output and sys.stdout:
        try:
            print(json.dumps(output), flush=True)  # pure ASCII, so the console's encoding cannot spoil it
        except OSError:  # nobody is listening; without this, Python fails again on its way out and exits 120
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _answer(name: str) -> str:
    from exomemory.delivery.hook_context import HookContext

    if name not in _HOOKS:
        raise ValueError(f"unknown hook {name!r}; the hooks are {', '.join(list(_HOOKS)[:-1])}")
    with HookContext(name) as hook:
        if hook.is_off():
            return ""
        return str(import_module(f"exomemory.delivery.{_HOOKS[name][1]}").context(hook))
