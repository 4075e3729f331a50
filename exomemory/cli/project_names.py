"""Projects as the terminal names them."""

from contextlib import closing

import click

from exomemory import config
from exomemory.store.state.ledger import Ledger
from exomemory.store.state.projects import ProjectNames


def project_name(project: str | None) -> str:
    if project is None:
        return "global"
    this_command = click.get_current_context().meta
    if __name__ not in this_command:
        with closing(Ledger(config.default_home(), [])) as ledger:
            this_command[__name__] = ProjectNames(ledger)
    names: ProjectNames = this_command[__name__]
    return names.of(project)
