"""The state of a store at a glance, so that nothing stays broken in silence."""

from datetime import datetime, timedelta
from typing import Any

from exomemory import config, reasons, switch
from exomemory.delivery.log import week
from exomemory.errors import ExomemoryError
from exomemory.judge.select import choose
from exomemory.operations import projects
from exomemory.pipeline import proposals
from exomemory.sources.following.follow import followed_sources
from exomemory.store import layout
from exomemory.store.index.database import Index
from exomemory.store.lock import Lock
from exomemory.store.state import unattended
from exomemory.store.state.api_use import ApiHealth, DaySpend, Health, OpenBatches, Spend
from exomemory.store.state.background import LOCK, DailyUse, DayUse, LastActivity
from exomemory.store.state.hooks import LastBriefing, LastHookError
from exomemory.workspace import Workspace

_NOT_STARTED = (
    "it has not run since you agreed. It works only inside an interactive conversation of Claude Code 2.1.287 or "
    "later, and only where mods are allowed"
)


def status(work: Workspace) -> dict[str, Any]:
    """The JSON of `exomemory status`."""
    scope = work.scope
    projects.tell_unseen(work)
    return {
        "home": str(work.home),
        "exists": layout.is_store(work.home),
        "project": work.project_id,
        "off": switch.is_off(work),
        "memories": work.reader.read(lambda index: _counts(work, index, scope)),
        "followed": _followed(work),
        "judge": judge(work),
        "background": background(work),
        "spend": _spend(work),
        "maintenance": maintenance(work),
        "proposals": sum(len(proposals.waiting(work, path)) for path in (None, *proposals.paths(work))),
        "batches": len(OpenBatches(work.ledger).keys()),
        "hooks": hooks(work),
        "week": week(work.home, work.today)._asdict() if work.config.delivery_log else None,
    }


def _counts(work: Workspace, index: Index, scope: tuple[str, ...]) -> dict[str, Any]:
    work.tell_problems(index.problems())
    census = index.census(scope)
    by_kind = {kind.value: number for kind, number in census.by_kind.items()}
    return {"active": sum(by_kind.values()), "by_kind": by_kind, "here": census.here, "archived": census.archived}


def _followed(work: Workspace) -> list[dict[str, Any]]:
    try:
        return [source.to_json() for source in followed_sources(work)]
    except ExomemoryError:  # the catch-up before this command has warned of it
        return []


def judge(work: Workspace) -> dict[str, Any]:
    choice, health = choose(work.config, work.cwd), ApiHealth(work.ledger).get() or Health()
    message = reasons.from_json(health.failure_reason) if health.failure_reason else health.failure_message
    failure = {"time": health.failure_time, "code": health.failure_code, "message": message}
    return {
        "name": "claude" if choice.provider else "rules",
        "provider": choice.provider or None,
        "reason": choice.reason,
        "offer": choice.offer and {"provider": choice.offer.name, "message": choice.offer.offer()},
        "failing": health.failing,
        "last_success": health.last_success,
        "last_failure": failure if health.failure_time else None,
    }


def _spend(work: Workspace) -> dict[str, Any]:
    days = Spend(work.ledger).items()
    today = days.get(work.today.isoformat(), DaySpend())
    return {
        "today_usd": round(today.usd, 6),
        "budget_usd": work.config.budget_usd,
        "today_calls": today.calls,
        "total_calls": sum(day.calls for day in days.values()),
        "last_call": max(filter(None, (day.last_call for day in days.values())), default=None),
    }


def maintenance(work: Workspace) -> dict[str, Any]:
    now, data = config.now(), layout.read(work.home / layout.LAST_MAINTENANCE)
    last, counted_from = (
        None if seconds is None else datetime.fromtimestamp(seconds, now.tzinfo)
        for seconds in (layout.maintenance_time(data), layout.number_in(data))
    )
    due = unattended.overdue(work.home, work.config)
    following = counted_from and counted_from + timedelta(days=work.config.maintenance_days)
    if due:
        following = min(following or now, now)
    return {
        "last": last and last.isoformat(timespec="seconds"),
        "next": following and following.isoformat(timespec="seconds"),
        "due": due,
        "unattended": _picked(unattended.last_run(work.home, work.ledger), "time", "run", "pending", "error"),
    }


def hooks(work: Workspace) -> dict[str, Any]:
    return {
        "briefing": _picked(LastBriefing(work.ledger).get(), "time", "project", "shown", "left_out"),
        "last_error": _picked(LastHookError(work.ledger).get(), "time", "hook", "message"),
    }


def _picked(note: object, *names: str) -> dict[str, Any] | None:
    """Only these fields are promised, whatever else the ledger comes to hold."""
    return {name: getattr(note, name) for name in names} if note else None


def background(work: Workspace) -> dict[str, Any]:
    """The JSON of `exomemory background`: what the background judge has used today, and why it is idle if it is."""
    settings, used = work.config, DailyUse(work.ledger).get(work.today.isoformat()) or DayUse()
    last = LastActivity(work.ledger).get()
    state, reason = _background_state(work)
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


def _background_state(work: Workspace) -> tuple[str, str]:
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
    if _background_is_locked(work):
        return "working", "it is at work in a conversation"
    return "interrupted", "its conversation ended in the middle of the work; the next one goes on"


def _background_is_locked(work: Workspace) -> bool:
    try:
        with Lock(work.home, LOCK).hold(patience=0):
            return False
    except ExomemoryError as error:
        return error.code == "locked"
