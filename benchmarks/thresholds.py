"""The failure hook's threshold, chosen on one folder of notes and scored on the other, both ways.

The choice is the lowest threshold, of those tried, at which no more than a tenth of the ordinary failures get a note,
with cues or without.
"""

from itertools import permutations, product
from pathlib import Path
from unittest.mock import patch

from benchmarks.notes import STORES, file_name, folder_store, hooks_of, judged, prompts, served
from exomemory.recall import cures

MOST_STRAYS = 0.1
TRIED = [step / 100 for step in range(33, 60, 3)]


def curve(data: Path, name: str, labels: Path | None) -> dict[float, tuple[float, float]]:
    """For each threshold: the share of failures that get their cure, and that of ordinary ones that get a note."""
    with folder_store(data, name, labels=labels) as store, hooks_of(store) as answer:
        files = {memory.id: file_name(memory.source) for memory in store.list()}

        def find(text: str) -> list[str]:
            return [files[key] for key in answer("tool-failure", text).ids]

        curable, ordinary = prompts(data, name, "error"), prompts(data, name, "error-none")
        points = {}
        for value in TRIED:
            with patch.object(cures, "BAR", value):
                points[value] = served(find, curable), served(find, ordinary)
        return points


def measure(data: Path) -> dict[str, float]:
    judges = judged(data)
    found = {(name, judge): curve(data, name, judges[judge]) for name, judge in product(STORES, judges)}
    figures = {}
    for tuned, scored in permutations(STORES):
        quiet = (value for value in TRIED if all(found[tuned, judge][value][1] <= MOST_STRAYS for judge in judges))
        value = figures[f"chosen on {tuned}"] = next(quiet, TRIED[-1])
        for judge in judges:
            right, strays = found[scored, judge][value]
            label = f"from {tuned} on {scored}, {judge}"
            figures |= {f"{label}: served": right, f"{label}: strays": strays}
    return figures
