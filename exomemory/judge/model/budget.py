"""What the API costs, and the daily limit on it."""

from collections.abc import Iterable
from datetime import timedelta
from typing import NamedTuple

from exomemory.config import Config, now
from exomemory.judge.protocol import JudgeError
from exomemory.judge.requests import Request
from exomemory.store.state.api_use import DaySpend, Spend
from exomemory.store.state.ledger import Ledger

_BATCH_DISCOUNT = 0.5
_LONG_PROMPT_TOKENS, _LONG_PROMPT_FACTOR = 100_000, 5
_KEPT = timedelta(days=400)  # of daily totals: a year to look back on


class Hold(NamedTuple):
    """Money set aside for a call in flight."""

    day: str
    usd: float


def price(config: Config, input_tokens: float, output_tokens: float, *, batch: bool = False) -> float:
    usd = (input_tokens * config.input_usd_per_mtok + output_tokens * config.output_usd_per_mtok) / 1e6
    return usd * (_BATCH_DISCOUNT if batch else 1) * (_LONG_PROMPT_FACTOR if input_tokens > _LONG_PROMPT_TOKENS else 1)


def expected_price(config: Config, requests: Iterable[Request], *, batch: bool = False) -> float:
    """Answers seldom take more than half of the room that they are given."""
    return sum(price(config, request.input_tokens, request.answer_tokens / 2, batch=batch) for request in requests)


class Budget:
    """The most that a call can cost is set aside before it is made, so that no mix of processes can overspend."""

    def __init__(self, ledger: Ledger, limit_usd: float) -> None:
        self._ledger, self._spend, self._limit = ledger, Spend(ledger), limit_usd

    def left(self) -> float:
        return self._limit - self._day(now().date().isoformat()).usd

    def hold(self, usd: float) -> Hold:
        day = now().date().isoformat()
        with self._ledger.transaction():
            if usd > self.left() or not self._limit:
                raise self.exhausted()
            self._add(day, usd, 0)
        return Hold(day, usd)

    def exhausted(self) -> JudgeError:
        message = f"today's budget of ${self._limit:g} leaves no room for another request (see budget_usd)"
        return JudgeError("budget_reached", message, fatal=True)

    def settle(self, hold: Hold, usd: float, calls: int) -> None:
        with self._ledger.transaction():
            self._add(hold.day, usd - hold.usd, calls)
            oldest = (now() - _KEPT).date().isoformat()
            self._spend.delete([day for day in self._spend.items() if day < oldest])

    def _day(self, day: str) -> DaySpend:
        return self._spend.get(day) or DaySpend()

    def _add(self, day: str, usd: float, calls: int) -> None:
        spent = self._day(day)
        last = now().isoformat(timespec="seconds") if calls else spent.last_call
        self._spend.put({day: DaySpend(round(max(spent.usd + usd, 0.0), 9), spent.calls + calls, last)})
