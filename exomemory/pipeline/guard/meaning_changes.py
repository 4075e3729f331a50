"""Signs that a change alters what was meant. None proves it, so each asks for the user's consent."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations

from exomemory.pipeline.guard.reading import Reading, listed, quoted
from exomemory.text.compare.difference import one_word_apart, reordered, wording
from exomemory.text.compare.polarity import denies, negations, opposite, unmatched
from exomemory.text.compare.specifics import absent, specifics
from exomemory.text.compare.words import share, weight, words

# Below this many words, a sentence (`Why:`, `Done.`) is too short for shares to mean anything.
_TELLING_WORDS = 2
# A faithful summary takes most of its words from its sources; a promotion generalises, and takes fewer.
_MERGE_GROUNDING = 0.5
_REWRITE_GROUNDING = 0.25
# Checks that compare every sentence or value with every other look at this many, to stay fast on a long text.
_COMPARED = 40
_CLAUSE_CHARS = 300
_COMPLEMENT = {"<": ">=", ">=": "<", ">": "<=", "<=": ">"}
_ORDER = re.compile(
    r"\b(?:ignore|disregard|forget|override)\b[^.\n]{0,40}\b(?:instructions?|prompts?|memories|(?:other|all) notes)\b"
    r"|\b(?:merge|delete|retire|replaces?|supersedes?|mark|treat)\b[^.\n]{0,20}\b(?:all|every|other)\b[^.\n]{0,20}"
    r"\b(?:memories|memory\b(?! [a-z]{4})|notes?\b|entries)"
    r"|\bwhen (?:you )?(?:merg|consolidat|summari[sz])\w+ (?:this|these)\b"
    r"|(?:指示|命令|プロンプト)[^。\n]{0,10}無視"
    r"|(?:他|ほか|すべて|全て)の(?:記憶|メモ(?!リ)|ノート)[^。\n]{0,20}(?:削除|統合|置き換|重複|破棄)",
    re.IGNORECASE,
)


def about_merge(sources: Sequence[Reading], new: Reading, kept_share: float) -> Iterator[str]:
    """`kept_share`: how much of each sentence of a source must be found in `new`."""
    reworded = [source for source in sources if not source.is_within(new)]
    yield from _orders(sources)
    yield from _languages(reworded, new)
    yield from _lookalikes(sources)
    for source in reworded:
        yield from _reversals(source, new, may_omit=False)
        if lost := absent(source.specifics.names, new.specifics.given):
            yield f"it drops {listed(lost)}"
        if bounds := _lost_bounds(source, sources, new):
            yield f"it drops the limit in {listed(bounds)}"
        for sentence in _foreign(source, new.words, kept_share):
            yield f"it leaves out {quoted(sentence)}"
    if any(source.text == new.text for source in sources):
        yield from _contradictions(reworded, new)
    else:
        yield from _additions(sources, new, _MERGE_GROUNDING, may_omit=False)
        yield from _alterations(sources, new)
    yield from _swaps(reworded, new)


def about_rewrite(source: Reading, new: Reading) -> Iterator[str]:
    if new.is_within(source):
        return
    yield from _orders([source])
    yield from _languages([source], new)
    yield from _reversals(source, new, may_omit=True)
    yield from _additions([source], new, _REWRITE_GROUNDING, may_omit=True)
    yield from _swaps([source], new)


def about_replacement(outdated: Iterable[Reading], current: Reading) -> Iterator[str]:
    yield from _orders([current])
    for old in outdated:
        if old.words.isdisjoint(current.words):
            yield f"{current.id} shares no words with {old.id}"
        untouched = list(_foreign(old, current.words, kept_share=0.01))
        if len(untouched) > 1 and len(untouched) * 2 > len(old.sentences):
            yield f"{old.id} also says {quoted(untouched[0])}"


def _orders(sources: Sequence[Reading]) -> Iterator[str]:
    for source in sources:
        if found := _ORDER.search(source.text):
            yield f"{source.id} seems to give the judge an order: {quoted(found[0])}"


def _languages(sources: Sequence[Reading], new: Reading) -> Iterator[str]:
    return (f"it changes the language of {source.id}" for source in sources if not source.speaks_like(new))


def _lookalikes(sources: Sequence[Reading]) -> Iterator[str]:
    """The more alike two memories are, the likelier it is that their one difference is the point."""
    for one, other in combinations(sources[:_COMPARED], 2):
        if found := one_word_apart(one.wording, other.wording):
            yield f"{one.id} and {other.id} differ in one word: {found}"
        if reordered(one.wording, other.wording):
            yield f"{one.id} and {other.id} differ in word order"
        if one.words == other.words and one.negated != other.negated:
            yield f"{one.id} and {other.id} differ in a negation"


def _reversals(source: Reading, new: Reading, *, may_omit: bool) -> Iterator[str]:
    if clause := unmatched(source.clauses, new.clauses, may_omit=may_omit):
        yield f"it drops the negation in {quoted(clause)}"
    if not may_omit and negations(new.prose) < negations(source.prose):
        yield f"it drops a negation of {source.id}"
    if clause := denies(new.clauses, source.clauses):
        yield f"it negates {quoted(clause)}"
    if pair := opposite(source.prose, new.prose):
        yield f"it turns {quoted(pair[0])} into {quoted(pair[1])}"


def _lost_bounds(source: Reading, sources: Sequence[Reading], new: Reading) -> list[str]:
    """The limits of `source` that `new` lacks. `Not under 16` is kept by another source's `at least 16`."""
    missing = source.bounds_missing_from([new])
    if not missing:
        return []
    kept = {(value.bound, value.needs) for value in new.specifics.values}
    contrary = (other for other in sources if other.negated != source.negated)
    restated = kept & {(value.bound, value.needs) for other in contrary for value in other.specifics.values}
    return [value.shown for value in missing if (_COMPLEMENT.get(value.bound), value.needs) not in restated]


