"""Stands in for the mod at the other end of the child's pipe. A `StandIn` answers as the model."""

import json
import queue
import threading
from pathlib import Path

from exomemory import config
from exomemory.background.picks import Picker
from exomemory.background.relay import Relay
from exomemory.background.worker import Worker
from tests import standin


def answers(data):
    """A model that gives every note cues, and finds nothing to learn, merge or pick."""
    if "notes" in data:
        return standin.encodes(cues=["when is this needed"], summary="Its summary")(data)
    if "passages" in data or "candidates" in data:
        return {"memories": [], "picks": []}
    return standin.indifferent(data)


class Conversation:
    """The test plays Claude Code and the clock, and calls `work` for each look that the worker would take."""

    def __init__(self, home, folder=None, model=None, session="this"):
        self.model, self.session = model or standin.StandIn(), session
        if not model:
            self.model.default = answers
        self.seconds, self.turn, self.limits, self.sent = 0.0, 0, [], []
        self.usage = lambda request, text: {"input_tokens": 1000, "output_tokens": 200}
        self.resolved = "claude-haiku-5-5"
        self._lines, self._heard = queue.SimpleQueue(), queue.SimpleQueue()
        self.relay = Relay(self, lambda: config.load(home).background_judge)
        folder = folder or Path.cwd()
        self.worker = Worker(home, folder, self.relay, lambda: self.seconds)
        self.picker = Picker(home, folder, self.relay)
        self._reader = threading.Thread(target=self._listen, daemon=True)
        self._reader.start()

    def _listen(self):
        for event in self.relay.events(iter(self._lines.get, None)):
            self._heard.put(event)

    def close(self):
        self._lines.put(None)
        self._reader.join()

    def work(self, after=0):
        """Look for work, `after` so many seconds. Returns how many requests that made."""
        self.seconds += after
        before = self.model.calls
        self.worker.work()
        return self.model.calls - before

    def tell(self, kind, **fields):
        self.turn += kind == "turn-end"
        self._put(kind, **fields)
        event = self._heard.get(timeout=10)
        self.worker.hear(event)
        return event

    def prompt(self, text, origin="composer"):
        """The picks that the child sends for it."""
        before = len(self.said("pick"))
        self.picker.pick(self.tell("prompt", text=text, origin=origin))
        return self.said("pick")[before:]

    def said(self, kind):
        return [message for message in self.sent if message["type"] == kind]

    def _put(self, kind, **fields):
        message = {"type": kind, "session": self.session, "turn": self.turn, "limits": self.limits, **fields}
        self._lines.put(json.dumps(message).encode())

    def write(self, line):
        self.sent.append(message := json.loads(line))
        if message["type"] != "ask":
            return
        request = message["request"]
        response = self.model.answer(request | {"messages": [{"content": request["prompt"]}]})
        if response.is_success:
            text = response.json()["content"][-1]["text"]
            result = {"isAnswered": True, "text": text, "isSchemaApplied": True, "usage": self.usage(request, text)}
        else:
            result = {"isAnswered": False, "reason": "api-error", "status": response.status_code, "error": "unknown"}
        self._put("reply", id=message["id"], result=result | {"model": self.resolved})

    def flush(self):
        pass
