"""The `semantic` extra: finding memories by meaning. This module is cheap to import; the model's libraries are not."""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Protocol

from exomemory.config import Config
from exomemory.errors import ExomemoryError, Notice
from exomemory.memory import Memory
from exomemory.store import layout
from exomemory.store.index.database import Index
from exomemory.text.normalise import digest

# Fifty languages in one space, so a Japanese query finds an English note, and small enough for a laptop's CPU.
DEFAULT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_LIBRARIES = ("onnxruntime", "tokenizers", "numpy", "huggingface_hub")
_RETRY_SECONDS = 24 * 3600


class Semantic(Protocol):
    def similar(self, index: Index, query: str) -> dict[int, float]:
        """How like `query` each memory is, by rowid: 1 is the same meaning. Unrelated memories are left out."""

    def pairs(self, memories: Sequence[Memory]) -> list[tuple[int, int, float]]:
        """Each memory's nearest neighbours, as two positions in `memories` (the lower first) and their cosine."""


def chosen_model(config: Config) -> str | None:
    """None if embeddings are switched off."""
    model = os.environ.get("EXOMEMORY_EMBEDDING_MODEL", "").strip() or config.embedding_model or DEFAULT_MODEL
    return model if config.semantic and model.lower() != "none" else None


def is_installed() -> bool:
    return all(map(find_spec, _LIBRARIES))


def failed_downloads(home: Path) -> list[Path]:
    """The marks of the downloads that failed too lately to be tried again."""
    return list(filter(_is_recent, (home / layout.CACHE).glob("download-failed-*")))


def load(home: Path, config: Config, notices: list[Notice]) -> Semantic | None:
    """The embedding model, or None if it is switched off, not installed or cannot be loaded."""
    model = chosen_model(config)
    if model is None or not is_installed():
        return None
    failure = home / layout.CACHE / f"download-failed-{digest(model)}"
    may_download = failure not in failed_downloads(home)
    try:
        from exomemory.recall.embeddings import Encoder, Vectors

        return Vectors(Encoder(model, download=may_download), home / layout.CACHE)
    except ImportError as cause:
        reason = f"{cause}; reinstall exomemory[semantic]"
    except ExomemoryError as cause:
        reason = cause.message
        if cause.code == "download_failed":
            reason += f"; the download is tried once a day, or when {failure} is deleted"
            if may_download:
                with suppress(OSError):
                    layout.make_file(failure)
                    failure.touch()
    notices.append(Notice("semantic_unavailable", f"searching by words only: cannot load {model}: {reason}"))
    return None


def _is_recent(path: Path) -> bool:
    try:
        return abs(time.time() - path.stat().st_mtime) < _RETRY_SECONDS
    except OSError:
        return False
