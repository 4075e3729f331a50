"""How the background judge stands: what it has used today, and why it is idle if it is."""

from datetime import datetime
from typing import Any

from exomemory import config, switch
from exomemory.errors import ExomemoryError
from exomemory.store.lock import Lock
from exomemory.store.state.background import LOCK, DailyUse, DayUse, LastActivity
from exomemory.workspace import Workspace

_NOT_STARTED = (
    "it has not run since you agreed. It works only inside an interactive conversation of Claude Code 2.1.287 or "
    "later, and only where mods are allowed"
)


def background(work: Workspace) -> dict[str, Any]:
    """The JSON of `exomemory background`."""
    settings, used = work.config, DailyUse(work.ledger).get(work.today.isoformat()) or DayUse()
    last = LastActivity(work.ledger).get()
    state, reason = _state(work)
    return {
        "on": settings.background_judge,
        "picks": settings.background_judge and settings.picks,
        "earlier": settings.learn_earlier,
        "state": state,
        "reason": reason,
        "last_active": last and last.time,
        "last_trouble": {"code": last.state, "message": last.reason} if last and last.until else None,
        "today_calls": used.calls,
        "today_tokens": used.tokens,
        "today_picks": used.pick_calls,
        "today_pick_tokens": used.pick_tokens,
    }


def _state(work: Workspace) -> tuple[str, str]:
    """A code, and the same in words."""
    settings, last = work.config, LastActivity(work.ledger).get()
    if settings.judge == "rules":
        return "rules", "the judge is set to rules"
    if config.consent_of_process() is False:
        return "no_consent", f"{config.CONSENT_VARIABLE} is 0"
    if not settings.background_judge:
        why = "you switched it off" if settings.consent_time else "you have not agreed to it"
        return "no_consent", f"{why}; /exomemory:memory-setup or `exomemory background on` switches it on"
    if switch.is_off(work):
        return "memory_off", "memory is off here"
    if not last:
        return "not_started", _NOT_STARTED
    if last.until:
        waits = datetime.fromisoformat(last.until) > config.now()
        return (
            last.state,
            f"{last.reason}; it tries again {f'at {last.until[11:16]}' if waits else 'in a conversation'}",
        )
    if last.state != "working":
        return last.state, "nothing was new when it last looked"
    if _is_locked(work):
        return "working", "it is at work in a conversation"
    return "interrupted", "its conversation ended in the middle of the work; the next one goes on"


def _is_locked(work: Workspace) -> bool:
    try:
        with Lock(work.home, LOCK).hold(patience=0):
            return False
    except ExomemoryError as error:
        return error.code == "locked"
