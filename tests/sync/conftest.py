import pytest

from exomemory import Exomemory
from tests.store.probes import assert_sound
from tests.support import git, markdown


class Pair:
    """Two machines and a bare repository. Neither machine has a git identity."""

    def __init__(self, folder):
        self.url = str(folder / "remote.git")
        git(folder, "init", "--bare", self.url)
        self.a, self.b = Exomemory(folder / "laptop"), Exomemory(folder / "desktop")

    def share(self):
        self.a.sync(self.url)
        self.b.sync(self.url)

    def merge(self):
        """What the desktop, which does the merging, is told."""
        self.a.sync()
        result = self.b.sync()
        self.a.sync()
        assert markdown(self.a.home).keys() == markdown(self.b.home).keys()
        assert set(self.a.list(archived=True)) == set(self.b.list(archived=True))
        for store in (self.a, self.b):
            assert git(store.home, "status", "--porcelain") == ""
            assert_sound(store.home)
        return result


@pytest.fixture
def pair(tmp_path):
    made = Pair(tmp_path)
    yield made
    made.a.close()
    made.b.close()
