"""What the API costs, the daily limit on it, and how the last calls went."""

from datetime import timedelta
from typing import Any, NamedTuple

from exomemory.config import Config, now
from exomemory.judge.questions import JudgeError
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


class Budget:
    """The most that a call can cost is set aside before it is made, so that no mix of processes can overspend."""

    def __init__(self, ledger: Ledger, limit_usd: float) -> None:
        self._ledger, self._limit = ledger, limit_usd

    def left(self) -> float:
        return float(self._limit - self._day(now().date().isoformat())["usd"])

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
            self._ledger.delete("spend", [day for day in self._ledger.keys("spend") if day < oldest])

    def _day(self, day: str) -> dict[str, Any]:
        return dict(self._ledger.get("spend", day, {"usd": 0.0, "calls": 0, "last_call": None}))

    def _add(self, day: str, usd: float, calls: int) -> None:
        spent = self._day(day)
        last = now().isoformat(timespec="seconds") if calls else spent["last_call"]
        total = {"usd": round(max(spent["usd"] + usd, 0.0), 9), "calls": spent["calls"] + calls, "last_call": last}
        self._ledger.put("spend", {day: total})


def record_outcome(ledger: Ledger, failure: JudgeError | None) -> None:
    """Note a call's outcome for `status` and the briefing. One success ends `failing`."""
    time = now().isoformat(timespec="seconds")
    if failure:
        last = {"time": time, "code": failure.code, "message": failure.message}
        ledger.put("judge", {"last_failure": last, "failing": True})
    else:
        ledger.put("judge", {"last_success": time, "failing": False})
