"""A judge says that a note stops holding on a certain day."""

from datetime import date

from exomemory.changes import Change, Op, Plan
from exomemory.judge.protocol import Verdict
from exomemory.memory import Memory
from exomemory.pipeline.guard import checks
from exomemory.pipeline.saving.labels import Labels
from exomemory.text.dates import parse_date


def from_judge(memory: Memory, verdict: Verdict[Labels], today: date) -> Plan:
    """The change that sets the end date, through the guard. It still needs a second reading."""
    plan = Plan()
    day = parse_date(verdict.value.expires)
    if day and not memory.expires and not memory.followed:
        change = Change.update(Op.UPDATE, memory, f"it holds until {day}", verdict.judged_by, expires=day)
        checks.file(plan, change, checks.check_end_date(memory, day, today))
    return plan
