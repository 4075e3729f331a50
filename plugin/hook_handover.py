"""Hooks whose interpreter does not have the package: they hand over to one that does, or say what is happening."""

import hashlib
import io
import json
import os
import sys
import time
from contextlib import suppress

import places

_UNBRIEFED_SECONDS = 86_400  # a conversation that has not spoken by then is over


def hook(name: str, python: str) -> None:
    """`python` has the package, and is not this interpreter. It is empty if nothing is installed yet."""
    import subprocess

    import install

    if python:
        command = [python, "-E", places.LAUNCHER, "hook", name]
        try:
            status = subprocess.call(command, env=dict(os.environ, EXOMEMORY_STARTED_BY=python))
        except OSError as error:
            broken(name, python, str(error))
            return
        if status:
            broken(name, python, f"it exited with {status}")
        return
    event = sys.stdin.buffer.read()  # by every hook: left unread, a long one would break Claude Code's pipe
    message = install.ensure().message
    if os.environ.get("EXOMEMORY_OFF", "").strip().lower() not in ("", "0", "false", "no"):
        _note_off(event)
        return
    _tell(name, message)
    if name == "session-start":
        os.makedirs(places.UNBRIEFED, exist_ok=True)
        open(_marker(event), "wb").close()


def broken(name: str, python: str, reason: str) -> None:
    if python == places.PYTHON and not os.environ.get("EXOMEMORY_PYTHON"):
        with suppress(FileNotFoundError):
            os.unlink(places.READY)
        hook(name, "")
    else:
        _tell(name, f"exomemory cannot run: EXOMEMORY_PYTHON is {python}, which cannot import it ({reason}).")


def _tell(name: str, message: str) -> None:
    if name == "session-start":  # once a conversation is enough
        context = f"{message} Until then the user's long-term memory cannot be read; do not take it to be empty."
        output = {"hookEventName": "SessionStart", "additionalContext": context}
        print(json.dumps({"systemMessage": message, "hookSpecificOutput": output}))


def hook_for_prompt() -> str:
    """The hook to run for a prompt: the briefing, if this conversation began too early to get one."""
    event = sys.stdin.buffer.read()
    sys.stdin = io.TextIOWrapper(io.BytesIO(event))
    name = "user-prompt"
    with suppress(OSError):
        os.unlink(_marker(event))
        name = "late-briefing"
    with suppress(OSError):
        for entry in os.scandir(places.UNBRIEFED):
            if time.time() - entry.stat().st_mtime > _UNBRIEFED_SECONDS:
                os.unlink(entry.path)
        os.rmdir(places.UNBRIEFED)  # fails while another conversation still waits
    return name


def _note_off(event: bytes) -> None:
    """What `switches.note_conversation` would do. The conversation may be over before the package is installed."""
    folder = os.path.expanduser(os.environ.get("EXOMEMORY_HOME") or "~/.local/share/exomemory")
    for name in ("", ".history", "off"):
        folder = os.path.join(folder, name)
        os.makedirs(folder, mode=0o700, exist_ok=True)
    session = str(_session(event)).encode("utf-8", "surrogatepass")
    open(os.path.join(folder, hashlib.blake2b(session, digest_size=8).hexdigest()), "wb").close()


def _marker(event: bytes) -> str:
    return os.path.join(places.UNBRIEFED, hashlib.sha256(ascii(_session(event)).encode()).hexdigest()[:16])


def _session(event: bytes) -> object:
    try:
        return json.loads(event)["session_id"]
    except (ValueError, KeyError, TypeError, RecursionError):
        return None
