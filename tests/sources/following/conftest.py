"""A repository with a folder of notes, and the store as seen from it."""

import pytest

from exomemory import Exomemory
from tests.sources.following.notes import commit, write
from tests.support import repository


@pytest.fixture
def shop(tmp_path):
    root = repository(tmp_path / "shop").resolve()
    write(root / ".claude/memory/port.md", "The server listens on port 8080")
    write(root / ".claude/memory/queue.md", "キューは夜に空にする")
    commit(root)
    return root


@pytest.fixture
def notes(shop):
    return shop / ".claude/memory"


@pytest.fixture
def m(shop):
    with Exomemory(cwd=shop) as memory:
        yield memory
