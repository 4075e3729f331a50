"""The runs on record, read from their file names. Apart from history.py, which hooks have no time to import."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from exomemory.store import layout

FOLDER = f"{layout.HISTORY}/runs"


class Name(NamedTuple):
    """What a run's file name says about it, so that choosing one opens no file."""

    number: int
    command: str
    undoes: int  # 0 unless it is an undo

    @property
    def id(self) -> str:
        return f"r{self.number}"

    @property
    def file(self) -> str:
        return f"{FOLDER}/{self.number:06}.{self.command}.{self.undoes}.json"


def names(home: Path) -> list[Name]:
    """The runs on record, oldest first."""
    found = []
    with suppress(FileNotFoundError, NotADirectoryError):
        for file in os.listdir(home / FOLDER):
            with suppress(ValueError):
                number, command, undoes, _ = file.split(".")
                found.append(Name(int(number), command, int(undoes)))
    return sorted(found)
