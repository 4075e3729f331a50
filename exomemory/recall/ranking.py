"""The one order in which recall and the hooks see memories: Recency × Importance × Relevance."""

from collections.abc import Mapping
from datetime import date
from math import inf
from typing import TYPE_CHECKING, NamedTuple

from exomemory.recall import episode_log
from exomemory.recall.relevance import Query, Relevance, relevance
from exomemory.store.index.candidates import Candidate, Candidates
from exomemory.store.index.database import Index
from exomemory.store.index.selection import Selection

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


class Result(NamedTuple):
    candidate: Candidate
    recency: float
    importance: float
    match: float  # how relevant the memory is, whatever its status
    source: int  # the rowid of the memory that matched: its own, or that of one which lives on in it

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
    patient: bool = False,
) -> Ranking:
    """With `patient`, memories that share only the commonest words are looked for too, if there are too few others."""
    candidates = Candidates(index, selection)
    found = relevance(index, query, candidates, semantic)
    best = _best(candidates, found.scores, limit)
    if patient and found.matches.unread and sum(candidate.listed for candidate in best) < limit:
        found = relevance(index, query._replace(effort=inf), candidates, semantic)
        best = _best(candidates, found.scores, limit)
    found.finish([candidate.rowid for candidate in best])
    pool, scores = _with_neighbours(best, found, candidates)
    return Ranking(_results(pool, scores, candidates, today, limit), found)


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
    places = episode_log.places_near(best) - {candidate.seq for candidate in best}
    pool = best + [candidate for candidate in (candidates.at(places) if places else ()) if candidate.rowid in own]
    found.finish([candidate.rowid for candidate in pool])
    listed = [candidate for candidate in pool if candidate.listed]
    gains = episode_log.gains(listed, found.matches.parts.values())
    if not gains:
        return pool, own
    plain = {candidate.rowid: own[candidate.rowid] for candidate in listed}
    shared = {rowid: score + gains.get(rowid, 0) * found.boosts.get(rowid, 1) for rowid, score in plain.items()}
    return pool, {each.rowid: own[each.rowid] for each in best} | episode_log.keep_best_first(plain, shared)


def _results(
    pool: list[Candidate], scores: dict[int, float], candidates: Candidates, today: date, limit: int
) -> list[Result]:
    """The best memories that may be listed, each by its own match or by that of a memory which lives on in it."""
    leads = [Result.of(each, today, scores[each.rowid], each.rowid) for each in pool if each.listed]
    for retired in pool:
        if retired.replaced_by and (heir := candidates.successor(retired)) and heir.listed:
            leads.append(Result.of(heir, today, scores[retired.rowid] * _INHERITED, retired.rowid))
    leads.sort(key=lambda lead: (lead.recency * lead.importance * lead.strength, lead.candidate.seq))
    results: dict[int, Result] = {}
    while leads and len(results) < limit:
        lead = leads.pop()
        results.setdefault(lead.candidate.rowid, lead)
    return list(results.values())
