"""What the background judge has used and done, for all the conversations on this machine."""

from typing import NamedTuple

from exomemory.store.state.ledger import Latest, Table

NAME = "background judge"  # in the record of the last fault
LOCK = "judge.lock"  # held for a round, so that two conversations never ask the same thing


class DayUse(NamedTuple):
    calls: int = 0
    tokens: int = 0  # sent and received
    pick_calls: int = 0  # those of the calls that were picks
    pick_tokens: int = 0


class DailyUse(Table[DayUse]):
    """By ISO date."""

    name, record = "background use", DayUse


class Activity(NamedTuple):
    time: str
    state: str  # `working`, `nothing_new`, or the code of what stopped it
    reason: str = ""
    until: str | None = None  # when it tries again, if it has stopped


class LastActivity(Latest[Activity]):
    name, key, record = "background", "activity", Activity


class Moment(NamedTuple):
    time: str


class FirstStart(Latest[Moment]):
    """Stands for the time of a consent that was given by the environment, or typed into the settings."""

    name, key, record = "background", "first start", Moment


class LastOffer(Latest[Moment]):
    """When a briefing last mentioned the background judge."""

    name, key, record = "background", "offer", Moment


class Withheld(Table[Moment]):
    """By session id, the conversations that ran without consent after others had run with it."""

    name, record = "background withheld", Moment


class Answered(NamedTuple):
    run: str


class AnsweredIn(Table[Answered]):
    """By question key, the run that applied its answer. What the user has undone is not asked again."""

    name, record = "background answered", Answered
