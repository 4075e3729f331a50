"""What the API has cost, how its last calls went, and the batches that are still out."""

from typing import Any, NamedTuple

from exomemory.store.state.ledger import Latest, Table


class DaySpend(NamedTuple):
    usd: float = 0.0
    calls: int = 0
    last_call: str | None = None


class Spend(Table[DaySpend]):
    """By ISO date."""

    name, record = "spend", DaySpend


class Health(NamedTuple):
    failing: bool = False
    last_success: str | None = None
    failure_time: str = ""
    failure_code: str = ""
    failure_message: str = ""
    failure_reason: dict[str, Any] | None = None  # that message with its code, as `reasons.to_json` gives it


class ApiHealth(Latest[Health]):
    name, key, record = "api", "health", Health


class Batch(NamedTuple):
    id: str | None  # None while it is being sent
    sent: float  # Unix time
    hold: tuple[str, float]  # the day, and the dollars set aside on it
    step: str
    shapes: dict[str, dict[str, list[str]]]  # for each request, each question's key and its ids


class OpenBatches(Table[Batch]):
    name, record = "batches", Batch
