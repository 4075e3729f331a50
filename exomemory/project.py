"""Which project a folder belongs to. Git's files are read directly, because a hook has no time to start git."""

import os
import re
from pathlib import Path
from typing import Any, NamedTuple

from exomemory import git_config

_COMMIT_CHARS = 16


class Project(NamedTuple):
    root: Path
    ids: tuple[str, ...]  # the id that new memories get, then its earlier ones

    @property
    def id(self) -> str:
        return self.ids[0]


class Checkout(NamedTuple):
    root: Path  # the working tree
    common: Path  # the git folder that all of a repository's worktrees share
    own: Path  # this worktree's git folder

    @property
    def main(self) -> Path:
        """The first working tree, which a linked one belongs to."""
        return self.common.parent if self.common.name == ".git" else self.root


def find_checkout(folder: Path) -> Checkout | None:
    folder = folder.resolve()
    for root in (folder, *folder.parents):
        dot_git = root / ".git"
        if os.path.isdir(dot_git):
            return Checkout(root, dot_git, dot_git)
        if (pointer := _read(dot_git)).startswith("gitdir:"):
            own = root / pointer.removeprefix("gitdir:").strip()
            return Checkout(root, (own / _read(own / "commondir").strip()).resolve(), own.resolve())
    return None


def identify(checkout: Checkout, known: dict[str, Any], *, run_git: bool) -> tuple[Project, dict[str, Any]]:
    """The project, and what to remember about its folder. `known` is what was remembered last time."""
    remote = _remote_id(checkout, git_config.remote_url(checkout.common, checkout.own))
    literal = _remote_id(checkout, _literal_url(checkout.common))
    commit = _commit_from_reflog(checkout.common)
    if not commit and _has_branches(checkout.common):
        # With another remote, this may be another repository. A hook cannot ask git, so it assumes that it is.
        commit = known.get("commit") if known.get("remote") in (remote, literal, None) else None
        if run_git and (not commit or remote != known.get("remote")):
            commit = _commit_from_git(checkout.root)
    # The reflog's first commit may since have been amended. Git's own answer is noted for when the reflog has expired.
    rewritten = (
        run_git and not remote and re.search(r"\t(?:commit \(amend|rebase)", _read(checkout.common / "logs" / "HEAD"))
    )
    root = _commit_from_git(checkout.root) if rewritten else known.get("root")
    if known.get("commit") not in (None, commit) and not (commit and commit == known.get("root")):
        known = {}  # the folder now holds another repository
    current = [name for name in (literal, commit and f"commit:{commit}") if name] or [f"path:{checkout.main}"]
    ids = tuple(dict.fromkeys(filter(None, [remote, *current, *known.get("ids", ())])))
    return Project(checkout.root, ids), {"commit": commit, "root": root, "remote": remote, "ids": list(ids)}


def normalise_remote(url: str) -> str:
    """`host/owner/repo` for every spelling of a remote, without its credentials, port or query."""
    url = url.strip().strip('"')
    scheme, has_scheme, rest = url.partition("://")
    if has_scheme and scheme != "file":
        # A password may hold a slash, so after `user:` all up to the last @ goes. Otherwise an @ may be the path's own.
        has_password = re.match(r"[^/:@]*:(?!\d*(?:/|$))", rest)
        rest = rest.rpartition("@")[2] if has_password else re.sub(r"^[^/]*@", "", rest)
        host, _, path = rest.partition("/")
        url = f"{host.partition(':')[0]}/{path.partition('?')[0]}".lower()
    elif has_scheme:
        url = rest
    elif scp := re.fullmatch(r"(?:[^/]*@)?([^/:@]{2,}):/?(.*)", url):
        url = f"{scp[1]}/{scp[2]}".lower()
    return url.rstrip("/").removesuffix(".git").rstrip("/")


def _remote_id(checkout: Checkout, url: str | None) -> str | None:
    if url and url.startswith("."):  # the same relative path means another repository from each folder
        url = os.path.normpath(checkout.common.parent / url)
    return normalise_remote(url) if url else None


def _literal_url(common: Path) -> str | None:
    """The remote's URL exactly as written. Release 0.3.0 made its ids from this, and memories still carry them."""
    urls: dict[str, str] = {}
    section = None
    for line in _read(common / "config").splitlines():
        key, _, value = line.strip().partition("=")
        if key.startswith("["):
            section = key.split('"')[1] if key.startswith('[remote "') else None
        elif section and key.strip().lower() == "url":
            urls.setdefault(section, value.strip())
    return urls.get("origin") or next(iter(urls.values()), None)


def _has_branches(common: Path) -> bool:
    heads = common / "refs" / "heads"
    return (common / "packed-refs").exists() or heads.is_file() or any(heads.glob("*"))  # a file, with reftable


def _commit_from_reflog(common: Path) -> str | None:
    first = re.match(r"0+ ([0-9a-f]+) [^\t\n]*\tcommit \(initial\)", _read(common / "logs" / "HEAD", 1024))
    return first[1][:_COMMIT_CHARS] if first else None


def _commit_from_git(root: Path) -> str | None:
    import subprocess

    command = ["git", "rev-list", "--max-parents=0", "--first-parent", "HEAD", "--"]
    try:
        done = subprocess.run(command, cwd=root, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=10)
    except (OSError, subprocess.TimeoutExpired):
        return None
    return done.stdout.strip()[:_COMMIT_CHARS] or None


def _read(path: Path, size: int = -1) -> str:
    try:
        with path.open(encoding="utf-8", errors="replace") as file:
            return file.read(size)
    except OSError:
        return ""
