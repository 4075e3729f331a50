"""How many secrets masking misses, and how many innocent notes it damages."""

import json
import random
import string
import tomllib
from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import fmean

from exomemory.text.secrets import mask

SAMPLES = Path(__file__).with_name("samples") / "masks.toml"
HELD_OUT = SAMPLES.with_name("masks_held_out.toml")
PLACE = "§"
_DRAWS = 5  # of each style of value, for each case


def passwords(rng: random.Random) -> Iterator[str]:
    """Made-up passwords in the styles that people use: generated, with symbols, and a word with digits."""
    for _ in range(_DRAWS):
        word = rng.choice(("walnut", "sakura", "harbour", "tanuki", "lantern"))
        yield "".join(rng.choices(string.ascii_letters + string.digits, k=14))
        yield "".join(rng.choices(string.ascii_letters, k=4)) + rng.choice("!#%@") + f"{rng.randrange(99)}xQ{word[:2]}"
        yield f"{word.title()}{rng.randrange(1990, 2030)}!"
        yield f"{word}{rng.randrange(10, 99)}"


def keys(rng: random.Random) -> Iterator[str]:
    for _ in range(_DRAWS):
        yield rng.randbytes(16).hex()
        yield rng.randbytes(20).hex()
        yield "".join(rng.choices(string.ascii_letters + string.digits, k=32))


def missed(password_cases: Iterable[str], key_cases: Iterable[str]) -> float:
    """The share of cases whose value, or either end of it, can still be read. Each case weighs the same."""
    rng = random.Random(0)
    cases = [(case, passwords) for case in password_cases] + [(case, keys) for case in key_cases]
    return fmean(fmean(_shows(case, value) for value in values(rng)) for case, values in cases)


def _shows(case: str, value: str) -> bool:
    masked = mask(case.replace(PLACE, value)).text
    return value[:5] in masked or value[-5:] in masked


def damaged(texts: Iterable[str]) -> float:
    return fmean(mask(text).text != text for text in texts)


def measure(data: Path) -> dict[str, float]:
    """Figures on the tuning and held-out samples, on `data`/masks.json, and on the real notes in `data`."""
    own = tomllib.loads(SAMPLES.read_text(encoding="utf-8"))
    unseen = tomllib.loads(HELD_OUT.read_text(encoding="utf-8"))
    other = json.loads((data / "masks.json").read_text(encoding="utf-8"))
    cases = ([case["text"] for case in other["secrets"] if case["value"] == sort] for sort in ("password", "hex"))
    files = [path for folder in ("notes", "stores") for path in (data / folder).rglob("*.md")]
    return {
        "tuning.missed": missed(own["passwords"], own["keys"]),
        "tuning.damaged": damaged(own["innocent"]),
        "held_out.missed": missed(unseen["passwords"], unseen["keys"]),
        "held_out.damaged": damaged(unseen["innocent"]),
        "masks.missed": missed(*cases),
        "masks.damaged": damaged(other["innocent"]),
        "real_files": len(files),
        "real_files.damaged": damaged(path.read_text(encoding="utf-8", errors="replace") for path in files),
    }
