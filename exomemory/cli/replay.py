"""The command that runs past conversations past the hooks."""

from pathlib import Path

import click

from exomemory.api import Exomemory
from exomemory.cli import views
from exomemory.cli.command import PATH, Result, command
from exomemory.cli.terminal import say, styled, table

_LISTED = 15


@command("replay", "replay", "replay ~/old-transcripts --json")
@click.argument("path", required=False, type=PATH)
def replay(memory: Exomemory, path: Path | None) -> Result:
    """See what today's memories would have done in past conversations.

    It runs this project's transcripts, or the file or folder at PATH, past the hooks' own code. It calls no model and
    changes nothing.
    """
    replayed = memory.replay(path)

    def show() -> None:
        given = [each for each in replayed.deliveries if each.moment != "start" and each.ids]
        if given:
            rows = [[views.when(each.time), each.moment, " ".join(each.ids), each.about] for each in given[:_LISTED]]
            table(["TIME", "MOMENT", "NOTES", "FOR"], rows)
            say(styled(f"… and {len(given) - _LISTED:,} more, which --json lists\n" * (len(given) > _LISTED), dim=True))
        for line in replayed.summary():
            say(styled(line))

    return Result(replayed.to_json, show)
