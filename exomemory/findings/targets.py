"""Whether what a note points to exists. Only names are looked up, and only in its folder or its repository."""

import os
import subprocess
from collections import defaultdict
from collections.abc import Container, Sequence
from functools import cache, cached_property
from itertools import islice
from pathlib import Path

from exomemory.findings.places import Places
from exomemory.findings.prose import Spot
from exomemory.findings.references import Reference, expects_file, named_files, page_key
from exomemory.memory import Memory
from exomemory.sources.formats.paths import MARKDOWN_SUFFIXES, is_skipped

_GIT_SECONDS = 5
_HISTORY = "--since=2.years"  # how far back deleted files are looked for
_FOLDERS = 500  # searched for the page of a wiki link; a lone file may lie in a home folder
# Notes are about another repository if more than a few of the paths that they name, and this share, were never here.
_FEW = 3
_FOREIGN_SHARE = 0.8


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
                found |= {file.target: file.offset for file in named_files(memory.text)}
            for name, offset in found.items():
                named[name].append(Spot(memory, offset))
        missing = sorted(name for name in named if _is_missing(self.root / name, self.root))
        guessed = {name for name in missing if "/" in name and os.path.isdir((self.root / name).parent)}
        paths = {name for name in named if "/" in name}
        sure = {name for name in missing if name in stamped or name in self._once_here}
        unknown = {name for name in paths.intersection(missing) - sure if not self._is_elsewhere(name)}
        self.foreign = len(unknown) > max(_FEW, _FOREIGN_SHARE * len(paths))
        gone = sure if self.foreign else sure | guessed
        gone -= self._ignored(gone - sure)
        spots = {name: [at for at in named[name] if expects_file(at.memory.text, at.offset)] for name in sorted(gone)}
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
        options = ("--diff-filter=D", "--no-renames", "--no-show-signature", "--name-only", "--format=", "-z")
        deleted = self._git("log", _HISTORY, *options)
        return {*deleted, *(path for paths in self._tracked.values() for path in paths)}

    def _ignored(self, names: set[str]) -> set[str]:
        """Build output and local settings are missing from a fresh checkout, and are not gone."""
        return set(self._git("check-ignore", "--no-index", "-z", "--stdin", stdin="\0".join(names))) if names else set()

    def _git(self, *arguments: str, stdin: str = "") -> list[str]:
        """The names that git prints. Without git there are none, and the working tree alone decides."""
        offline = os.environ | {"GIT_NO_LAZY_FETCH": "1"}  # a partial clone would ask its remote
        try:
            done = subprocess.run(
                ["git", *arguments],
                cwd=self.root,
                env=offline,
                input=os.fsencode(stdin),
                capture_output=True,
                timeout=_GIT_SECONDS,
            )
        except (OSError, subprocess.TimeoutExpired):
            return []
        return [name.strip("\n") for name in os.fsdecode(done.stdout).split("\0") if name]


class LinkTargets:
    def __init__(self, memories: Sequence[Memory], places: Places, repository: Repository | None) -> None:
        self._memories, self._places, self._repository = memories, places, repository
        self._pages_in = cache(_pages_in)

    def is_dead(self, link: Reference, memory: Memory) -> bool:
        """False also where that cannot be known."""
        page = self._places.page(memory)
        if link.wiki:
            if memory.source and not page:
                return False
            key = page_key(link.target)
            return key not in self._names and not (page and key in self._pages_in(self._places.folder(page)))
        root = self._repository.root if self._repository and self._repository.owns(memory) else None
        # People write a link from the repository's root as readily as from the note.
        if root and _is_inside(root / link.target, root) and os.path.exists(root / link.target):
            return False
        if not page:
            return bool(root and not memory.source and _is_missing(root / link.target, root))
        target = Path(os.path.normpath(page.parent / link.target))
        if os.path.lexists(f"{target}.md") and _is_inside(target, self._places.folder(page)):
            return False
        if root and page.is_relative_to(root):
            return _is_missing(target, root)
        meant_here = target.suffix.lower() in MARKDOWN_SUFFIXES or root is not None or os.path.isdir(target.parent)
        return _is_missing(target, self._places.folder(page)) and meant_here

    @cached_property
    def _names(self) -> set[str]:
        names = {name for m in self._memories for name in (m.id, m.title, *m.tags)}
        return {page_key(name) for name in names}


def _pages_in(folder: Path) -> set[str]:
    keys = set()
    for _, folders, names in islice(os.walk(folder), _FOLDERS):
        folders[:] = [name for name in folders if not is_skipped(name)]
        keys |= {page_key(name) for name in names}
    return keys


def _is_inside(path: Path, root: Path) -> bool:
    written = os.path.normpath(path)
    return "\0" not in written and all(Path(form(written)).is_relative_to(root) for form in (str, os.path.realpath))


def _is_missing(path: Path, root: Path) -> bool:
    return _is_inside(path, root) and not os.path.exists(path)
