"""Which files of a folder may hold notes. Hooks import this, so it uses the standard library alone."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

MARKDOWN_SUFFIXES = (".md", ".markdown", ".mdc")
JSON_LINES_SUFFIXES = (".jsonl", ".ndjson")
JSON_SUFFIXES = (*JSON_LINES_SUFFIXES, ".json")


def walk(root: Path, on_error: Callable[[OSError], None] | None = None) -> Iterator[str]:
    """The path of each file under `root`, without hidden ones and installed packages."""
    for parent, folders, names in os.walk(root, onerror=on_error):
        folders[:] = [name for name in folders if not is_skipped(name)]
        yield from (os.path.join(parent, name) for name in names if not name.startswith("."))


def walk_markdown(root: Path, on_error: Callable[[OSError], None] | None = None) -> Iterator[str]:
    return (path for path in walk(root, on_error) if path.lower().endswith(MARKDOWN_SUFFIXES))


def is_walked(path: Path, root: Path) -> bool:
    """Whether `path` is `root`, or is reached by `walk` from there."""
    return path.is_relative_to(root) and not any(map(is_skipped, path.relative_to(root).parts))


def is_skipped(folder_name: str) -> bool:
    """Whether a folder is hidden, or holds installed packages."""
    return folder_name.startswith(".") or folder_name == "node_modules"


def file_name(path: str) -> str:
    """The last part of a memory's source, which may have been written on a machine that runs Windows."""
    return path.replace("\\", "/").rpartition("/")[2]


def is_gone(path: str) -> bool:
    """Whether nothing is at `path`. False if it only cannot be reached, as in a folder that may not be read."""
    try:
        os.lstat(path)
    except (OSError, ValueError) as error:
        return isinstance(error, FileNotFoundError)
    return False


def leads_out(path: Path, repository: Path) -> bool:
    """Whether a link takes `path` out of a repository's notes: to another folder, into `.git`, or to such as `.env`."""
    real = Path(os.path.realpath(path))
    disguised = path.suffix.lower() in MARKDOWN_SUFFIXES and real.suffix.lower() not in MARKDOWN_SUFFIXES
    return disguised or not real.is_relative_to(repository) or real.is_relative_to(repository / ".git")
