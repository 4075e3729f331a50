"""Whole-process speed and memory of the default install, as ratios within one run."""

import compileall
import json
import math
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import exomemory
from benchmarks.grouping import recombined, templated
from benchmarks.retrieval import load_lines
from exomemory import Exomemory
from exomemory.limits import STREAMED_BYTES
from exomemory.memory import Kind, Memory

ROUNDS = 21
BASELINE = (sys.executable, "-c", "import sqlite3, json")
COMMAND = (str(Path(sys.executable).with_name("exomemory")),)
HOOK = (*COMMAND, "hook")
PLUGIN_HOOK = ("/bin/sh", str(Path(__file__).parent.parent / "plugin" / "hook.sh"))
HOOKS = ("session-start", "user-prompt", "tool-failure", "subagent-start")
LONG_SHARE = 10  # one memory in this many is a long note
IMPORTED_AT_ONCE = 25_000  # notes, which keeps a file under the limit on imports
LONG_PROMPT = 20  # lines, each on another subject
# A child's peak memory starts from its parent's, so a small process starts it and reports.
_LAUNCHER = """
import os, sys, time
start = time.perf_counter()
child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=[(os.POSIX_SPAWN_OPEN, 1, os.devnull, 1, 0)])
_, status, usage = os.wait4(child, 0)
print(time.perf_counter() - start, usage.ru_maxrss / 1024)
sys.exit(bool(status))
"""

EDITS = 5
RECALL = (*COMMAND, "recall", "kiln", "--no-touch")


class Cost(NamedTuple):
    seconds: float
    megabytes: float


class Bench:
    """A temporary store, and an environment with no key in it."""

    def __init__(self, folder: Path, data: Path) -> None:
        self.folder = folder
        rows = load_lines(data / "notes" / "prompts.jsonl")
        random.Random(0).shuffle(rows)
        # Those that need a note, since a hook that serves one has the most to do.
        self.prompts = [row["text"] for row in rows if row["type"] in ("task", "question")]
        self.failures = [row["text"].removeprefix("$ ").partition("\n") for row in rows if row["type"] == "error"]
        self.env = {"PATH": os.environ["PATH"], "HOME": str(folder), "EXOMEMORY_HOME": str(folder / "store")}
        self.env |= {"EXOMEMORY_PYTHON": sys.executable, "CLAUDE_PLUGIN_DATA": str(folder / "plugin")}
        self.env |= {"EXOMEMORY_JUDGE": "rules", "EXOMEMORY_EMBEDDING_MODEL": "none"}

    def run(self, *command: str, stdin: str = "") -> Cost:
        launch = [sys.executable, "-S", "-c", _LAUNCHER, *command]
        done = subprocess.run(launch, input=stdin, env=self.env, cwd=self.folder, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"{command} failed: {done.stderr}")
        return Cost(*map(float, done.stdout.split()))

    def hook(self, command: Sequence[str], name: str, number: int, lines: int = 1) -> Cost:
        failed, _, error = self.failures[number % len(self.failures)]
        event = {
            "session_id": f"{Path(command[0]).name} {name} {number} {lines}",
            "cwd": str(self.folder),
            "source": "startup",
            "prompt": "\n".join(self.prompts[number : number + lines]),
            "tool_input": {"command": failed},
            "error": error,
        }
        return self.run(*command, name, stdin=json.dumps(event))

    def after_hand_edit(self, number: int) -> Cost:
        with (self.folder / "store" / "semantic" / "frameworks.md").open("a", encoding="utf-8") as file:
            file.write(f"\n## Typed by hand {number}\nA remark.\n")
        return self.run(*COMMAND, "recall", "remark", "--no-touch")


def long_notes(data: Path, count: int) -> list[dict[str, str]]:
    """The real notes, with their kinds and summaries. Each copy has its paragraphs in another order."""
    with tempfile.TemporaryDirectory() as folder, Exomemory(Path(folder, "store"), cwd=folder, judge="rules") as store:
        for language in ("en", "ja"):
            store.import_from(data / "notes" / language)
        real = store.list()
    rng, notes = random.Random(0), []
    for number, memory in zip(range(count), cycle(real)):
        paragraphs = memory.text.split("\n\n")
        text = "\n\n".join([*rng.sample(paragraphs, len(paragraphs)), f"(#{number})"])
        notes.append({"text": text, "kind": memory.kind.value, "summary": memory.summary})
    return notes


