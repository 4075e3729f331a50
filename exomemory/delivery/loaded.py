"""What Claude Code puts into a conversation by itself, and so need not be briefed: auto memory's index, CLAUDE.md and
files like it, and rules with no `paths`.
"""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

from exomemory import claude_code
from exomemory.markdown.lists import BULLET, STEP
from exomemory.memory import Memory
from exomemory.project import find_checkout
from exomemory.sources.formats.markdown.includes import MOST_HOPS, included
from exomemory.sources.formats.paths import walk
from exomemory.text.decoding import decode

_NAMES = ("CLAUDE.md", "CLAUDE.local.md", os.path.join(".claude", "CLAUDE.md"))
_AGENTS = ("AGENTS.md", os.path.join(".claude", "AGENTS.md"))  # loaded only if the project has none of those
_LIST_MARK = rf"(?m)^[ \t]*+(?:{BULLET}|{STEP})"
_ITEM_START = rf"\n(?=[ \t]*+(?:{BULLET}|{STEP}|#|\r?\n))|(?<=\n)\r?\n"
_SCOPED = r"(?s)\s*+---[ \t\r]*+\n(?:(?!---)[^\n]*+\n)*?paths:"  # it is loaded only once a matching file is read
_MOST_BYTES = 200_000  # a hook has no time for more, and what lies beyond counts as not said


def already_loaded(folder: Path) -> Callable[[Memory], bool]:
    listed, instructed = _in_auto_memory(folder), _in_instructions(folder)
    return lambda memory: listed(memory) or instructed(memory)


def _in_instructions(folder: Path) -> Callable[[Memory], bool]:
    """A test for the memories whose text is still in a CLAUDE.md or a rule that Claude Code loads."""

    @cache
    def loaded() -> tuple[dict[str, str], dict[str, set[str]]]:
        return (files := loaded_files(folder)), lines_by_file_name(files)

    def test(memory: Memory) -> bool:
        if not memory.source:
            return False
        files, by_name = loaded()
        if (lines := by_name.get(os.path.basename(memory.source))) is None:
            return False
        # A secret is masked in the memory, and not in its file.
        return holds(lines, memory) or (memory.followed and memory.source in files and "[masked:" in memory.text)

    return test


def _in_auto_memory(folder: Path) -> Callable[[Memory], bool]:
    """A test for the memories imported from a note that auto memory's index still lists, or from that index itself."""

    @cache
    def loaded() -> tuple[Path, str]:
        notes = claude_code.auto_memory_folder(folder).resolve()
        if _switched_off(folder):
            return notes, ""
        try:
            with (notes / "MEMORY.md").open(encoding="utf-8", errors="replace") as file:
                return notes, "\n".join(claude_code.loaded_lines(file.read(claude_code.INDEX_CHARS + 1)))
        except OSError:
            return notes, ""

    @cache
    def lines() -> set[str]:
        return lines_of(loaded()[1])

    def test(memory: Memory) -> bool:
        if memory.pinned or memory.derived or not memory.source:
            return False
        notes, index = loaded()
        if not index or not Path(memory.source).is_relative_to(notes):
            return False
        name = Path(memory.source).relative_to(notes).as_posix()
        if name == "MEMORY.md":
            return memory.text in index or holds(lines(), memory)
        return f"({name})" in index or f"(./{name})" in index

    return test


def _unwrapped(text: str) -> str:
    return "".join(re.sub(_LIST_MARK, "", text).split())


def _switched_off(folder: Path) -> bool:
    """Any setting that says so counts, whichever prevails: a memory shown twice does less harm than one never shown."""
    if any(
        claude_code.read_object(file).get("autoMemoryEnabled") is False for file in claude_code.settings_files(folder)
    ):
        return True
    return _is_set("CLAUDE_CODE_DISABLE_AUTO_MEMORY")


def _is_set(variable: str) -> bool:
    return os.environ.get(variable, "").lower() not in ("", "0", "false")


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
    if _is_set("CLAUDE_CODE_DISABLE_CLAUDE_MDS"):
        return
    config, folders = claude_code.config_folder(), (folder, *folder.parents)
    own = {os.path.join(each, name) for each in folders for name in _NAMES} - {os.path.join(config, "CLAUDE.md")}
    names = _NAMES if any(map(os.path.isfile, own)) else _AGENTS
    yield from (os.path.join(each, "CLAUDE.md") for each in (claude_code.MANAGED_FOLDER, config))
    yield from _unscoped_rules(os.path.join(config, "rules"))
    for each in folders:
        yield from (os.path.join(each, name) for name in names)
        yield from _unscoped_rules(os.path.join(each, ".claude", "rules"))


def _unscoped_rules(folder: str) -> Iterator[str]:
    return (path for path in walk(Path(folder)) if path.endswith(".md") and not re.match(_SCOPED, read(path)))


def read(path: str) -> str:
    """Empty if it cannot be read."""
    if os.path.isfile(path):
        with suppress(OSError), open(path, "rb") as file:
            return decode(file.read(_MOST_BYTES)).text
    return ""


def lines_of(text: str) -> set[str]:
    """Without spaces and list marks. A line that is wrapped is there in its pieces, and joined as well."""
    lines = {"".join(line.split()) for line in re.sub(_LIST_MARK, "", text).splitlines()}
    return (lines | {_unwrapped(item) for item in re.split(_ITEM_START, text) if "\n" in item}) - {""}


def holds(lines: set[str], memory: Memory) -> bool:
    """Whole lines are compared, since `port 80` is part of `port 8080`."""
    return all(_unwrapped(line) in lines for line in memory.text.splitlines() if _unwrapped(line))
