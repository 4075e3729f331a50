"""The commands that show what Claude was given, or would be: `log`, `why` and `replay`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from exomemory import config
from exomemory.api import Exomemory
from exomemory.cli.command import PATH, Result, TextCommand, command
from exomemory.cli.terminal import say, styled, table
from exomemory.cli.views import count, when
from exomemory.delivery.log import BRIEFINGS, Totals, totals
from exomemory.store.delivery_log import KEPT_DAYS, Delivery
from exomemory.text.normalise import clip

if TYPE_CHECKING:
    from exomemory.delivery.why import Explanation

_LOG_ROWS = 20  # deliveries, unless more are asked for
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

_REPLAY_ROWS = 15  # --json has the rest


@command("log", "log", "log --id 3fa9c1e07b", "log --off")
@click.option("-n", "--limit", type=click.IntRange(1), help=f"The most to show; {_LOG_ROWS} unless with --json.")
@click.option("--id", help="Only the times when this memory was given.")
@click.option("--session", help="Only the conversation with this id, or its start.")
@click.option("--on/--off", "keep", default=None, help="Start or stop keeping the log on this machine.")
def log(memory: Exomemory, limit: int | None, id: str | None, session: str | None, keep: bool | None) -> Result:
    """List what Claude was given in the last 30 days, newest first."""
    if keep is not None:
        config.save_local(memory.home, delivery_log=keep)
    found = memory.log(limit=limit, id=id, session=session)
    is_on = config.load(memory.home).delivery_log

    def show() -> None:
        shown = found[: limit or _LOG_ROWS] if keep is None else []
        summaries = {each.id: each.summary for each in memory.list(archived=True, all_projects=True)} if shown else {}
        for delivery in shown:
            _show_delivery(delivery, summaries)
        if shown:
            more = f" The latest {len(shown)} are shown; -n shows more." * (len(shown) < len(found))
            say(styled(f"In all: {totals_in_words(totals(found))}.{more}", dim=True))
        elif keep is None:
            say(f"Nothing is on record for the last {KEPT_DAYS} days.")
        if keep is not None or not is_on:
            say("The log is on." if is_on else "The log is off; `exomemory log --on` starts it again.")

    return Result(lambda: {"deliveries": [each.to_json() for each in found], "on": is_on}, show)


def totals_in_words(given: Totals) -> str:
    return (
        f"{count(given.notes, 'note')} given, {count(given.stopped, 'call')} stopped, "
        f"{count(given.briefings, 'briefing')}, about {count(given.tokens, 'token')}"
    )


def _show_delivery(delivery: Delivery, summaries: dict[str, str]) -> None:
    is_briefing = delivery.moment in BRIEFINGS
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
    """Show which memories a prompt or a command would bring up.

    It says why each would be given, and why the next best would not, as in a new conversation. Nothing is recorded.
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


@command("replay", "replay", "replay ~/old-transcripts --json")
@click.argument("path", required=False, type=PATH)
def replay(memory: Exomemory, path: Path | None) -> Result:
    """Try today's memories on past conversations.

    It shows what the hooks would have given Claude for each prompt and tool call in this project's transcripts, or
    in the file or folder at PATH. It calls no model and changes nothing.
    """
    replayed = memory.replay(path)

    def show() -> None:
        given = [each for each in replayed.deliveries if each.moment != "start" and each.ids]
        if given:
            rows = [[when(each.time), each.moment, " ".join(each.ids), each.about] for each in given[:_REPLAY_ROWS]]
            table(["TIME", "MOMENT", "NOTES", "FOR"], rows)
            say(
                styled(
                    f"… and {len(given) - _REPLAY_ROWS:,} more, which --json lists\n" * (len(given) > _REPLAY_ROWS),
                    dim=True,
                )
            )
        for line in replayed.summary():
            say(styled(line))

    return Result(replayed.to_json, show)
