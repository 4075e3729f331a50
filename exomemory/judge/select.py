"""The only place that reads credentials and picks judges. Hooks import it, so it starts light."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from exomemory.config import Config

if TYPE_CHECKING:
    from exomemory.judge.model.limits import Limits
    from exomemory.judge.protocol import Judge
    from exomemory.store.state.ledger import Ledger


class Choice(NamedTuple):
    provider: str  # empty: no model is asked through an API
    reason: str  # for `status` and warnings: why this one, or what is missing


def choose(config: Config) -> Choice:
    """No other credential of the SDK's counts, so that no call is a surprise."""
    if config.judge == "rules":
        return Choice("", "the judge is set to rules")
    if _key():
        return Choice("anthropic", f"ANTHROPIC_API_KEY is set; the model is {config.model}")
    return Choice("", "ANTHROPIC_API_KEY is not set")


def model(config: Config, ledger: Ledger, progress: Callable[[str], None], limits: Limits) -> Judge:
    """The judge that asks a model through an API. If there is none, it answers nothing and says why."""
    from exomemory.judge.model.deferred import Absent, Deferred
    from exomemory.judge.protocol import Chain

    def connect() -> Judge:
        from exomemory.judge.model.judge import ModelJudge  # the SDK takes two seconds to import

        return ModelJudge(config, ledger, _key(), progress, limits)

    if config.judge == "rules":
        return Chain()
    choice = choose(config)
    return Deferred(connect) if choice.provider else Absent(choice.reason)


def _key() -> str:
    return os.environ.get("ANTHROPIC_API_KEY", "").strip()
