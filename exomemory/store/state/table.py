"""Typed records in the ledger. Each kind is a NamedTuple of JSON values, and a subclass of one of these."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, Generic, TypeVar

from exomemory.store.state.ledger import Ledger

R = TypeVar("R", bound=tuple[Any, ...])


class Table(Generic[R]):
    """Records by key. A new field needs a default; any other change of a record needs a migration."""

    name: ClassVar[str]
    record: ClassVar[Any]  # R itself

    def __init__(self, ledger: Ledger) -> None:
        self._ledger, self._space = ledger, self.name

    def get(self, key: str) -> R | None:
        value = self._ledger.get(self._space, key)
        return None if value is None else _read(self.record, value)

    def items(self) -> dict[str, R]:
        """Oldest first."""
        return {key: _read(self.record, value) for key, value in self._ledger.items(self._space).items()}

    def keys(self) -> set[str]:
        return self._ledger.keys(self._space)

    def put(self, records: Mapping[str, R]) -> None:
        self._ledger.put(self._space, {key: self.record._asdict(record) for key, record in records.items()})

    def delete(self, keys: Iterable[str]) -> None:
        self._ledger.delete(self._space, keys)

    def keep_newest(self, count: int) -> None:
        self._ledger.keep_newest(self._space, count)


class Latest(Generic[R]):
    """One record, which each write replaces."""

    name: ClassVar[str]
    key: ClassVar[str]
    record: ClassVar[Any]

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    def get(self) -> R | None:
        value = self._ledger.get(self.name, self.key)
        return None if value is None else _read(self.record, value)

    def put(self, record: R) -> None:
        self._ledger.put(self.name, {self.key: self.record._asdict(record)})


def _read(record: Any, value: dict[str, Any]) -> Any:
    return record(**{name: value[name] for name in record._fields if name in value})
