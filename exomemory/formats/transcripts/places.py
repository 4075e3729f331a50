"""Which transcripts are a project's. The start hook imports this, so it opens a file only when asked whose it is."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from exomemory.formats import claude_code
from exomemory.formats.transcripts.lines import records
from exomemory.project import find_checkout

_KEPT_DAYS = 30  # Claude Code's default for cleanupPeriodDays
_HEAD_RECORDS = 100  # the first message names the working folder, and only a few records come before it
_UNHASHED_CHARS = 200  # of a long slug, the part that its subfolders' slugs share


class Places:
    """The transcripts of `folder`'s repository, with its subfolders and worktrees; or else of `folder` alone."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._checkout = folder.resolve(), find_checkout(folder)
        self._roots = {self._folder, *self._working_trees()}
        self._own = {claude_code.transcript_folder(root) for root in self._roots}

    def _working_trees(self) -> Iterator[Path]:
        if self._checkout:
            yield from (self._checkout.root, self._checkout.main)
            for pointer in self._checkout.common.glob("worktrees/*/gitdir"):
                with suppress(OSError, ValueError):
                    yield (pointer.parent / pointer.read_text(encoding="utf-8").strip()).resolve().parent

    def candidates(self) -> list[Path]:
        """The files that may be the project's. `app/web` and `app-web` have one slug, so only `owns` can tell."""
        folders = set(self._own)
        if self._checkout:
            projects = claude_code.config_folder() / "projects"
            starts = tuple(f"{folder.name}-"[:_UNHASHED_CHARS] for folder in self._own)
            with suppress(FileNotFoundError, NotADirectoryError):
                folders.update(projects / name for name in os.listdir(projects) if name.startswith(starts))
        return [file for folder in sorted(folders) for file in in_folder(folder, "*.jsonl")]

    def owns(self, file: Path) -> bool:
        """Whether the conversation began in this project. Raises OSError if `file` cannot be read."""
        named = (record.get("cwd") for record in islice(records(file, Counter()), _HEAD_RECORDS))
        given = next((each for each in named if isinstance(each, str) and os.path.isabs(each) and "\0" not in each), "")
        if not given:
            return file.parent in self._own
        began = Path(os.path.realpath(given))
        checkout = find_checkout(began)
        if began in self._roots or (checkout and self._checkout and checkout.common == self._checkout.common):
            return True
        # Whoever moves a project and takes its transcripts along leaves in them a path that no longer exists.
        moved = not os.path.exists(began) and claude_code.transcript_folder(began) != file.parent
        return moved and file.parent in self._own

    def kept_days(self) -> float:
        """How long after a conversation's last message Claude Code deletes its transcript."""
        days = claude_code.settings(self._folder).get("cleanupPeriodDays")
        return days if isinstance(days, int | float) and days > 0 else _KEPT_DAYS


def in_folder(folder: Path, pattern: str = "**/*.jsonl") -> list[Path]:
    """The transcripts in `folder`. A subagent's is left out: its "user" is Claude."""
    found = (file for file in folder.glob(pattern) if not file.name.startswith("agent-"))
    return sorted(file for file in found if "subagents" not in file.relative_to(folder).parts and file.is_file())
