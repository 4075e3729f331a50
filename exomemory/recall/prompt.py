"""The memories that are worth adding unasked to a prompt or to a failed command: recall's best, above a threshold."""

import re
from collections.abc import Callable, Sequence
from datetime import date
from functools import partial
from itertools import islice
from math import inf, log

from exomemory.memory import Memory
from exomemory.recall.matching import Matches
from exomemory.recall.passage import best_passage
from exomemory.recall.ranking import Ranking, rank
from exomemory.recall.relevance import Query
from exomemory.recall.search import Hit, hits, with_memories
from exomemory.store.index import fulltext
from exomemory.store.index.database import Index
from exomemory.store.index.selection import Selection
from exomemory.text.search.query import is_everyday, is_small_talk, shares
from exomemory.text.search.terms import terms

_MOST = 3
_SHORTLIST = 8
_RANKED = 6  # so that there are still three when some have ended
_PART_CHARS = 600  # of a long text, parts of this size are each taken as a query

# Thresholds, in units of `_chance`. `python -m benchmarks DATA thresholds` tries others.
PROMPT_BAR = 0.285
FAILURE_BAR = 0.45  # a failure is full of the project's own names, which many notes share
# Many notes name a command and say that it fails. A cure also has about one rare word of the error, or else quotes the
# command at length.
_OF_ERROR, _OF_COMMAND = 0.8, 4
_RUNNER_UP = 0.6  # of the best memory's score
_CHANCE_GROWTH = 0.2  # the power by which a coincidence improves with each thing that favours it
_USUAL_QUERY = 8  # rare words' worth, a sentence or two; a longer query meets more of every memory
# A Japanese word makes several terms, so a sentence would count as longer than the same in English, and be missed more.
_UNSPACED_EXCESS, _SHORT_NOTE = 0.25, 100  # this share is taken off a note's first so many terms
_LONE_WORD = 0.26  # of the query: one shared word is not enough among three others as rare
_QUOTED, _QUOTED_WORDS = 0.7, 3  # a quotation has this share of the query or of the memory, and this many words

_PATH = r"(?<![\w.~/\\-])[\w.~/\\-]*[/\\]([\w.-]*)"
_LINE_NUMBER = r"\b\d\d?\b"  # a longer one may be a status or an error's code


def relevant(index: Index, prompt: str, *, today: date, projects: Sequence[str] | None) -> list[Hit]:
    """Up to three active memories that have not ended, the best first."""
    return _above(PROMPT_BAR, index, _parts(prompt), today, projects)


def shortlist(index: Index, prompt: str, *, today: date, projects: Sequence[str] | None) -> list[Hit]:
    """The best eight however weak they are, for a judge to pick from. Small talk has none."""
    query = Query.read("\n".join(_parts(prompt)[-2:]), today)
    if not any(term.proof and not is_small_talk(term.word) for term in query.terms):
        return []
    ranking = rank(index, query, Selection(projects), today=today, limit=2 * _SHORTLIST)
    current = [pair for pair in with_memories(index, ranking.results) if not pair[1].has_ended(today)]
    return hits(ranking, current[:_SHORTLIST])


def cures(index: Index, command: str, error: str, *, today: date, projects: Sequence[str] | None) -> list[Hit]:
    """The same, for the memories that speak of this failure of `command`."""
    command = _without_places(command[:_PART_CHARS])
    queries = [f"{command}\n{_without_places(part)}" for part in _parts(error) if part]
    return _above(FAILURE_BAR, index, queries, today, projects, partial(_describes_failure, command))


def _without_places(text: str) -> str:
    """Folders, file types and line numbers say where a command failed, and not how."""
    named = re.sub(_PATH, lambda path: path[1].rpartition(".")[0] or path[1], text)
    return re.sub(_LINE_NUMBER, "", named)


def _parts(text: str) -> list[str]:
    """A long text is mostly a paste or a log, with the request or the error at one end. Its middle is not read."""
    text = text.strip()
    if len(text) <= _PART_CHARS:
        return [text]
    head, tail = text[:_PART_CHARS], text[-_PART_CHARS:]
    return list(dict.fromkeys([head.partition("\n")[0], tail.rpartition("\n")[2], head, tail]))


