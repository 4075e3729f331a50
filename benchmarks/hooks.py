"""Whole-process time and memory of the hooks, beside a bare Python: `python -m benchmarks.hooks [SIZE ...]`."""

import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).parent.parent
ROUNDS = 41
BASELINE = 'python -c "import sqlite3, json"'
PROMPT = "Why does the billing worker retry the invoice export after a timeout?"
_COMMON = [
    "billing",
    "worker",
    "retry",
    "invoice",
    "export",
    "timeout",
    "cache",
    "deploy",
    "請求",
    "障害",
    "設定",
    "再起動",
]
_KINDS = ["episode"] * 12 + ["knowledge"] * 5 + ["decision"] * 2 + ["preference"]


def fill(home: Path, size: int, env: dict[str, str]) -> None:
    """Generated notes of 14 words, in which each of the prompt's words is common: a hard case for the prompt hook."""
    chance = random.Random(size)
    rare = ["".join(chance.choices("abcdefghiklmnoprstu", k=7)) for _ in range(20_000)]
    notes = home.parent / "notes.jsonl"
    with notes.open("w", encoding="utf-8") as file:
        for _ in range(size):
            text = " ".join(chance.sample(_COMMON, 2) + chance.sample(rare, 12))
            day = f"2026-{chance.randint(1, 12):02}-{chance.randint(1, 19):02}"
            record = {"text": text, "kind": chance.choice(_KINDS), "importance": chance.randint(1, 10), "date": day}
            print(json.dumps(record), file=file)
    command = [sys.executable, "-m", "exomemory", "import", str(notes)]
    subprocess.run(command, env=env, cwd=home.parent, check=True, stdout=subprocess.DEVNULL)


def once(command: list[str], event: dict[str, str], env: dict[str, str], folder: str) -> tuple[float, float]:
    """Milliseconds, and peak megabytes."""
    started = time.perf_counter()
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, env=env, cwd=folder)
    assert process.stdin
    with process.stdin:
        process.stdin.write(json.dumps(event).encode())
    _, process.returncode, usage = os.wait4(process.pid, 0)
    return (time.perf_counter() - started) * 1000, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 1024)


def measure(size: int, folder: str) -> None:
    env = {"PATH": os.defpath, "HOME": folder, "EXOMEMORY_HOME": f"{folder}/store", "EXOMEMORY_NOW": "2026-12-20"}
    env |= {"EXOMEMORY_PYTHON": sys.executable, "CLAUDE_PLUGIN_DATA": f"{folder}/data"}
    fill(Path(env["EXOMEMORY_HOME"]), size, env)
    commands = {BASELINE: [sys.executable, "-c", "import sqlite3, json"]}
    for hook in ("session-start", "user-prompt"):
        commands[f"exomemory hook {hook}"] = [sys.executable, "-m", "exomemory", "hook", hook]
        commands[f"{hook}, through the plugin"] = ["sh", str(ROOT / "plugin" / "hook.sh"), hook]
    samples: dict[str, list[tuple[float, float]]] = {name: [] for name in commands}
    # In shuffled turns, so that a busy moment or another's disk write slows all alike. The first round warms up.
    for number in range(ROUNDS + 1):
        for name, command in random.Random(number).sample(list(commands.items()), len(commands)):
            event = {"session_id": f"{name} {number}", "cwd": folder, "prompt": PROMPT}
            samples[name].append(once(command, event, env, folder))
    medians = {name: statistics.median(ms for ms, _ in runs[1:]) for name, runs in samples.items()}
    print(f"\n{size:,} memories, median of {ROUNDS}")
    for name, runs in samples.items():
        ratio, peak = medians[name] / medians[BASELINE], max(megabytes for _, megabytes in runs[1:])
        print(f"{name:40} {medians[name]:5.0f} ms {ratio:4.1f}x {peak:4.0f} MB")


if __name__ == "__main__":
    for given in sys.argv[1:] or ["10000", "100000"]:
        with tempfile.TemporaryDirectory() as temporary:
            measure(int(given), temporary)
