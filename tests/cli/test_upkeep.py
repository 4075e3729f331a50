import shlex

import pytest

from exomemory import cli
from tests.sources.following.notes import PORT, QUEUE, write


@pytest.mark.parametrize("command", ["maintain", "consolidate"])
def test_tidying_the_store_gives_the_command_that_merges_followed_notes(m, tmp_path, capsys, command):
    folder = tmp_path / "my notes"
    write(folder / "port.md", PORT)
    write(folder / "queue.md", QUEUE)
    m.follow(folder)
    assert cli.main([command]) == 0
    assert shlex.split(capsys.readouterr().out.splitlines()[-1]) == ["exomemory", "consolidate", str(folder.resolve())]
