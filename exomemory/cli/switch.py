"""The commands that switch memory off and on for a project."""

from exomemory.cli.command import Result, command
from exomemory.cli.terminal import say, styled
from exomemory.operations.switch import switch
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
