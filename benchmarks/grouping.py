"""How many related pairs reach a judge in one group, and how much text that takes."""

import json
import random
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.retrieval import load_lines
from exomemory.changes import subject
from exomemory.memory import Kind, Memory
from exomemory.pipeline.steps.merge.groups import groups
from exomemory.text.sentences import sentences

OTHER_NOTES = 1000
SEEDS = range(3)


def measure(data: Path) -> dict[str, float]:
    """The pairs of `data`, mixed into 1,000 other notes of two kinds. Each figure is the mean of three shuffles."""
    pairs = load_lines(data / "pairs.jsonl")
    figures: dict[str, float] = {}
    for name, pool in (("prose", _prose(data)), ("developer", _developer_notes(data))):
        trials = [_trial(pairs, pool, random.Random(seed)) for seed in SEEDS]
        figures |= {f"{key}_{name}": sum(trial[key] for trial in trials) / len(trials) for key in trials[0]}
    return figures


def recombined(data: Path, count: int) -> list[str]:
    """Notes of one to three sentences drawn from all the data, so that many are related."""
    pool = [sentence for text in _prose(data) + _developer_notes(data) for sentence in sentences(text)]
    rng = random.Random(0)
    return [f"{' '.join(rng.sample(pool, rng.randint(1, 3)))} (#{number})" for number in range(count)]


def templated(count: int) -> list[str]:
    """Notes that all read alike, where no word is rare."""
    rng = random.Random(0)
    forms = ("Service svc{} listens on port {}", "Job {} is retried {} times", "ジョブ {} の上限は {} 件")
    return [rng.choice(forms).format(number, rng.randrange(9000)) for number in range(count)]


def _trial(pairs: list[dict[str, str]], pool: list[str], rng: random.Random) -> dict[str, float]:
    others = rng.sample(pool, OTHER_NOTES + 1)
    texts = [*dict.fromkeys(pair[side] for pair in pairs for side in "ab"), *others[1:]]
    rng.shuffle(texts)
    found = [group for group, _ in groups(_memories(texts))]
    together = [{memory.text for memory in group} for group in found]
    related = [{pair["a"], pair["b"]} for pair in pairs if pair["relation"] != "distinct" and "-" not in pair["lang"]]
    judged = set(map(subject, found))
    return {
        "pairs_grouped": sum(any(pair <= group for group in together) for pair in related) / len(related),
        "text_sent": sum(len(text) for group in together for text in group) / sum(map(len, texts)),
        "groups": len(found),
        "groups_changed_by_one_note": sum(
            subject(new) not in judged for new, _ in groups(_memories([*texts, others[0]]))
        ),
    }


def _memories(texts: Sequence[str]) -> list[Memory]:
    return [Memory(f"m{number}", Kind.KNOWLEDGE, "", text) for number, text in enumerate(texts)]


def _prose(data: Path) -> list[str]:
    sets = (json.loads(path.read_text(encoding="utf-8")) for path in sorted(data.glob("retrieval/*.json")))
    return list(dict.fromkeys(memory["text"] for found in sets for memory in found["memories"]))


def _developer_notes(data: Path) -> list[str]:
    """Short notes in the pairs' own vocabulary, which is the harder company."""

    def texts() -> Iterator[str]:
        yield from (record["text"] for record in load_lines(data / "kinds.jsonl"))
        for path in sorted(data.glob("stores/*/**/*.md")):
            yield from sentences(path.read_text(encoding="utf-8", errors="replace"))

    return list(dict.fromkeys(text for text in texts() if 20 <= len(text) <= 300))
