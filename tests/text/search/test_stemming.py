import re
import subprocess
import sys

import pytest

from exomemory.text.search.stemming import compiled_stemmer, english_stem, python_stemmer
from tests.support import ROOT

# Snowball's releases differ on the second row.
STEMS = {
    **{"deployed": "deploy", "caches": "cach", "generously": "generous", "skies": "sky", "utf8": "utf8", "": ""},
    **{"added": "add", "university": "universiti", "organization": "organiz", "biologist": "biolog"},
}


def test_every_python_gives_the_same_stems():
    assert {word: english_stem(word) for word in STEMS} == STEMS


def test_the_two_builds_agree_on_every_word_of_the_training_notes():
    pytest.importorskip("Stemmer")
    text = " ".join(path.read_text(encoding="utf-8") for path in (ROOT / "training" / "notes").glob("en-*"))
    words = sorted(set(re.findall(r"[\w']+", text.lower())) | {"naïvely", "привет", "日本語s"})
    assert len(words) > 3000
    assert list(map(python_stemmer(), words)) == list(map(compiled_stemmer(), words))


def test_without_the_c_build_only_english_is_imported():
    code = "import sys; sys.modules['Stemmer'] = None; from exomemory.text.search.stemming import english_stem; "
    code += "print(english_stem('running'), *sys.modules)"
    stem, *loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert stem == "run"
    assert [name.rpartition(".")[2] for name in loaded if name.endswith("_stemmer")] == ["english_stemmer"]
