"""The rules' answer to a merge question. Only a memory that is wholly inside another is merged unasked."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

from exomemory.judge.protocol import Claim, Relation
from exomemory.markdown.lists import is_heading
from exomemory.memory import Memory, is_event, same_event
from exomemory.reasons import because
from exomemory.text.compare.specifics import absent, specifics
from exomemory.text.compare.words import difference, is_negated, one_word_apart, reordered, runs, share, wording, words
from exomemory.text.normalise import reindents, repeat_key
from exomemory.text.sentences import sentences, unmarked

# Of the words in either of two memories, the part that is in both. Under a half they are not worth a closer look.
_SIMILAR = 0.5
# A near duplicate has nearly all its words in the other memory.
_NEAR = 0.85
# One changed word is an update only if at least this many others stay.
_COMMON_TOKENS = 3
# This many lookalikes are a series (one line a service, one a day), not a fact and its correction.
_SERIES = 3
_NUMBER = re.compile(r"\d+")


def claims(group: Sequence[Memory]) -> tuple[Claim, ...]:
    """What the rules can tell about a group, oldest first. No memory is named twice."""
    by_context = defaultdict(list)
    for memory in group:
        by_context[memory.context_key].append(memory)
    found: list[Claim] = []
    for alike in by_context.values():
        sure = list(_contained(alike))
        named = {name for claim in sure for name in claim.ids}
        found += [*sure, *_near([memory for memory in alike if memory.id not in named])]
    return tuple(found)


def _contained(group: Sequence[Memory]) -> Iterator[Claim]:
    pieces = {memory.id: sentences(memory.content) for memory in group}
    keys = {name: {repeat_key(unmarked(piece)) for piece in found} for name, found in pieces.items()}
    free = sorted(group, key=lambda memory: -len(keys[memory.id]))
    while free:
        whole = free.pop(0)
        inside = [part for part in free if keys[part.id] <= keys[whole.id] and same_event(part, whole)]
        inside = [part for part in inside if not reindents(part.text, whole.text)]
        if not inside:
            continue
        context = _in_context(whole)
        sure = [part for part in inside if _in_context(part) <= context]
        # Under two headings, one sentence is two facts. Where only one memory has a heading, the user must say.
        chosen = sure or [part for part in inside if not any(heading for heading, _ in _in_context(part))][:1]
        if chosen:
            free = [memory for memory in free if memory not in chosen]
            reason = because("contained_in" if sure else "contained_under_heading", id=whole.id)
            ids = tuple(memory.id for memory in (whole, *chosen))
            yield Claim(Relation.DUPLICATE, ids, reason, whole.content, unsure=not sure)


def _in_context(memory: Memory) -> set[tuple[str, str]]:
    """Each sentence with the heading that it stands under."""
    heading = ""
    found = set()
    for sentence in sentences(memory.text):
        key = repeat_key(unmarked(sentence))
        if is_heading(sentence):
            heading = key
        found.add((heading, key))
    return found


def _near(group: Sequence[Memory]) -> Iterator[Claim]:
    vocabularies = [(memory, set(runs(memory.content))) for memory in group]
    pairs = [
        (older, newer)
        for (older, one), (newer, other) in combinations(vocabularies, 2)
        if (common := len(one & other)) and common >= _SIMILAR * (len(one) + len(other) - common)
    ]
    lookalikes = Counter(memory.id for pair in pairs for memory in pair)
    pairs = [pair for pair in pairs if all(lookalikes[memory.id] == 1 for memory in pair)]
    forms = Counter(_NUMBER.sub("", memory.content) for memory in group if pairs)
    for older, newer in pairs:
        if forms[_NUMBER.sub("", older.content)] < _SERIES and (claim := _compare(older, newer)):
            yield claim


def _compare(older: Memory, newer: Memory) -> Claim | None:
    if is_event(older) and is_event(newer) and not same_event(older, newer):
        return None
    if reindents(older.text, newer.text):
        return None
    old, new = wording(older.content), wording(newer.content)
    changed = one_word_apart(old, new)
    if set(words(older.content)) == set(words(newer.content)) and is_negated(older.content) != is_negated(
        newer.content
    ):
        return _update(older, newer, because("newer_says_opposite", words=difference(old, new)))
    if changed and changed.old and changed.new and str(changed.old).lower() != str(changed.new).lower():
        # A sentence starts with its subject (`billing listens…`, `Job 12 runs…`), and another subject is another fact.
        other_subject = old[0] != new[0] or (old[1:2] != new[1:2] and changed.old[0].isdigit())
        if other_subject or changed.common < _COMMON_TOKENS:
            return None
        return _update(older, newer, because("newer_differs", words=changed))
    return _duplicate(
        older, newer, because("same_words_reordered") if reordered(old, new) else because("nearly_same_words")
    )


def _update(older: Memory, newer: Memory, reason: str) -> Claim:
    return Claim(Relation.UPDATE, (older.id,), reason, current=newer.id, unsure=True)


def _duplicate(older: Memory, newer: Memory, reason: str) -> Claim | None:
    fuller, other = sorted((newer, older), key=lambda memory: -len(memory.content))
    if share(set(words(other.text)), set(words(fuller.content))) < _NEAR:
        return None
    if absent(specifics(other.content).values, specifics(fuller.content).given):
        return None
    return Claim(Relation.DUPLICATE, (older.id, newer.id), reason, fuller.content, unsure=True)
