"""The expire step."""

from collections.abc import Iterable
from datetime import date

from exomemory.changes import Change, Op
from exomemory.config import Config
from exomemory.memory import JudgedBy, Memory, Status


def expire(memories: Iterable[Memory], today: date, config: Config) -> list[Change]:
    """Episodes that nobody has used for a long time leave for the archive, unless they are due for promotion."""
    return [
        Change.update(Op.EXPIRE, memory, f"unused since {memory.last_used}", JudgedBy.RULES, status=Status.EXPIRED)
        for memory in memories
        if memory.fades
        and memory.refs < config.promote_refs
        and memory.last_used
        and (today - memory.last_used).days > config.expire_days
    ]
