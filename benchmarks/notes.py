"""The headline benchmark: whether real, long notes reach Claude, through import, the hooks' own text and recall.

Each folder of DATA/notes is a store, once as the rules import it and once with a model's cues added.
"""

import os
import statistics
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import permutations, product
from pathlib import Path
from unittest.mock import patch

from benchmarks import peers
from benchmarks.retrieval import Finder, Record, load_lines, store_of
from exomemory import Exomemory
from exomemory.delivery.hook_context import Rehearsal
from exomemory.delivery.moments import Answer
from exomemory.recall import cures

STORES = ("en", "ja")
NEEDING = ("task", "question")
TOP = 3
_LABELS = ("cues", "title", "tags", "summary", "kind", "importance", "finished")

MOST_STRAYS = 0.1  # of the ordinary failures may get a note
TRIED_BARS = [step / 100 for step in range(33, 60, 3)]


def judged(data: Path) -> dict[str, Path | None]:
    return {"rules only": None, "with cues": data / "notes/cues.jsonl"}


def prompts(data: Path, name: str, *types: str) -> list[Record]:
    return [row for row in load_lines(data / "notes/prompts.jsonl") if row["store"] == name and row["type"] in types]


def served(find: Finder, rows: Sequence[Record]) -> float:
    """The share of prompts that get one of their notes; or, of those that need none, that get anything."""
    found = ((set(find(row["text"])), row["relevant"]) for row in rows)
    return statistics.fmean(bool(files.intersection(wanted) if wanted else files) for files, wanted in found)


@contextmanager
def folder_store(data: Path, name: str, *, labels: Path | None, model: str = "none") -> Iterator[Exomemory]:
    """A model's `labels` go in by export and import, which stores them as a judge's verdict would."""
    with store_of([], model=model) as store:
        store.import_from(data / "notes" / name)
        if not labels:
            yield store
            return
        records = [memory.to_json() for memory in store.list()]
    written = {row.get("id", row["file"]): row for row in load_lines(labels) if row["store"] == name}
    for record in records:
        row = written.get(record["id"]) or written.get(file_name(record["source"]), {})
        record["keywords"] += [*row.get("keywords_ja", ()), *row.get("keywords_en", ())]
        record |= {key: row[key] for key in _LABELS if row.get(key) and key not in record["fixed"]}
    with store_of(records, model=model) as store:
        yield store


def file_name(source: str | None) -> str:
    return Path(source or "").name


@contextmanager
def hooks_of(store: Exomemory) -> Iterator[Callable[[str, str], Answer]]:
    """Gives a hook's answer to a text in a new conversation. A failure's text is `$ command`, then the output."""

    def answer(hook: str, text: str) -> Answer:
        command, _, error = text.removeprefix("$ ").partition("\n")
        event = {"session_id": str(uuid.uuid4()), "prompt": text, "tool_input": {"command": command}, "error": error}
        return rehearsal.run(hook, event)

    with Rehearsal(store.home, store.home.parent) as rehearsal:
        yield answer


def _recall_figures(find: Finder, data: Path, name: str) -> dict[str, float]:
    return {
        "a right note in the top three": served(find, prompts(data, name, *NEEDING)),
        "the same, asked in the other language": served(find, prompts(data, name, "cross")),
    }


def _top(store: Exomemory, text: str, *, weak: bool = True) -> list[str]:
    hits = store.recall(text, limit=TOP, touch=False)
    if failed := [notice for notice in store.warnings if notice.code == "semantic_unavailable"]:
        raise SystemExit(failed[0].message)
    return [file_name(hit.memory.source) for hit in hits if weak or not hit.weak]


