"""Learning from conversations: what the rules and a model find, and how fast transcripts are read.

To score a model without a key, `python -m benchmarks.learn write DATA FOLDER` writes the real requests, with no
labels. Have the model answer each request-N.md as reply-N.json, and run the same command with `score`.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

from exomemory.changes import Change
from exomemory.judge import replies
from exomemory.judge.protocol import Host, Judge, Rules
from exomemory.judge.requests import Request, pack
from exomemory.learn.known import Known
from exomemory.learn.step import STEP, Passage
from exomemory.pipeline import judging
from exomemory.pipeline.run import Run
from exomemory.text.normalise import digest
from exomemory.transcripts.reader import Conversation, Turn
from exomemory.workspace import Workspace

_TUNING = Path(__file__).parent / "samples" / "turns.jsonl"
_LARGE_BYTES, _FILES = 500 * 10**6, 50


class Turns:
    """Labelled turns as the learn step's questions, each from a conversation of its own."""

    def __init__(self, path: Path, work: Workspace) -> None:
        lines = filter(None, path.read_text(encoding="utf-8").split("\n"))
        # In the order of their digests, so that a turn's place says nothing of its label.
        self.labels: dict[str, Any] = dict(sorted({digest(t["text"]): t for t in map(json.loads, lines)}.items()))
        self._snapshot, day = judging.snapshot(work, (), ()), date(2026, 1, 1)
        talks = (Conversation(key, day, (Turn(key, key, day, turn["text"]),)) for key, turn in self.labels.items())
        known = Known(self._snapshot, ["p"])
        self.passages: list[Passage] = [each for talk in talks for each in STEP.about(talk, ["p"], known)]

    @property
    def requests(self) -> list[Request]:
        return list(pack(STEP, self.passages))

    def score(self, judge: Judge) -> dict[str, float]:
        """Precision and recall by turn, after the checks: of all that is offered, and of what is saved unasked."""
        run = Run(replace(self._snapshot, active={}, taken=set()), judge)
        run.ask(self.passages)
        added = [change for change in run.plan.changes if not change.before]
        figures = self._against_labels("offered", [*added, *run.proposals])
        return figures | (self._against_labels("saved", added) if added else {}) | {"refused": len(run.plan.rejected)}

    def _against_labels(self, name: str, changes: Sequence[Change]) -> dict[str, float]:
        found = {str(change.after[0].source).split()[-1] for change in changes}
        lasting = {key for key, turn in self.labels.items() if turn["lasting"]}
        right = len(found & lasting)
        return {f"{name}.precision": right / max(len(found), 1), f"{name}.recall": right / len(lasting)}


def measure(data: Path) -> dict[str, float]:
    """The rules, on the turns that they were tuned on and on `data`/conversations/turns.jsonl."""
    figures: dict[str, float] = {}
    for name, path in {"tuning": _TUNING, "held_out": data / "conversations" / "turns.jsonl"}.items():
        with tempfile.TemporaryDirectory() as folder, Workspace(Path(folder)).once() as work:
            figures |= {f"rules.{name}.{key}": value for key, value in Turns(path, work).score(Rules()).items()}
    return figures


def measure_reading(data: Path) -> dict[str, float]:
    """`exomemory learn` with the rules on 500 MB, made of copies of the sample transcript with other times."""
    sample = (data / "conversations" / "transcript.jsonl").read_bytes()
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        for number in range(_FILES):
            with (root / f"{number}.jsonl").open("wb") as file:
                file.writelines(_copies(sample, number, _LARGE_BYTES // _FILES))
        started = time.process_time()
        for path in root.glob("*.jsonl"):
            with path.open("rb") as lines:
                sum(len(json.loads(line)) for line in lines)
        parsing = time.process_time() - started
        command = [sys.executable, "-m", "exomemory", "learn", folder, "--json"]
        settings = {"EXOMEMORY_HOME": str(root / "store"), "EXOMEMORY_JUDGE": "rules"}
        with subprocess.Popen(command, cwd=root, env=settings, stdout=subprocess.PIPE) as process:
            report = json.loads(process.stdout.read() if process.stdout else "")
            usage = os.wait4(process.pid, 0)[2]
    seconds = usage.ru_utime + usage.ru_stime
    return {
        "turns": report["pending"],
        "cpu_seconds": seconds,
        "times_parsing_alone": seconds / parsing,
        "peak_mb": usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10),
        "percent_of_bytes_sent": 100 * 3 * report["tokens"] / _LARGE_BYTES,  # instructions included
    }


def _copies(sample: bytes, file: int, size: int) -> Iterator[bytes]:
    for copy in range(size // len(sample) + 1):
        yield sample.replace(b'Z"', b'%02d%04dZ"' % (file, copy))


def main(action: str, data: str, folder: str) -> None:
    with tempfile.TemporaryDirectory() as home, Workspace(Path(home)).once() as work:
        turns = Turns(Path(data, "conversations", "turns.jsonl"), work)
        given: dict[str, object] = {}
        for number, request in enumerate(turns.requests, 1):
            if action == "write":
                parts = request.prompt.text, json.dumps(replies.schema(STEP)), request.data
                text = "{}\n\n# The reply's JSON schema\n\n{}\n\n# Input\n\n{}\n".format(*parts)
                Path(folder, f"request-{number}.md").write_text(text, encoding="utf-8")
            else:
                reply = Path(folder, f"reply-{number}.json").read_text(encoding="utf-8")
                given |= replies.verdicts(STEP, reply, request.shape)
        if given:
            print(json.dumps(turns.score(Host(given)), indent=2))


if __name__ == "__main__":
    if len(sys.argv) != 4 or sys.argv[1] not in ("write", "score"):
        sys.exit(__doc__)
    main(*sys.argv[1:])
