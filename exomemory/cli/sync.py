"""The command that keeps two machines in step."""

import sys

import click

from exomemory.api import Exomemory
from exomemory.cli import terminal
from exomemory.cli.command import Result, command
from exomemory.sync.operation import Synced


@command("sync", "sync git@example.com:me/memory.git", "sync")
@click.argument("url", required=False)
def sync(memory: Exomemory, url: str | None) -> Result:
    """Commit, merge and push a store that is kept in git.

    The first time on each machine, give the URL of a private repository. Memories are merged one by one. Where both
    machines reworded one, both wordings are kept and you are told.
    """
    synced = memory.sync(url, interactive=sys.stdin.isatty() and sys.stderr.isatty())
    return Result(synced.to_json, lambda: _show(synced))


def _show(synced: Synced) -> None:
    counts = {"new": synced.added, "changed": synced.updated, "removed": synced.removed}
    received = ", ".join(f"{len(ids)} {label}" for label, ids in counts.items() if ids)
    terminal.say(
        terminal.styled(f"In step with {synced.remote}."),
        f"Received {received}." if received else "No memory changed here.",
        "Sent this machine's changes." if synced.pushed else "",
    )
