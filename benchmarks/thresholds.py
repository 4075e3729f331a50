"""The hooks' two thresholds, each chosen on one folder of notes and scored on the other, both ways.

The choice is the lowest threshold, of those tried, at which no more than a tenth of the prompts that need no note get
one, with cues or without.
"""

from collections.abc import Callable
from contextlib import closing
from datetime import date
from functools import partial
from itertools import permutations, product
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from benchmarks.notes import JUDGED, NEEDING, STORES, file_name, folder_store, prompts, served
from exomemory.recall import prompt
from exomemory.recall.search import Hit
from exomemory.store.index.database import Index
from exomemory.store.reader import Reader

MOST_STRAYS = 0.1


class Threshold(NamedTuple):
    constant: str  # in `exomemory.recall.prompt`
    tried: list[float]
    find: Callable[[str, Index], list[Hit]]
    needing: tuple[str, ...]
    needless: str


def _for_prompt(text: str, index: Index) -> list[Hit]:
    return prompt.relevant(index, text, today=date.today(), projects=None)


def _for_failure(text: str, index: Index) -> list[Hit]:
    command, _, error = text.removeprefix("$ ").partition("\n")
    return prompt.cures(index, command, error, today=date.today(), projects=None)


THRESHOLDS = (
    Threshold("PROMPT_BAR", [step / 100 for step in range(24, 34)], _for_prompt, NEEDING, "none"),
    Threshold("FAILURE_BAR", [step / 100 for step in range(33, 60, 3)], _for_failure, ("error",), "error-none"),
)


def curves(data: Path, name: str, *, cues: bool) -> dict[tuple[str, float], tuple[float, float]]:
    """For each constant and value: the share of prompts served, and that of strays."""
    with folder_store(data, name, cues=cues) as store, closing(Reader(store.home)) as reader:

        def files(threshold: Threshold, text: str) -> list[str]:
            return [file_name(hit.memory.source) for hit in reader.read(partial(threshold.find, text))]

        points = {}
        for each in THRESHOLDS:
            needing, needless = prompts(data, name, *each.needing), prompts(data, name, each.needless)
            for value in each.tried:
                with patch.object(prompt, each.constant, value):
                    find = partial(files, each)
                    points[each.constant, value] = served(find, needing), served(find, needless)
        return points


def measure(data: Path) -> dict[str, float]:
    found = {(name, judged): curves(data, name, cues=JUDGED[judged]) for name, judged in product(STORES, JUDGED)}
    figures = {}
    for each, (tuned, scored) in product(THRESHOLDS, permutations(STORES)):
        quiet = (v for v in each.tried if all(found[tuned, j][each.constant, v][1] <= MOST_STRAYS for j in JUDGED))
        value = figures[f"{each.constant} chosen on {tuned}"] = next(quiet, each.tried[-1])
        for judged in JUDGED:
            right, strays = found[scored, judged][each.constant, value]
            label = f"{each.constant} from {tuned} on {scored}, {judged}"
            figures |= {f"{label}: served": right, f"{label}: strays": strays}
    return figures
