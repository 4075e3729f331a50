"""What git says about a folder: its checkout, its remote and its first commit.

A hook has no time to start git, so the answers are kept, with a signature of the files that they depend on.
`store/projects.py` decides from them which project the folder belongs to.
"""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from exomemory.text.normalise import digest

_COMMIT_CHARS = 16
_SETTINGS = r"^(remote\..*\.url|url\..*\.insteadof|include(if\..*)?\.path)$"  # those that decide a remote's URL


class Project(NamedTuple):
    root: Path
    ids: tuple[str, ...]  # the id that new memories get, then the others whose memories are seen here
    former: tuple[str, ...] = ()  # ids that the folder has had, whose memories are another project's
    has_git: bool = True  # else it is a plain folder, which the user has linked to a project

    @property
    def id(self) -> str:
        return self.ids[0]

    @property
    def names(self) -> set[str]:
        """What people and other tools may call it, in lower case."""
        return {self.root.name.lower(), last_part(self.id)}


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


class GitFacts(NamedTuple):
    """Remotes are given as `normalise_remote` spells them."""

    remote: str | None = None  # `origin`, or else the first, as git fetches from it
    written: str | None = None  # the same as it is written, before any `insteadOf`
    other_remotes: Sequence[str] = ()
    commit: str | None = None  # the first
    root: str | None = None  # what the first commit has become, if it was amended
    rewrites: int = 0  # how many amendments and rebases the reflog held when `root` was asked for
    cloned: str | None = None  # differs for each `git clone`
    watched: Sequence[str] = ()  # the files that those settings come from; `HEAD` stands for each worktree's own
    signature: str = ""  # empty if git did not answer

    def is_same_repository(self, earlier: "GitFacts") -> bool:
        """False if the folder was emptied, and filled with another repository or another clone of a starter."""
        if self.cloned and earlier.cloned and self.cloned != earlier.cloned and self.remote != earlier.remote:
            return False
        return earlier.commit in (None, self.commit) or bool(self.commit and self.commit == earlier.root)


def git_facts(checkout: Checkout, known: GitFacts) -> GitFacts:
    """`known`, brought up to date. git is started only if something has changed since it gave those answers."""
    facts = known
    if known.signature != _signature(checkout, known.watched):
        facts = _with_remotes(checkout, known)
    reflog = _read(checkout.common / "logs" / "HEAD", 1024).partition("\n")[0]
    cloned = digest(reflog) if re.match(r"0+ .*\tclone: ", reflog) else known.cloned
    if first := re.match(r"0+ ([0-9a-f]+) .*\tcommit \(initial\)", reflog):
        commit: str | None = first[1][:_COMMIT_CHARS]
    elif not _has_branches(checkout.common):
        commit = None
    elif (facts.remote, cloned) != (known.remote, known.cloned) or not (known.commit or known.remote):
        commit = _first_commit(checkout) or known.commit
    else:
        commit = known.commit
    root = known.root
    if first and not facts.remote:
        # That commit may since have been amended. git's own answer is noted for when the reflog has expired.
        rewrites = len(re.findall(r"\t(?:commit \(amend|rebase)", _read(checkout.common / "logs" / "HEAD")))
        if rewrites != known.rewrites:
            root = _first_commit(checkout) or root
        facts = facts._replace(rewrites=rewrites)
    return facts._replace(commit=commit, root=root, cloned=cloned)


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


def last_part(project_id: str) -> str:
    return project_id.replace("\\", "/").rstrip("/").rpartition("/")[2].lower()


def _with_remotes(checkout: Checkout, known: GitFacts) -> GitFacts:
    from exomemory import git

    written = _remote_id(checkout, _written_url(checkout.common))
    # git answers for an outer repository if this one is broken, and for none if it refuses this one.
    is_open = git.ask(checkout.root, "rev-parse", "--show-cdup") == "\n"
    answer = git.ask(checkout.root, "config", "--show-origin", "--null", "--get-regexp", _SETTINGS) if is_open else None
    if answer is None:
        unchanged = known.remote and written in (known.written, known.remote)
        return known._replace(remote=known.remote if unchanged else written, written=written, signature="")
    fields = answer.split("\0")
    urls: dict[str, str] = {}
    watched, is_rewritten = [], False
    for origin, setting in zip(fields[::2], fields[1::2], strict=False):
        name, _, value = setting.partition("\n")
        file = checkout.root / origin.removeprefix("file:")
        if name.startswith("remote.") and value:
            urls.setdefault(name.removeprefix("remote.").removesuffix(".url"), value)
        elif name.startswith("include"):
            watched.append(file.parent / os.path.expanduser(value))
            watched += [Path("HEAD")] * name.startswith("includeif.onbranch:")
        is_rewritten |= name.startswith("url.")
        watched += [file] * origin.startswith("file:")
    chosen = "origin" if "origin" in urls else next(iter(urls), "")
    url = urls.pop(chosen, None)
    if url and is_rewritten:
        url = (git.ask(checkout.root, "ls-remote", "--get-url", "--", chosen) or url).strip()
    files = sorted({str(path) for path in watched})
    return known._replace(
        remote=_remote_id(checkout, url),
        written=written,
        other_remotes=[other for each in urls.values() if (other := _remote_id(checkout, each))],
        watched=files,
        signature=_signature(checkout, files),
    )


def _signature(checkout: Checkout, watched: Iterable[str]) -> str:
    """A hash of every file that git reads these settings from, or would if it existed."""
    env = os.environ
    user = [os.path.join(env.get("XDG_CONFIG_HOME") or "~/.config", "git", "config"), "~/.gitconfig"]
    outer = [env.get("GIT_CONFIG_SYSTEM", "/etc/gitconfig"), env.get("GIT_CONFIG_GLOBAL", ""), *user]
    own = [checkout.common / "config", *(checkout.own / name for name in ("config.worktree", *watched))]
    files = dict.fromkeys([*own, *(Path(os.path.expanduser(name)) for name in outer)])
    switches = env.get("GIT_CONFIG_NOSYSTEM"), env.get("GIT_CONFIG_GLOBAL")
    return digest(*switches, *(_read(file) if os.path.isfile(file) else "" for file in files))  # a pipe would block


def _first_commit(checkout: Checkout) -> str | None:
    from exomemory import git

    answer = git.ask(checkout.root, "rev-list", "--max-parents=0", "--first-parent", "HEAD", "--")
    return (answer or "").strip()[:_COMMIT_CHARS] or None


def _remote_id(checkout: Checkout, url: str | None) -> str | None:
    if url and url.startswith("."):  # the same relative path means another repository from each folder
        url = os.path.normpath(checkout.common.parent / url)
    return normalise_remote(url) if url else None


def _written_url(common: Path) -> str | None:
    """The remote's URL exactly as written. Memories of release 0.3.0 carry it, and it needs no git."""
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


def _read(path: Path, size: int = -1) -> str:
    try:
        with path.open(encoding="utf-8", errors="replace") as file:
            return file.read(size)
    except (OSError, ValueError):
        return ""