def at_size(data: Path, size: int) -> dict[str, float]:
    short = [{"text": text} for text in recombined(data, size)]
    long = long_notes(data, size // LONG_SHARE)
    alike = [{"text": text} for text in templated(size)]
    mixed, files = long + short[len(long) :], math.ceil(size / IMPORTED_AT_ONCE)
    parts = {f"mixed-{number}.jsonl": mixed[number::files] for number in range(files)}
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), data)
        for file, notes in {"notes.jsonl": short, "alike.jsonl": alike, **parts}.items():
            (bench.folder / file).write_text("".join(json.dumps(note) + "\n" for note in notes))
        figures: dict[str, float] = {}
        for name, arguments in {
            "consolidate": ("consolidate", "notes.jsonl", "--out", "out.jsonl"),
            "consolidate, notes all alike": ("consolidate", "alike.jsonl", "--out", "out.jsonl"),
        }.items():
            cost = bench.run(*COMMAND, *arguments)
            figures |= {f"{name} s": cost.seconds, f"{name} MB": cost.megabytes}
        imports = [bench.run(*COMMAND, "import", file) for file in parts]
        figures |= {"import s": sum(c.seconds for c in imports), "import MB": max(c.megabytes for c in imports)}
        commands: dict[str, Callable[[int], Cost]] = {
            "baseline": lambda n: bench.run(*BASELINE),
            **{name: partial(bench.hook, HOOK, name) for name in HOOKS},
            **{f"{name} through the plugin": partial(bench.hook, PLUGIN_HOOK, name) for name in HOOKS},
            f"user-prompt of {LONG_PROMPT} lines": partial(bench.hook, HOOK, "user-prompt", lines=LONG_PROMPT),
            "recall --no-touch": lambda n: bench.run(*COMMAND, "recall", bench.prompts[n], "--no-touch"),
            "remember": lambda n: bench.run(*COMMAND, "remember", f"The limit for queue {n} is {n * 7} jobs"),
        }
        # In turn, so that a busy moment slows the baseline too.
        rounds = [{name: command(number) for name, command in commands.items()} for number in range(ROUNDS)]
        seconds = {name: statistics.median(each[name].seconds for each in rounds) for name in commands}
        baseline = seconds.pop("baseline")
        figures |= {"baseline ms": baseline * 1000} | {f"{name} x": value / baseline for name, value in seconds.items()}
        figures["hook MB"] = max(each[name].megabytes for each in rounds for name in HOOKS)
        figures["recall after a hand edit x"] = min(bench.after_hand_edit(n).seconds for n in range(3)) / baseline
    return figures


def measure(data: Path, sizes: Sequence[int] = (10_000, 100_000)) -> dict[str, float]:
    compileall.compile_dir(Path(exomemory.__file__).parent, quiet=1)  # as an installer does
    return {f"{size}: {name}": value for size in sizes for name, value in at_size(data, size).items()}


def _write_folder(folder: Path, notes: list[dict[str, str]]) -> None:
    """As Claude Code's auto memory, with a line in the index for every note."""
    folder.mkdir()
    lines = []
    for number, note in enumerate(notes):
        front = f"name: note-{number}\ndescription: {json.dumps(note['summary'], ensure_ascii=False)}\ntype: project"
        (folder / f"note-{number}.md").write_text(f"---\n{front}\n---\n{note['text']}\n", encoding="utf-8")
        lines.append(f"- [Note {number}](note-{number}.md) — {note['summary'][:80]}\n")
    (folder / "MEMORY.md").write_text("".join(lines), encoding="utf-8")


def _append(path: Path, line: str) -> None:
    with path.open("a", encoding="utf-8") as file:
        file.write(f"{line}\n")


def measure_following(data: Path, size: int = 20_000) -> dict[str, float]:
    """What a large followed folder costs."""
    compileall.compile_dir(Path(exomemory.__file__).parent, quiet=1)  # as an installer does
    with tempfile.TemporaryDirectory() as temporary:
        bench = Bench(Path(temporary), data)
        _write_folder(folder := bench.folder / "memory", long_notes(data, size))
        first = bench.run(*COMMAND, "follow", str(folder))
        idle, edited = [], []
        for number in range(EDITS):
            idle.append(bench.run(*RECALL).seconds)
            _append(folder / f"note-{number * size // EDITS}.md", f"The kiln reached {number}00 degrees.")
            edited.append(bench.run(*RECALL).seconds)
        (folder / "new.md").write_text("---\nname: new\ntype: project\n---\nThe kiln is new.\n")
        _append(folder / "MEMORY.md", "- [New](new.md) — the kiln")
        added = bench.run(*RECALL)
        beside = _beside_a_long_catch_up(bench, folder, size // 5)
    unchanged, after_edit = statistics.median(idle), statistics.median(edited)
    return {
        "follow s": first.seconds,
        "follow MB": first.megabytes,
        "recall with no change s": unchanged,
        "recall after one edit s": after_edit,
        "recall after one edit, to one with no change x": after_edit / unchanged,
        "recall after a new note and index line s": added.seconds,
        "recall while a fifth of the notes are read again s": beside.seconds,
    }


def _beside_a_long_catch_up(bench: Bench, folder: Path, edits: int) -> Cost:
    for number in range(edits):
        _append(folder / f"note-{number}.md", "Checked again.")
    with subprocess.Popen(RECALL, env=bench.env, cwd=bench.folder, stdout=subprocess.DEVNULL):
        time.sleep(1)
        return bench.run(*RECALL)


def measure_large_import(data: Path, size: int = STREAMED_BYTES) -> dict[str, float]:
    """An export of long notes, as large as `import` takes."""
    with tempfile.TemporaryDirectory() as temporary:
        bench, count = Bench(Path(temporary), data), 0
        with (bench.folder / "export.jsonl").open("wb") as file:
            for note in long_notes(data, size // 3000):
                memory = Memory(f"{count:010x}", Kind(note["kind"]), f"Note {count}", note["text"])
                line = json.dumps(memory.to_json(), ensure_ascii=False).encode() + b"\n"
                if file.tell() + len(line) > size:
                    break
                file.write(line)
                count += 1
        cost = bench.run(*COMMAND, "import", "export.jsonl")
    return {"notes": count, "import s": cost.seconds, "import MB": cost.megabytes}
