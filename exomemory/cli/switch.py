"""The commands that switch memory off and on for a project, and the background judge for this machine."""

import click

from exomemory.api import Exomemory
from exomemory.background.consent import TERMS
from exomemory.cli.command import Result, command
from exomemory.cli.health import show_background
from exomemory.cli.terminal import say, styled
from exomemory.switch import switch
from exomemory.workspace import Workspace


@command("off", "off", internal=True)
def off(work: Workspace) -> Result:
    """Switch memory off for this project: no briefing, recall or saving.

    Its memories are kept, and list, show, export, forget, erase and undo still work. Outside a repository it
    applies to this folder and those below it that are in no repository.
    """
    return _switched(work, on=False, then="Its memories are kept; `exomemory on` brings them back.")


@command("on", "on", internal=True)
def on(work: Workspace) -> Result:
    """Switch memory on for this project.

    This is needed after `off`, or if config.toml sets off_by_default.
    """
    return _switched(work, on=True, then="The next conversation gets its briefing.")


def _switched(work: Workspace, *, on: bool, then: str) -> Result:
    result = switch(work, on=on)
    state = f"{'is now' if result.changed else 'was already'} {'on' if on else 'off'}"
    return Result(result.to_json, lambda: say(styled(f"Memory {state} for {result.project}."), then * result.changed))


@command("background", "background", "background on", "background --no-picks", "background off")
@click.argument("state", type=click.Choice(["on", "off"]), required=False)
@click.option("--picks/--no-picks", default=None, help="Whether prompts are sent, masked, to pick their notes.")
@click.option("--earlier/--no-earlier", default=None, help="Whether it learns from conversations before your consent.")
def background(memory: Exomemory, state: str | None, picks: bool | None, earlier: bool | None) -> Result:
    """Switch the background judge on or off, or see how it stands.

    It lets Claude label, merge and learn by itself inside Claude Code, on your plan and with no API key. Your
    answer is kept on this machine only.
    """
    standing = memory.background(state == "on" if state else None, picks=picks, earlier=earlier)

    def show() -> None:
        if state == "on" or not (state or standing["on"]):
            say(TERMS)
        show_background(standing)

    return Result(lambda: standing, show)
