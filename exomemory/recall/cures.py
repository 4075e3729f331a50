"""The memories that hold the cure for a failed command.

An error message has many words that match notes by chance. So a memory's score is compared with what chance would
give it, and the matching words must stand together, in its summary and one passage.
"""

import re
from collections.abc import Sequence
from datetime import date
from math import inf, log

from exomemory.recall.matching import WordMatches
from exomemory.recall.passage import best_passage
from exomemory.recall.prompt import PART_CHARS, Match, parts, rankings
from exomemory.recall.ranking import with_memories
from exomemory.store.index import fulltext
from exomemory.store.index.database import Index
from exomemory.text.search.query import is_everyday, shares
from exomemory.text.search.terms import terms

BAR = 0.45  # in units of `_chance`; `python -m benchmarks DATA thresholds` tries others
# Many notes name a command and say that it fails. A cure also has about one rare word of the error, or else quotes the
# command at length.
_OF_ERROR, _OF_COMMAND = 0.8, 4
_RANKED = 6
_RUNNER_UP = 0.6  # of the best memory's score
_CHANCE_GROWTH = 0.2  # the exponent in `_chance`
_USUAL_QUERY = 8  # rare words' worth, a sentence or two; a longer query meets more of every memory
_LONE_WORD = 0.26  # of the query: one shared word is not enough among three others as rare

_PATH = r"(?<![\w.~/\\-])[\w.~/\\-]*[/\\]([\w.-]*)"
_LINE_NUMBER = r"\b\d\d?\b"  # a longer one may be a status or an error's code


def cures(index: Index, command: str, error: str, *, today: date, projects: Sequence[str] | None) -> list[Match]:
    """The active memories that speak of this failure of `command`, the best first."""
    command = _without_places(command[:PART_CHARS])
    queries = [f"{command}\n{_without_places(part)}" for part in parts(error) if part]
    found: dict[str, Match] = {}
    for ranking in rankings(index, queries, today, projects, _RANKED):
        matches = ranking.relevance.matches
        scores = {result.source: matches.scores[result.source] for result in ranking.results}
        least = _RUNNER_UP * max(scores.values(), default=0)
        needed = {rowid: BAR * _chance(index, matches, rowid) for rowid, score in scores.items() if score >= least}
        passed = [result for result in ranking.results if scores[result.source] >= needed.get(result.source, inf)]
        for result, memory in with_memories(index, passed):
            worth = matches.worth(result.source)
            match = Match(memory, worth, best_passage(memory.text, worth), share=1)
            if memory.id not in found and _describes(match, command, matches, result.source, needed[result.source]):
                found[memory.id] = match
    return list(found.values())


def _without_places(text: str) -> str:
    """Folders, file types and line numbers say where a command failed, and not how."""
    named = re.sub(_PATH, lambda path: path[1].rpartition(".")[0] or path[1], text)
    return re.sub(_LINE_NUMBER, "", named)


def _chance(index: Index, matches: WordMatches, rowid: int) -> float:
    """How well a memory may match by coincidence.

    That grows with its length, with the store's size, and with the part of the query that it says nothing about.
    """
    totals, worth, coverage = matches.totals, matches.worth(), matches.coverage(rowid)
    words = sum(shares(matches.terms, matches.held(rowid)).values())
    if not coverage or (words <= 1 and coverage < _LONE_WORD):
        return inf
    asked = sum(worth[term.text] for term in matches.terms if not term.is_sound)
    size = max(fulltext.length_of(index.db, rowid), totals.mean_length)
    favour = size * (log(totals.memories + 2) * max(asked / _USUAL_QUERY, 1)) ** 2 / coverage
    return float(favour**_CHANCE_GROWTH)


def _describes(match: Match, command: str, matches: WordMatches, rowid: int, needed: float) -> bool:
    """Whether the words of a memory's summary and best passage are enough, and are not only those of the command.

    A note that holds a cure describes the failure in one place. A long note on anything has its words here and there.
    """
    near = match.worth.keys() & terms(f"{match.passage}\n{fulltext.searchable(match.memory).lead}")
    scores = {term: matches.parts[term][rowid] for term in near}
    of_error = sum(scores[term] for term in near.difference(terms(command)) if not is_everyday(term))
    return sum(scores.values()) >= (needed if of_error >= _OF_ERROR else max(needed, _OF_COMMAND))
