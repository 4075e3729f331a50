"""Recall@k on LoCoMo and JSQuAD, through the public API, and what sharing score does to standalone notes."""

import json
import os
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date, timedelta
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

from exomemory import Exomemory
from exomemory.recall import matching, ranking

Record = dict[str, Any]
Finder = Callable[[str], Sequence[str]]  # from a question to the keys of its first ten results


class Score(NamedTuple):
    at_1: float
    at_10: float
    median_ms: float


def load(path: Path) -> Record:
    return dict(json.loads(path.read_text(encoding="utf-8")))


def load_lines(path: Path) -> list[Record]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line.strip()]


def conversations(data: Path) -> dict[str, Record]:
    return {path.stem: load(path) for path in sorted((data / "retrieval").glob("locomo-*.json"))}


def score(find: Finder, questions: Sequence[Record]) -> Score:
    """The share of each question's evidence that is among the first results, averaged over the questions."""
    find("a first query, to warm up")
    first, ten, seconds = [], [], []
    for question in questions:
        start = time.perf_counter()
        keys = find(question["question"])
        seconds.append(time.perf_counter() - start)
        evidence = set(question["evidence"])
        first.append(len(evidence & set(keys[:1])) / len(evidence))
        ten.append(len(evidence & set(keys[:10])) / len(evidence))
    return Score(statistics.mean(first), statistics.mean(ten), statistics.median(seconds) * 1000)


@contextmanager
def store_of(records: Sequence[Record], *, model: str = "none", now: str = "") -> Iterator[Exomemory]:
    """A throw-away store into which the rules have imported `records`. Without `now`, the clock is the real one."""
    settings = {"EXOMEMORY_EMBEDDING_MODEL": model, "EXOMEMORY_NOW": now}
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, settings):
        source = Path(folder, "notes.jsonl")
        source.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
        with Exomemory(Path(folder, "store"), cwd=folder, judge="rules") as store:
            if records:
                store.import_from(source)
            yield store


def score_exomemory(corpus: Record, kind: str, *, model: str = "none", now: str = "") -> Score:
    records = [{"text": m["text"], "date": m["date"], "source": m["key"], "kind": kind} for m in corpus["memories"]]
    with store_of(records, model=model, now=now) as store:

        def find(question: str) -> list[str]:
            return [hit.memory.source or "" for hit in store.recall(question, limit=10, touch=False)]

        result = score(find, corpus["questions"])
        if failed := [notice for notice in store.warnings if notice.code == "semantic_unavailable"]:
            raise SystemExit(failed[0].message)
        return result


def pooled(scores: Sequence[Score], corpora: Sequence[Record]) -> float:
    """Recall@10 over the questions of several corpora."""
    return statistics.fmean([each.at_10 for each in scores], [len(corpus["questions"]) for corpus in corpora])


def _standalone(data: Path) -> Record:
    """Reworded notes as queries for their originals, among unrelated notes, ten of which were saved each day."""
    pairs, others = load_lines(data / "pairs.jsonl"), load_lines(data / "kinds.jsonl")
    texts = sorted({pair["a"] for pair in pairs} | {note["text"] for note in others}, key=lambda text: text[::-1])
    days = (date(2026, 1, 1) + timedelta(at // 10) for at in range(len(texts)))
    return {
        "memories": [{"key": str(at), "text": texts[at], "date": str(day)} for at, day in enumerate(days)],
        "questions": [{"question": pair["b"], "evidence": [str(texts.index(pair["a"]))]} for pair in pairs],
    }


def measure(data: Path, model: str = "none") -> dict[str, float]:
    talks = conversations(data)
    corpora = list(talks.values())
    later = [score_exomemory(corpus, "episode", model=model) for corpus in corpora]
    figures = {"LoCoMo recall@10": pooled(later, corpora)}
    figures |= {f"{name} recall@10": each.at_10 for name, each in zip(talks, later, strict=True)}
    fresh = [score_exomemory(each, "episode", model=model, now=each["memories"][-1]["date"]) for each in corpora]
    figures["LoCoMo recall@10, on the day of the last turn"] = pooled(fresh, corpora)
    with (
        patch.object(ranking, "_gains", return_value={}),
        patch.object(matching.WordMatches, "labelled", return_value=set()),
    ):
        plain = [score_exomemory(corpus, "episode", model=model) for corpus in corpora]
    figures["LoCoMo recall@10, without the label boost and sharing"] = pooled(plain, corpora)
    for name, corpus in (("JSQuAD", load(data / "retrieval/jsquad.json")), ("reworded notes", _standalone(data))):
        for kind, suffix in (("knowledge", ""), ("episode", ", stored as episodes")):
            result = score_exomemory(corpus, kind, model=model)
            figures |= {f"{name} recall@1{suffix}": result.at_1, f"{name} recall@10{suffix}": result.at_10}
    return figures
