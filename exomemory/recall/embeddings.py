"""A sentence-embedding model in ONNX form, and the memories' vectors, which are cached by text and model."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import tokenizers
from numpy.typing import NDArray

from exomemory.errors import ExomemoryError
from exomemory.memory import Memory
from exomemory.store.index import fulltext
from exomemory.store.index.database import Index
from exomemory.store.index.vector_cache import VectorCache
from exomemory.text.normalise import clean, clip, digest

Matrix = NDArray[np.float32]

_TOKENIZER = "tokenizer.json"
_WEIGHTS = ("onnx/model.onnx", "model.onnx")
_TOKENS = 256  # small sentence models are trained on no more
_CHARS = 8 * _TOKENS
_BATCH = 32
# A model is probed with these when it is loaded. The first two say the same.
_JAPANESE = "会議は明日の朝に始まります。"
_UNRELATED = ("The meeting starts tomorrow morning.", "walnut", "Compile with warnings on", "violin lessons", "glacier")
_SAME_MEANING = 0.6

_FAINT = 0.05  # a likeness below this says nothing
_SAVE_EVERY = 512  # texts, so that an interrupted first run keeps its work
_NEIGHBOURS = 5
_NEIGHBOUR_COSINE = 0.5
_LEAF = 2000  # vectors that are all compared with each other; more are first split by random planes
_TREES = 6


class Encoder:
    def __init__(self, model: str, *, download: bool) -> None:
        tokenizer, weights = _files(model, download)
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4  # a failure is reported once, by the exception
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        onnxruntime.disable_telemetry_events()
        try:
            self._tokenizer = _open_tokenizer(tokenizer)
            self._session = onnxruntime.InferenceSession(str(weights), options, providers=["CPUExecutionProvider"])
            self._inputs = [given.name for given in self._session.get_inputs()]
            probe = self._batch([self._tokenizer.encode(text).ids for text in (_JAPANESE, *_UNRELATED)])
        except Exception as cause:  # both libraries raise plain Exception, or direct subclasses of it
            raise ExomemoryError("bad_model", clip(str(cause), 200)) from cause
        self.width: int = probe.shape[1]
        self._multilingual = bool(probe[0] @ probe[1] > _SAME_MEANING)
        # Models differ in the cosine that they give to unrelated texts: from about 0.1 to 0.8.
        self.chance = float(np.mean((probe[1:] @ probe[1:].T)[np.triu_indices(len(_UNRELATED), 1)]))
        status = weights.stat()
        self.identity = digest(weights.resolve(), status.st_size, status.st_mtime_ns)

    def encode(self, texts: Sequence[str]) -> Matrix:
        """A unit vector for each text, or zeros for a text that the model cannot read."""
        tokens = [self._tokenizer.encode(clean(text[:_CHARS])).ids for text in texts]
        readable = [at for at, text in enumerate(texts) if self._multilingual or _is_latin(text[:_CHARS])]
        order = sorted(readable, key=lambda at: len(tokens[at]))  # like lengths need little padding
        vectors = np.zeros((len(texts), self.width), np.float32)
        for start in range(0, len(order), _BATCH):
            batch = order[start : start + _BATCH]
            vectors[batch] = self._batch([tokens[at] for at in batch])
        return vectors

    def _batch(self, tokens: list[Sequence[int]]) -> Matrix:
        ids = np.zeros((len(tokens), max(1, *map(len, tokens))), np.int64)
        mask = np.zeros_like(ids)
        for row, own in enumerate(tokens):
            ids[row, : len(own)] = own
            mask[row, : len(own)] = 1
        known = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        output = self._session.run(None, {name: known[name] for name in self._inputs})[0]
        pooled = (output * mask[:, :, None]).sum(axis=1) if output.ndim == 3 else output
        return np.asarray(pooled / np.maximum(np.linalg.norm(pooled, axis=1, keepdims=True), 1e-9), np.float32)


def _open_tokenizer(path: Path) -> Any:
    library: Any = tokenizers  # its interface changed in 1.0, and other packages still hold it below that
    tokenizer = library.Tokenizer.from_file(str(path))
    if hasattr(tokenizer, "compile"):
        tokenizer.truncation, tokenizer.padding = library.Truncation(_TOKENS), None
        return tokenizer.compile()
    tokenizer.enable_truncation(_TOKENS)
    tokenizer.no_padding()
    return tokenizer


def _is_latin(text: str) -> bool:
    """To an English model, any two Japanese texts look alike."""
    letters = [char for char in text if char.isalpha()]
    return sum(char > "\u024f" for char in letters) * 5 <= len(letters)


def _files(model: str, download: bool) -> tuple[Path, Path]:
    folder = Path(os.path.expanduser(model))
    if folder.is_dir() or folder.is_absolute() or model.startswith("."):
        weights = next((folder / name for name in _WEIGHTS if (folder / name).is_file()), None)
        if weights is None or not (folder / _TOKENIZER).is_file():
            raise ExomemoryError("bad_model", f"the folder must hold {_TOKENIZER} and {' or '.join(_WEIGHTS)}")
        return folder / _TOKENIZER, weights
    weights = _from_hub(model, _WEIGHTS[0], download)
    return _from_hub(model, _TOKENIZER, download), weights


def _from_hub(model: str, name: str, download: bool) -> Path:
    """A file that is already in Hugging Face's cache costs no request."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        if isinstance(cached := try_to_load_from_cache(model, name), str):
            return Path(cached)
        if download:
            return Path(hf_hub_download(model, name))
    except Exception as cause:  # which classes it raises depends on the HTTP library of its version
        raise ExomemoryError("download_failed", f"cannot download {name} ({type(cause).__name__})") from cause
    raise ExomemoryError("download_failed", f"{name} could not be downloaded earlier")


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
