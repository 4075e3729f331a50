"""What promoting and shortening share: one memory's text gives way to another."""

from dataclasses import replace

from exomemory.changes import Change, Plan
from exomemory.pipeline import guard


def file_rewrite(plan: Plan, change: Change) -> None:
    """Put `change` through the guard and into `plan`. A refused one carries nothing of the text that was refused."""
    source, result = change.before[0], change.after[-1]
    if result.text == source.text and not source.pinned:
        ruling = guard.Ruling(guard.Outcome.APPLY)
    else:
        ruling = guard.check_rewrite(source, result.text)
    guard.file(plan, replace(change, after=()) if ruling.outcome is guard.Outcome.REFUSE else change, ruling)
