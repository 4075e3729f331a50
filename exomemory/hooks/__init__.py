"""Claude Code's hooks: read the event, call the function of `delivery` that answers it, and print the answer.

They call no model, count as no use, wait for no lock, and exit 0 whatever they are given. One of them runs before
every tool call, so nothing more is imported until the hook is known.
"""

import gc
import os
import sys

from exomemory import quick_json
from exomemory.delivery.moments import HOOKS, Answer

_EVENT_BYTES = 4 * 2**20  # more than a prompt that fills the model's context


def main(args: list[str]) -> None:
    """`args` has the hook's name and, from the plugin's launcher, perhaps a warning for the user and Claude."""
    gc.disable()  # the process is about to end, and collecting, now or at exit, would take a tenth of its time
    try:
        _run(*args[:2])
    finally:
        gc.freeze()
        gc.enable()


def leave() -> None:
    """End a hook's process at once. Its files are closed, and unloading modules would add a twentieth."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except (OSError, ValueError):
            continue
    os._exit(0)


def _run(name: str = "", warning: str = "") -> None:
    try:
        answer = _answer(name)
    except Exception as error:  # noqa: BLE001 - whatever went wrong, the user's prompt or tool call must go through
        reason, answer = _record(name, error), Answer()
        if name == "session-start":  # once a conversation is enough
            answer = Answer(
                f"exomemory (long-term memory) could not be read, which does not mean that it is empty: {reason}",
                for_user=f"exomemory could not load your memories: {reason}",
            )
    if warning and answer.text:
        answer.text, answer.for_user = (
            f"{answer.text}\nTell the user: {warning}",
            f"{answer.for_user} {warning}".strip(),
        )
    _print(name, answer)


def _answer(name: str) -> Answer:
    if name not in HOOKS:
        raise ValueError(f"unknown hook {name!r}; the hooks are {', '.join(list(HOOKS)[:-1])}")
    event = _read_event(name)
    module, _, precheck = HOOKS[name].precheck.partition(".")
    if precheck and not getattr(__import__(f"exomemory.delivery.{module}", fromlist=[precheck]), precheck)(event):
        return Answer()
    from exomemory.delivery.hook_context import HookContext

    with HookContext(name, event) as hook:
        return hook.answer()


def _read_event(name: str) -> dict[str, object]:
    # Bytes, because Claude Code sends UTF-8 whatever the console's encoding is.
    data = sys.stdin.buffer.read(_EVENT_BYTES) if sys.stdin and not sys.stdin.isatty() else b""
    try:
        event = quick_json.loads(data.decode("utf-8", "replace").removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        event = None
    if isinstance(event, dict):
        return event
    fault = "too long" if len(data) == _EVENT_BYTES else "not a JSON object" if data.strip() else "empty"
    _record(name, f"the event on standard input is {fault}")
    return {}


def _record(name: str, fault: Exception | str) -> str:
    from exomemory.delivery import faults

    return faults.record(name, fault)


def _print(name: str, answer: Answer) -> None:
    output: dict[str, object] = {"systemMessage": answer.for_user} if answer.for_user else {}
    if answer.text:
        denial = {"permissionDecision": "deny", "permissionDecisionReason": answer.text}
        said = denial if answer.deny else {"additionalContext": answer.text}
        output["hookSpecificOutput"] = {"hookEventName": HOOKS[name].event, **said}
    if output and sys.stdout:
        import json

        try:
            print(json.dumps(output), flush=True)  # pure ASCII, so the console's encoding cannot spoil it
        except OSError:  # nobody is listening; without this, Python fails again on its way out and exits 120
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
