"""A new note beside a stored memory that it may repeat or succeed."""

from dataclasses import replace

from exomemory.events import same_event
from exomemory.memory import Kind, Memory
from exomemory.text.normalise import repeat_key
from exomemory.text.secrets import holds_mask


def is_repeat(new: Memory, stored: Memory) -> bool:
    """Whether `stored` says just what `new` does."""
    same_words = repeat_key(new.content) == repeat_key(stored.content) and not holds_mask(new.content)
    return same_words and same_event(new, stored)


def outlasting(heir: Memory, old: Memory) -> Memory:
    """`heir`, of `old`'s kind if it would be an episode: a lasting fact must not give way to one that expires."""
    return replace(heir, kind=old.kind) if heir.kind is Kind.EPISODE else heir
