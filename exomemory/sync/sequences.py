"""Three-way merges of lists, which keep whatever either side added and drop whatever either removed."""

from collections.abc import Hashable, Iterable, Sequence
from difflib import SequenceMatcher
from typing import TypeVar

T = TypeVar("T", bound=Hashable)


def merge_members(base: Iterable[T], ours: Sequence[T], theirs: Sequence[T]) -> tuple[T, ...]:
    """For lists whose order means nothing, such as tags."""
    removed = {item for item in base if item not in ours or item not in theirs}
    return tuple(item for item in dict.fromkeys([*theirs, *ours]) if item not in removed)


def merge_in_order(base: Sequence[T], ours: Sequence[T], theirs: Sequence[T]) -> list[T]:
    """For lines. Where both sides added at one place, theirs come first, since the remote has them there already."""
    if ours in (base, theirs) or theirs == base:
        return list(theirs if ours == base else ours)
    (our_kept, our_added), (their_kept, their_added) = _edits(base, ours), _edits(base, theirs)
    merged: list[T] = []
    for place in range(len(base) + 1):
        if place in our_added or place in their_added:
            merged += _both(their_added.get(place, ()), our_added.get(place, ()))
        if place in our_kept and place in their_kept:
            merged.append(base[place])
    return merged


def _edits(base: Sequence[T], side: Sequence[T]) -> tuple[set[int], dict[int, Sequence[T]]]:
    """The places of `base` that `side` keeps, and what it adds before each place."""
    kept: set[int] = set()
    added = {}
    for tag, start, end, side_start, side_end in SequenceMatcher(None, base, side, autojunk=False).get_opcodes():
        if tag == "equal":
            kept.update(range(start, end))
        elif side_start < side_end:
            added[start] = side[side_start:side_end]
    return kept, added


def _both(first: Sequence[T], second: Sequence[T]) -> list[T]:
    """Both lists, with what they have in common written once."""
    merged: list[T] = []
    for tag, start, end, other_start, other_end in SequenceMatcher(None, first, second, autojunk=False).get_opcodes():
        merged += [*first[start:end], *(() if tag == "equal" else second[other_start:other_end])]
    return merged
