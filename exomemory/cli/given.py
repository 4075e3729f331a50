"""The commands that show what Claude is given, and why."""

from typing import TYPE_CHECKING

import click

from exomemory import config
from exomemory.api import Exomemory
from exomemory.cli.command import Result, TextCommand, command
from exomemory.cli.terminal import say, styled
from exomemory.cli.views import count, when
from exomemory.delivery.log import Totals, totals
from exomemory.store.delivery_log import KEPT_DAYS, Delivery
from exomemory.text.normalise import clip

if TYPE_CHECKING:
    from exomemory.delivery.why import Explanation

_SHOWN = 20  # deliveries, unless more are asked for
_TEXT_CHARS = 90
_MOMENTS = {
    "start": "briefing",
    "subagent": "subagent's briefing",
    "prompt": "with a prompt",
    "pick": "picked for a prompt",
    "action": "STOPPED a call",
    "read": "with a file",
    "failure": "after a failure",
}


@command("log", "log", "log --id 3fa9c1e07b", "log --off")
@click.option("-n", "--limit", type=click.IntRange(1), help=f"The most to show; {_SHOWN} unless with --json.")
@click.option("--id", help="Only when this memory was given.")
@click.option("--session", help="Only in the conversation whose id starts so.")
@click.option("--on/--off", "keep", default=None, help="Start or stop keeping the log on this machine.")
def log(memory: Exomemory, limit: int | None, id: str | None, session: str | None, keep: bool | None) -> Result:
    """List what Claude was given in the last 30 days, newest first."""
    if keep is not None:
        config.save_local(memory.home, delivery_log=keep)
    found = memory.log(limit=limit, id=id, session=session)
    is_on = config.load(memory.home).delivery_log

    def show() -> None:
        shown = found[: limit or _SHOWN] if keep is None else []
        summaries = {each.id: each.summary for each in memory.list(archived=True, all_projects=True)} if shown else {}
        for delivery in shown:
            _show_delivery(delivery, summaries)
        if shown:
            more = f" The latest {len(shown)} are shown; -n shows more." * (len(shown) < len(found))
            say(styled(f"In all: {in_words(totals(found))}.{more}", dim=True))
        elif keep is None:
            say(f"Nothing is on record for the last {KEPT_DAYS} days.")
        if keep is not None or not is_on:
            say("The log is on." if is_on else "The log is off; `exomemory log --on` starts it again.")

    return Result(lambda: {"deliveries": [each.to_json() for each in found], "on": is_on}, show)


def in_words(given: Totals) -> str:
    return (
        f"{count(given.notes, 'note')} given, {count(given.stopped, 'call')} stopped, "
        f"{count(given.briefings, 'briefing')}, about {count(given.tokens, 'token')}"
    )


def _show_delivery(delivery: Delivery, summaries: dict[str, str]) -> None:
    is_briefing = delivery.moment in ("start", "subagent")
    size = f"{count(len(delivery.ids), 'memory', 'memories')}, " * is_briefing + count(delivery.chars, "character")
    moment = styled(_MOMENTS.get(delivery.moment, delivery.moment), bold=True)
    say(styled(when(delivery.time), dim=True), moment, styled(f"({size}; {delivery.session[:8]})", dim=True))
    if delivery.about and not is_briefing:
        say(f"  > {styled(clip(delivery.about, _TEXT_CHARS))}")
    for key in () if is_briefing else delivery.ids:
        say(f"  {styled(key, fg='cyan')}", styled(clip(summaries.get(key, ""), _TEXT_CHARS)))


@command("why", 'why "ship this to staging"', 'why "git push --force"', cls=TextCommand)
@click.argument("text", nargs=-1, required=True)
def why(memory: Exomemory, text: tuple[str, ...]) -> Result:
    """Say what a prompt or a command would get, and what just missed.

    It is tried in a conversation that has been given nothing yet. Nothing is recorded.
    """
    explanation = memory.why(" ".join(text))
    return Result(explanation.to_json, lambda: _show_explanation(explanation))


def _show_explanation(explanation: "Explanation") -> None:
    for title, given in (("Claude would get:", True), ("Just missed:", False)):
        listed = [each.to_json() for each in explanation.candidates if each.given is given]
        if listed or given:
            say(styled(title if listed else "Claude would get no memory.", bold=True))
        for each in listed:
            say(f"  {styled(each['id'], fg='cyan')}", styled(clip(each["summary"], _TEXT_CHARS)))
            say(f"    {styled(each['reason'], dim=True)}")
    if explanation.note:
        say(explanation.note)
