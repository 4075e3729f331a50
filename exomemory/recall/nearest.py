"""The memories that a new note may repeat, replace or contradict."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from exomemory.markdown.lists import is_heading
from exomemory.memory import Memory
from exomemory.recall.ranking import rank, with_memories
from exomemory.recall.relevance import Query
from exomemory.store.index.database import Index
from exomemory.store.index.selection import Selection
from exomemory.text.compare.words import share, words
from exomemory.text.search.query import query_terms
from exomemory.text.sentences import sentences

_READ_CHARS = 4000  # a note says what it is about well before this
_TERMS = 150
_RELATED = 0.3  # of the note's words, by rarity

_CANDIDATES = 5
_OPENING = 3  # sentences of the new note; what follows them is detail
# A long note holds most words somewhere, so this share of a new sentence's must meet in one of its own.
_IN_ONE_SENTENCE = 0.6
# Or the new note holds this share of the whole stored one, which may be just a subject and its value.
_OF_WHOLE_NOTE = 0.5


def nearest(
    index: Index, text: str, projects: Sequence[str] | None, limit: int = 5, *, related_only: bool = False
) -> list[Memory]:
    """Active memories that share the note's rarer words, the most alike first.

    One shared word is enough for a judge, which can tell. With `related_only`, they share much of what the note says.
    """
    terms = [term for term in query_terms(text[:_READ_CHARS]) if term.proof][:_TERMS]
    if not terms:
        return []
    # On the earliest of days nothing has faded: an old episode is as likely to be repeated as a new one.
    ranking = rank(index, Query(text, None, terms), Selection(projects), today=date.min, limit=limit, thorough=True)
    coverage = ranking.relevance.matches.coverage
    results = [result for result in ranking.results if not related_only or coverage(result.source) >= _RELATED]
    return [memory for _, memory in with_memories(index, results)]


class Statement(NamedTuple):
    memory: Memory
    sentence: str


def same_subject(index: Index, new: Memory, projects: Sequence[str]) -> list[Statement]:
    """For each other memory that speaks of what `new` does, the sentence that does. The closest comes first.

    They are shown in a conversation, so they are few and close.
    """
    claims = [found for sentence in sentences(new.text)[:_OPENING] if len(found := _subject(sentence)) > 1] or [
        _subject(new.text)
    ]
    scored = []
    for other in nearest(index, new.text, projects, _CANDIDATES + 1, related_only=True):
        own = [sentence for sentence in sentences(other.text) if not is_heading(sentence)] + [other.summary]
        pairs = ((share(claim, _subject(sentence)), sentence) for sentence in own for claim in claims if claim)
        score, sentence = max(pairs, key=lambda pair: pair[0], default=(0.0, ""))
        covered = share(_subject(other.text), set().union(*claims))
        if other.id != new.id and (score >= _IN_ONE_SENTENCE or covered >= _OF_WHOLE_NOTE):
            scored.append((score, Statement(other, sentence)))
    return [statement for _, statement in sorted(scored, key=lambda pair: -pair[0])]


def _subject(sentence: str) -> set[str]:
    """Without numbers, which are what a correction changes."""
    return {word for word in words(sentence) if not word.isdigit()}
