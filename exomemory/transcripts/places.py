"""Which transcripts are a project's. The start hook imports this, so it opens a file only when asked whose it is."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from exomemory import claude_code
from exomemory.project import find_checkout
from exomemory.transcripts.lines import HEAD_RECORDS, Record, parsed, records, text_of

_KEPT_DAYS = 30  # Claude Code's default for cleanupPeriodDays
_IDENTITY = ("uuid", "timestamp", "message")  # what a copy of a message keeps
_UNHASHED_CHARS = 200  # of a long slug, the part that its subfolders' slugs share


class Places:
    """The transcripts of `folder`'s repository, with its subfolders and worktrees; or else of `folder` alone.

    `former` has the folders that were the project's and are gone: removed worktrees, and its earlier names.
    """

    def __init__(self, folder: Path, former: Iterable[Path] = ()) -> None:
        self._former = set(former)
        self._folder, self._checkout = folder.resolve(), find_checkout(folder)
        self._roots = {self._folder, *self._working_trees(), *self._former}
        self._own = {claude_code.transcript_folder(root) for root in self._roots}

    def _working_trees(self) -> Iterator[Path]:
        if self._checkout:
            yield from (self._checkout.root, self._checkout.main)
            for pointer in self._checkout.common.glob("worktrees/*/gitdir"):
                with suppress(OSError, ValueError):
                    yield (pointer.parent / pointer.read_text(encoding="utf-8").strip()).resolve().parent

    def candidates(self, before: float = float("inf")) -> Iterator[Path]:
        """The files that may be the project's, are not empty, and last changed `before` that Unix time.

        `app/web` and `app-web` have one slug, so only `owns` can tell whose they are.
        """
        folders = set(self._own)
        if self._checkout:
            projects = claude_code.config_folder() / "projects"
            starts = tuple(f"{folder.name}-"[:_UNHASHED_CHARS] for folder in self._own)
            with suppress(FileNotFoundError, NotADirectoryError):
                folders.update(projects / name for name in os.listdir(projects) if name.startswith(starts))
        for folder in sorted(folders):
            # With pathlib, listing 200 files takes a tenth of the start hook's time.
            with suppress(FileNotFoundError, NotADirectoryError), os.scandir(folder) as entries:
                files = [entry for entry in entries if _is_transcript(entry.name) and entry.is_file()]
                names = [file.name for file in files if file.stat().st_size and file.stat().st_mtime < before]
                yield from (folder / name for name in sorted(names))

    def owns(self, file: Path) -> bool:
        """Whether the conversation began in this project. Raises OSError if `file` cannot be read."""
        named = (record.get("cwd") for record in islice(records(file), HEAD_RECORDS))
        given = next((each for each in named if isinstance(each, str) and os.path.isabs(each) and "\0" not in each), "")
        if not given:
            return file.parent in self._own
        began = Path(os.path.realpath(given))
        checkout = find_checkout(began)
        if began in self._roots or (checkout and self._checkout and checkout.common == self._checkout.common):
            return True
        if not self._former.isdisjoint(began.parents):
            return True
        # Whoever moves a project and takes its transcripts along leaves in them a path that no longer exists.
        moved = not os.path.exists(began) and claude_code.transcript_folder(began) != file.parent
        return moved and file.parent in self._own

    def kept_days(self) -> float:
        """How long after a conversation's last message Claude Code deletes its transcript."""
        days = claude_code.settings(self._folder).get("cleanupPeriodDays")
        return days if isinstance(days, int | float) and days > 0 else _KEPT_DAYS


def in_folder(folder: Path) -> list[Path]:
    """The transcripts in `folder` and its subfolders."""
    found = (file for file in folder.rglob("*") if _is_transcript(file.name))
    return sorted(file for file in found if "subagents" not in file.relative_to(folder).parts and file.is_file())


def is_among(file: Path, has_session: Callable[[str], bool]) -> bool:
    """Whether `file` is one of some conversations, or was forked from one. Raises OSError.

    A fork has an id of its own, and starts with a copy of the messages. Both lie in the same folder.
    """
    if has_session(file.stem):
        return True
    head = list(islice(records(file), HEAD_RECORDS))
    parents = (text_of(claude_code.as_object(record.get("forkedFrom")), "sessionId") for record in head)
    if any(map(has_session, {*parents, *(text_of(record, "sessionId") for record in head)})):
        return True
    first = next((record for record in head if record.get("type") == "user" and text_of(record, "uuid")), None)
    others = (file.parent / name for name in os.listdir(file.parent) if has_session(name.removesuffix(".jsonl")))
    return first is not None and any(_holds(other, first) for other in others if other.is_file())


def _holds(file: Path, message: Record) -> bool:
    key = message["uuid"].encode(errors="replace")
    with file.open("rb") as lines:
        named = filter(None, (parsed(line) for line in lines if key in line))
        return any(all(each.get(name) == message.get(name) for name in _IDENTITY) for each in named)


def _is_transcript(name: str) -> bool:
    """A subagent's file does not count: its "user" is Claude."""
    return name.endswith(".jsonl") and not name.startswith("agent-")
