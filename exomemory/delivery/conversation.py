"""Keeping track of what a conversation has been given, so that it is given nothing twice."""

from collections.abc import Iterable

from exomemory.memory import Memory
from exomemory.store.state.hooks import ShownSoFar
from exomemory.text.context import context_parts
from exomemory.text.normalise import digest

_DIGEST_BYTES = 4  # each is compared with one other digest


def version(memory: Memory) -> str:
    """Changes when what Claude would read of the memory does. Being recalled or ranked anew does not change it."""
    return digest(memory.content, memory.summary, memory.kind, memory.pinned, memory.expires, size=_DIGEST_BYTES)


def text_digest(text: str) -> str:
    return digest(text, size=_DIGEST_BYTES)


def is_current(conversation: ShownSoFar, memory: Memory) -> bool:
    """Whether the conversation has been given this memory, in some form, as it now reads."""
    if memory.id in conversation.versions:
        return conversation.versions[memory.id] == version(memory)
    return memory.id in conversation.shown  # 0.3.0 kept no versions


def without(conversation: ShownSoFar, ids: Iterable[str]) -> ShownSoFar:
    """As if the conversation had never been given these memories."""
    gone = set(ids)
    return conversation._replace(
        shown=[each for each in conversation.shown if each not in gone],
        cures=[each for each in conversation.cures if each not in gone],
        versions={key: value for key, value in conversation.versions.items() if key not in gone},
        passages={key: value for key, value in conversation.passages.items() if key not in gone},
    )


def given(conversation: ShownSoFar, memories: Iterable[tuple[Memory, bool]]) -> ShownSoFar:
    """The conversation once it has each of these memories: whole, or else in part."""
    versions, whole = {}, []
    for memory, is_whole in memories:
        versions[memory.id] = version(memory)
        whole += [memory.id] * is_whole
    kept = without(conversation, (key for key, new in versions.items() if conversation.versions.get(key, new) != new))
    return kept._replace(shown=list(dict.fromkeys([*kept.shown, *whole])), versions={**kept.versions, **versions})


class Copies:
    """Groups the memories that say the same. Followed memories are never merged, so several sources may hold one."""

    def __init__(self, first: Iterable[Memory] = ()) -> None:
        self._groups: dict[str, list[list[Memory]]] = {}  # by text
        for memory in first:
            self.add(memory)

    def add(self, memory: Memory) -> list[Memory]:
        """The group that `memory` joins, in the order of adding. Later copies join the same list."""
        groups = self._groups.setdefault(" ".join(memory.text.split()).rstrip(".。"), [])
        group = next((each for each in groups if _mean_the_same(each[0], memory)), None)
        if group is None:
            groups.append(group := [])
        group.append(memory)
        return group


def _mean_the_same(one: Memory, other: Memory) -> bool:
    """For two memories with one text. Different headings matter within a file, but seldom between two files."""
    if one.stated_context == other.stated_context:
        return True
    from exomemory.text.compare.words import is_negated  # a hook seldom gets this far

    def limits(memory: Memory) -> tuple[bool, set[str]]:
        conditions = {part for part in context_parts(memory.context) if ": " in part}  # scope, status and properties
        return is_negated(memory.context), conditions - {"alwaysApply: true"}

    return one.source != other.source and limits(one) == limits(other)
