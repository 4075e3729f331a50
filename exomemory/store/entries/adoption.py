"""The original plugin kept summaries and tags only in MEMORY.md. This finds the entry that each line describes."""

import re
from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import replace

from exomemory.memory import JudgedBy, Kind, Memory
from exomemory.store.entries.contents import Line

_MOST_COMPARISONS = 250_000  # of reworded lines with entries; a store of the original plugin needs a few hundred


def _words(text: str) -> set[str]:
    return set(re.findall(r"[a-z]{3,}", text.lower())) | set(re.findall(r"(?=([\u30a1-\u9fff]{2}))", text))


def adopt(memories: Sequence[Memory], unmarked: Sequence[Line]) -> dict[str, Memory]:
    """Memories of one file, by id, with the summary and tags that the original plugin kept only in MEMORY.md."""
    by_title: dict[str, deque[Line]] = defaultdict(deque)
    for line in unmarked:
        by_title[line.title].append(line)
    matched: dict[str, Line] = {}
    for memory in memories:
        if same := by_title.get(memory.title):
            matched[memory.id] = same.popleft() if len(same) > 1 else same[0]
    # A preference has no title of its own, and a model may have reworded any other: match those by their words.
    taken = {memory.title for memory in memories} | {memory.own_summary for memory in memories if memory.own_summary}
    spare = {
        line: _words(f"{line.title} {line.summary}") for line in unmarked if not taken & {line.title, line.summary}
    }
    if len(spare) * (len(memories) - len(matched)) > _MOST_COMPARISONS:
        spare = {}
    scores = [
        (-len(words & own), line, memory.id)
        for memory in memories
        if spare and memory.id not in matched and not memory.own_summary and memory.judged_by is JudgedBy.USER
        for own in [_words(memory.content)]
        for line, words in spare.items()
        if words & own and (memory.kind is Kind.PREFERENCE or memory.title in line.title or line.title in memory.title)
    ]
    for _, line, key in sorted(scores):
        if key not in matched and line in spare:
            del spare[line]
            matched[key] = line
    return {
        memory.id: replace(memory, summary=matched[memory.id].summary, tags=memory.tags or matched[memory.id].tags)
        for memory in memories
        if memory.id in matched
    }
