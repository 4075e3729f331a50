"""The one order in which recall and the hooks see memories: Recency × Importance × Relevance.

Episodes are a running log, so one that matches also gains from the words that were saved just before and after it.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from itertools import product
from math import inf
from typing import TYPE_CHECKING, NamedTuple

from exomemory.memory import Memory
from exomemory.recall.relevance import Query, Relevance, relevance
from exomemory.store.index.database import Index
from exomemory.store.index.selection import Candidate, Candidates, Selection

if TYPE_CHECKING:
    from exomemory.recall.semantic import Semantic

# Recency and importance stay between this and 1, so that they order close matches and never bury the answer.
_FLOOR = 0.88
_HALF_FADED_DAYS = 90
CLOCK_SLACK_DAYS = 1  # another machine's time zone may be a day ahead; a use dated later than that is a wrong clock's
# What is left of a match, by status. A retired memory stays below its successor whatever their other factors.
_STANDING = {"active": 1.0, "expired": 0.8, "merged": 0.5, "superseded": 0.5, "forgotten": 0.5}
_INHERITED = 0.9  # of a retired memory's match goes to its successor
_POOL = 20  # the fewest best matches that are ranked in full
_CLOSE = 0.85  # a match this close to the last result may overtake it by being more important
_MOST_CLOSE = 5000

# What an episode gains of a word that it lacks, by how many places after the word's own episode it was saved.
# An answer follows its question, so later ones gain more.
_NEIGHBOURS = {1: 0.4, 2: 0.25, -1: 0.2, -2: 0.15}
_SAME_DAY = 0.4  # and besides, of the word's best match on that day
_SOURCES = 8  # the best matches whose neighbours are looked up
_KEPT_FIRST = 3  # the best matches by their own words stay first, which protects notes that merely share a day
_CEILING = 0.9  # of the last of those, for an episode that gains; a small difference in importance cannot close the gap


class Result(NamedTuple):
    candidate: Candidate
    recency: float
    importance: float
    match: float  # how relevant the memory is, whatever its status
    source: int  # the rowid of the memory that matched: its own, or that of one which it replaced

    @classmethod
    def of(cls, candidate: Candidate, today: date, match: float, source: int) -> "Result":
        importance = min(_FLOOR + (1 - _FLOOR) * candidate.importance / 10, 1.0)
        return cls(candidate, _recency(candidate, today.toordinal()), importance, match, source)

    @property
    def strength(self) -> float:
        return self.match * _STANDING[self.candidate.status]


class Ranking(NamedTuple):
    results: list[Result]  # the best first
    relevance: Relevance


def rank(
    index: Index,
    query: Query,
    selection: Selection,
    *,
    today: date,
    limit: int,
    semantic: "Semantic | None" = None,
    thorough: bool = False,
) -> Ranking:
    """With `thorough`, if too few memories match, those that share only the commonest words are added."""
    candidates = Candidates(index, selection)
    found = relevance(index, query, candidates, semantic)
    best = _best(candidates, found.scores, limit)
    if thorough and found.matches.unread and sum(candidate.listed for candidate in best) < limit:
        found = relevance(index, query._replace(effort=inf), candidates, semantic)
        best = _best(candidates, found.scores, limit)
    found.finish([candidate.rowid for candidate in best])
    pool, scores = _with_neighbours(best, found, candidates)
    return Ranking(_results(pool, scores, candidates, today, limit), found)


def with_memories(index: Index, results: Sequence[Result]) -> list[tuple[Result, Memory]]:
    rows = index.rows_with("rowid", [result.candidate.rowid for result in results])
    memories = {row.rowid: row.memory for row in rows}
    return [(result, memories[result.candidate.rowid]) for result in results]


def _recency(candidate: Candidate, today: int) -> float:
    used = candidate.last_used
    if used and used > today + CLOCK_SLACK_DAYS:
        used = candidate.date
    if not (candidate.fades and used and used < today):
        return 1.0
    return _FLOOR + (1 - _FLOOR) / (1 + (today - used) / _HALF_FADED_DAYS)


def _best(candidates: Candidates, scores: Mapping[int, float], limit: int) -> list[Candidate]:
    """Those of `scores` that may be among the first `limit` results."""
    ranked = sorted(sorted(scores, reverse=True), key=scores.__getitem__, reverse=True)  # the newest of equals first
    found: list[Candidate] = []
    listed: list[float] = []
    start, size = 0, max(_POOL, 2 * limit)
    while start < len(ranked) and len(listed) < max(_POOL, limit):
        found += candidates.among(ranked[start : start + size])
        listed = [scores[candidate.rowid] for candidate in found if candidate.listed]
        start, size = start + size, size * 4
    if start < len(ranked) and scores[ranked[start]] >= (bar := _CLOSE * sorted(listed)[-limit]):
        close = [rowid for rowid in ranked[start : start + _MOST_CLOSE] if scores[rowid] >= bar]
        found += candidates.most_important(close, limit)
    return found


def _with_neighbours(
    best: list[Candidate], found: Relevance, candidates: Candidates
) -> tuple[list[Candidate], dict[int, float]]:
    """`best` and the matching episodes saved beside them, and their scores once episodes have shared their words."""
    own = found.scores
    if not found.matches.parts:
        return best, own
    best = sorted(best, key=lambda candidate: -own[candidate.rowid])
    places = _places_near(best) - {candidate.seq for candidate in best}
    pool = best + [candidate for candidate in (candidates.at(places) if places else ()) if candidate.rowid in own]
    found.finish([candidate.rowid for candidate in pool])
    listed = [candidate for candidate in pool if candidate.listed]
    gains = _gains(listed, found.matches.parts.values())
    if not gains:
        return pool, own
    plain = {candidate.rowid: own[candidate.rowid] for candidate in listed}
    shared = {rowid: score + gains.get(rowid, 0) * found.boosts.get(rowid, 1) for rowid, score in plain.items()}
    return pool, {each.rowid: own[each.rowid] for each in best} | _keep_best_first(plain, shared)


def _results(
    pool: list[Candidate], scores: dict[int, float], candidates: Candidates, today: date, limit: int
) -> list[Result]:
    """The best memories that may be listed, each by its own match or by that of a memory which it replaced."""
    leads = [Result.of(each, today, scores[each.rowid], each.rowid) for each in pool if each.listed]
    for retired in pool:
        if retired.replaced_by and (successor := candidates.successor(retired)) and successor.listed:
            leads.append(Result.of(successor, today, scores[retired.rowid] * _INHERITED, retired.rowid))
    leads.sort(key=lambda lead: (lead.recency * lead.importance * lead.strength, lead.candidate.seq))
    results: dict[int, Result] = {}
    while leads and len(results) < limit:
        lead = leads.pop()
        results.setdefault(lead.candidate.rowid, lead)
    return list(results.values())


def _places_near(best: Iterable[Candidate]) -> set[int]:
    """The places in the order of saving that are next to the first few episodes of `best`."""
    sources = [candidate.seq for candidate in best if candidate.day and candidate.seq][:_SOURCES]
    return {seq + step for seq in sources for step in _NEIGHBOURS} - {0}


def _gains(candidates: Sequence[Candidate], parts: Iterable[Mapping[int, float]]) -> dict[int, float]:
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


def _keep_best_first(own: Mapping[int, float], shared: Mapping[int, float]) -> dict[int, float]:
    """The `shared` scores, scaled to stay behind the memories that are best by their `own` words."""
    bar = sorted(own.values())[-_KEPT_FIRST:][0]
    others = {rowid: score for rowid, score in shared.items() if own[rowid] < bar}
    if not others:
        return dict(own)
    ceiling = max(_CEILING * bar, *map(own.__getitem__, others))
    scale = min(1.0, ceiling / max(others.values()))
    return {**own, **{rowid: score * scale for rowid, score in others.items()}}
