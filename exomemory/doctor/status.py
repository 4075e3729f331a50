"""The state of a store at a glance, so that nothing stays broken in silence."""

from datetime import datetime, timedelta
from typing import Any

from exomemory import config, reasons, switch
from exomemory.delivery.log import week
from exomemory.doctor.background import background
from exomemory.errors import ExomemoryError
from exomemory.judge.select import choose
from exomemory.operations import projects
from exomemory.pipeline import proposals
from exomemory.sources.following.follow import followed_sources
from exomemory.store import layout
from exomemory.store.index.database import Index
from exomemory.store.state import unattended
from exomemory.store.state.api_use import ApiHealth, DaySpend, Health, OpenBatches, Spend
from exomemory.store.state.hooks import LastBriefing, LastHookError
from exomemory.workspace import Workspace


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
