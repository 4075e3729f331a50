"""What a prompt gets with no model at hand, on four real folders, and how the thresholds hold on an unseen folder.

Each prompt starts a new conversation. Each folder is scored with the thresholds that are best on the other three.
"""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import product
from pathlib import Path
from statistics import fmean
from unittest.mock import patch

from benchmarks.notes import file_name, folder_store, hooks_of
from benchmarks.retrieval import Record, load_lines
from exomemory.delivery import prompt as delivery
from exomemory.delivery.hook_context import Rehearsal
from exomemory.recall import prompt as recall
from exomemory.recall.rendering import OPEN

FOLDERS = ("en", "ja", "en2", "en3")
TRIED = list(product((0.2, 0.25, 0.3), (0.06, 0.08, 0.1, 0.12)))  # sure, and possible
_LONG_CHARS = 200  # of a prompt
_PARAGRAPH_CHARS, _PARAGRAPHS = range(400, 1500), 20

NAMED, QUOTED = "right note named", "right note with its passage"
WRONG_PASSAGE = "needs none: gets a passage"
NEEDLESS, FOREIGN = "needs none: mean characters", "another project: mean characters"
LIMITS = {WRONG_PASSAGE: 0.1, NEEDLESS: 250, FOREIGN: 200}

Scores = dict[str, list[float]]  # by figure, a value for each case


def cases(data: Path, name: str) -> Iterator[Record]:
    """The folder's own prompts, and the other projects' long prompts and some paragraphs of their notes."""
    rows = load_lines(data / "notes/hard-prompts.jsonl")
    yield from (row for row in rows if row["store"] == name)
    notes = (file for other in FOLDERS if other != name for file in sorted((data / "notes" / other).glob("*.md")))
    paragraphs = [each for file in notes for each in file.read_text(encoding="utf-8").split("\n\n")[1:]]
    texts = random.Random(0).sample([each for each in paragraphs if len(each) in _PARAGRAPH_CHARS], _PARAGRAPHS)
    texts += [row["text"] for row in rows if row["store"] != name and len(row["text"]) > _LONG_CHARS]
    yield from ({"type": "foreign", "text": text, "relevant": [], "acceptable": []} for text in texts)


def trials(data: Path, name: str, labels: Path | None, tried: list[tuple[float, float]]) -> list[Scores]:
    """The scores with each pair of thresholds."""
    found: list[Scores] = [defaultdict(list) for _ in tried]
    with (
        folder_store(data, name, labels=labels) as store,
        hooks_of(store) as answer,
        Rehearsal(store.home, store.home.parent) as rehearsal,
        patch.object(recall, "matches", cache(recall.matches)),  # they do not depend on the thresholds
    ):
        files = {memory.id: file_name(memory.source) for memory in store.list()}
        for row in cases(data, name):
            shortlist = [files[match.memory.id] for match in delivery.shortlist(rehearsal, row["text"])]
            for scores, (sure, possible) in zip(found, tried, strict=True):
                with patch.multiple(recall, SURE=sure, POSSIBLE=possible):
                    given = answer("user-prompt", row["text"])
                    choices = delivery.choose(rehearsal, row["text"])
                named = [files[key] for key in given.ids]
                quoted = [files[each.match.memory.id] for each in choices if each.outcome is delivery.Outcome.PASSAGE]
                if row["type"] == "foreign":
                    scores[FOREIGN].append(len(given.text))
                    continue
                for figure, some in ("notes named that are of use", named), ("passages that are of use", quoted):
                    scores[figure] += [file in row["relevant"] + row["acceptable"] for file in some]
                if row["relevant"]:
                    for figure, some in (NAMED, named), (QUOTED, quoted), ("right note in the shortlist", shortlist):
                        scores[figure].append(any(file in row["relevant"] for file in some))
                else:
                    scores[NEEDLESS].append(len(given.text))
                    scores[WRONG_PASSAGE].append(OPEN in given.text and not set(quoted) <= set(row["acceptable"]))
    return found


def pooled(parts: Iterable[Scores]) -> dict[str, float]:
    joined: Scores = defaultdict(list)
    for scores in parts:
        for figure, values in scores.items():
            joined[figure] += values
    return {figure: fmean(values) for figure, values in sorted(joined.items()) if values}


def merit(figures: dict[str, float]) -> tuple[bool, float, float, float]:
    """Within the limits, name the most right notes, then quote the most, then say the least."""
    within = all(figures[figure] <= limit for figure, limit in LIMITS.items())
    return within, figures[NAMED], figures[QUOTED], -figures[NEEDLESS]


def measure(data: Path, labels: Path | None = None) -> dict[str, float]:
    """`labels` holds a model's cues for the notes of all four folders. Without it only the rules' stores are scored."""
    in_use = (recall.SURE, recall.POSSIBLE)
    report = {"rules only": pooled(trials(data, name, None, [in_use])[0] for name in FOLDERS)}
    if labels:
        tried = list(dict.fromkeys([*TRIED, in_use]))
        found = {name: dict(zip(tried, trials(data, name, labels, tried), strict=True)) for name in FOLDERS}
        left_out = []
        for name in FOLDERS:
            merits = {pair: merit(pooled(found[other][pair] for other in FOLDERS if other != name)) for pair in TRIED}
            sure, possible = max(merits, key=merits.__getitem__)
            left_out.append(found[name][sure, possible])
            report[f"{name} left out"] = {"sure": sure, "possible": possible} | pooled(left_out[-1:])
        report["all, each left out"] = pooled(left_out)
        report["all, thresholds in use"] = pooled(found[name][in_use] for name in FOLDERS)
    return {f"{label}: {figure}": value for label, figures in report.items() for figure, value in figures.items()}