def _figures(store: Exomemory, answer: Callable[[str, str], Answer], data: Path, name: str) -> dict[str, float]:
    files = {memory.id: file_name(memory.source) for memory in store.list()}
    sizes = []

    def added(hook: str, text: str) -> list[str]:
        if (given := answer(hook, text)).ids:
            sizes.append(len(given.text))
        return [files[key] for key in given.ids]

    prompt, failure = partial(added, "user-prompt"), partial(added, "tool-failure")
    return {
        "hook gives a right note": served(prompt, prompts(data, name, *NEEDING)),
        "prompts that need none and get any": served(prompt, prompts(data, name, "none")),
        "failures given their cure": served(failure, prompts(data, name, "error")),
        "ordinary failures given anything": served(failure, prompts(data, name, "error-none")),
        "characters added, median": statistics.median(sizes),
        **_recall_figures(partial(_top, store), data, name),
        "in the top three and not weak": served(partial(_top, store, weak=False), prompts(data, name, *NEEDING)),
    }


def measure(data: Path) -> dict[str, float]:
    figures: dict[str, float] = {}
    for (judge, labels), name in product(judged(data).items(), STORES):
        with folder_store(data, name, labels=labels) as store, hooks_of(store) as answer:
            found = _figures(store, answer, data, name)
        figures |= {f"{name}, {judge}: {what}": value for what, value in found.items()}
    return figures


def measure_model(data: Path, model: str) -> dict[str, float]:
    """Recall with embeddings. The hooks never use them."""
    figures: dict[str, float] = {}
    for (judge, labels), name in product(judged(data).items(), STORES):
        with folder_store(data, name, labels=labels, model=model) as store:
            found = _recall_figures(partial(_top, store), data, name)
        figures |= {f"{name}, {judge}: {what}": value for what, value in found.items()}
    return figures


def measure_peers(data: Path) -> dict[str, float]:
    """Each peer gets the whole files, front matter included. mem0 is left out unless $MEM0_PYTHON is set."""
    figures: dict[str, float] = {}
    for name in STORES:
        paths = sorted(path for path in (data / "notes" / name).glob("*.md") if path.name != "MEMORY.md")
        corpus = {
            "memories": [{"key": path.name, "text": path.read_text(encoding="utf-8")} for path in paths],
            "questions": [{"question": row["text"]} for row in prompts(data, name, *NEEDING, "cross")],
        }
        finders = {"plain BM25": peers.plain_bm25(corpus)}
        if python := os.environ.get("MEM0_PYTHON"):
            finders["mem0"] = peers.run_mem0(corpus, python)[0]
        for peer, find in finders.items():
            found = _recall_figures(partial(_first, find), data, name)
            figures |= {f"{name}, {peer}: {what}": value for what, value in found.items()}
    return figures


def _first(find: Finder, text: str) -> Sequence[str]:
    return find(text)[:TOP]


def _cure_curve(data: Path, name: str, labels: Path | None) -> dict[float, tuple[float, float]]:
    """For each threshold: the share of failures that get their cure, and that of ordinary ones that get a note."""
    with folder_store(data, name, labels=labels) as store, hooks_of(store) as answer:
        files = {memory.id: file_name(memory.source) for memory in store.list()}

        def find(text: str) -> list[str]:
            return [files[key] for key in answer("tool-failure", text).ids]

        curable, ordinary = prompts(data, name, "error"), prompts(data, name, "error-none")
        points = {}
        for value in TRIED_BARS:
            with patch.object(cures, "BAR", value):
                points[value] = served(find, curable), served(find, ordinary)
        return points


def measure_threshold(data: Path) -> dict[str, float]:
    """The failure hook's threshold, chosen on one folder and scored on the other, both ways.

    The choice is the lowest of those tried that keeps within MOST_STRAYS, with cues or without.
    """
    judges = judged(data)
    found = {(name, judge): _cure_curve(data, name, judges[judge]) for name, judge in product(STORES, judges)}
    figures = {}
    for tuned, scored in permutations(STORES):
        quiet = (value for value in TRIED_BARS if all(found[tuned, judge][value][1] <= MOST_STRAYS for judge in judges))
        value = figures[f"chosen on {tuned}"] = next(quiet, TRIED_BARS[-1])
        for judge in judges:
            right, strays = found[scored, judge][value]
            label = f"from {tuned} on {scored}, {judge}"
            figures |= {f"{label}: served": right, f"{label}: strays": strays}
    return figures
