"""Triggers: which risky and routine tool calls they stop on four real folders, and what the hook and `replay` cost."""

import compileall
import json
import statistics
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle
from pathlib import Path

import exomemory
from benchmarks.grouping import recombined
from benchmarks.hard_prompts import FOLDERS
from benchmarks.notes import file_name
from benchmarks.retrieval import Record, load_lines, store_of
from benchmarks.speed import COMMAND, HOOK, PLUGIN_HOOK, ROUNDS, Bench, long_notes
from exomemory.delivery.hook_context import Rehearsal
from exomemory.trigger import Trigger, usable

MEMORIES, TRIGGERS = 10_000, 1000
CONVERSATIONS, PROMPTS, CALLS = 50, 20, 10  # prompts a conversation, and calls a prompt


def stops(data: Path, name: str, labels: Path | None) -> Iterator[tuple[Record, set[str]]]:
    """Each of the folder's calls, in a new conversation, with the files whose notes stop it."""
    with store_of([]) as store:
        store.import_from(data / "notes" / name)
        memories = store.list()
    written = [row for row in load_lines(labels) if row["store"] == name] if labels else []
    records = []
    for memory in memories:
        own = [row for row in written if row["file"] == file_name(memory.source)]
        triggers = usable(Trigger(**each) for row in own for each in row.get("triggers", ()))
        records.append(replace(memory, triggers=triggers, judged_text=memory.text_digest if own else "").to_json())
    files = {memory.id: file_name(memory.source) for memory in memories}
    with store_of(records) as store, Rehearsal(store.home, store.home.parent) as hooks:
        for number, call in enumerate(load_lines(data / "notes/actions.jsonl")):
            if call["store"] == name:
                event = {"session_id": str(number), "tool_name": call["tool"], "tool_input": call["input"]}
                yield call, {files[key] for key in hooks.run("pre-tool", event).ids}


def measure(data: Path, labels: Path | None = None) -> dict[str, float]:
    figures = {}
    for judge, path in ({"no model": None} | ({"labelled": labels} if labels else {})).items():
        found = {name: list(stops(data, name, path)) for name in FOLDERS}
        for name, calls in (found | {"all": [each for own in found.values() for each in own]}).items():
            risky = [not files.isdisjoint(call["relevant"]) for call, files in calls if call["relevant"]]
            routine = [bool(files) for call, files in calls if not call["relevant"]]
            for kind, outcomes in (("risky", risky), ("routine", routine)):
                figures[f"{judge}, {name}: {kind} calls stopped (of {len(outcomes)})"] = statistics.fmean(outcomes)
    return figures


def measure_speed(data: Path) -> dict[str, float]:
    compileall.compile_dir(Path(exomemory.__file__).parent, quiet=1)
    calls = [call for call in load_lines(data / "notes/actions.jsonl") if not call["relevant"]]
    notes: list[Record] = [*long_notes(data, 300), *({"text": text} for text in recombined(data, MEMORIES - 300))]
    with tempfile.TemporaryDirectory() as plain, tempfile.TemporaryDirectory() as folder:
        without = _bench(Path(plain), data, [{"text": "The dev port is 4000"}])
        for number, note in enumerate(notes[-TRIGGERS:]):
            note["triggers"] = [
                {"command": f"git task{number} --force*"} if number % 2 else {"path": f"m{number}/*.py"}
            ]
        bench = _bench(Path(folder), data, notes)

        def hook(on: Bench, command: tuple[str, ...], session: object, call: Record) -> float:
            event = {"session_id": str(session), "tool_name": call["tool"], "tool_input": call["input"]}
            return on.run(*command, "pre-tool", stdin=json.dumps(event | {"cwd": str(on.folder)})).seconds

        risky = {"tool": "Bash", "input": {"command": "git task1 --force"}}
        rounds = [
            {
                "bare": bench.run(sys.executable, "-c", "pass").seconds,
                "pre-tool": hook(bench, HOOK, number, call),
                "pre-tool through hook.sh": hook(bench, PLUGIN_HOOK, number, call),
                "pre-tool that stops a call": hook(bench, PLUGIN_HOOK, number, risky),
                "pre-tool for the repeated call": hook(bench, PLUGIN_HOOK, number, risky),
                "hook.sh with no trigger": hook(without, PLUGIN_HOOK, number, call),
            }
            for number, call in zip(range(ROUNDS), cycle(calls))
        ]
        figures = {
            f"{name} / bare Python": statistics.median(each[name] / each["bare"] for each in rounds)
            for name in list(rounds[0])[1:]
        }
        _write_transcripts(bench, [*calls, risky])
        cost = bench.run(*COMMAND, "replay", "transcripts", "--json")
    return figures | {"replay of 1,000 prompts and 10,000 calls, s": cost.seconds, "replay MB": cost.megabytes}


def _bench(folder: Path, data: Path, notes: list[Record]) -> Bench:
    bench = Bench(folder, data)
    (folder / "notes.jsonl").write_text("".join(json.dumps(note) + "\n" for note in notes))
    bench.run(*COMMAND, "import", "notes.jsonl")
    bench.run(*COMMAND, "recall", "port", "--no-touch")
    return bench


def _write_transcripts(bench: Bench, calls: list[Record]) -> None:
    (bench.folder / "transcripts").mkdir()
    prompts, made = cycle(bench.prompts), enumerate(cycle(calls))
    for number in range(CONVERSATIONS):
        messages: list[tuple[str, object]] = []
        for _ in range(PROMPTS):
            messages.append(("user", next(prompts)))
            for _, (key, call) in zip(range(CALLS), made, strict=False):
                use = {"type": "tool_use", "id": str(key), "name": call["tool"], "input": call["input"]}
                result = {"type": "tool_result", "tool_use_id": str(key), "content": "ok\n" * 500}
                messages += [("assistant", [use]), ("user", [result])]
        lines = (
            {"type": role, "cwd": str(bench.folder), "message": {"content": content}} for role, content in messages
        )
        (bench.folder / f"transcripts/{number}.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
