"""How relevant each memory is to a query: by its words, its date, its meaning or the very characters."""

import re
from datetime import date
from math import inf, log
from typing import TYPE_CHECKING, NamedTuple

from exomemory.recall.matching import WordMatches
from exomemory.store.index import fulltext
from exomemory.store.index.database import Index
from exomemory.store.index.selection import Candidates
from exomemory.text.normalise import word_edges
from exomemory.text.search.periods import Period, find_period
from exomemory.text.search.query import Term, is_small_talk, query_terms
from exomemory.text.search.terms import fold

if TYPE_CHECKING:
    from exomemory.recall.semantic import Semantic

_TERMS = 250  # of a longer query, the rest is not looked up
_LABELLED = 1.5  # times the score, for a memory whose label the query names
_IN_PERIOD = 2.5  # for a memory of the period that the query names
_RECENT = 1.3  # the same for "recently", which names no days for certain
_NAMES_PERIOD = 0.5  # for one that only has the period's words in its text
_CLEAR_COVERAGE = 0.5
_CLEAR_LIKENESS = 0.65
_SLIGHT_COVERAGE = 0.25
_SAME_MEANING = 1.5  # counts as this many rare words, so it decides short queries and leaves exact quotations alone
# The likeness that is a match with no word in common. It grows with the store, as the best chance likeness does.
_ALIKE, _ALIKE_GROWTH = 0.25, 0.02
_MEANING = " meaning"  # stands among the terms; none of them holds a space


class Query(NamedTuple):
    text: str
    period: Period | None
    terms: list[Term]
    effort: float = 1  # how much of the index may be read for it, as a share of the usual

    @classmethod
    def read(cls, text: str, today: date) -> "Query":
        folded = fold(text)
        period = find_period(folded, today)
        terms = query_terms(period.rest if period else folded)
        if len(terms) > _TERMS:
            terms = [term for term in terms if term.proof][:_TERMS]
        if period:
            # A text may spell out the date that is asked for. Its "last week", though, was another week.
            weight = 1.0 if any(char.isdigit() for char in period.words) else _NAMES_PERIOD / 2
            known = {term.text for term in terms}
            named = (term for term in query_terms(period.words) if term.text not in known)
            terms += [Term(term.text, term.weight * weight) for term in named]
        return cls(text, period, terms)

    @property
    def has_subject(self) -> bool:
        """False for "what happened last week", and for a query of stop words and symbols."""
        return any(term.proof and not (self.period and is_small_talk(term.word)) for term in self.terms)


class Relevance(NamedTuple):
    scores: dict[int, float]  # by rowid, of every memory that matches
    boosts: dict[int, float]  # factors for label and date, which are already in `scores`
    matches: WordMatches
    likeness: dict[int, float]

    def finish(self, rowids: list[int]) -> None:
        """Count the commonest terms too, for these memories."""
        for rowid, gain in self.matches.finish(rowids).items():
            self.scores[rowid] += gain * self.boosts.get(rowid, 1)

    def is_clear(self, rowid: int) -> bool:
        """Whether the memory answers most of the query, rather than a word of it."""
        return self.matches.coverage(rowid) > _CLEAR_COVERAGE + 1e-6 or self.likeness.get(rowid, 0) >= _CLEAR_LIKENESS

    def is_slight(self, rowid: int) -> bool:
        """Whether the memory has less than one rare word's worth of the query, and that is little of it."""
        if not self.matches.terms or self.likeness.get(rowid, 0) >= _ALIKE:
            return False
        return self.scores[rowid] < 1 and self.matches.coverage(rowid) < _SLIGHT_COVERAGE


def relevance(index: Index, query: Query, candidates: Candidates, semantic: "Semantic | None") -> Relevance:
    period = query.period
    matches = WordMatches(index, query.terms, effort=query.effort)
    if not query.has_subject:
        plain = _by_date(index, period, candidates) if period else _by_characters(index, query.text)
        best = max(matches.scores.values(), default=1)
        scores = {rowid: score * (1 + matches.scores.get(rowid, 0) / best) for rowid, score in plain.items()}
        return Relevance(scores, {}, WordMatches(index, []), {})
    scores = dict(matches.scores)
    likeness = semantic.similar(index, period.rest if period else query.text) if semantic else {}
    if likeness:
        bar = _ALIKE + _ALIKE_GROWTH * log(matches.totals.memories)
        part = matches.parts[_MEANING] = {rowid: _SAME_MEANING * amount for rowid, amount in likeness.items()}
        close = [rowid for rowid, amount in likeness.items() if amount >= bar]
        scores = {rowid: scores.get(rowid, 0) + part.get(rowid, 0) for rowid in (*scores, *close)}
    boosts = dict.fromkeys(matches.labelled() & scores.keys(), _LABELLED)
    if period:
        dated = scores.keys() & candidates.dated(period.first, period.last)
        boosts |= {rowid: boosts.get(rowid, 1) * (_RECENT if period.vague else _IN_PERIOD) for rowid in dated}
    scores.update({rowid: scores[rowid] * boost for rowid, boost in boosts.items()})
    return Relevance(scores, boosts, matches, likeness)


def _by_date(index: Index, period: Period, candidates: Candidates) -> dict[int, float]:
    asked = [term for term in query_terms(period.words) if term.proof]
    named = _holding(index, period.words, list(WordMatches(index, asked, effort=inf).scores))
    return dict.fromkeys(named, _NAMES_PERIOD) | dict.fromkeys(candidates.dated(period.first, period.last), 1.0)


def _by_characters(index: Index, query: str) -> dict[int, float]:
    """For a query that has no word worth indexing, such as `NOT`, `->` or 🙂."""
    light = [term._replace(proof=1) for term in query_terms(query) if term.text.isascii() or len(term.text) == 1]
    if light:
        return WordMatches(index, light, effort=inf).scores
    return dict.fromkeys(_holding(index, " ".join(query.split()), None), 1.0)


def _holding(index: Index, phrase: str, among: list[int] | None) -> list[int]:
    """The memories whose text has `phrase` in it, and not as part of a longer word."""
    before, after = word_edges(phrase)
    pattern = re.compile(before + re.escape(phrase) + after, re.IGNORECASE)
    return [rowid for rowid, text in fulltext.texts_with(index.db, phrase, among) if pattern.search(text)]
