"""Fires hooks as Claude Code does: in a process of their own, with the event on standard input."""

import json
import os
import subprocess
import sys
import time
from contextlib import closing

from exomemory import Exomemory
from exomemory.store.state.ledger import Ledger

COMMAND = [sys.executable, "-m", "exomemory", "hook"]


def event(**fields):
    return json.dumps({"session_id": "one", "cwd": os.getcwd(), "source": "startup"} | fields, ensure_ascii=False)


def fire(hook, stdin, command=COMMAND, **env):
    """The hook's output, which must be JSON or nothing, with exit status 0."""
    data = stdin if isinstance(stdin, bytes) else stdin.encode()
    done = subprocess.run([*command, hook], input=data, capture_output=True, env=os.environ | env, timeout=60)
    assert done.returncode == 0, done.stderr
    assert b"Traceback" not in done.stderr
    return json.loads(done.stdout or "{}")


def context(output):
    return output.get("hookSpecificOutput", {}).get("additionalContext", "")


def start(**fields):
    return context(fire("session-start", event(**fields)))


def prompt(text, **fields):
    return context(fire("user-prompt", event(prompt=text, **fields)))


def at_once(count, command=COMMAND, **env):
    """The contexts of `count` start hooks that all wait for their event, and then all get it."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "env": os.environ | env}
    hooks = [subprocess.Popen([*command, "session-start"], **pipes) for _ in range(count)]
    for number, hook in enumerate(hooks):
        with hook.stdin:
            hook.stdin.write(event(session_id=str(number)).encode())
    outputs = []
    for hook in hooks:
        with hook:
            outputs.append(context(json.loads(hook.stdout.read())))
    assert [hook.returncode for hook in hooks] == [0] * count
    return outputs


def until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the background work did not finish"
        time.sleep(0.05)
    return result


def settle(home):
    """Wait for the background jobs to end."""
    until(lambda: not list(home.glob(".history/*.started")))


def noted(home, space, key):
    with closing(Ledger(home, [])) as ledger:
        return ledger.get(space, key)


def save(text, cwd=None, **options):
    with Exomemory(cwd=cwd) as memory:
        return memory.remember(text, **{"kind": "knowledge", "importance": 5} | options).memory


def listed(cwd=None, **options):
    with Exomemory(cwd=cwd) as memory:
        return memory.list(**options)
