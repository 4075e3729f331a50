"""A scripted stand-in for the Anthropic API, reached through respx or over loopback. No model is involved."""

import json
import threading
from contextlib import contextmanager
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import respx
from respx.mocks import HTTPCoreMocker

KEY = "dummy-key-for-tests"
BASE_URL = "http://127.0.0.1:9"  # respx answers before any connection is made


class Core2Mocker(HTTPCoreMocker):
    """The SDK sends through httpx2, which respx does not patch by itself."""

    name = "core2"
    targets = [target.replace("httpcore.", "httpcore2.", 1) for target in HTTPCoreMocker.targets]  # noqa: RUF012


def message(text, stop_reason="end_turn"):
    return {
        "id": "msg_standin",
        "type": "message",
        "role": "assistant",
        "model": "stand-in",
        "content": [{"type": "thinking", "thinking": "", "signature": ""}, {"type": "text", "text": text}],
        "stop_reason": stop_reason,
        "stop_sequence": None,
        "usage": {"input_tokens": 1000, "output_tokens": 200},
    }


def stopped(text, stop_reason):
    return httpx.Response(200, json=message(text, stop_reason))


def failure(status, headers=None, **error):
    body = {"type": "error", "error": {"type": "api_error", "message": "scripted failure", **error}}
    return httpx.Response(status, json=body, headers=headers)


def labels(note, **fields):
    plain = {"id": note["id"], "kind": "knowledge", "importance": 6, "title": "", "tags": [], "everywhere": False}
    return plain | {"keywords_en": [], "keywords_ja": [], "relation": "new", "related_id": ""} | fields


def encodes(**fields):
    """A reply that gives every note these labels; `relation` points at its first nearest memory."""

    def reply(data):
        related = [{"related_id": note["nearest"][0]["id"]} if "relation" in fields else {} for note in data["notes"]]
        return {"notes": [labels(note, **extra | fields) for note, extra in zip(data["notes"], related, strict=True)]}

    return reply


def merges(text):
    """A reply that merges the first group into `text`."""
    return lambda data: {
        "duplicates": [{"ids": [each["id"] for each in data["groups"][0]], "text": text, "reason": "same"}],
        "updates": [],
    }


def rewrites(text, **fields):
    return lambda data: {"memories": [{"id": each["id"], "text": text, **fields} for each in data["memories"]]}


def confirms(holds=True, reason="scripted"):
    return lambda data: {"checks": [{"id": each["id"], "holds": holds, "reason": reason} for each in data["checks"]]}


def confirming(reply):
    """`reply`, from a model whose second reading agrees with its first."""
    return lambda data: confirms()(data) if "checks" in data else reply(data)


def indifferent(data):
    """Every note is plain knowledge, every group is distinct, every text stays, and every change holds."""
    if "checks" in data:
        return confirms()(data)
    if "notes" in data:
        return encodes()(data)
    if "groups" in data:
        return {"duplicates": [], "updates": []}
    return {"memories": [{"id": each["id"], "text": each["text"], "title": ""} for each in data["memories"]]}


class StandIn:
    """Answers with `script`, in order, and then with `default`.

    A reply is a response, an exception to raise, the model's text, its JSON, or a function from the request's data
    to one of those.
    """

    def __init__(self):
        self.script = []
        self.default = indifferent
        self.requests = []  # the body of each request for a message, those in batches too
        self.batches = {}
        self.polls_until_ended = 1
        self.fates = []  # of the first requests of the next batch: errored, expired or canceled
        self._turn = threading.Lock()

    @property
    def calls(self):
        return len(self.requests)

    def data(self, number=-1):
        return json.loads(self.requests[number]["messages"][0]["content"])

    def answer(self, body):
        with self._turn:
            self.requests.append(body)
            reply = self.script.pop(0) if self.script else self.default
        if callable(reply):
            reply = reply(json.loads(body["messages"][0]["content"]))
        if isinstance(reply, BaseException):
            raise reply
        if isinstance(reply, httpx.Response):
            return reply
        return stopped(reply if isinstance(reply, str) else json.dumps(reply, ensure_ascii=False), "end_turn")

    def handle(self, request):
        path = request.url.path.removeprefix("/v1/messages")
        if not path:
            return self.answer(json.loads(request.content))
        if path == "/batches" and request.method == "POST":
            return httpx.Response(200, json=self._create(json.loads(request.content)["requests"], request.url))
        if path == "/batches":
            return httpx.Response(
                200, json={"data": [b["info"] for b in self.batches.values()][::-1], "has_more": False}
            )
        batch = self.batches.get(path.split("/")[2])
        if batch is None:
            return failure(404)
        if path.endswith("/results"):
            return httpx.Response(200, text="".join(json.dumps(item) + "\n" for item in reversed(batch["results"])))
        batch["polls"] += 1
        ended = batch["polls"] > self.polls_until_ended
        return httpx.Response(200, json=batch["info"] | {"processing_status": "ended" if ended else "in_progress"})

    def _create(self, items, url):
        name, results = f"msgbatch_{len(self.batches)}", []
        for item in items:
            reply = {"type": "succeeded", "message": self.answer(item["params"]).json()}
            results.append(
                {"custom_id": item["custom_id"], "result": {"type": self.fates.pop(0)} if self.fates else reply}
            )
        now = datetime.now(UTC).isoformat()
        info = {"id": name, "type": "message_batch", "created_at": now, "expires_at": now}
        counts = {"processing": len(items), "succeeded": 0, "errored": 0, "canceled": 0, "expired": 0}
        info |= {"processing_status": "in_progress", "request_counts": counts, "results_url": f"{url}/{name}/results"}
        self.batches[name] = {"info": info, "results": results, "polls": 0}
        return info


@contextmanager
def mocked(handle):
    """Send every request of the real SDK to `handle`."""
    with respx.mock(using="core2", assert_all_called=False) as router:
        router.route().mock(side_effect=handle)
        yield


@contextmanager
def served(standin):
    """Serve `standin` on loopback, for other processes. Yields the environment that points them at it."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            content = self.rfile.read(int(self.headers.get("content-length", 0)))
            response = standin.handle(httpx.Request(self.command, url + self.path, content=content))
            self.send_response(response.status_code)
            for name, value in response.headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(response.content)

        def do_GET(self):
            self.do_POST()

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": url, "NO_PROXY": "127.0.0.1"}
        finally:
            server.shutdown()
