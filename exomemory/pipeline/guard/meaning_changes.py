"""Plain signs that a change alters what was meant. None proves it, so each asks for the user's consent.

Meaning is for the second reading to judge. These few checks stay because a note can sway every model that reads it,
and because the rules' own claims and MCP's `replaces` get no second reading.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations

from exomemory.pipeline.guard.parsed_text import ParsedText, listed, quoted
from exomemory.reasons import because
from exomemory.text.compare.specifics import absent
from exomemory.text.compare.words import one_word_apart, reordered, share, weight, words

# Below this many words, a sentence (`Why:`, `Done.`) is too short for shares to mean anything.
_TELLING_WORDS = 2
# A merge leaves its sources in the archive, so it need only touch each of their sentences.
_MERGE_SHARE = 0.3
# A faithful summary takes most of its words from its sources; a promotion generalises, and takes fewer.
_MERGE_GROUNDING = 0.5
_REWRITE_GROUNDING = 0.25


def about_merge(sources: Sequence[ParsedText], new: ParsedText, known: Sequence[ParsedText]) -> Iterator[str]:
    """`known` has all that `new` may draw on."""
    reworded = [source for source in sources if not source.is_within(new)]
    yield from _languages(reworded, new)
    yield from _lookalikes(sources)
    for source in reworded:
        if new.negations < source.negations:
            yield because("drops_negation_of", id=source.id)
        if lost := absent(source.specifics.names, new.specifics.given):
            yield because("drops", words=listed(lost))
        for sentence in _unmatched_sentences(source, new.words, _MERGE_SHARE):
            yield because("leaves_out", words=quoted(sentence))
    if new.negations > sum(text.negations for text in known):
        yield because("adds_negation")
    yield from _additions(known, new, _MERGE_GROUNDING)


def about_rewrite(source: ParsedText, new: ParsedText) -> Iterator[str]:
    if not new.is_within(source):
        yield from _languages([source], new)
        yield from _additions([source], new, _REWRITE_GROUNDING)


def about_replacement(outdated: Iterable[ParsedText], current: ParsedText) -> Iterator[str]:
    for old in outdated:
        if old.words.isdisjoint(current.words):
            yield because("no_common_words", id=current.id, other=old.id)
        untouched = list(_unmatched_sentences(old, current.words, kept_share=0.01))
        if len(untouched) > 1 and len(untouched) * 2 > len(old.sentences):
            yield because("also_says", id=old.id, words=quoted(untouched[0]))


def _languages(sources: Sequence[ParsedText], new: ParsedText) -> Iterator[str]:
    return (because("changes_language", id=source.id) for source in sources if not source.speaks_like(new))


def _lookalikes(sources: Sequence[ParsedText]) -> Iterator[str]:
    """The more alike two memories are, the likelier it is that their one difference is the point."""
    for one, other in combinations(sources, 2):
        if found := one_word_apart(one.wording, other.wording):
            yield because("differ_in_one_word", id=one.id, other=other.id, words=found)
        if reordered(one.wording, other.wording):
            yield because("differ_in_order", id=one.id, other=other.id)
        if one.words == other.words and bool(one.negations) != bool(other.negations):
            yield because("differ_in_negation", id=one.id, other=other.id)


def _additions(sources: Sequence[ParsedText], new: ParsedText, grounding: float) -> Iterator[str]:
    if any(source.text == new.text for source in sources):
        return
    if names := absent(new.specifics.names, {form for source in sources for form in source.known}):
        yield because("adds", words=listed(names))
    if bounds := new.bounds_missing_from(sources):
        yield because("adds_limit", words=listed(value.shown for value in bounds))
    said = {word for source in sources for word in source.words}
    said.update(word for word in new.words if word.isdigit())  # numbers have a check of their own
    for sentence in _unmatched_sentences(new, said, grounding):
        yield because("adds", words=quoted(sentence))


def _unmatched_sentences(text: ParsedText, others: set[str], kept_share: float) -> Iterator[str]:
    """The sentences of `text` that have too few of their words among `others`."""
    for sentence in text.sentences:
        found = set(words(sentence))
        if weight(found) >= _TELLING_WORDS and share(found, others) < kept_share:
            yield sentence
