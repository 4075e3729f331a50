"""exomemory beside plain FTS5, plain BM25 and, if it is given an environment, mem0: recall and warm speed.

$MEM0_PYTHON is the interpreter of an environment of its own with `mem0ai` and `fastembed` installed.
"""

import json
import math
import os
import re
import sqlite3
import subprocess
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

from benchmarks.retrieval import Finder, Record, Score, conversations, load, pooled, score, score_exomemory
from exomemory.text.search.stemming import english_stem
from exomemory.text.search.vocabulary import STOP_WORDS

MEM0_MODEL = "Xenova/all-MiniLM-L6-v2"
K1, B = 1.2, 0.75


def plain_fts5(corpus: Record) -> Finder:
    """SQLite's own tokenizer, stemmer and ranking, with the query's words joined by OR."""
    db = sqlite3.connect(":memory:")
    db.execute("CREATE VIRTUAL TABLE notes USING fts5(text, key UNINDEXED, tokenize=porter)")
    db.executemany("INSERT INTO notes VALUES (:text, :key)", corpus["memories"])

    def find(question: str) -> list[str]:
        words = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", question))
        return [key for (key,) in db.execute("SELECT key FROM notes(?) ORDER BY rank LIMIT 10", [words])]

    return find


def plain_bm25(corpus: Record) -> Finder:
    """Textbook BM25 in memory, with stems, stop words and CJK bigrams."""

    def terms(text: str) -> list[str]:
        words = [english_stem(word) for word in re.findall(r"[a-z0-9]+", text.lower()) if word not in STOP_WORDS]
        return words + [a + b for run in re.findall(r"[^\W\x00-\u2fff]+", text) for a, b in pairwise(run)]

    counts = {memory["key"]: Counter(terms(memory["text"])) for memory in corpus["memories"]}
    mean = sum(own.total() for own in counts.values()) / len(counts)
    postings: dict[str, dict[str, float]] = defaultdict(dict)
    for key, own in counts.items():
        damping = K1 * (1 - B + B * own.total() / mean)
        for term, count in own.items():
            postings[term][key] = count / (count + damping)

    def find(question: str) -> list[str]:
        scores: dict[str, float] = defaultdict(float)
        for holders in (postings[term] for term in dict.fromkeys(terms(question))):
            rarity = math.log(1 + (len(counts) - len(holders) + 0.5) / (len(holders) + 0.5))
            for key, share in holders.items():
                scores[key] += rarity * share
        return sorted(scores, key=scores.__getitem__, reverse=True)[:10]

    return find


def run_mem0(corpus: Record, python: str) -> tuple[Finder, float]:
    """mem0's results and median milliseconds. It runs in its own process, which inherits no key and no setting."""
    from huggingface_hub import hf_hub_download

    files = [hf_hub_download(MEM0_MODEL, name) for name in ("tokenizer.json", "onnx/model.onnx")]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "english.txt").write_text("\n".join(STOP_WORDS), encoding="utf-8")
        settings = {"HOME": folder, "MEM0_DIR": folder, "MEM0_TELEMETRY": "False", "HF_HUB_OFFLINE": "1"}
        command = [os.path.abspath(python), "-I", str(Path(__file__).with_name("mem0_runner.py")), folder, *files]
        done = subprocess.run(command, input=json.dumps(corpus), stdout=subprocess.PIPE, text=True, env=settings)
    if done.returncode:
        raise SystemExit(f"mem0 failed with status {done.returncode}")
    answer = json.loads(done.stdout.splitlines()[-1])
    return lambda question: answer["results"].get(question, []), answer["median_ms"]


def score_mem0(corpus: Record, python: str) -> Score:
    find, median_ms = run_mem0(corpus, python)
    return score(find, corpus["questions"])._replace(median_ms=median_ms)


def measure(data: Path) -> dict[str, float]:
    """mem0 is left out unless $MEM0_PYTHON names its interpreter. It gets only the English set."""
    peers: dict[str, Callable[[Record, str], Score]] = {
        "exomemory": score_exomemory,
        "plain FTS5": lambda corpus, kind: score(plain_fts5(corpus), corpus["questions"]),
        "plain BM25": lambda corpus, kind: score(plain_bm25(corpus), corpus["questions"]),
    }
    if python := os.environ.get("MEM0_PYTHON"):
        peers["mem0"] = lambda corpus, kind: score_mem0(corpus, python)
    corpora = sorted(conversations(data).values(), key=lambda corpus: len(corpus["memories"]))
    # Peer after peer on each store, so that their timings are taken close together.
    scores = [{name: run(corpus, "episode") for name, run in peers.items()} for corpus in corpora]
    figures = {}
    for name, run in peers.items():
        figures[f"{name}: LoCoMo recall@10"] = pooled([each[name] for each in scores], corpora)
        figures[f"{name}: warm search of {len(corpora[-1]['memories'])} memories, ms"] = scores[-1][name].median_ms
        if name != "mem0":
            result = run(load(data / "retrieval/jsquad.json"), "knowledge")
            figures |= {f"{name}: JSQuAD recall@1": result.at_1, f"{name}: JSQuAD recall@10": result.at_10}
    if python:
        figures["warm search, times faster than mem0"] = (
            scores[-1]["mem0"].median_ms / scores[-1]["exomemory"].median_ms
        )
    return figures
