"""The ways in which a memory can match a query: by its words, its date, its meaning or the very characters."""

import re
from datetime import date
from math import log
from typing import TYPE_CHECKING, NamedTuple

from exomemory.recall.candidates import Candidates
from exomemory.recall.matching import Matches, coverage, match, rarity
from exomemory.store.index import fulltext
from exomemory.store.index.database import Index
from exomemory.text.search.periods import Period, find_period
from exomemory.text.search.query import Term, is_small_talk, query_terms
from exomemory.text.search.terms import fold

if TYPE_CHECKING:
    from exomemory.recall.semantic import Semantic

_TERMS = 250  # of a longer query, the rest is not looked up
_LABELLED = 1.5  # times the score, for a memory whose label the query names
_IN_PERIOD = 2.5  # for a memory of the period that the query names
_NAMES_PERIOD = 0.5  # for one that only has the period's words in its text
_CLEAR_COVERAGE = 0.5
_CLEAR_LIKENESS = 0.65
_SAME_MEANING = 1.5  # counts as this many rare words, so it decides short queries and leaves exact quotations alone
# The likeness that is a match with no word in common. It grows with the store, as the best chance likeness does.
_ALIKE, _ALIKE_GROWTH = 0.25, 0.02
_MEANING = " meaning"  # stands among the terms; none of them holds a space


class Evidence(NamedTuple):
    scores: dict[int, float]  # by rowid, of every memory that matches
    boosts: dict[int, float]  # factors for label and date, which are already in `scores`
    matches: Matches
    terms: list[Term]
    likeness: dict[int, float]

    def is_clear(self, rowid: int) -> bool:
        """Whether the memory answers most of the query, rather than a word of it."""
        return (
            coverage(self.matches, self.terms, rowid) > _CLEAR_COVERAGE + 1e-6
            or self.likeness.get(rowid, 0) >= _CLEAR_LIKENESS
        )


def gather(
    index: Index, query: str, today: date, candidates: Candidates, semantic: "Semantic | None", *, exhaustive: bool
) -> Evidence:
    folded = fold(query)
    period = find_period(folded, today)
    terms = _terms(folded, period)
    has_subject = any(term.proof and not (period and is_small_talk(term.word)) for term in terms)
    matches = match(index.db, terms, exhaustive=exhaustive)
    scores = matches.scores
    if not has_subject:
        plain = _by_date(index, period, candidates) if period else _by_characters(index, query)
        best = max(scores.values(), default=1)
        scores = {rowid: score * (1 + scores.get(rowid, 0) / best) for rowid, score in plain.items()}
        return Evidence(scores, {}, matches._replace(parts={}, complete=True), [], {})
    likeness = semantic.similar(index, period.rest if period else query) if semantic else {}
    if likeness:
        memories = fulltext.totals(index.db).memories
        worth, bar = _SAME_MEANING * rarity(1, memories), _ALIKE + _ALIKE_GROWTH * log(memories)
        part = matches.parts[_MEANING] = {rowid: worth * amount for rowid, amount in likeness.items()}
        close = [rowid for rowid, amount in likeness.items() if amount >= bar]
        scores = {rowid: scores.get(rowid, 0) + part.get(rowid, 0) for rowid in (*scores, *close)}
    boosts = dict.fromkeys(matches.labelled & scores.keys(), _LABELLED)
    if period:
        dated = scores.keys() & candidates.dated(period.first, period.last)
        boosts |= {rowid: boosts.get(rowid, 1) * _IN_PERIOD for rowid in dated}
    scores.update({rowid: scores[rowid] * boost for rowid, boost in boosts.items()})
    return Evidence(scores, boosts, matches, terms, likeness)


def _terms(query: str, period: Period | None) -> list[Term]:
    terms = query_terms(period.rest if period else query)
    if len(terms) > _TERMS:
        terms = [term for term in terms if term.proof][:_TERMS]
    if period:
        # A text may spell out the date that is asked for. Its "last week", though, was another week.
        weight = 1.0 if any(char.isdigit() for char in period.words) else _NAMES_PERIOD / 2
        known = {term.text for term in terms}
        terms += [Term(term.text, term.weight * weight) for term in query_terms(period.words) if term.text not in known]
    return terms


def _by_date(index: Index, period: Period, candidates: Candidates) -> dict[int, float]:
    asked = [term for term in query_terms(period.words) if term.proof]
    holders = match(index.db, asked, exhaustive=True).scores
    named = _holding(index, period.words, list(holders))
    return dict.fromkeys(named, _NAMES_PERIOD) | dict.fromkeys(candidates.dated(period.first, period.last), 1.0)


def _by_characters(index: Index, query: str) -> dict[int, float]:
    """For a query that has no word worth indexing, such as `NOT`, `->` or 🙂."""
    light = [term._replace(proof=1) for term in query_terms(query) if term.text.isascii() or len(term.text) == 1]
    if light:
        return match(index.db, light, exhaustive=True).scores
    return dict.fromkeys(_holding(index, " ".join(query.split()), None), 1.0)


def _holding(index: Index, phrase: str, among: list[int] | None) -> list[int]:
    """The memories whose text has `phrase` in it, and not as part of a longer word."""
    before = "(?<![a-z0-9])" if re.match("[A-Za-z0-9]", phrase[:1]) else ""
    after = "(?![a-z0-9])" if re.match("[A-Za-z0-9]", phrase[-1:]) else ""
    pattern = re.compile(before + re.escape(phrase) + after, re.IGNORECASE)
    return [rowid for rowid, text in fulltext.texts_with(index.db, phrase, among) if pattern.search(text)]
