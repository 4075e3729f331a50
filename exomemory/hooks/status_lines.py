"""What the briefing says besides memories: maintenance, proposals and trouble, a line each."""

import os
from datetime import date
from typing import Any

from exomemory.hooks.faults import brief
from exomemory.hooks.hook_context import HookContext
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


def lines(hook: HookContext) -> tuple[list[str], dict[str, object]]:
    """The lines, and what to note in the ledger. Maintenance is started if it is due."""
    notes: dict[str, object] = {}
    found = [_last_run(hook, notes), _maintenance(hook), _proposals(hook), _judge(hook)]
    if hook.bad_config:
        found.append(
            f"Tell the user that the default settings are in use, and maintenance is paused: {hook.bad_config}"
        )
    return [line for line in found if line], notes


def _maintenance(hook: HookContext) -> str:
    if hook.bad_config:  # the file that cannot be read may be the one that switches it off
        return ""
    if unattended.due(hook.home, hook.ledger, hook.config):
        started = hook.in_background("maintain")
        return "Maintenance has started in the background; the next briefing reports on it." if started else ""
    if not hook.config.auto_maintenance and unattended.overdue(hook.home, hook.config):
        return "Maintenance is overdue; at a natural pause, offer /exomemory:memory-maintenance."
    return ""


def _last_run(hook: HookContext, notes: dict[str, object]) -> str:
    last = unattended.last_run(hook.home, hook.ledger)
    if not last or not (last["error"] or last["run"] or last["pending"]):
        return ""
    if last["error"] == unattended.UNFINISHED:
        return f"Background maintenance began on {last['time'][:10]}; {last['error']}."
    told = hook.ledger.get("hooks", "told", {})
    if told.get("of") != last["time"]:
        notes["told"] = {"of": last["time"], "on": hook.now.date().isoformat()}
    elif not last["error"] and (hook.now.date() - date.fromisoformat(told["on"])).days >= _TOLD_DAYS:
        return ""
    parts = [f"Background maintenance on {last['time'][:10]}: {_outcome(hook, last)}"]
    if last["error"]:
        parts.append(f"It did not finish ({brief(last['error'])}); the next try is on {last['next_try'][:10]}.")
    if last["pending"]:
        parts.append(
            f"{last['pending']} question(s) are pending for a model's judgement; "
            "at a natural pause, offer to finish them with /exomemory:memory-maintenance."
        )
    return " ".join(parts)


def _outcome(hook: HookContext, last: dict[str, Any]) -> str:
    if not (run := last["run"]):
        return "nothing changed."
    from exomemory.store.commit import history

    if run in {f"r{number}" for number in history.undone(history.names(hook.home))}:
        return f"run {run}, since undone."
    counts = ", ".join(f"{count} {_DONE.get(op, op)}" for op, count in last["counts"].items())
    return f"{counts}. Tell the user in one line; the undo tool with run {run}, or `exomemory undo {run}`, reverses it."


def _proposals(hook: HookContext) -> str:
    project = "json_extract(value, '$.change.before[0].project')"
    here = f"json_extract(value, '$.path') IS NULL AND coalesce({project}, '') IN (''{', ?' * len(hook.scope)})"
    count = hook.ledger.count("proposals", here, hook.scope)
    return f"{count} proposal(s) wait for the user's decision; exomemory's review tool shows them." if count else ""


def _judge(hook: HookContext) -> str:
    failure = hook.ledger.get("judge", "failing") and hook.ledger.get("judge", "last_failure")
    # Someone who has since removed the key, or chosen the rules, has no call left that could clear the notice.
    if not failure or hook.config.judge == "rules":
        return ""
    if (
        not os.environ.get("ANTHROPIC_API_KEY")
        and (hook.now.date() - date.fromisoformat(failure["time"][:10])).days > _TOLD_DAYS
    ):
        return ""
    return (
        f"Tell the user that exomemory's calls to the Claude API are failing (last on {failure['time'][:10]}: "
        f"{brief(failure['message'])}). The rules stand in, and the model's work stays pending."
    )
