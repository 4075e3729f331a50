"""The memories that are relevant enough to add to a prompt unasked."""

from collections.abc import Container, Sequence
from datetime import date
from itertools import islice

from exomemory.memory import Memory
from exomemory.recall.overlap import overlaps
from exomemory.store.index import Index
from exomemory.text.query import query_terms


def relevant(
    index: Index, prompt: str, *, today: date, projects: Sequence[str] | None, exclude: Container[str] = ()
) -> list[Memory]:
    terms = [term for term in query_terms(prompt[:2000]) if term.proof >= 1][:80]
    best = [
        overlap.rowid
        for overlap in islice(overlaps(index, terms, projects).best, 3)
        if overlap.id not in exclude and len({term.word for term in terms if term.text in overlap.terms}) > 1
    ]
    return [row.memory for row in index.rows_with("rowid", best)]
