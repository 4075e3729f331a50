"""Recording why a hook or a background job failed. A hook must exit 0, so `status` shows the reason later."""

import sys
from contextlib import closing, suppress
from datetime import datetime

from exomemory import config
from exomemory.errors import ExomemoryError
from exomemory.recall.rendering import safe
from exomemory.store import layout
from exomemory.store.state.hooks import HookError, LastHookError
from exomemory.store.state.ledger import Ledger
from exomemory.text.normalise import clip

_PATIENCE = 0.1  # seconds to wait for a locked ledger
_MESSAGE_CHARS = 400
_MASKED_CHARS = 4000


def brief(message: str, chars: int = _MESSAGE_CHARS) -> str:
    """Masked, and cut to `chars`. More than that is masked, so that a secret which straddles the cut is recognised."""
    return clip(safe(message[:_MASKED_CHARS]), chars)


def record(hook: str, fault: Exception | str) -> str:
    """Note `fault` for `status`, and on stderr, which Claude Code's debug log keeps even if the store is unwritable."""
    plain = isinstance(fault, str | ExomemoryError)
    message = brief(str(fault) if plain else f"{type(fault).__name__}: {fault}")
    if sys.stderr:
        with suppress(OSError, ValueError):
            print(f"exomemory hook {hook}: {message}", file=sys.stderr)
    try:
        time = config.now()
    except ExomemoryError:
        time = datetime.now().astimezone()
    with suppress(ExomemoryError, RuntimeError):  # RuntimeError: there is no home folder
        home = config.default_home()
        if layout.is_store(home):
            with closing(Ledger(home, [], patience=_PATIENCE)) as ledger:
                LastHookError(ledger).put(HookError(time.isoformat(timespec="seconds"), brief(hook), message))
    return message
