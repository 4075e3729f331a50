"""What the background judge sends on an ordinary day, on real folders. A script answers, and no model.

The folder is followed and already labelled. In three conversations of ten prompts, ten of its notes change one at a
time, and every turn edits a file and is followed by a pause. Tokens are counted as three bytes each, which errs high.
"""

import io
import json
import os
import shutil
import subprocess
import tempfile
from collections import Counter
from collections.abc import Mapping
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from statistics import fmean
from typing import Any
from unittest.mock import patch

from benchmarks.hard_prompts import FOLDERS
from benchmarks.retrieval import load_lines
from exomemory import Exomemory, config
from exomemory.background import consent
from exomemory.background.relay import Message, Relay
from exomemory.background.worker import Worker
from exomemory.claude_code import transcript_folder
from exomemory.store.state.api_use import Spend
from exomemory.store.state.ledger import Ledger

CONVERSATIONS, PROMPTS, CHANGED_NOTES = 3, 10, 10
TURN_SECONDS, PAUSE_SECONDS = 300, 420  # so that a conversation takes two hours
_LABELS = {"kind": "knowledge", "importance": 6, "cues": ["a cue"]}
_LABEL_BYTES = 900  # of one note's labels as a model writes them; the script's own are shorter
_REPORT = "I changed the handler and its tests, and they pass. The old flag is still read, and can go next. " * 5


class _Model(Relay):
    """Counts tokens by the name of each request's list."""

    def __init__(self) -> None:
        super().__init__(io.BytesIO(), has_consent=lambda: True)
        self.tokens, self.calls = Counter[str](), 0

    def complete(self, request: Mapping[str, Any]) -> Message:
        ((name, items),) = json.loads(request["prompt"]).items()
        notes = [{"id": each["id"], **_LABELS} for each in items if name == "notes"]
        episode = {"kind": "episode", "text": "Changed the handler and its tests; the old flag is still read."}
        episodes = [{"id": each["id"], **episode} for each in items if "work" in each]
        text = json.dumps({"notes": notes, "memories": episodes, "duplicates": [], "updates": []})
        sent = len((request["system"] + request["prompt"] + json.dumps(request["schema"])).encode()) // 3
        received = max(len(text), _LABEL_BYTES * len(notes)) // 3
        self.tokens[name] += sent + received
        self.calls += 1
        usage = {"input_tokens": sent, "output_tokens": received}
        return {"isAnswered": True, "text": text, "isSchemaApplied": True, "usage": usage}


def measure(data: Path) -> dict[str, float]:
    days = {name: _day(data, name) for name in FOLDERS}
    figures = {f"{name}: {figure}": value for name, own in days.items() for figure, value in own.items()}
    return figures | {"mean tokens in a day": fmean(own["tokens in a day"] for own in days.values())}


def _day(data: Path, name: str) -> dict[str, float]:
    prompts = [row["text"] for row in load_lines(data / "notes/hard-prompts.jsonl") if row["store"] == name]
    with tempfile.TemporaryDirectory() as folder:
        home, project, notes = (Path(folder).resolve() / part for part in ("store", "project", "notes"))
        shutil.copytree(data / "notes" / name, notes, copy_function=shutil.copyfile)
        subprocess.run(["git", "init", "--quiet", project], check=True)
        env = {"CLAUDE_CONFIG_DIR": folder, "EXOMEMORY_EMBEDDING_MODEL": "none"}
        with patch.dict(os.environ, env), Exomemory(home, cwd=project) as store:
            store.follow(notes)
            consent.decide(home, on=True)
            first, model, idle = _Model(), _Model(), _Model()
            Worker(home, project, first).work()
            spent = _spent(store)
            files = sorted(path for path in notes.glob("*.md") if path.name != "MEMORY.md")
            changing = files[:: len(files) // CHANGED_NOTES][:CHANGED_NOTES]
            for number in range(CONVERSATIONS):
                own = slice(number * PROMPTS, (number + 1) * PROMPTS)
                changes = [changing[at // 3] if at % 3 == 0 else None for at in range(len(prompts))[own]]
                _converse(store, project, model, f"talk-{number}", list(zip(prompts[own], changes, strict=True)))
            Worker(home, project, model).work()  # what the last conversation left
            Worker(home, project, idle).work()
            return {
                "first labelling: calls": first.calls,
                "first labelling: tokens": first.tokens.total(),
                "calls in a day": model.calls,
                "tokens in a day": model.tokens.total(),
                "of those, for labels": model.tokens["notes"],
                "of those, for learning": model.tokens["passages"],
                "cents in a day": (_spent(store) - spent) * 100,
                "calls with nothing new": idle.calls,
            }


def _converse(
    store: Exomemory, project: Path, model: _Model, session: str, turns: list[tuple[str, Path | None]]
) -> None:
    seconds = 0.0
    worker = Worker(store.home, project, model, lambda: seconds)
    worker.work()
    for prompt, changed in turns:
        worker.hear({"type": "prompt"})
        if changed:
            with changed.open("a", encoding="utf-8") as file:
                file.write("\nThis was checked again today, and the limit is now 40.\n")
        _write_turn(project, session, prompt, seconds)
        seconds += TURN_SECONDS
        worker.hear({"type": "turn-end"})
        worker.work()
        seconds += PAUSE_SECONDS
        worker.work()


def _write_turn(project: Path, session: str, prompt: str, seconds: float) -> None:
    edit = {"type": "tool_use", "id": f"edit-{seconds}", "name": "Edit", "input": {}}
    said = [("user", prompt), ("assistant", [edit]), ("assistant", [{"type": "text", "text": _REPORT}])]
    time = (config.now() + timedelta(seconds=seconds + 1)).isoformat()
    path = transcript_folder(project) / f"{session}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", encoding="utf-8") as file:
        for number, (role, content) in enumerate(said):
            line = {"type": role, "message": {"role": role, "content": content}, "timestamp": time}
            ids = {"uuid": f"{session}-{seconds}-{number}", "sessionId": session, "cwd": str(project)}
            file.write(f"{json.dumps(line | ids)}\n")


def _spent(store: Exomemory) -> float:
    with closing(Ledger(store.home, [])) as ledger:
        return sum(day.usd for day in Spend(ledger).items().values())
