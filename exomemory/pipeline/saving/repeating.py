"""A new note beside a stored memory that it may repeat or succeed."""

from dataclasses import replace

from exomemory.memory import Kind, Memory


def outlasting(heir: Memory, old: Memory) -> Memory:
    """`heir`, of `old`'s kind if it would be an episode: a lasting fact must not give way to one that expires."""
    return replace(heir, kind=old.kind) if heir.kind is Kind.EPISODE else heir
