"""Projects as the terminal names them, and the command that shows and links them."""

from contextlib import closing
from typing import TYPE_CHECKING

import click

from exomemory import config
from exomemory.api import Exomemory
from exomemory.cli.command import Result, command
from exomemory.cli.terminal import say, styled
from exomemory.store.projects import ProjectNames
from exomemory.store.state.ledger import Ledger

if TYPE_CHECKING:
    from exomemory.operations.projects import Identity

_BASES = {
    "remote": "its git remote",
    "commit": "its first commit, since it has no remote",
    "path": "its path, since it has no remote or first commit of its own",
    "link": "a link, since this folder is in no repository",
}


def project_name(project: str | None) -> str:
    if project is None:
        return "global"
    this_command = click.get_current_context().meta
    if __name__ not in this_command:
        with closing(Ledger(config.default_home(), [])) as ledger:
            this_command[__name__] = ProjectNames(ledger)
    names: ProjectNames = this_command[__name__]
    return names.of(project)


@command("project", "project", "project --link ../upstream", "project --unlink github.com/acme/starter")
@click.option("--link", metavar="OTHER", help="This and OTHER are one project: each sees the other's memories.")
@click.option("--unlink", metavar="OTHER", help="They are not: stop seeing its memories, and stop suggesting it.")
def project(memory: Exomemory, link: str | None, unlink: str | None) -> Result:
    """Show which project this is, or link it to another place.

    OTHER is a folder, a remote's URL or a project's id. Link a fork, a submodule or a folder without git. No memory
    changes, and sync carries the link to your other machines.
    """
    if link is not None and unlink is not None:
        raise click.UsageError("give --link or --unlink, not both")
    if link is not None:
        found = memory.link_project(link)
    else:
        found = memory.project() if unlink is None else memory.unlink_project(unlink)
    return Result(found.to_json, lambda: _show(found))


def _show(found: "Identity") -> None:
    if found.basis:
        say(styled(found.name, bold=True), styled(f"in {found.root} is known by {_BASES[found.basis]}."))
    else:
        say("This folder is in no repository, so only global memories are seen and saved here.")
    for each, number in found.ids.items():
        if number or each == found.id:
            say(f"{number:7,}", styled(f"under {each}"), "(new memories go here)" * (each == found.id))
    for other in found.probably:
        say(styled(f"{other.message}; {other.cure}.", fg="yellow"))
