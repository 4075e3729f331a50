"""Snowball's English stemmer: PyStemmer's C build where it has a wheel, and else the same algorithm in Python.

Two Pythons may share one index, so pyproject.toml holds both packages to one release of Snowball.
"""

import sys
from collections.abc import Callable
from functools import lru_cache
from importlib import import_module
from types import ModuleType

_REMEMBERED_WORDS = 2**15  # more than the vocabulary of most stores


def compiled_stemmer() -> Callable[[str], str]:
    from Stemmer import Stemmer

    # A stemmer must not be shared between threads, and making one costs under a microsecond.
    return lambda word: str(Stemmer("english", 0).stemWord(word))


def python_stemmer() -> Callable[[str], str]:
    from importlib.util import find_spec

    # The package's __init__ imports some 35 languages, which a hook has no time for. An empty package over the same
    # folder gives English alone.
    spec = find_spec("snowballstemmer")
    if spec is None:
        raise ModuleNotFoundError("No module named 'snowballstemmer'", name="snowballstemmer")
    package = sys.modules[f"{__name__}_snowball"] = ModuleType(f"{__name__}_snowball")
    package.__path__ = list(spec.submodule_search_locations or ())
    english = import_module(f"{package.__name__}.english_stemmer").EnglishStemmer
    return lru_cache(_REMEMBERED_WORDS)(lambda word: str(english().stemWord(word)))


try:
    english_stem = compiled_stemmer()
except ImportError:
    english_stem = python_stemmer()
