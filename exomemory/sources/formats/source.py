"""A file or folder that has been read: its notes, and how to write it again once they have changed."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path

from exomemory.errors import Problem
from exomemory.memory import Memory
from exomemory.note import Contents, Note
from exomemory.sources.formats.paths import PassedOver

Outcome = Sequence[Memory | None]
Files = dict[str, bytes | None]


class Source(ABC):
    def __init__(self, format: str, root: Path) -> None:
        self.format = format
        self.root = root  # the folder, or the file's parent
        self.notes: list[Note] = []  # in input order
        self.files: list[str] = []  # the Markdown file that each note is in; an exported note's `source` is another
        self.problems: list[Problem] = []
        self.passed_over: list[PassedOver] = []  # what a folder holds that is no note
        self.dead_links: list[Problem] = []  # those of `problems` that are links in the index
        self.contents: dict[str, Contents] = {}  # by `Note.source`, of the files whose changes can be followed

    def render(self, outcome: Outcome) -> Files:
        """Every file of the result, by its path under `root`; None for one to delete.

        `outcome[i]` is the memory that stands in the place of `notes[i]`, or None if that note was retired.
        What did not change keeps its bytes.
        """
        if len(outcome) != len(self.notes):
            raise ValueError(f"{len(outcome)} outcomes for {len(self.notes)} notes")
        return self._render(outcome)

    @abstractmethod
    def _render(self, outcome: Outcome) -> Files: ...
