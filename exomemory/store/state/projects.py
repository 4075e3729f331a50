from pathlib import Path

from exomemory.project import Project
from exomemory.store import projects
from exomemory.store.state.ledger import Ledger


def current_project(ledger: Ledger, folder: Path, *, run_git: bool = True) -> Project | None:
    return projects.current_project(ledger, folder)
