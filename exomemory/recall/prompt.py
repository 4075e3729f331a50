"""The memories that are relevant enough to add to a prompt unasked.

A memory qualifies when the words that it shares with the prompt would seldom meet by chance. Evidence is a sum of
logarithms: each shared word adds how unlikely a memory is to hold it, and the chances that a long memory, a long
prompt and a large store give to coincidence are taken off.
"""

from collections.abc import Container, Sequence
from datetime import date
from itertools import islice
from math import log

from exomemory.recall.candidates import Candidates
from exomemory.recall.overlap import Overlaps, overlaps
from exomemory.recall.passage import best_passage
from exomemory.recall.search import Hit
from exomemory.store.index.database import Index
from exomemory.text.search.query import Term, is_everyday, is_small_talk, query_terms, shares

_MOST = 3
_CANDIDATES = 20
_PASSAGE_CHARS = 300
_PASSAGE_TERMS = 40

# These were set on the tuning half of benchmarks/prompts.toml.
_ENOUGH = 3.3  # one telling word in a short prompt and a small store; otherwise two
_RUNNER_UP = 0.6  # of the best memory's evidence
# The least share of memories that a word of each sort is taken to be in: a small store cannot tell how common it is.
_SMALL_TALK, _EVERYDAY, _TELLING, _IDENTIFIER = 0.4, 0.1, 0.002, 0.0003
_IDENTIFIER_CHARS = 13
_PRIOR_MEMORIES = 100  # how many memories those shares count for, beside the store's own
_TRUSTED_STORE, _TRUST = 500, 0.3  # a larger store can show a word to be rarer than that, by this power of its size
_USUAL_MEMORY, _USUAL_PROMPT, _USUAL_STORE = 10, 8, 30  # words, words and memories; only more than this costs evidence
_LONG_MEMORY, _LARGE_STORE = 1.5, 0.55  # evidence lost each time that these grow by a factor of e
_MISSED_WORD, _MOST_MISSED = 0.4, 6  # evidence lost for each telling word of the prompt that the memory lacks


def relevant(
    index: Index, prompt: str, *, today: date, projects: Sequence[str] | None, exclude: Container[str] = ()
) -> list[Hit]:
    """Up to three active memories, the best first. One whose id is in `exclude` is not replaced by a worse one."""
    passages = [_Passage(text) for text in _passages(prompt)]
    terms = {term.text: term for passage in passages for term in passage.terms if not is_small_talk(term.word)}
    if not terms:
        return []
    found = overlaps(index, list(terms.values()), projects)
    coincidence = _LARGE_STORE * log(max(found.memories, _USUAL_STORE)) + log(len(passages)) / 2
    evidence = {}
    for overlap in islice(found.best, _CANDIDATES):
        length = _length(overlap.terms)
        evidence[overlap.rowid] = max(each.evidence(overlap.terms, length, found) for each in passages) - coincidence
    bar = max(_ENOUGH, _RUNNER_UP * max(evidence.values(), default=0))
    if not (enough := [rowid for rowid, amount in evidence.items() if amount >= bar]):
        return []
    ranked = Candidates(index, today, projects, False, None).among(enough)
    ranked.sort(key=lambda each: (each.recency * each.importance * evidence[each.rowid], each.seq), reverse=True)
    memories = index.rows_with("rowid", [each.rowid for each in ranked[:_MOST]])
    by_rowid = {row.rowid: row.memory for row in memories if row.memory.id not in exclude}
    best = [by_rowid[each.rowid] for each in ranked if each.rowid in by_rowid]
    worth = dict.fromkeys(terms, 1.0)
    return [Hit(each, 1, 1, 1, 1, passage=best_passage(each.text, worth)) for each in best if not each.has_ended(today)]


def cures(
    index: Index, command: str, error: str, *, today: date, projects: Sequence[str] | None, exclude: Container[str] = ()
) -> list[Hit]:
    """The memories that speak of a command's failure."""
    return relevant(index, f"{command}\n{error}", today=today, projects=projects, exclude=exclude)


def _passages(prompt: str) -> list[str]:
    """A long prompt is mostly pasted text, with the request on its first or last line. Its middle is not read."""
    text = prompt.strip()
    if len(text) <= _PASSAGE_CHARS:
        return [text]
    first, last = text[:_PASSAGE_CHARS].partition("\n")[0], text[-_PASSAGE_CHARS:].rpartition("\n")[2]
    starts = range(len(first), len(text) - len(last), _PASSAGE_CHARS)
    return [first, last, *(text[start : start + _PASSAGE_CHARS] for start in sorted({*starts[:2], *starts[-1:]}))]


class _Passage:
    def __init__(self, text: str) -> None:
        terms = [term for term in query_terms(text) if term.word]
        if len(terms) > _PASSAGE_TERMS:
            terms = sorted(terms, key=lambda term: (_least_chance(term.word), -term.share))[:_PASSAGE_TERMS]
        self.terms: list[Term] = terms
        self._words = shares(terms)
        self._chances = {word: _least_chance(word) for word in self._words}
        self._telling = {word for word, chance in self._chances.items() if chance < _EVERYDAY}
        self._asked = sum(self._words[word] for word in self._telling)

    def evidence(self, held: Container[str], length: float, found: Overlaps) -> float:
        holders: dict[str, float] = {}
        for term in self.terms:
            if term.text in held:
                count = found.holders.get(term.text, 1)
                holders[term.word] = min(holders.get(term.word, count), count)
        if not holders:
            return 0.0
        dilution = _LONG_MEMORY * log(max(length / _USUAL_MEMORY, 1)) + log(max(self._asked / _USUAL_PROMPT, 1))
        total, missed = 0.0, self._asked
        for word, share in shares(self.terms, held).items():
            least = self._chances[word]
            chance = (holders[word] - 1 + _PRIOR_MEMORIES * least) / (found.memories + _PRIOR_MEMORIES)
            if word in self._telling:
                least *= min(_TRUSTED_STORE / found.memories, 1) ** _TRUST
            total += share * max(-log(max(chance, least)) - dilution, 0)
            missed -= share * (word in self._telling)
        return total - _MISSED_WORD * min(missed, _MOST_MISSED)


def _length(terms: set[str]) -> float:
    """About how many different words a memory has. A Japanese word makes some four terms."""
    spaced = sum(map(str.isascii, terms))
    return spaced + (len(terms) - spaced) / 4


def _least_chance(word: str) -> float:
    if is_small_talk(word):
        return _SMALL_TALK
    if is_everyday(word) or word.isdigit() or len(word) == 1:
        return _EVERYDAY
    return _IDENTIFIER if word.isascii() and len(word) >= _IDENTIFIER_CHARS else _TELLING
