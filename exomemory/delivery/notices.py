"""What the briefing says besides memories: maintenance, proposals and trouble, a line each."""

import os
from contextlib import suppress
from datetime import date, datetime

from exomemory import config
from exomemory.delivery.faults import brief
from exomemory.delivery.hook_context import HookContext
from exomemory.errors import ExomemoryError
from exomemory.recall.rendering import safe
from exomemory.store.index.database import Index
from exomemory.store.projects import Projects
from exomemory.store.state import unattended
from exomemory.store.state.api_use import ApiHealth
from exomemory.store.state.background import LastActivity, LastOffer, Moment
from exomemory.store.state.hooks import LastTold, Told
from exomemory.store.state.proposals import Proposals
from exomemory.store.state.unattended import UnattendedRun

_TOLD_DAYS = 3  # a run is news for this long after it is first told, since the user may not be reading that day
_OFFER_DAYS = 7
_DONE = {
    "expire": "expired",
    "merge": "merged",
    "promote": "promoted",
    "shorten": "shortened",
    "reclassify": "judged again",
    "index": "index repairs",
}


def lines(hook: HookContext) -> tuple[list[str], Told | None]:
    """The lines, and a record to save if they are the first to report a run. Maintenance is started if it is due."""
    last_run, told = _last_run(hook)
    found = [last_run, _maintenance(hook), _proposals(hook), _api_failing(hook), *_unseen(hook), _offer(hook)]
    if hook.bad_config:
        found.append(
            f"Tell the user that the default settings are in use, and maintenance is paused: {hook.bad_config}"
        )
    return [line for line in found if line], told


def _offer(hook: HookContext) -> str:
    """Offer the background judge to a user who has never answered, if Claude Code says that a person is there."""
    settings = hook.config
    if os.environ.get("CLAUDE_CODE_SESSION_ATTENDED") != "1" or hook.bad_config or settings.judge == "rules":
        return ""
    if settings.background_judge or settings.consent_time or config.consent_of_process() is False:
        return ""
    last = LastOffer(hook.ledger).get()
    if last and abs(hook.now - datetime.fromisoformat(last.time)).days < _OFFER_DAYS:
        return ""
    with suppress(ExomemoryError):  # an offer that cannot be noted would be made every time
        LastOffer(hook.ledger).put(Moment(hook.now.isoformat(timespec="seconds")))
        return (
            "At a natural pause, tell the user once that exomemory can label and learn by itself, on their plan and "
            "with no key; /exomemory:memory-setup explains it and asks."
        )
    return ""


def _unseen(hook: HookContext) -> list[str]:
    """A project whose memories are not seen here, though they probably belong here."""
    unseen = Projects(hook.ledger).unseen(hook.project, hook.folder, hook.reader.read(Index.project_counts))
    return [safe(f"Tell the user that {each.message}; they decide with `exomemory project`.") for each in unseen[:1]]


def _maintenance(hook: HookContext) -> str:
    if hook.bad_config:  # the file that cannot be read may be the one that switches it off
        return ""
    if unattended.due(hook.home, hook.ledger, hook.config):
        started = hook.in_background("maintain")
        return "Maintenance has started in the background; the next briefing reports on it." if started else ""
    if not hook.config.auto_maintenance and unattended.overdue(hook.home, hook.config):
        return "Maintenance is overdue; at a natural pause, offer /exomemory:memory-maintenance."
    return ""


def _last_run(hook: HookContext) -> tuple[str, Told | None]:
    last = unattended.last_run(hook.home, hook.ledger)
    if not last or not (last.error or last.run or last.pending):
        return "", None
    if last.error == unattended.UNFINISHED:
        return f"Background maintenance began on {last.time[:10]}; {last.error}.", None
    told, newly_told = LastTold(hook.ledger).get(), None
    if not told or told.of != last.time:
        newly_told = Told(last.time, hook.today.isoformat())
    elif not last.error and (hook.today - date.fromisoformat(told.on)).days >= _TOLD_DAYS:
        return "", None
    parts = [f"Background maintenance on {last.time[:10]}: {_outcome(hook, last)}"]
    if last.error:
        parts.append(f"It did not finish ({brief(last.error)}); the next try is on {str(last.next_try)[:10]}.")
    if last.pending and not (hook.config.background_judge and LastActivity(hook.ledger).get()):
        parts.append(
            f"{last.pending} question(s) are pending for a model's judgement; "
            "at a natural pause, offer to finish them with /exomemory:memory-maintenance."
        )
    return " ".join(parts), newly_told


def _outcome(hook: HookContext, last: UnattendedRun) -> str:
    if not (run := last.run):
        return "nothing changed."
    from exomemory.store.commit import history

    if run in {f"r{number}" for number in history.undone(history.names(hook.home))}:
        return f"run {run}, since undone."
    counts = ", ".join(f"{count} {_DONE.get(op, op)}" for op, count in last.counts.items())
    return f"{counts}. Tell the user in one line; the undo tool with run {run}, or `exomemory undo {run}`, reverses it."


def _proposals(hook: HookContext) -> str:
    count = Proposals(hook.ledger).count_for(hook.scope)
    return f"{count} proposal(s) wait for the user's decision; exomemory's review tool shows them." if count else ""


def _api_failing(hook: HookContext) -> str:
    health = ApiHealth(hook.ledger).get()
    # Someone who has since removed the key, or chosen the rules, has no call left that could clear the notice.
    if not (health and health.failing) or hook.config.judge == "rules":
        return ""
    from exomemory.judge.select import choose  # a hook seldom gets this far

    if (
        not choose(hook.config).provider
        and (hook.today - date.fromisoformat(health.failure_time[:10])).days > _TOLD_DAYS
    ):
        return ""
    return (
        f"Tell the user that exomemory's calls to the Claude API are failing (last on {health.failure_time[:10]}: "
        f"{brief(health.failure_message)}). The rules stand in, and the model's work stays pending."
    )
