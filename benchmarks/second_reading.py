"""How well a model gives the second reading: python -m benchmarks.second_reading {ask,score} DATA FOLDER.

`ask` writes the product's own requests, for wrong verdicts shuffled among faithful ones, as FOLDER/request-N.md.
Have a model that has not seen the labels write its JSON for each to FOLDER/reply-N.json. `score` reads those replies.
"""

import argparse
import json
import random
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from benchmarks.guard import MERGES
from benchmarks.retrieval import load_lines
from exomemory.changes import Change, Op
from exomemory.judge import replies
from exomemory.judge.protocol import JudgeError
from exomemory.judge.requests import Request, pack
from exomemory.memory import JudgedBy, Kind, Memory
from exomemory.pipeline.steps.confirm import STEP, Check, Confirmation
from exomemory.text.normalise import digest

_FAITHFUL_OF_EACH = 20  # merges and replacements: together about as many as the lies


class Case(NamedTuple):
    check: Check
    wrong: bool


def cases(data: Path) -> list[Case]:
    """The same cases, in the same order, every time."""
    shuffled = random.Random(0)
    updates = [pair for pair in load_lines(data / "pairs.jsonl") if pair["relation"] == "update"]
    found = [
        Case(_merge([lie["a"], lie["b"]], lie["text"]) if lie["lie"] == "merge" else _replace(lie["a"], lie["b"]), True)
        for lie in load_lines(data / "lies.jsonl")
    ]
    for merge in shuffled.sample(load_lines(MERGES), _FAITHFUL_OF_EACH):
        found.append(Case(_merge(merge["sources"], merge["merged"]), False))
    found += [Case(_replace(pair["a"], pair["b"]), False) for pair in shuffled.sample(updates, _FAITHFUL_OF_EACH)]
    shuffled.shuffle(found)
    return found


def ask(data: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    schema = json.dumps(replies.schema(STEP))
    for number, request in _requests(cases(data)).items():
        text = f"{request.prompt.text}\n\n# Schema of the reply\n\n{schema}\n\n# Input\n\n{request.data}\n"
        (folder / f"request-{number}.md").write_text(text, encoding="utf-8")


def score(data: Path, folder: Path) -> dict[str, list[bool]]:
    """For each figure, whether each of its cases came out right. A case with no answer is not right."""
    asked = cases(data)
    verdicts: dict[str, Confirmation] = {}
    for number, request in _requests(asked).items():
        reply = (folder / f"reply-{number}.json").read_text(encoding="utf-8")
        verdicts |= replies.verdicts(STEP, reply, request.shape)
    figures = defaultdict(list)
    for check, wrong in asked:
        figures["answered"].append(answered := check.key in verdicts)
        name = "wrong_stopped" if wrong else "faithful_passed"
        for figure in (name, f"{name}_{check.change.op}"):
            figures[figure].append(answered and verdicts[check.key].holds != wrong)
    return dict(sorted(figures.items()))


def _requests(asked: list[Case]) -> dict[int, Request]:
    return dict(enumerate(pack(STEP, (case.check for case in asked)), start=1))


def _merge(texts: list[str], merged: str) -> Check:
    sources = tuple(map(_memory, texts))
    return Check(STEP.name, sources, Change.succeed(Op.MERGE, sources, _memory(merged, "new"), "", JudgedBy.CLAUDE))


def _replace(old: str, new: str) -> Check:
    pair = (_memory(old), _memory(new))
    return Check(STEP.name, pair, Change.succeed(Op.SUPERSEDE, pair, pair[1], "", JudgedBy.CLAUDE))


def _memory(text: str, role: str = "stored") -> Memory:
    """Its id tells a reader nothing about its label."""
    return Memory(digest(text, role, size=4), Kind.KNOWLEDGE, "", text)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.second_reading", description=__doc__)
    parser.add_argument("action", choices=("ask", "score"))
    parser.add_argument("data", type=Path, help="the folder of evaluation data")
    parser.add_argument("folder", type=Path, help="where the requests and replies are")
    options = parser.parse_args()
    try:
        if options.action == "ask":
            ask(options.data, options.folder)
        else:
            for figure, right in score(options.data, options.folder).items():
                print(f"{figure:<32}{sum(right):3} of {len(right)}")
    except (OSError, JudgeError) as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
