"""`learn` in a terminal says what it proposes, and what is left for a model."""

from pathlib import Path

import pytest

from exomemory.cli import main
from tests.support import repository
from tests.transcripts.writing import write


@pytest.mark.parametrize(("options", "proposes"), [([], True), (["--dry-run"], True), (["--estimate"], False)])
def test_with_no_key_it_names_the_skill_that_finds_more(home, capsys, options, proposes):
    repository(Path.cwd())
    write("From now on, run the linter before every commit.")
    assert main(["learn", *options]) == 0
    shown = capsys.readouterr().out
    assert "/exomemory:learn" in shown
    assert ("run the linter" in shown) is proposes
