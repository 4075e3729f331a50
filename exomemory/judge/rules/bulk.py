"""Classifies many notes at once. The classifier is a third of a large import's time, so a second core takes half."""

import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen

from exomemory.judge.rules.classifier import classify
from exomemory.memory import Kind

WORTH_A_PROCESS = 2000  # notes; starting one costs as much as classifying a few hundred

# A plain subprocess: multiprocessing would fork a threaded server, or run the caller's main script again.
_WORKER = """
import json, sys
sys.path.insert(0, sys.argv[1])
from exomemory.judge.rules.classifier import classify
json.dump([classify(text) for text in json.load(sys.stdin)], sys.stdout)
"""


def classify_all(texts: Sequence[str]) -> list[tuple[Kind, int]]:
    if len(texts) < WORTH_A_PROCESS or (os.cpu_count() or 1) < 2:
        return list(map(classify, texts))
    try:
        return _in_two_processes(texts)
    except (OSError, ValueError):  # no process to be had; the answers are the same without one
        return list(map(classify, texts))


def _in_two_processes(texts: Sequence[str]) -> list[tuple[Kind, int]]:
    half = len(texts) // 2
    command = [sys.executable, "-I", "-S", "-c", _WORKER, str(Path(__file__).parents[3])]
    with Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL) as worker:
        assert worker.stdin and worker.stdout
        with worker.stdin:
            worker.stdin.write(json.dumps(texts[half:]).encode())
        first = list(map(classify, texts[:half]))
        return first + [(Kind(kind), importance) for kind, importance in json.load(worker.stdout)]
