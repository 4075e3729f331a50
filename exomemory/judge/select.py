"""The only place that reads credentials and picks judges. Hooks import it, so it starts light."""

import os
from typing import NamedTuple

from exomemory.config import Config


class Choice(NamedTuple):
    provider: str  # empty: no model is asked through an API
    reason: str  # for `status` and warnings: why this one, or what is missing


def choose(config: Config) -> Choice:
    """No other credential of the SDK's counts, so that no call is a surprise."""
    if config.judge == "rules":
        return Choice("", "the judge is set to rules")
    if os.environ.get("ANTHROPIC_API_KEY", "").strip():
        return Choice("anthropic", f"ANTHROPIC_API_KEY is set; the model is {config.model}")
    return Choice("", "ANTHROPIC_API_KEY is not set")
