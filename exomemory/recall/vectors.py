"""Memories as vectors: cached per text and model, and compared with a query or with each other."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from exomemory.memory import Memory
from exomemory.recall.encoder import Encoder, Matrix
from exomemory.store.index import fulltext
from exomemory.store.index.database import Index
from exomemory.store.index.vector_cache import VectorCache
from exomemory.text.normalise import digest

_FAINT = 0.05  # a likeness below this says nothing
_SAVE_EVERY = 512  # texts, so that an interrupted first run keeps its work
_NEIGHBOURS = 5
_NEIGHBOUR_COSINE = 0.5
_LEAF = 2000  # vectors that are all compared with each other; more are first split by random planes
_TREES = 6


class Vectors:
    def __init__(self, encoder: Encoder, cache: Path) -> None:
        self._encoder = encoder
        self._cache = VectorCache(cache / f"vectors-{encoder.identity}.db")
        self._edition: int | None = None
        self._rowids: NDArray[np.int64] = np.zeros(0, np.int64)
        self._matrix: Matrix = np.zeros((0, encoder.width), np.float32)

    def similar(self, index: Index, query: str) -> dict[int, float]:
        self._follow(index)
        cosines = self._matrix @ self._encoder.encode([query])[0]
        likeness = (cosines - self._encoder.chance) / max(1 - self._encoder.chance, 1e-3)
        alike = likeness > _FAINT
        return dict(zip(self._rowids[alike].tolist(), likeness[alike].tolist(), strict=True))

    def pairs(self, memories: Sequence[Memory]) -> list[tuple[int, int, float]]:
        texts = [memory.content for memory in memories]
        matrix = self._vectors(texts)
        random = np.random.default_rng(0)
        found: dict[tuple[int, int], float] = {}
        for _ in range(1 if len(texts) <= _LEAF else _TREES):
            for leaf in _leaves(matrix, np.arange(len(texts)), random):
                found |= _nearest_pairs(matrix, leaf)
        return sorted((first, second, cosine) for (first, second), cosine in found.items())

    def _follow(self, index: Index) -> None:
        """Hold a vector for each row of the index as it now is."""
        edition = fulltext.totals(index.db).edition
        if edition != self._edition:
            contents = index.contents()
            self._matrix = self._vectors(list(contents.values()))
            self._rowids, self._edition = np.array(list(contents), np.int64), edition

    def _vectors(self, texts: Sequence[str]) -> Matrix:
        keys = [digest(text) for text in texts]
        size = self._encoder.width * np.dtype(np.float16).itemsize
        known = self._cache.get(keys, size)
        missing = list({key: text for key, text in zip(keys, texts, strict=True) if key not in known}.items())
        for start in range(0, len(missing), _SAVE_EVERY):
            batch = dict(missing[start : start + _SAVE_EVERY])
            vectors = self._encoder.encode(list(batch.values())).astype(np.float16)
            made = {key: vector.tobytes() for key, vector in zip(batch, vectors, strict=True)}
            self._cache.put(made)
            known.update(made)
        flat = np.frombuffer(b"".join(known[key] for key in keys), np.float16)
        return flat.reshape(len(keys), self._encoder.width).astype(np.float32)


def _leaves(matrix: Matrix, members: NDArray[np.int64], random: np.random.Generator) -> list[NDArray[np.int64]]:
    """Halve `members` along the line between two of them until each part is small. Near ones mostly stay together."""
    if len(members) <= _LEAF:
        return [members]
    one, other = matrix[random.choice(members, 2, replace=False)]
    ordered = members[np.argsort(matrix[members] @ (one - other), kind="stable")]
    return [leaf for half in np.array_split(ordered, 2) for leaf in _leaves(matrix, half, random)]


def _nearest_pairs(matrix: Matrix, members: NDArray[np.int64]) -> dict[tuple[int, int], float]:
    if len(members) < 2:
        return {}
    cosines = matrix[members] @ matrix[members].T
    np.fill_diagonal(cosines, -1)
    count = min(_NEIGHBOURS, len(members) - 1)
    columns = np.argpartition(cosines, -count, axis=1)[:, -count:].ravel()
    rows = np.repeat(np.arange(len(members)), count)
    found = zip(members[rows].tolist(), members[columns].tolist(), cosines[rows, columns].tolist(), strict=True)
    return {(min(a, b), max(a, b)): min(cosine, 1.0) for a, b, cosine in found if cosine >= _NEIGHBOUR_COSINE}
