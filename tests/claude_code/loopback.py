"""All that Claude Code may reach in a test: a scripted Messages API and a git server, on one loopback port."""

import gzip
import json
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.standin import StandIn

PREFIX = "mcp__plugin_exomemory_memory__"


def strings(value):
    """Every string in a JSON value."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item)


def is_from_the_mod(request):
    return not request.get("stream") and "format" in request.get("output_config", {})


class Model:
    """Makes the tool calls in `script`, one a turn, and then ends the turn.

    A call is `(tool, arguments)`, or a function from the last tool result to one, or to None for no more.
    The background judge's requests go to `judge`, a `standin.StandIn`.
    """

    def __init__(self):
        self.script = []
        self.requests = []
        self.judge = StandIn()

    @property
    def seen(self):
        """The text of the latest request's messages."""
        return "\n".join(strings(self.requests[-1]["messages"]))

    @property
    def results(self):
        blocks = [b for m in self.requests[-1]["messages"] if isinstance(m["content"], list) for b in m["content"]]
        contents = [block["content"] for block in blocks if block["type"] == "tool_result"]
        return [c if isinstance(c, str) else "\n".join(part["text"] for part in c) for c in contents]

    def events(self, request):
        call = None
        if request.get("tools"):  # else it is one of Claude Code's own errands, such as naming the session
            self.requests.append(request)
            call = self.script.pop(0) if self.script else None
            call = call(self.results[-1]) if callable(call) else call
        if call:
            name = call[0] if call[0][0].isupper() else PREFIX + call[0]  # Claude Code's own tools are capitalised
            block = {"type": "tool_use", "id": f"toolu_{len(self.requests)}", "name": name, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
        else:
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."}
        usage = {"input_tokens": 10, "output_tokens": 10}
        message = {"id": f"msg_{len(self.requests)}", "type": "message", "role": "assistant", "content": []}
        return [
            {"type": "message_start", "message": message | {"model": request["model"], "usage": usage}},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": usage},
            {"type": "message_stop"},
        ]


@contextmanager
def served(model, repository):
    """Yields the address. As a proxy it refuses everything, which keeps Claude Code off the network."""

    def upload_pack(*options, given=b""):
        command = ["git", "upload-pack", "--stateless-rpc", *options, str(repository)]
        return subprocess.run(command, input=given, capture_output=True).stdout

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if self.path.startswith("/exomemory.git/info/refs"):
                refs = b"001e# service=git-upload-pack\n0000" + upload_pack("--advertise-refs")
                self.reply("application/x-git-upload-pack-advertisement", refs)
            else:
                self.send_error(404)

        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            body = gzip.decompress(body) if self.headers.get("content-encoding") == "gzip" else body
            if self.path == "/exomemory.git/git-upload-pack":
                self.reply("application/x-git-upload-pack-result", upload_pack(given=body))
            elif self.path.partition("?")[0] == "/v1/messages":
                request = json.loads(body)
                if is_from_the_mod(request):
                    response = model.judge.answer(request)
                    self.reply("application/json", response.content, response.status_code)
                else:
                    events = model.events(request)
                    stream = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
                    self.reply("text/event-stream", stream.encode())
            else:
                self.send_error(404)

        def reply(self, kind, body, status=200):
            self.send_response(status)
            self.send_header("content-type", kind)
            self.send_header("content-length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
