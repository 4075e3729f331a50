"""The MCP server that Claude Code talks to. It answers the handshake itself, and passes tool calls to `exomemory mcp`.

Claude Code skips a server for 15 minutes once it has failed to start, so this one starts whether or not the package is
installed. The real server starts at the first call, so a conversation that makes none never pays for it.
"""

import itertools
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import IO, Any, Dict, Optional, Set, cast

import extras
import install
import places

Message = Dict[str, Any]

_PROTOCOLS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
_INSTALL_SECONDS = 10  # how long a call waits for an install that is under way
_PARSE_ERROR, _INVALID_REQUEST, _UNKNOWN_METHOD = -32700, -32600, -32601
_NOT_SAVED = "The note was NOT saved. Tell the user so, and call remember again with the same text once this is over."
_NOT_DONE = "Nothing was read or changed, and the memory is not empty because of this. Tell the user, and try later."
_UNKNOWN = "The call may or may not have taken effect. Tell the user; it is safe to try again."


class StoppedError(Exception):
    pass


def _write(stream: IO[bytes], message: Message) -> None:
    # JavaScript can send half of an emoji, for which the SDK would refuse the whole message.
    stream.write(json.dumps(dict(message, jsonrpc="2.0"), ensure_ascii=False).encode("utf-8", "replace") + b"\n")
    stream.flush()


class Backend:
    """The real server, asked one thing at a time."""

    def __init__(self, python: str, protocol: str) -> None:
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 - it lives as long as the process
        # -E and -P: nothing is imported from the user's project.
        command = [python, "-E", "-P", "-m", "exomemory", "mcp"]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._errors)
        self._input, self._output = cast(IO[bytes], self.process.stdin), cast(IO[bytes], self.process.stdout)
        self._numbers = itertools.count(1)
        client = {"name": "exomemory-launcher", "version": places.VERSION}
        hello = {"protocolVersion": protocol, "capabilities": {}, "clientInfo": client}
        self.ask({"id": "hello", "method": "initialize", "params": hello})
        _write(self._input, {"method": "notifications/initialized"})

    def ask(self, request: Message) -> Message:
        with suppress(OSError):
            _write(self._input, dict(request, id=next(self._numbers)))
            for line in self._output:
                with suppress(ValueError, TypeError):  # a stray line is not the answer
                    reply: Message = json.loads(line)
                    if "result" in reply or "error" in reply:
                        return dict(reply, id=request["id"])
        self.close()
        self._errors.seek(0)
        raise StoppedError(install.last_line(self._errors.read()) or f"it exited with {self.process.returncode}")

    def close(self) -> None:
        with suppress(OSError):
            self._input.close()
        try:
            self.process.wait(5)
        except subprocess.TimeoutExpired:
            self.process.kill()


class Proxy:
    """Answers Claude Code, and starts the Backend at the first tool call."""

    def __init__(self) -> None:
        with open(os.path.join(places.HERE, "tools.json"), "rb") as file:
            self._offer = json.load(file)  # what the real server offers; a test keeps it so
        self._protocol = _PROTOCOLS[0]
        self._output_lock = threading.Lock()
        self._waiting: Dict[str, Any] = {}
        self._told: Set[bool] = set()  # the values of `State.installing` that have been reported
        self.backend: Optional[Backend] = None

    def take(self, line: bytes, worker: ThreadPoolExecutor) -> None:
        try:
            message = json.loads(line)
        except (ValueError, RecursionError):
            self._refuse(None, _PARSE_ERROR, "Parse error")
            return
        if not isinstance(message, dict) or not isinstance(message.get("params") or {}, dict):
            self._refuse(message.get("id") if isinstance(message, dict) else None, _INVALID_REQUEST, "Invalid request")
            return
        method, params = message.get("method"), message.get("params") or {}
        if method == "notifications/cancelled":
            with suppress(KeyError):  # only a call that has not begun can be cancelled
                self._waiting.pop(repr(params.get("requestId"))).cancel()
        if method is None or message.get("id") is None:
            return
        if method == "tools/call":  # on another thread, so that a long call does not hold up a ping
            self._waiting = {key: call for key, call in self._waiting.items() if not call.done()}
            self._waiting[repr(message["id"])] = worker.submit(lambda: self._send(self._call(message, params)))
        elif method == "initialize":
            self._send({"id": message["id"], "result": self._hello(params)})
        elif method in ("tools/list", "ping"):
            self._send({"id": message["id"], "result": {"tools": self._offer["tools"]} if method != "ping" else {}})
        else:
            self._refuse(message["id"], _UNKNOWN_METHOD, "Method not found")

    def _hello(self, params: Message) -> Message:
        if params.get("protocolVersion") in _PROTOCOLS:
            self._protocol = params["protocolVersion"]
        return {
            "protocolVersion": self._protocol,
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "exomemory", "version": places.VERSION},
            "instructions": self._offer["instructions"],
        }

    def _call(self, request: Message, params: Message) -> Message:
        outcome = _NOT_SAVED if params.get("name") == "remember" else _NOT_DONE
        try:
            if not self.backend or self.backend.process.poll() is not None:
                self.backend = Backend(_ready_python(), self._protocol)
            outcome = _UNKNOWN
            return self._with_install_notice(self.backend.ask(request))
        except install.InstallError as error:
            reason = str(error)
        except (StoppedError, OSError) as error:
            given = os.environ.get("EXOMEMORY_PYTHON")
            hint = f"EXOMEMORY_PYTHON is {given}." if given else f"Deleting {places.READY} reinstalls it."
            reason = f"exomemory's server stopped: {error}. {hint}"
        content = [{"type": "text", "text": f"{reason} {outcome}"}]
        return {"id": request["id"], "result": {"content": content, "isError": True}}

    def _with_install_notice(self, reply: Message) -> Message:
        """Says that the provider's extra is installing, or could not be installed: each once in a conversation."""
        if extras.missing() and "result" in reply:
            state = install.ensure()
            if state.installing not in self._told:
                self._told.add(state.installing)
                reply["result"]["content"].append({"type": "text", "text": f"{state.message} Tell the user."})
        return reply

    def _refuse(self, request_id: object, code: int, text: str) -> None:
        self._send({"id": request_id, "error": {"code": code, "message": text}})

    def _send(self, message: Message) -> None:
        with self._output_lock:
            _write(sys.stdout.buffer, message)


def _ready_python() -> str:
    if not places.interpreter():
        state, deadline = install.ensure(), time.monotonic() + _INSTALL_SECONDS
        while state.installing and not places.interpreter() and time.monotonic() < deadline:
            time.sleep(0.2)
            if install.has_failed():
                state = install.ensure()
        if not places.interpreter():
            raise install.InstallError(state.message)
    return places.interpreter()


def serve() -> None:
    proxy = Proxy()
    with ThreadPoolExecutor(max_workers=1) as worker, suppress(BrokenPipeError, KeyboardInterrupt):
        if not places.interpreter():
            worker.submit(install.ensure)
        for line in sys.stdin.buffer:
            if line.strip():
                proxy.take(line, worker)
    if proxy.backend:
        proxy.backend.close()
