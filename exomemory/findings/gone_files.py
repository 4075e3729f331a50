"""The files that notes name and that their repository no longer has. Only names are looked up."""

import os
import re
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from functools import cached_property
from pathlib import Path

from exomemory import git
from exomemory.findings.places import Spot, line_at, prose
from exomemory.memory import Memory

_HISTORY = "--since=2.years"  # how far back deleted files are looked for
# Notes are about another repository if more than a few of the paths that they name, and this share, were never here.
_FEW = 3
_FOREIGN_SHARE = 0.8
_PATH = re.compile(r"(?<![\w./~$:@*{}<>\\-])[\w.-]++(?>/[\w.@-]++)*+(?![/*{<(])", re.ASCII)
_QUOTED_PATH = re.compile(r"`([\w.-]++(?>/[\w.@-]++)++)`")
_EXTENSION = re.compile(r"\w\.[A-Za-z][A-Za-z0-9]{0,7}$")
_KNOWN_ABSENT = re.compile(
    r"(?i)\b(?:remov|delet|renam|creat|generat|no longer|gone|old\b|former|never|e\.g|example|todo|will\b|not exist)"
    r"|削除|廃止|旧|作成|生成|作ら|予定|例|存在しな"
)


class Repository:
    """The working tree that the memories of `projects` are about."""

    def __init__(self, root: Path, projects: Container[str | None]) -> None:
        self.root = root
        self._projects = projects
        self.foreign = False  # whether `gone` found that the notes only happen to lie here

    def owns(self, memory: Memory) -> bool:
        return not self.foreign and (memory.project in self._projects or not memory.id)

    def gone(self, memories: Sequence[Memory]) -> dict[str, list[Spot]]:
        """Each file that is named and missing, if it was once here or the folder that should hold it is."""
        named: dict[str, list[Spot]] = defaultdict(list)
        stamped = set()
        for memory in filter(self.owns, memories):
            own = {stamp.rpartition("@")[0] for stamp in memory.files}
            stamped |= own
            found = {name: max(memory.text.find(name), 0) for name in own}
            if not memory.fades:  # an episode may rightly name what has since gone
                found |= dict(_named_files(memory.text))
            for name, offset in found.items():
                named[name].append(Spot(memory, offset))
        missing = sorted(name for name in named if is_missing(self.root / name, self.root))
        guessed = {name for name in missing if "/" in name and os.path.isdir((self.root / name).parent)}
        paths = {name for name in named if "/" in name}
        sure = {name for name in missing if name in stamped or name in self._once_here}
        unknown = {name for name in paths.intersection(missing) - sure if not self._is_elsewhere(name)}
        self.foreign = len(unknown) > max(_FEW, _FOREIGN_SHARE * len(paths))
        gone = sure if self.foreign else sure | guessed
        gone -= self._ignored(gone - sure)
        spots = {name: [at for at in named[name] if _expects_file(at.memory.text, at.offset)] for name in sorted(gone)}
        return {name: at for name, at in spots.items() if at and (name in stamped or not self._is_elsewhere(name))}

    def _is_elsewhere(self, name: str) -> bool:
        """Notes often give only the end of a path."""
        return any(path.endswith(f"/{name}") for path in self._tracked.get(name.rpartition("/")[2], ()))

    @cached_property
    def _tracked(self) -> dict[str, list[str]]:
        by_name = defaultdict(list)
        for path in self._git("ls-tree", "-r", "-z", "--name-only", "HEAD"):
            by_name[path.rpartition("/")[2]].append(path)
        return by_name

    @cached_property
    def _once_here(self) -> set[str]:
        """The files of the last commit, and those that earlier ones deleted."""
        options = ("--diff-filter=D", "--no-renames", "--name-only", "--format=", "-z")
        deleted = self._git("log", _HISTORY, *options)
        return {*deleted, *(path for paths in self._tracked.values() for path in paths)}

    def _ignored(self, names: set[str]) -> set[str]:
        """Build output and local settings are missing from a fresh checkout, and are not gone."""
        return set(self._git("check-ignore", "--no-index", "-z", "--stdin", stdin="\0".join(names))) if names else set()

    def _git(self, *arguments: str, stdin: str = "") -> list[str]:
        """The names that git prints. Without git there are none, and the working tree alone decides."""
        answer = git.ask(self.root, *arguments, stdin=stdin) or ""
        return [name.strip("\n") for name in answer.split("\0") if name]


def _named_files(text: str) -> Iterator[tuple[str, int]]:
    """What looks like a relative path, other than the target of a link, each with its offset."""
    text = prose(text)
    for word in {word for word in text.split() if "." in word[:-1] and "](" not in word}:
        for name in {*_PATH.findall(word), *_QUOTED_PATH.findall(word)}:
            if _EXTENSION.search(name := name.rstrip(".")) and ".." not in name:
                yield name.removeprefix("./"), text.find(name)


def _expects_file(text: str, offset: int) -> bool:
    """False where the line itself says that the file has gone, is yet to come, or is only an example."""
    return not _KNOWN_ABSENT.search(
        _PATH.sub(lambda word: "" if "." in word[0][:-1] else word[0], line_at(text, offset))
    )


def is_inside(path: Path, root: Path) -> bool:
    written = os.path.normpath(path)
    return "\0" not in written and all(Path(form(written)).is_relative_to(root) for form in (str, os.path.realpath))


def is_missing(path: Path, root: Path) -> bool:
    return is_inside(path, root) and not os.path.exists(path)
