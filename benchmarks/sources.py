"""What a large followed folder and a large import cost, in whole processes."""

import compileall
import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import exomemory
from benchmarks.speed import COMMAND, Bench, Cost, long_notes
from exomemory.limits import STREAMED_BYTES
from exomemory.memory import Kind, Memory

EDITS = 5
RECALL = (*COMMAND, "recall", "kiln", "--no-touch")


def write_folder(folder: Path, notes: list[dict[str, str]]) -> None:
    """As Claude Code's auto memory, with a line in the index for every note."""
    folder.mkdir()
    lines = []
    for number, note in enumerate(notes):
        front = f"name: note-{number}\ndescription: {json.dumps(note['summary'], ensure_ascii=False)}\ntype: project"
        (folder / f"note-{number}.md").write_text(f"---\n{front}\n---\n{note['text']}\n", encoding="utf-8")
        lines.append(f"- [Note {number}](note-{number}.md) — {note['summary'][:80]}\n")
    (folder / "MEMORY.md").write_text("".join(lines), encoding="utf-8")


def append(path: Path, line: str) -> None:
    with path.open("a", encoding="utf-8") as file:
        file.write(f"{line}\n")


def following(data: Path, size: int = 20_000) -> dict[str, float]:
    compileall.compile_dir(Path(exomemory.__file__).parent, quiet=1)  # as an installer does
    with tempfile.TemporaryDirectory() as temporary:
        bench = Bench(Path(temporary), data)
        write_folder(folder := bench.folder / "memory", long_notes(data, size))
        first = bench.run(*COMMAND, "follow", str(folder))
        idle, edited = [], []
        for number in range(EDITS):
            idle.append(bench.run(*RECALL).seconds)
            append(folder / f"note-{number * size // EDITS}.md", f"The kiln reached {number}00 degrees.")
            edited.append(bench.run(*RECALL).seconds)
        (folder / "new.md").write_text("---\nname: new\ntype: project\n---\nThe kiln is new.\n")
        append(folder / "MEMORY.md", "- [New](new.md) — the kiln")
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
        append(folder / f"note-{number}.md", "Checked again.")
    with subprocess.Popen(RECALL, env=bench.env, cwd=bench.folder, stdout=subprocess.DEVNULL):
        time.sleep(1)
        return bench.run(*RECALL)


def large_import(data: Path, size: int = STREAMED_BYTES) -> dict[str, float]:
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
