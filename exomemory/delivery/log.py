"""Reading the log of deliveries. `HookContext.log` writes it, and `store.delivery_log` has its files."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import NamedTuple

from exomemory.store import delivery_log
from exomemory.store.delivery_log import Delivery

BRIEFINGS = ("start", "subagent")  # the moments at which a briefing is given
_WEEK_DAYS = 7


class Totals(NamedTuple):
    briefings: int
    notes: int  # given at a moment, and not in a briefing
    stopped: int  # tool calls
    chars: int
    tokens: int  # an estimate


def deliveries(
    home: Path, today: date, *, memory: str | None = None, session: str | None = None, limit: int | None = None
) -> list[Delivery]:
    """Newest first. `memory` and `session` are ids to filter by, or the starts of ids."""
    delivery_log.drop_old(home, today)  # the hooks do that too, but only while the log is switched on
    found = [each for each in delivery_log.read(home, today) if each.session.startswith(session or "")]
    return [each for each in found if not memory or any(key.startswith(memory) for key in each.ids)][:limit]


def totals(given: Sequence[Delivery]) -> Totals:
    return Totals(
        briefings=sum(each.moment in BRIEFINGS for each in given),
        notes=sum(len(each.ids) for each in given if each.moment not in BRIEFINGS),
        stopped=sum(each.moment == "action" for each in given),
        chars=sum(each.chars for each in given),
        tokens=sum(each.tokens for each in given),
    )


def week(home: Path, today: date) -> Totals:
    return totals(delivery_log.read(home, today, _WEEK_DAYS))
