"""How two nearly equal texts differ."""

from collections import Counter
from typing import NamedTuple

from exomemory.text.compare.words import FUNCTION_WORDS, is_grammar, tokens


class Difference(NamedTuple):
    """What is left of two texts once their common start and end are taken off."""

    old: list[str]
    new: list[str]
    common: int

    def __str__(self) -> str:
        return " / ".join(f"“{' '.join(side)}”" for side in (self.old, self.new) if side)


def wording(text: str) -> list[str]:
    """The tokens of `text`, without the capital that only marks the start of a sentence."""
    found = tokens(text)
    return [
        token.lower() if token.istitle() and (at == 0 or token.lower() in FUNCTION_WORDS) else token
        for at, token in enumerate(found)
    ]


def difference(old: list[str], new: list[str]) -> Difference:
    shortest = min(len(old), len(new))
    start = next((at for at in range(shortest) if old[at] != new[at]), shortest)
    end = next((at for at in range(shortest - start) if old[-1 - at] != new[-1 - at]), shortest - start)
    return Difference(old[start : len(old) - end], new[start : len(new) - end], start + end)


def one_word_apart(old: list[str], new: list[str]) -> Difference | None:
    """The one word that was changed, added or removed, if that is all. A Japanese word counts with its ending."""
    found = difference(old, new)
    sizes = [sum(not is_grammar(token) for token in side) for side in (found.old, found.new)]
    return found if found.common and max(sizes) == 1 else None


def reordered(old: list[str], new: list[str]) -> bool:
    """Whether the same words stand in another order, or with their particles changed round."""
    old, new = ([token.lower() for token in side] for side in (old, new))
    return old != new and Counter(old) == Counter(new)
