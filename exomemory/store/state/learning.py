"""Digests of the texts that `learn` must not offer again. They are here, and not in learn/, since erasing adds some."""

from collections.abc import Iterable

from exomemory.memory import Memory
from exomemory.store.state.judgements import Judgement, Judgements
from exomemory.store.state.ledger import Ledger
from exomemory.text.normalise import digest, repeat_key


def judgement_keys(outcome: str, projects: Iterable[str | None], text: str) -> list[str]:
    """The keys, among the judgements, which say that `text` was `learned`, `proposed` or `erased` in a project."""
    return [f"{outcome} {digest(project, repeat_key(text).lower(), size=5)}" for project in projects]


def note_erased(ledger: Ledger, memories: Iterable[Memory]) -> None:
    """A transcript may still hold what an erased memory said, and it must not be learned from there."""
    keys = (key for memory in memories for key in judgement_keys("erased", [memory.project], memory.text))
    Judgements(ledger).put(dict.fromkeys(keys, Judgement()))
