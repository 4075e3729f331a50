"""Long-term memory for Claude Code. docs/api.md lists what is public."""

TYPE_CHECKING = False  # importing `typing` would slow every hook

if TYPE_CHECKING:
    from exomemory.api import Exomemory
    from exomemory.changes import Report
    from exomemory.errors import ExomemoryError, InputError
    from exomemory.memory import Kind, Memory, Status
    from exomemory.trigger import Trigger

__version__ = "0.5.0"
__all__ = ["Exomemory", "ExomemoryError", "InputError", "Kind", "Memory", "Report", "Status", "Trigger"]

_HOMES = {
    "Exomemory": "api",
    "ExomemoryError": "errors",
    "InputError": "errors",
    "Kind": "memory",
    "Memory": "memory",
    "Report": "changes",
    "Status": "memory",
    "Trigger": "trigger",
}


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'exomemory' has no attribute {name!r}")
        from importlib import import_module

        return getattr(import_module(f"exomemory.{_HOMES[name]}"), name)
