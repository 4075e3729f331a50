"""Putting off imports that the standard library makes, and a hook never uses."""

import sys
from importlib import import_module
from types import ModuleType

# dataclasses imports the first two, and pathlib the last. They take an eighth of a hook's time. On Python 3.11
# dataclasses uses `inspect` only to write a docstring for a class that has none.
UNUSED = ("inspect", "copy", "ipaddress")


class _Deferred(ModuleType):
    """Stands in for a module until one of its names is asked for."""

    def __getattr__(self, name: str) -> object:
        if sys.modules.get(self.__name__) is self:
            del sys.modules[self.__name__]
        return getattr(import_module(self.__name__), name)


def defer_unused() -> None:
    for name in UNUSED:
        sys.modules.setdefault(name, _Deferred(name))
