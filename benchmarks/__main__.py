"""Runs the benchmarks: python -m benchmarks DATA [PART ...]. docs/benchmarks.md has the method."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks import (
    background,
    grouping,
    guard,
    hard_prompts,
    kinds,
    learn,
    maintenance,
    masking,
    notes,
    peers,
    picks,
    prompts,
    retrieval,
    speed,
    sync,
    triggers,
)

PARTS: dict[str, Callable[[Path], dict[str, float]]] = {
    "notes": notes.measure,
    "notes-peers": notes.measure_peers,
    "hard-prompts": hard_prompts.measure,
    "triggers": triggers.measure,
    "triggers-speed": triggers.measure_speed,
    "picks": picks.measure,
    "background": background.measure,
    "thresholds": notes.measure_threshold,
    "peers": peers.measure,
    "retrieval": retrieval.measure,
    "prompts": prompts.measure,
    "kinds": kinds.measure,
    "learn": learn.measure,
    "learn-reading": learn.measure_reading,
    "masking": masking.measure,
    "guard": guard.measure,
    "grouping": grouping.measure,
    "maintenance": maintenance.measure,
    "sync": sync.measure,
    "speed": speed.measure,
    "following": speed.measure_following,
    "large-import": speed.measure_large_import,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of evaluation data")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; by default all")
    parser.add_argument("--model", help="measure notes and retrieval with this embedding model (semantic extra)")
    parser.add_argument("--labels", type=Path, help="a model's labels for the four folders of notes, as JSON Lines")
    parser.add_argument("--picks", type=Path, help="a model's replies to the pick requests, as JSON Lines")
    options = parser.parse_args()
    if unknown := set(options.parts) - PARTS.keys():
        parser.error(f"there is no part called {min(unknown)}")
    if not (options.data / "retrieval").is_dir():
        parser.error(f"{options.data} has no retrieval folder; docs/benchmarks.md says what it should hold")
    chosen = {name: PARTS[name] for name in options.parts or PARTS}
    labelled = {"hard-prompts": hard_prompts.measure, "triggers": triggers.measure}
    for name in labelled.keys() & chosen.keys():
        chosen[name] = partial(labelled[name], labels=options.labels)
    if "picks" in chosen:
        chosen["picks"] = partial(picks.measure, labels=options.labels, answers=options.picks)
    if options.model:
        embedded = {"notes": notes.measure_model, "retrieval": retrieval.measure}
        for name in sorted(embedded.keys() & chosen.keys()):
            chosen[name] = partial(embedded[name], model=options.model)
    for name, measure in chosen.items():
        print(f"\n{name}", flush=True)
        for figure, value in measure(options.data).items():
            print(f"  {figure:<64}{value:10.3f}", flush=True)


if __name__ == "__main__":
    main()
