"""How often the prompt hook adds the right memory to a related prompt, and anything at all to an unrelated one.

The notes are short. They and the prompts, in prompts.toml, are model-written.
"""

import statistics
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks.grouping import templated
from benchmarks.notes import hooks_of
from benchmarks.retrieval import conversations, load, load_lines, store_of

SIMILAR = 10_000


class Trial(NamedTuple):
    prompt: str
    wanted: str | None  # None: the prompt is unrelated
    found: list[str]


def trials(notes: Sequence[str], others: Sequence[str]) -> Iterator[Trial]:
    """The prompts against a store of `notes` and `others`."""
    samples = _samples()
    related = [(prompt, note) for note, *asking in samples["related"] if note in notes for prompt in asking]
    yield from _asked([*notes, *others], [*related, *((prompt, None) for prompt in samples["unrelated"])])


def quotations() -> Iterator[Trial]:
    """Prompts that nearly quote one of many notes which all read alike."""
    notes = templated(SIMILAR)
    asking = ("Is it still true that {}? Please check", "{} で合ってる？")
    yield from _asked(notes, [(asking[not note.isascii()].format(note), note) for note in notes[::100]])


def _asked(notes: Sequence[str], prompts: Sequence[tuple[str, str | None]]) -> Iterator[Trial]:
    records = [{"text": text, "kind": "knowledge"} for text in notes]
    with store_of(records) as store, hooks_of(store) as answer:
        texts = {memory.id: memory.text for memory in store.list()}
        for prompt, wanted in prompts:
            yield Trial(prompt, wanted, [texts[key] for key in answer("user-prompt", prompt).ids])


def stores(data: Path) -> Iterator[tuple[str, list[str], list[str]]]:
    """Each store's name, the notes that prompts ask about, and the others. A small size has many stores."""
    notes = [row[0] for row in _samples()["related"]]
    for start in range(0, len(notes), 3):
        yield "3 notes", (notes * 2)[start : start + 3], []
    yield "50 notes", notes, []
    real = [note["text"] for note in load_lines(data / "kinds.jsonl")]
    yield "250 notes", notes, real
    # Chat and encyclopaedia text, on every subject: here some "unrelated" prompts do meet a memory on theirs.
    corpora = [*conversations(data).values(), load(data / "retrieval/jsquad.json")]
    yield "3,500 mixed texts", notes, real + [memory["text"] for corpus in corpora for memory in corpus["memories"]]


def _samples() -> dict[str, list]:  # type: ignore[type-arg]
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def measure(data: Path) -> dict[str, float]:
    outcomes: dict[str, list[bool]] = defaultdict(list)
    for name, notes, others in stores(data):
        for prompt, wanted, found in trials(notes, others):
            what = "related prompts given their memory" if wanted else "unrelated prompts given anything"
            for language in ("", ", English" if prompt.isascii() else ", Japanese"):
                outcomes[f"{name}: {what}{language}"].append(wanted in found if wanted else bool(found))
    outcomes[f"one of {SIMILAR} similar notes, nearly quoted"] = [wanted in found for _, wanted, found in quotations()]
    return {name: statistics.fmean(results) for name, results in outcomes.items()}
