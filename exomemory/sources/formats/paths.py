"""Which files of a folder may hold notes. Hooks import this, so it is quick to load, and its walk asks git nothing."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

MARKDOWN_SUFFIXES = (".md", ".markdown", ".mdc")
JSON_LINES_SUFFIXES = (".jsonl", ".ndjson")
JSON_SUFFIXES = (*JSON_LINES_SUFFIXES, ".json")

_BACKUP_FOLDERS = ("/logseq/bak", "/logseq/version-files")
# As Syncthing, Dropbox, Nextcloud, Seafile and git's merge tools name them, and then as editors do.
_CONFLICT_COPY = (
    r"\.sync-conflict-\d|\(.*(?:[Cc]onflicted copy|競合コピー|SFConflict).*\)|\(conflict \d{4}-"
    r"|_conflict-\d{8}-\d{6}|_(?:BACKUP|BASE|LOCAL|REMOTE)_\d+\."
)
_BACKUP = r"\.(?:bak|backup|orig)\.\w+$"
_HINTS = ("onflict", "競合", "_BA", "_LOCAL_", "_REMOTE_", ".bak.", ".backup.", ".orig.")  # each such name has one
_GENERATED = ("pyvenv.cfg", "CACHEDIR.TAG")  # a virtual environment, and a build tool's output, say so themselves


class PassedOver(NamedTuple):
    """A file or folder that was found, and is not read."""

    path: str
    reason: str


def walk(
    root: Path,
    on_error: Callable[[OSError], None] | None = None,
    exclude: Sequence[str] = (),
    passed_over: list[PassedOver] | None = None,
) -> Iterator[str]:
    """The path of each file under `root`, without hidden ones, installed packages, copies and what is excluded."""
    top = len(os.path.join(root, ""))

    def kept(parent: str, names: list[str]) -> Iterator[str]:
        listed = "\n".join(names)
        may_pass = exclude or os.path.basename(parent) == "logseq" or any(hint in listed for hint in _HINTS)
        for name in names:
            if not (reason := may_pass and _why_passed_over(path := os.path.join(parent, name), top, exclude)):
                yield name
            elif passed_over is not None:
                passed_over.append(PassedOver(path, reason))

    for parent, folders, names in os.walk(root, onerror=on_error):
        if len(parent) > top and any(name in names for name in _GENERATED):
            folders[:] = names = []
            if passed_over is not None:
                passed_over.append(PassedOver(parent, "made by a tool"))
        folders[:] = kept(parent, [name for name in folders if not is_skipped(name)])
        start = os.path.join(parent, "")
        yield from (start + name for name in kept(parent, names) if not name.startswith("."))


def walk_markdown(
    root: Path, on_error: Callable[[OSError], None] | None = None, exclude: Sequence[str] = ()
) -> Iterator[str]:
    return (path for path in walk(root, on_error, exclude) if path.lower().endswith(MARKDOWN_SUFFIXES))


def _why_passed_over(path: str, top: int, exclude: Sequence[str]) -> str:
    """What the name of a file or folder says. `top` is where its path under the walked folder starts."""
    from fnmatch import fnmatchcase
    from unicodedata import normalize

    path = path.replace(os.sep, "/")
    under = normalize("NFC", path[top:])  # macOS stores が as two characters
    name = under.rpartition("/")[2]
    for pattern in exclude:
        glob = normalize("NFC", pattern).replace("\\", "/").removeprefix("./").removesuffix("/**").rstrip("/")
        globs = (glob.lstrip("/"), glob.removeprefix("**/"), glob.replace("/**/", "/"))
        if any(fnmatchcase(under if "/" in glob else name, each) for each in globs):
            return f"excluded by {pattern}"
    if re.search(_CONFLICT_COPY, name):
        return "a conflict copy"
    return "a backup" if path.endswith(_BACKUP_FOLDERS) or re.search(_BACKUP, name) else ""


def ignored_folders(root: Path, names: Iterable[str]) -> Collection[str]:
    """Of the subfolders that hold the files `names`, those that git ignores.

    None are if it ignores `root` itself, which the user named, or if `root` is an auto-memory folder.
    """
    parents = {name.rpartition("/")[0] for name in names} - {""}
    folders = {folder for parent in parents for folder in _path_prefixes(parent)}
    if not folders or (root.name == "memory" and os.path.isfile(root / "MEMORY.md")):
        return ()
    from exomemory import git

    # Git refuses a question about the inside of a submodule.
    nested = tuple(f"{folder}/" for folder in folders if os.path.exists(root / folder / ".git"))
    asked = "".join(f"./{folder}\0" for folder in ("", *folders) if not folder.startswith(nested))
    answer = (git.ask(root, "check-ignore", "-z", "--stdin", stdin=asked) or "").split("\0")[:-1]
    return () if "./" in answer else {folder.removeprefix("./") for folder in answer}


def _path_prefixes(name: str) -> list[str]:
    """`a`, `a/b` and `a/b/c`, for `a/b/c`."""
    parts = name.split("/")
    return ["/".join(parts[:end]) for end in range(1, len(parts) + 1)]


def is_read_with(path: Path, root: Path, exclude: Sequence[str]) -> bool:
    """Whether reading `root` reads `path`, as far as can be told without opening it."""
    if path == root or not is_walked(path, root):
        return path == root
    name, top = path.relative_to(root).as_posix(), len(os.path.join(root, ""))
    steps = [root / step for step in _path_prefixes(name)]
    if any(_why_passed_over(str(step), top, exclude) for step in steps):
        return False
    is_generated = any(os.path.isfile(step / mark) for step in steps for mark in _GENERATED)
    return not (is_generated or ignored_folders(root, [f"{name}/" if os.path.isdir(path) else name]))


def is_walked(path: Path, root: Path) -> bool:
    """Whether `path` is `root`, or is under it and not hidden."""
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
