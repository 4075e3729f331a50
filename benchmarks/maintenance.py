"""What maintenance sends to the conversation's Claude, on folders of long notes. A script answers, and no model."""

import json
import random
import statistics
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchmarks.retrieval import load_lines
from exomemory import Exomemory
from exomemory.memory import Memory
from exomemory.operations import host
from exomemory.operations.pages import Page
from exomemory.pipeline.steps.merge.groups import groups
from exomemory.server import reports
from exomemory.text.sentences import sentences
from exomemory.workspace import Workspace

NEW_NOTES = 10
PLANTED = 7  # pairs at a time, few enough that they do not crowd each other out
LARGE_STORE = 2000


def measure(data: Path) -> dict[str, float]:
    figures: dict[str, float] = {}
    everything = []
    for folder in sorted(path for path in (data / "notes").iterdir() if path.is_dir()):
        with _store() as memory:
            memory.import_from(folder)
            notes = memory.list()
            held = sum(len(path.read_text(encoding="utf-8")) for path in folder.rglob("*.md"))
            first = _maintain(memory)
            own = {"first_pages": len(first), "first_text_sent": sum(chars for chars, _ in first) / held}
            own["second_pages"] = len(_maintain(memory))
        with _store() as memory:
            _load(memory, notes[NEW_NOTES:])
            _maintain(memory)
            _load(memory, notes[:NEW_NOTES])
            own["ten_new_notes_pages"] = len(_maintain(memory))
        own |= _planted(notes, data, folder.name[:2])
        figures |= {f"{folder.name}_{name}": value for name, value in own.items()}
        everything += notes
    with _store() as memory:
        _load(memory, _many(everything))
        start, *pages = (seconds for _, seconds in _maintain(memory))
    return figures | {
        "large_start_seconds": start,
        "large_page_seconds": statistics.median(pages),
        "large_slowest_page_seconds": max(pages),
    }


@contextmanager
def _store() -> Iterator[Exomemory]:
    with (
        tempfile.TemporaryDirectory() as folder,
        Exomemory(Path(folder) / "store", cwd=folder, judge="rules") as memory,
    ):
        yield memory


def _load(memory: Exomemory, notes: Sequence[Memory]) -> None:
    path = memory.home.with_name("notes.jsonl")
    path.write_text("".join(f"{json.dumps(note.to_json())}\n" for note in notes), encoding="utf-8")
    memory.import_from(path)


def _maintain(memory: Exomemory) -> list[tuple[int, float]]:
    """Each page's characters, instructions and schema included, and the seconds that it took to prepare."""
    pages: list[tuple[int, float]] = []
    page: Page | None = None
    while True:
        reply, began = page and json.dumps(_answer(page)), time.perf_counter()
        with Workspace(memory.home, memory.home.parent, "rules").once() as work:
            page = (host.submit(work, page.ticket, reply) if page and reply else host.start(work))[1]
        if page is None:
            return pages
        pages.append((len("\n".join(reports.page(page))), time.perf_counter() - began))


def _answer(page: Page) -> dict[str, Any]:
    """Every note is knowledge, and every group distinct."""
    notes = json.loads(page.data).get("notes", [])
    labels = [{"id": note["id"], "kind": "knowledge", "importance": 6, "cues": ["a cue"]} for note in notes]
    return {"notes": labels, "duplicates": [], "updates": [], "memories": []}


def _planted(notes: Sequence[Memory], data: Path, language: str) -> dict[str, float]:
    """The share of pairs, each put in the middle of two long notes, whose sentences are both shown in one group."""
    pairs = load_lines(data / "pairs.jsonl")
    long = [at for at, note in enumerate(notes) if len(note.text) > 1000]
    rng, figures = random.Random(0), {}
    for relation in ("duplicate", "update"):
        own = [pair for pair in pairs if (pair["relation"], pair["lang"]) == (relation, language)]
        reached = 0
        for start in range(0, len(own), PLANTED):
            some, changed = own[start : start + PLANTED], list(notes)
            for at, text in zip(rng.sample(long, 2 * len(some)), (p[side] for p in some for side in "ab"), strict=True):
                lines = notes[at].text.split("\n\n")
                lines.insert(len(lines) // 2 + 1, text)
                changed[at] = replace(notes[at], text="\n\n".join(lines))
            shown = [" ".join(" ".join(excerpts.values()).split()) for _, excerpts in groups(changed)]
            reached += sum(any(_shows(pair["a"], s) and _shows(pair["b"], s) for s in shown) for pair in some)
        figures[f"planted_{relation}s_reaching_the_judge"] = reached / len(own)
    return figures


def _shows(text: str, shown: str) -> bool:
    return all(sentence in shown for sentence in sentences(text))


def _many(notes: Sequence[Memory]) -> list[Memory]:
    """Notes made of others' paragraphs, one in ten of them long."""
    rng = random.Random(0)
    paragraphs = [part for note in notes for part in note.text.split("\n\n") if 40 < len(part) < 400]
    texts = (
        "\n\n".join(rng.sample(paragraphs, 1 if number % 10 else 12)) + f" (#{number})" for number in range(LARGE_STORE)
    )
    return [Memory(f"m{number}", notes[0].kind, text[:20], text) for number, text in enumerate(texts)]
