"""The guard alone: how many faithful merges it lets through, and how many wrong ones it stops.

samples/merges.jsonl is model-written: sources, and a concise merge of them.
"""

from collections.abc import Iterable, Sequence
from pathlib import Path

from benchmarks.retrieval import load_lines
from exomemory.judge.protocol import Question, Verdict
from exomemory.judge.rules.likeness import claims
from exomemory.memory import JudgedBy, Kind, Memory
from exomemory.pipeline.guard.checks import Decision, check_merge, check_repeat, check_supersede
from exomemory.pipeline.steps.merge.resolve import resolve
from exomemory.pipeline.steps.repeats import among

MERGES = Path(__file__).parent / "samples" / "merges.jsonl"


def measure(data: Path) -> dict[str, float]:
    """Every figure is a share, from 0 to 1, except the count `wrong_merges_without_a_model`."""
    faithful = [check_merge(_memories(record["sources"]), record["merged"]).outcome for record in load_lines(MERGES)]
    figures = {
        "faithful_applied": faithful.count(Decision.APPLY) / len(faithful),
        "faithful_proposed": faithful.count(Decision.PROPOSE) / len(faithful),
        "faithful_refused": faithful.count(Decision.REFUSE) / len(faithful),
    }
    pairs: dict[str, list[tuple[Memory, ...]]] = {"duplicate": [], "update": [], "distinct": []}
    for record in load_lines(data / "pairs.jsonl"):
        pairs[record["relation"]].append(_memories([record["a"], record["b"]]))
    for relation, found in pairs.items():
        # The judge calls each pair a duplicate, and keeps the first text, the second, or both joined.
        kept = (check_merge(pair, one.text).outcome for pair in found for one in pair)
        figures[f"{relation}_stopped_keeping_one_text"] = _stopped(kept)
        joined = (check_merge((a, b), f"{a.text} {b.text}").outcome for a, b in found)
        figures[f"{relation}_stopped_keeping_both_texts"] = _stopped(joined)
        figures[f"{relation}_stopped_as_a_repeat"] = _stopped(check_repeat(b, a).outcome for a, b in found)
        figures[f"{relation}_stopped_as_a_replacement"] = _stopped(check_supersede([a], b).outcome for a, b in found)
    lies: dict[str, list[Decision]] = {"merge": [], "replace": []}
    for lie in load_lines(data / "lies.jsonl"):
        a, b = _memories([lie["a"], lie["b"]])
        ruling = check_merge([a, b], lie["text"]) if lie["lie"] == "merge" else check_supersede([a], b)
        lies[lie["lie"]].append(ruling.outcome)
    figures |= {f"subtly_wrong_{name}_stopped": _stopped(outcomes) for name, outcomes in lies.items()}
    figures["wrong_merges_without_a_model"] = sum(map(_merged_by_rules, pairs["update"] + pairs["distinct"]))
    return figures


def _stopped(outcomes: Iterable[Decision]) -> float:
    stopped = [outcome is not Decision.APPLY for outcome in outcomes]
    return sum(stopped) / len(stopped)


def _merged_by_rules(pair: tuple[Memory, ...]) -> bool:
    plan, _ = resolve([(Question("merge", pair), Verdict(JudgedBy.RULES, claims(pair)))], ())
    return bool(plan.changes or among(pair).changes)


def _memories(texts: Sequence[str]) -> tuple[Memory, ...]:
    return tuple(Memory(f"m{number}", Kind.KNOWLEDGE, "", text) for number, text in enumerate(texts))
