"""What the briefing says besides memories: maintenance, proposals and trouble, a line each."""

import os
from datetime import date
from typing import Any

from exomemory.hooks.faults import brief
from exomemory.hooks.visit import Visit
from exomemory.service import unattended

_TOLD_DAYS = 3  # a run is news for this long after it is first told, since the user may not be reading that day
_DONE = {
    "expire": "expired",
    "merge": "merged",
    "promote": "promoted",
    "shorten": "shortened",
    "reclassify": "judged again",
    "index": "index repairs",
}


def lines(visit: Visit) -> tuple[list[str], dict[str, object]]:
    """The lines, and what to note in the ledger. Maintenance is started if it is due."""
    notes: dict[str, object] = {}
    found = [_last_run(visit, notes), _maintenance(visit), _proposals(visit), _judge(visit)]
    if visit.bad_config:
        found.append(
            f"Tell the user that the default settings are in use, and maintenance is paused: {visit.bad_config}"
        )
    return [line for line in found if line], notes


def _maintenance(visit: Visit) -> str:
    if visit.bad_config:  # the file that cannot be read may be the one that switches it off
        return ""
    if unattended.due(visit.home, visit.ledger, visit.config):
        started = visit.in_background("maintain")
        return "Maintenance has started in the background; the next briefing reports on it." if started else ""
    if not visit.config.auto_maintenance and unattended.overdue(visit.home, visit.config):
        return "Maintenance is overdue; at a natural pause, offer /exomemory:memory-maintenance."
    return ""


def _last_run(visit: Visit, notes: dict[str, object]) -> str:
    last = unattended.last_run(visit.home, visit.ledger)
    if not last or not (last["error"] or last["run"] or last["pending"]):
        return ""
    if last["error"] == unattended.UNFINISHED:
        return f"Background maintenance began on {last['time'][:10]}; {last['error']}."
    told = visit.ledger.get("hooks", "told", {})
    if told.get("of") != last["time"]:
        notes["told"] = {"of": last["time"], "on": visit.now.date().isoformat()}
    elif not last["error"] and (visit.now.date() - date.fromisoformat(told["on"])).days >= _TOLD_DAYS:
        return ""
    parts = [f"Background maintenance on {last['time'][:10]}: {_outcome(visit, last)}"]
    if last["error"]:
        parts.append(f"It did not finish ({brief(last['error'])}); the next try is on {last['next_try'][:10]}.")
    if last["pending"]:
        parts.append(
            f"{last['pending']} question(s) are pending for a model's judgement; "
            "at a natural pause, offer to finish them with /exomemory:memory-maintenance."
        )
    return " ".join(parts)


def _outcome(visit: Visit, last: dict[str, Any]) -> str:
    if not (run := last["run"]):
        return "nothing changed."
    from exomemory.store import history

    if run in {f"r{number}" for number in history.undone(history.names(visit.home))}:
        return f"run {run}, since undone."
    counts = ", ".join(f"{count} {_DONE.get(op, op)}" for op, count in last["counts"].items())
    return f"{counts}. Tell the user in one line; the undo tool with run {run}, or `exomemory undo {run}`, reverses it."


def _proposals(visit: Visit) -> str:
    project = "json_extract(value, '$.change.before[0].project')"
    here = f"json_extract(value, '$.path') IS NULL AND coalesce({project}, '') IN (''{', ?' * len(visit.scope)})"
    count = visit.ledger.count("proposals", here, visit.scope)
    return f"{count} proposal(s) wait for the user's decision; exomemory's review tool shows them." if count else ""


def _judge(visit: Visit) -> str:
    failure = visit.ledger.get("judge", "failing") and visit.ledger.get("judge", "last_failure")
    # Someone who has since removed the key, or chosen the rules, has no call left that could clear the notice.
    if not failure or visit.config.judge == "rules":
        return ""
    if (
        not os.environ.get("ANTHROPIC_API_KEY")
        and (visit.now.date() - date.fromisoformat(failure["time"][:10])).days > _TOLD_DAYS
    ):
        return ""
    return (
        f"Tell the user that exomemory's calls to the Claude API are failing (last on {failure['time'][:10]}: "
        f"{brief(failure['message'])}). The rules stand in, and the model's work stays pending."
    )
