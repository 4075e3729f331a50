"""How well the best memories match a prompt, which decides how much of them is given unasked.

Recall puts the memories in order. Each then has a `share`: the part of the prompt that it holds, in which rare words
count for more. Words that the store has never seen count against every memory, so a prompt on another subject is
not matched by chance however long it is.
"""

from collections.abc import Collection, Mapping, Sequence
from datetime import date
from typing import NamedTuple

from exomemory.memory import Memory
from exomemory.recall.matching import WordMatches
from exomemory.recall.passage import best_passage
from exomemory.recall.ranking import Ranking, rank, with_memories
from exomemory.recall.relevance import Query
from exomemory.store.index import fulltext
from exomemory.store.index.database import Index
from exomemory.store.index.selection import Selection
from exomemory.text.search.query import is_small_talk, shares
from exomemory.text.search.terms import is_sound, sounds, terms

# The shares that make a match. The benchmark `hard-prompts` tries others on folders left out of the choice.
SURE = 0.25
POSSIBLE = 0.08
RUNNER_UP = 0.5  # of a better match's share, for another to be given beside it
# What a word counts in a long note's best passage and elsewhere in its text, against one in its summary or cues.
IN_PASSAGE, IN_BODY = 0.6, 0.3
BY_CHANCE = 0.5  # half a rare word is taken off every match, since any prompt shares a word with some memory

PART_CHARS = 600  # of a long text, parts of this size are each taken as a query


class Match(NamedTuple):
    memory: Memory
    worth: Mapping[str, float]  # of each term of the prompt that it holds
    passage: str  # the part of its text that matches best; all of a short text
    share: float


def matches(index: Index, prompt: str, *, today: date, projects: Sequence[str] | None, limit: int) -> list[Match]:
    """The best active memories, however weak, the best first. A prompt that is only small talk has none."""
    placed = []
    for ranking in rankings(index, parts(prompt), today, projects, limit):
        for place, (result, memory) in enumerate(with_memories(index, ranking.results)):
            placed.append((place, _match(memory, ranking.relevance.matches, result.source)))
    found: dict[str, Match] = {}
    for _, match in sorted(placed, key=lambda each: (each[0], -each[1].share)):  # the best of each part, and so on
        if (known := found.get(match.memory.id)) is None or known.share < match.share:
            found[match.memory.id] = match
    return list(found.values())[:limit]


def parts(text: str) -> list[str]:
    """A long text is mostly a paste or a log, with the request or the error at one end. Its middle is not read."""
    text = text.strip()
    if len(text) <= PART_CHARS:
        return [text]
    head, tail = text[:PART_CHARS], text[-PART_CHARS:]
    return list(dict.fromkeys([head.partition("\n")[0], tail.rpartition("\n")[2], head, tail]))


def rankings(
    index: Index, texts: Sequence[str], today: date, projects: Sequence[str] | None, limit: int
) -> list[Ranking]:
    """One for each text that names a subject. Together they read no more of the index than one query does."""
    found = []
    for text in texts:
        query = Query.read(text, today)
        # Small talk adds to a score, but is never the only reason to volunteer a memory.
        asked = [term._replace(proof=0) if is_small_talk(term.word) else term for term in query.terms]
        query = query._replace(terms=asked, effort=1 / len(texts))
        if query.has_subject:
            found.append(rank(index, query, Selection(projects), today=today, limit=limit))
    return found


def _match(memory: Memory, found: WordMatches, rowid: int) -> Match:
    worth, of_all = found.worth(rowid), found.worth()
    asked = sum(of_all[term.text] for term in found.terms if not term.is_sound)
    passage = best_passage(memory.text, worth)
    held = sum(worth.values())
    if passage != memory.text:  # a short note is its own summary
        lead = _among(worth, f"{memory.summary}\n{fulltext.searchable(memory).lead}")
        near = _among(worth.keys() - lead, passage)
        held = sum(worth[term] * (1 if term in lead else IN_PASSAGE if term in near else IN_BODY) for term in worth)
    share = (held - BY_CHANCE) / max(asked, 1)
    is_lone_word = (
        sum(shares(found.terms, worth).values()) <= 1
    )  # one shared word is weaker evidence than its share says
    return Match(memory, worth, passage, share / 2 if is_lone_word else share)


def _among(wanted: Collection[str], text: str) -> set[str]:
    """The `wanted` terms that `text` has."""
    found = terms(text) if wanted else []
    return set(wanted).intersection(found + sounds(text) if any(map(is_sound, wanted)) else found)
