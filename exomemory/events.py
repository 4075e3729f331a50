"""Whether two memories with the same words tell of one event or of two."""

from exomemory.memory import Kind, Memory


def is_event(memory: Memory) -> bool:
    """Whether its date is part of what it says, as with an episode or a text that says `next Monday`."""
    from exomemory.text.compare.values import is_relative  # `remember` seldom needs this slow import

    return memory.kind is Kind.EPISODE or is_relative(memory.content)


def same_event(one: Memory, other: Memory) -> bool:
    return one.date == other.date or not (is_event(one) or is_event(other))
