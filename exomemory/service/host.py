"""Maintenance with the conversation's own Claude as the judge, a page of questions at a time."""

import time
from dataclasses import dataclass
from typing import Any

from exomemory.changes import Report
from exomemory.errors import InputError, Notice
from exomemory.judge import replies
from exomemory.judge.questions import JudgeError, Question, Step, Verdict
from exomemory.judge.requests import pack
from exomemory.memory import JudgedBy
from exomemory.pipeline.steps.merge import count_replaced
from exomemory.service import maintain
from exomemory.service.workspace import Workspace
from exomemory.store.index.database import visible
from exomemory.text.normalise import digest

_PAGE_CHARS = 10_000  # of memories' text; Claude Code cuts off a tool result at about 25,000 tokens
_KEPT_SECONDS = 7 * 86_400  # a conversation may be resumed days later
# What changes the store most comes first, since the user may stop at any page.
_ORDER = (Step.MERGE, Step.PROMOTE, Step.SHORTEN, Step.ENCODE)


@dataclass(frozen=True)
class Page:
    """The same prompt, data and schema that the API would get."""

    ticket: str
    step: Step
    instructions: str
    data: str
    schema: dict[str, Any]
    remaining: int  # questions after this page


def start(work: Workspace, *, dry_run: bool = False) -> tuple[Report, Page | None]:
    """Do what needs no judge (and, given a key, what the API answers), and give the first page of the rest."""
    return _round(work, {}, set(), 0, apply=not dry_run)


def submit(work: Workspace, ticket: str, reply: str) -> tuple[Report, Page | None]:
    """Apply `reply`, the JSON answer to the page `ticket`, through the guard, and give the next page."""
    page = work.ledger.get("pages", ticket)
    if page is None:
        raise InputError("unknown_ticket", f"no page has the ticket {ticket!r}; start maintenance again")
    try:
        verdicts = replies.verdicts(Step(page["step"]), reply, page["shape"], JudgedBy.HOST)
    except JudgeError as failure:
        raise InputError(failure.code, f"{failure.message}; correct it and send it with the same ticket") from failure
    if missing := len(page["shape"]) - len(verdicts):
        work.notices.append(Notice("invalid_reply", f"{missing} memories had no clear answer, and stay pending"))
    result = _round(work, verdicts, {*page["offered"], *page["shape"]}, page["replaced"], apply=True)
    with work.after_commit("the ticket was not closed"):
        work.ledger.delete("pages", [ticket])
    return result


def _round(
    work: Workspace, given: dict[str, Verdict], offered: set[str], replaced: int, *, apply: bool
) -> tuple[Report, Page | None]:
    # Once the conversation is answering, the API has had its turn.
    settings = work.config._replace(judge="rules") if offered else work.config
    panel = work.panel(config=settings, keep=True, given=given)
    sweep = maintain.load(work, panel, work.scope, fallback=False, replaced=replaced)
    sweep.maintain()
    here, values = visible(work.scope)
    elsewhere = f"status = 'active' AND NOT shadowed AND NOT ({here})"
    everywhere = not work.reader.read(lambda index: list(index.rows(elsewhere, values, "rowid LIMIT 1")))
    report = maintain.finish(work, sweep, "maintain", apply=apply, everywhere=everywhere)
    if unused := len(given.keys() - sweep.answered):
        work.notices.append(Notice("stale_verdict", f"{unused} answer(s) were skipped: their memories have changed"))
    left = [
        question for question in panel.pending if question.key not in offered and sweep.leaves_alone(question.memories)
    ]
    replaced += count_replaced(report.changes)
    with work.after_commit("the next page could not be prepared"):
        return report, _page(work, left, offered, replaced) if apply and left else None
    return report, None


def _page(work: Workspace, left: list[Question], offered: set[str], replaced: int) -> Page:
    step = min((question.step for question in left), key=_ORDER.index)
    request = next(pack((question for question in left if question.step is step), _PAGE_CHARS))
    ticket = digest(*request.shape, size=4)
    old = [key for key, page in work.ledger.items("pages").items() if time.time() - page["time"] > _KEPT_SECONDS]
    work.ledger.delete("pages", old)
    work.ledger.put(
        "pages",
        {
            ticket: {
                "step": step,
                "shape": request.shape,
                "offered": [*offered],
                "replaced": replaced,
                "time": time.time(),
            }
        },
    )
    schema = replies.SCHEMAS[step].model_json_schema()
    return Page(ticket, step, request.prompt.text, request.data, schema, len(left) - len(request.questions))
