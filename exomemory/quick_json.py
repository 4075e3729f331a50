"""Reading JSON before a tool call, when importing `json`, and `re` with it, would nearly double the hook's time."""

from __future__ import annotations

from _json import make_scanner  # the parser that `json` itself uses

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Defaults:
    strict = True
    object_hook = object_pairs_hook = None
    parse_float = parse_constant = float
    parse_int = int


def loads(text: str) -> Any:
    """As `json.loads`, but the ValueError does not say what is wrong."""
    text = text.strip()
    try:
        value, end = make_scanner(_Defaults)(text, 0)  # type: ignore[arg-type]
    except (StopIteration, SystemError) as cause:  # Python 3.11 raises the second if `json` was never imported
        raise ValueError("not JSON") from cause
    if end < len(text):
        raise ValueError("not JSON")
    return value
