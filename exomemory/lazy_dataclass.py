"""`dataclass(frozen=True)`, applied only once one of the methods that it writes is used.

Importing `dataclasses` and applying it to `Memory` would add a fifth to the prompt hook's work, and a hook only reads
the fields of memories that it has loaded.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")

_WRITTEN = (
    *("__init__", "__repr__", "__eq__", "__hash__", "__setattr__", "__delattr__"),
    *("__match_args__", "__dataclass_fields__", "__dataclass_params__"),
)


class _OnFirstUse:
    """Replaces itself with the attribute of the same name that the real dataclass has."""

    def __init__(self, owner: type, name: str, real: Callable[[], type]) -> None:
        self._owner, self._name, self._real = owner, name, real

    def __get__(self, instance: object, owner: type) -> Any:
        value = vars(self._real())[self._name]
        setattr(self._owner, self._name, value)
        return value.__get__(instance, owner) if callable(value) else value


@dataclass_transform(frozen_default=True)
def frozen_dataclass(cls: type[T]) -> type[T]:
    written_by_hand = {name: value for name, value in vars(cls).items() if name not in ("__dict__", "__weakref__")}

    @cache
    def real() -> type:
        from dataclasses import dataclass

        return dataclass(frozen=True)(type(cls.__name__, (), written_by_hand))

    for name in _WRITTEN:
        setattr(cls, name, _OnFirstUse(cls, name, real))
    return cls
