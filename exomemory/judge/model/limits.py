"""How one run may use the API."""

from typing import NamedTuple


class Limits(NamedTuple):
    deadline: float = float("inf")  # for all its calls, on the monotonic clock
    tokens: float = float("inf")  # that it may send
    batch: bool = False  # whether it can wait hours, for half the price
    keep: bool = True  # whether verdicts are saved as they arrive, for a run that may be repeated
