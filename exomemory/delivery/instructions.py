"""The instruction files that Claude Code loads when a conversation starts: CLAUDE.md, its kin, and unscoped rules."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from exomemory import claude_code
from exomemory.delivery.file_lines import lines_of, read
from exomemory.project import find_checkout
from exomemory.sources.formats.markdown.includes import MOST_HOPS, included
from exomemory.sources.formats.paths import walk

_NAMES = ("CLAUDE.md", "CLAUDE.local.md", os.path.join(".claude", "CLAUDE.md"))
_SCOPED = r"(?s)\s*+---[ \t\r]*+\n(?:(?!---)[^\n]*+\n)*?paths:"  # it is loaded only once a matching file is read


def loaded_files(folder: Path) -> dict[str, str]:
    """The text of each, by its real path, for a conversation that starts in `folder`."""
    files: dict[str, str] = {}
    checkout = find_checkout(folder)
    own = (checkout.root if checkout else folder, claude_code.config_folder().resolve())

    def load(path: str, hops: int) -> None:
        if (real := os.path.realpath(path)) not in files and (text := read(real)):
            files[real] = text
            for written in included(text, Path(path).parent) if hops < MOST_HOPS else ():
                target = Path(os.path.realpath(Path(path).parent / os.path.expanduser(written.replace("\0", ""))))
                # An import from outside the project is loaded only if the user agreed, which cannot be seen here.
                if any(map(target.is_relative_to, own)):
                    load(str(target), hops + 1)

    if paths := [path for path in _candidates(folder) if os.path.isfile(path)]:
        excluded = claude_code.settings(folder).get("claudeMdExcludes")
        patterns = [each for each in excluded if isinstance(each, str)] if isinstance(excluded, list) else []
        for path in paths:
            if not any(fnmatchcase(Path(path).as_posix(), pattern) for pattern in patterns):
                load(path, 0)
    return files


def lines_by_file_name(files: dict[str, str]) -> dict[str, set[str]]:
    """A memory may have been read from the same file in another worktree, or on another machine."""
    found: dict[str, set[str]] = {}
    for path, text in files.items():
        found.setdefault(os.path.basename(path), set()).update(lines_of(text))
    return found


def _candidates(folder: Path) -> Iterator[str]:
    config = claude_code.config_folder()
    yield from (os.path.join(each, "CLAUDE.md") for each in (claude_code.MANAGED_FOLDER, config))
    yield from _unscoped_rules(os.path.join(config, "rules"))
    for each in (folder, *folder.parents):
        yield from (os.path.join(each, name) for name in _NAMES)
        yield from _unscoped_rules(os.path.join(each, ".claude", "rules"))


def _unscoped_rules(folder: str) -> Iterator[str]:
    return (path for path in walk(Path(folder)) if path.endswith(".md") and not re.match(_SCOPED, read(path)))
