"""Reading JSON before a tool call, when importing `json`, and `re` with it, would nearly double the hook's time."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Defaults:
    strict = True
    object_hook = object_pairs_hook = array_hook = None
    parse_float = parse_constant = float
    parse_int = int


def loads(text: str) -> Any:
    """As `json.loads`. It asks the private parser inside `json` first, and `json` itself whenever that fails."""
    text = text.strip()
    try:
        from _json import make_scanner

        value, end = make_scanner(_Defaults)(text, 0)  # type: ignore[arg-type]
        if end == len(text):
            return value
    except (ImportError, AttributeError, TypeError, StopIteration, SystemError):
        pass  # the text is not JSON, or this Python's parser wants something else
    import json

    return json.loads(text)
