"""Episodes are a running log: one that matches gains from the words that were saved just before and after it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import product

from exomemory.store.index.candidates import Candidate

# What an episode gains of a word that it lacks, by how many places after the word's own episode it was saved.
# An answer follows its question, so later ones gain more.
_NEIGHBOURS = {1: 0.4, 2: 0.25, -1: 0.2, -2: 0.15}
_SAME_DAY = 0.4  # and besides, of the word's best match on that day
_SOURCES = 8  # the best matches whose neighbours are looked up
_KEPT_FIRST = 3  # the best matches by their own words stay first, which protects notes that merely share a day
_CEILING = 0.9  # of the last of those, for an episode that gains; a small difference in importance cannot close the gap


def places_near(best: Iterable[Candidate]) -> set[int]:
    """The places in the order of saving that are next to the first few episodes of `best`."""
    sources = [candidate.seq for candidate in best if candidate.day and candidate.seq][:_SOURCES]
    return {seq + step for seq in sources for step in _NEIGHBOURS} - {0}


def gains(candidates: Sequence[Candidate], parts: Iterable[Mapping[int, float]]) -> dict[int, float]:
    """What each episode gains for the terms that it lacks. `parts` has each term's score in each of its holders."""
    days: dict[object, dict[int, int]] = defaultdict(dict)
    for candidate in candidates:
        if candidate.day:
            days[candidate.day][candidate.rowid] = candidate.seq
    logs = [places for places in days.values() if len(places) > 1]
    gained: dict[int, float] = defaultdict(float)
    for part, places in product(parts, logs):
        holders = places.keys() & part.keys()
        if not 0 < len(holders) < len(places):
            continue
        near: dict[int, float] = {}
        for holder in holders:
            for step, share in _NEIGHBOURS.items():
                if share * part[holder] > near.get(places[holder] + step, 0):
                    near[places[holder] + step] = share * part[holder]
        # A day on which all the matches fall tells none of them apart.
        of_day = _SAME_DAY * (1 - len(places) / len(candidates)) * max(map(part.__getitem__, holders))
        for rowid in places.keys() - holders:
            gained[rowid] += of_day + near.get(places[rowid], 0)
    return gained


def keep_best_first(own: Mapping[int, float], shared: Mapping[int, float]) -> dict[int, float]:
    """The `shared` scores, scaled to stay behind the memories that are best by their `own` words."""
    bar = sorted(own.values())[-_KEPT_FIRST:][0]
    others = {rowid: score for rowid, score in shared.items() if own[rowid] < bar}
    if not others:
        return dict(own)
    ceiling = max(_CEILING * bar, *map(own.__getitem__, others))
    scale = min(1.0, ceiling / max(others.values()))
    return {**own, **{rowid: score * scale for rowid, score in others.items()}}
