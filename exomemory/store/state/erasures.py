"""The memories erased since the last sync, known only by a digest of their ids."""

from collections.abc import Iterable
from typing import NamedTuple

from exomemory.store.state.table import Table
from exomemory.text.normalise import digest


class Erasure(NamedTuple):
    """It has no fields: only whether its key is present matters."""


class Erasures(Table[Erasure]):
    name, record = "erasures", Erasure

    @staticmethod
    def key(memory_id: str) -> str:
        return digest("erased", memory_id)

    def note(self, ids: Iterable[str]) -> None:
        self.put({self.key(memory_id): Erasure() for memory_id in ids})
