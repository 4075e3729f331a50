"""What picks give on four real folders. A model answers the real requests beforehand, without seeing the cases.

`python -m benchmarks.picks DATA LABELS FOLDER` writes the requests. The replies are JSON Lines of `{case, reply}`.
"""

import json
import random
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from benchmarks.hard_prompts import FOLDERS
from benchmarks.notes import file_name, folder_store
from benchmarks.retrieval import Record, load_lines
from exomemory.background import picks
from exomemory.delivery.hook_context import Rehearsal
from exomemory.delivery.prompt import shortlist
from exomemory.judge import replies
from exomemory.judge.model.judge import Result
from exomemory.judge.requests import Request, pack
from exomemory.memory import Memory
from exomemory.text.normalise import digest
from exomemory.transcripts import words

_FILE_CHARS = 85_000


def requests(data: Path, labels: Path | None) -> Iterator[tuple[str, Record, Request | None]]:
    """Each case's key, the case, and its request if it has a shortlist. Each prompt starts a new conversation."""
    rows = load_lines(data / "notes/hard-prompts.jsonl")
    for name in FOLDERS:
        with folder_store(data, name, labels=labels) as store, Rehearsal(store.home, store.home.parent) as hook:
            ids = _lasting_ids(store.list())
            for row in (row for row in rows if row["store"] == name):
                prompt = words.typed(row["text"])
                found = shortlist(hook, prompt)
                matches = [each._replace(memory=replace(each.memory, id=ids[each.memory.id])) for each in found]
                request = next(pack(picks.STEP, [picks.Shortlist.of(prompt, matches)])) if matches else None
                yield digest(name, row["text"], size=4), row, request


def _lasting_ids(memories: Sequence[Memory]) -> dict[str, str]:
    """A memory's own id depends on its file's date. These go by its place, so that saved replies keep their meaning."""
    places: Counter[str] = Counter()
    ids = {}
    for memory in memories:
        places[file := file_name(memory.source)] += 1
        ids[memory.id] = digest(file, places[file], size=5)
    return ids


def measure(data: Path, labels: Path | None = None, answers: Path | None = None) -> dict[str, float]:
    """Without `answers`, only the requests are measured."""
    given = {row["case"]: json.dumps(row["reply"]) for row in load_lines(answers)} if answers else {}
    scores: dict[str, list[float]] = defaultdict(list)
    for key, row, request in requests(data, labels):
        files: list[str] = []
        scores["prompts sent"].append(bool(request))
        if request:
            (question,) = request.questions
            assert isinstance(question, picks.Shortlist)
            reply = given[key] if answers else '{"picks": []}'
            sent = request.prompt.text + json.dumps(replies.schema(picks.STEP)) + request.data + reply
            scores["tokens, at three bytes each"].append(len(sent.encode()) / 3)
            names = {memory.id: file_name(memory.source) for memory in question.memories}
            picked = Result.of(reply, picks.STEP, request.shape, 0).verdicts[question.key].value
            files = [names[each.id] for each in picked]
        if row["relevant"]:
            listed = [file_name(memory.source) for memory in request.questions[0].memories] if request else []
            scores["right note in the shortlist"].append(not set(listed).isdisjoint(row["relevant"]))
        if answers:
            figure = "right note given" if row["relevant"] else "needs none: gets a wrong note"
            hit = set(files) & set(row["relevant"]) if row["relevant"] else set(files) - set(row["acceptable"])
            for name in (figure, f"{figure}, {row['store']}"):
                scores[name].append(bool(hit))
            scores["notes given that are of use"] += [file in row["relevant"] + row["acceptable"] for file in files]
    figures = {figure: fmean(values) for figure, values in sorted(scores.items())}
    return figures | {"tokens, the most": max(scores["tokens, at three bytes each"])}


def write(data: Path, labels: Path, folder: Path) -> None:
    """The instructions, the schema and the shuffled requests, with nothing of the cases' answers."""
    asked = [(key, request) for key, _, request in requests(data, labels) if request]
    random.Random(0).shuffle(asked)
    files = [""]
    for key, request in asked:
        line = f'{{"case":"{key}","message":{request.data}}}\n'
        if len(files[-1]) + len(line) > _FILE_CHARS:
            files.append("")
        files[-1] += line
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "system.md").write_text(asked[0][1].prompt.text, encoding="utf-8")
    (folder / "schema.json").write_text(json.dumps(replies.schema(picks.STEP)), encoding="utf-8")
    for number, text in enumerate(files):
        (folder / f"requests-{number:02}.jsonl").write_text(text, encoding="utf-8")


if __name__ == "__main__":
    write(*map(Path, sys.argv[1:4]))
