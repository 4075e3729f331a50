"""How well each judge tells a note's kind and importance.

The fallback is always scored. Claude is scored too when ANTHROPIC_API_KEY is set, which costs money.
"""

import os
import tempfile
from pathlib import Path
from statistics import fmean
from typing import Any

import exomemory
from benchmarks.retrieval import load_lines


def measure(data: Path) -> dict[str, float]:
    """Figures on `data`/kinds.jsonl, named JUDGE.LANGUAGE.FIGURE."""
    notes = load_lines(data / "kinds.jsonl")
    figures: dict[str, float] = {}
    for judge in ("rules", "claude") if os.environ.get("ANTHROPIC_API_KEY") else ("rules",):
        with tempfile.TemporaryDirectory() as folder, exomemory.Exomemory(Path(folder), judge=judge) as memory:
            answers = list(zip(notes, memory.classify([note["text"] for note in notes]), strict=True))
        for language in (*sorted({note["lang"] for note in notes}), "all"):
            own = [(note, answer) for note, answer in answers if language in (note["lang"], "all")]
            figures |= {f"{judge}.{language}.{name}": value for name, value in _score(own, judge).items()}
    return figures


def _score(answers: list[tuple[dict[str, Any], Any]], judge: str) -> dict[str, float]:
    lasting = [answer for note, answer in answers if note["kind"] != "episode"]
    return {
        "accuracy": fmean(answer.kind == note["kind"] for note, answer in answers),
        "lasting_as_episode": sum(answer.kind == "episode" for answer in lasting) / max(len(lasting), 1),
        "importance_error": fmean(abs(answer.importance - note["importance"]) for note, answer in answers),
        # Below 1, the fallback answered for Claude on some notes and the other figures are a mixture.
        "answered": fmean(answer.judged_by == judge for _, answer in answers),
    }