def _above(
    bar: float,
    index: Index,
    texts: Sequence[str],
    today: date,
    projects: Sequence[str] | None,
    check: Callable[[Matches, int, Memory, float], bool] = lambda *_: True,
) -> list[Hit]:
    """`check` is a further test of a match, by its rowid, its memory and the score that it needed."""
    found: dict[str, Hit] = {}
    for text in texts:
        if len(found) == _MOST:
            break
        query = Query.read(text, today)
        # Small talk adds to a score, but is never the only reason to volunteer a memory.
        query = query._replace(terms=[t._replace(proof=0) if is_small_talk(t.word) else t for t in query.terms])
        if not query.has_subject:
            continue
        query = query._replace(effort=1 / len(texts))  # the parts of a long text share one query's reading
        ranking = rank(index, query, Selection(projects), today=today, limit=_RANKED)
        matches, needed = ranking.relevance.matches, _needed(index, ranking, bar)
        passed = [result for result in ranking.results if result.source in needed]
        chosen = (
            (result, memory)
            for result, memory in with_memories(index, passed)
            if not (memory.has_ended(today) or memory.id in found)
            and check(matches, result.source, memory, needed[result.source])
        )
        found |= {hit.memory.id: hit for hit in hits(ranking, list(islice(chosen, _MOST - len(found))))}
    return list(found.values())


def _needed(index: Index, ranking: Ranking, bar: float) -> dict[int, float]:
    """The score that a match needs, by rowid, for those whose own words reach it."""
    matches = ranking.relevance.matches
    scores = {result.source: matches.scores[result.source] for result in ranking.results}
    best = max(scores.values(), default=0)
    needed = {}
    for rowid, score in scores.items():
        if score < _RUNNER_UP * best:
            continue
        length = fulltext.length_of(index.db, rowid)
        is_quoted = score == best and _is_quoted(matches, rowid, length)
        needed[rowid] = 0 if is_quoted else bar * _chance(matches, rowid, length)
    return {rowid: least for rowid, least in needed.items() if scores[rowid] >= least}


def _chance(matches: Matches, rowid: int, length: int) -> float:
    """How well a memory may match by coincidence.

    That grows with its length, with the store's size, and with the part of the query that it says nothing about.
    """
    totals, worth, coverage = matches.totals, matches.worth(), matches.coverage(rowid)
    held = matches.held(rowid)
    words = sum(shares(matches.terms, held).values())
    if not coverage or (words <= 1 and coverage < _LONE_WORD):
        return inf
    asked = sum(worth[term.text] for term in matches.terms if not term.is_sound)
    size = max(length, totals.mean_length)
    if not all(map(str.isascii, held)):
        size -= _UNSPACED_EXCESS * min(size, _SHORT_NOTE)
    favour = size * (log(totals.memories + 2) * max(asked / _USUAL_QUERY, 1)) ** 2 / coverage
    return float(favour**_CHANCE_GROWTH)


def _is_quoted(matches: Matches, rowid: int, length: int) -> bool:
    """Among thousands of similar memories no word is rare, so even a quotation has a low score."""
    asked = [term for term in matches.terms if not term.is_sound]
    held = matches.held(rowid)
    shared = [term for term in asked if term.text in held]
    words = sum(shares(term for term in shared if term.proof).values())
    return words >= _QUOTED_WORDS and len(shared) >= _QUOTED * min(len(asked), length)


def _describes_failure(command: str, matches: Matches, rowid: int, memory: Memory, needed: float) -> bool:
    """Whether the words of a memory's summary and best passage are enough, and are not only those of the command.

    A note that holds a cure describes the failure in one place. A long note on anything has its words here and there.
    """
    worth = matches.worth(rowid)
    near = worth.keys() & terms(f"{best_passage(memory.text, worth)}\n{fulltext.searchable(memory).lead}")
    scores = {term: matches.parts[term][rowid] for term in near}
    of_error = sum(scores[term] for term in near.difference(terms(command)) if not is_everyday(term))
    return sum(scores.values()) >= (needed if of_error >= _OF_ERROR else max(needed, _OF_COMMAND))
