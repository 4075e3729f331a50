"""What promoting and shortening share: one memory's text gives way to another."""

from dataclasses import replace

from exomemory.changes import Change, Plan
from exomemory.pipeline.guard import checks


def file_rewrite(plan: Plan, change: Change) -> None:
    """Put `change` through the guard and into `plan`. A refused one carries nothing of the text that was refused."""
    source, result = change.before[0], change.after[-1]
    if result.text == source.text and not source.pinned:
        ruling = checks.Ruling(checks.Outcome.APPLY)
    else:
        ruling = checks.check_rewrite(source, result.text)
    checks.file(plan, replace(change, after=()) if ruling.outcome is checks.Outcome.REFUSE else change, ruling)
