"""What a judge can claim about memories that resemble each other."""

from dataclasses import dataclass
from enum import StrEnum


class Relation(StrEnum):
    DUPLICATE = "duplicate"
    UPDATE = "update"


@dataclass(frozen=True)
class Claim:
    """A memory that no claim names is distinct. The ids are unchecked."""

    relation: Relation
    ids: tuple[str, ...]  # DUPLICATE: all that say the same. UPDATE: those that are out of date
    reason: str
    text: str = ""  # DUPLICATE: the merged text, which may be one source's own
    current: str = ""  # UPDATE: the id that holds now
    unsure: bool = False  # at most a proposal

    @property
    def named(self) -> list[str]:
        return [*self.ids, self.current] if self.relation is Relation.UPDATE else list(self.ids)
