import dataclasses
import inspect

import pytest

from exomemory.lazy_dataclass import frozen_dataclass


def make(decorator):
    @decorator
    class Point:
        x: int
        y: int = 2

    return Point


def loaded(cls):
    """An instance that no generated method has touched, as `Memory.from_json` makes one."""
    point = object.__new__(cls)
    vars(point).update(x=1)
    return point


def assign(cls):
    with pytest.raises(dataclasses.FrozenInstanceError) as raised:
        loaded(cls).x = 3
    return str(raised.value)


@pytest.mark.parametrize(
    "use",
    [
        lambda cls: repr(cls(1)),
        lambda cls: (loaded(cls) == loaded(cls), loaded(cls) != cls(1, 3)),
        lambda cls: hash(loaded(cls)),
        lambda cls: dataclasses.asdict(dataclasses.replace(loaded(cls), y=5)),
        lambda cls: (dataclasses.is_dataclass(cls), [field.name for field in dataclasses.fields(cls)]),
        lambda cls: (str(inspect.signature(cls)), cls.__match_args__),
        lambda cls: vars(dataclasses.make_dataclass("Solid", [("z", int, 0)], bases=(cls,), frozen=True)(1)),
        assign,
    ],
)
def test_whatever_is_used_first_works_as_in_a_frozen_dataclass(use):
    assert use(make(frozen_dataclass)) == use(make(dataclasses.dataclass(frozen=True)))