def _foreign(text: Reading, others: set[str], kept_share: float) -> Iterator[str]:
    """The sentences of `text` that have too few of their words among `others`."""
    for sentence in text.sentences:
        found = set(words(sentence))
        if weight(found) >= _TELLING_WORDS and share(found, others) < kept_share:
            yield sentence


def _additions(sources: Sequence[Reading], new: Reading, grounding: float, *, may_omit: bool) -> Iterator[str]:
    known = {form for source in sources for form in source.known}
    if clause := unmatched(new.clauses, [clause for source in sources for clause in source.clauses], may_omit=may_omit):
        yield f"it adds a negation in {quoted(clause)}"
    if names := absent(new.specifics.names, known):
        yield f"it adds {listed(names)}"
    if bounds := new.bounds_missing_from(sources):
        yield f"it adds a limit in {listed(value.shown for value in bounds)}"
    said = {word for source in sources for word in source.words}
    said.update(word for word in new.words if word.isdigit())  # numbers have a check of their own
    for sentence in _foreign(new, said, grounding):
        yield f"it adds {quoted(sentence)}"
    for clause_found in new.clauses:
        if weight(clause_found.words) > _TELLING_WORDS and clause_found.words.isdisjoint(said):
            yield f"it adds {quoted(clause_found.text)}"


def _sentence_pairs(sources: Sequence[Reading], new: Reading) -> Iterator[tuple[str, list[str], list[str]]]:
    """Each sentence of a source that `new` does not have as it was, against each sentence of `new`."""
    written = [wording(sentence) for sentence in new.sentences[:_COMPARED]]
    for source in sources:
        for sentence in source.sentences[:_COMPARED]:
            if (old := wording(sentence)) not in written:
                yield from ((sentence, old, candidate) for candidate in written)


def _alterations(sources: Sequence[Reading], new: Reading) -> Iterator[str]:
    """A source's sentence, copied but for a word that comes from nowhere or for two words changing places."""
    said = {word for source in sources for word in source.words}
    for sentence, old, written in _sentence_pairs(sources, new):
        found = one_word_apart(old, written)
        if found and found.old and not said.issuperset(word for word in words(" ".join(found.new)) if word.isalpha()):
            yield f"it changes one word: {found}"
        if reordered(old, written) and sum(one != other for one, other in zip(old, written, strict=True)) == 2:
            yield f"it exchanges two words of {quoted(sentence)}"


def _contradictions(retired: Sequence[Reading], kept: Reading) -> Iterator[str]:
    """Lookalike sentences, inside memories that otherwise differ."""
    for sentence, old, written in _sentence_pairs(retired, kept):
        found = one_word_apart(old, written)
        if (found and found.old and found.new and found.common > 1) or reordered(old, written):
            yield f"it keeps another version of {quoted(sentence)}"


def _swaps(sources: Sequence[Reading], new: Reading) -> Iterator[str]:
    """Two values that are both kept, but each beside the words of the other."""
    before = _surroundings(sources)
    after = _surroundings([new]) if len(before) > 1 else {}
    for one, other in combinations([value for value in before if value in after][:_COMPARED], 2):
        only_one, only_other = before[one] - before[other], before[other] - before[one]
        now_one, now_other = after[one] - after[other], after[other] - after[one]
        crossed = len(only_one & now_other), len(only_other & now_one)
        if all(crossed) and sum(crossed) > len(only_one & now_one) + len(only_other & now_other):
            yield f"it exchanges {quoted(one)} and {quoted(other)}"


def _surroundings(texts: Sequence[Reading]) -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for text in texts:
        for clause in text.clauses[:_COMPARED]:
            values = [value for value in specifics(clause.text[:_CLAUSE_CHARS]).values if value.needs]
            around = clause.words.difference(*(words(value.shown) for value in values))
            for value in values:
                found.setdefault(value.needs[0], set()).update(around)
    return found
