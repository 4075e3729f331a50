"""The remote that a store syncs with: setting it up, fetching from it and pushing to it."""

import re
from typing import NamedTuple

from exomemory.errors import ExomemoryError, InputError
from exomemory.sync.git import GitError, Repository, without_password

_DEFAULT = "origin"
_SAFE = "your memories are safe on this machine"
_NO_ACCESS = r"(?i)authenticat|permission denied|could not read (?:username|password)|host key|error: 40[13]"
_OTHER_HASHES = r"mismatched algorithms|hash algorithm|object format"
_OVERTAKEN = r"fetch first|non-fast-forward|cannot lock ref|failed to update ref|incorrect old value"


class Branch(NamedTuple):
    """A branch of the remote."""

    name: str
    commit: str | None  # None: the remote is empty


class Remote:
    def __init__(self, git: Repository, branch: str, url: str | None) -> None:
        """The remote of the local `branch`. `url` sets it up if there is none."""
        self._git, self._branch = git, branch
        names = git.text("remote").split()
        chosen = git.ask("config", f"branch.{branch}.remote")
        self.name = chosen if chosen and chosen in names else names[0] if len(names) == 1 else _DEFAULT
        known = git.ask("config", f"remote.{self.name}.url")
        self.url = without_password(known or url or "")
        self.is_new = not known
        if known and url and _plain(url) != _plain(known):
            cure = f"to change that, run `git remote set-url {self.name} URL` in {git.home}"
            raise InputError("other_remote", f"the store already syncs with {self.url}; {cure}")
        if not known and not url:
            raise InputError("no_remote", "the store has no git remote; run `exomemory sync URL` with a private one")
        if not known and url:
            git.run("remote", "add", "--", self.name, url)

    def forget(self) -> None:
        self._git.run("remote", "remove", self.name)

    def fetch(self) -> Branch:
        prefix = f"refs/remotes/{self.name}/"
        try:
            # With no `+`, git refuses a history that was rewritten, perhaps to be rid of something that we still have.
            self._git.run("fetch", "--prune", "--no-tags", "--refmap=", self.name, f"refs/heads/*:{prefix}*")
        except GitError as error:
            if "non-fast-forward" not in error.said:
                raise self._failure("fetch from", error) from error
            cure = f"delete {self._git.home / '.git'} and run `exomemory sync {self.url}`, which joins the two afresh"
            raise ExomemoryError("remote_rewritten", f"the history of {self.url} was rewritten; {cure}") from error
        listed = self._git.text("for-each-ref", "--format=%(refname) %(objectname)", prefix).splitlines()
        heads = {ref.removeprefix(prefix): commit for ref, commit in map(str.split, listed) if ref != f"{prefix}HEAD"}
        name = (self._git.ask("config", f"branch.{self._branch}.merge") or "").removeprefix("refs/heads/")
        if name not in heads:
            name = self._main_branch(list(heads))
        return Branch(name, heads.get(name))

    def _main_branch(self, names: list[str]) -> str:
        """Two machines may have different default names for a branch, and must still meet on one."""
        if len(names) < 2:
            return names[0] if names else self._branch
        head = re.match(r"ref: refs/heads/(\S+)", self._git.ask("ls-remote", "--symref", self.name, "HEAD") or "")
        return head[1] if head else self._branch if self._branch in names else names[0]

    def follow(self, branch: Branch) -> None:
        """Makes a plain `git pull` work too."""
        if self._git.ask("config", f"branch.{self._branch}.merge") != f"refs/heads/{branch.name}":
            self._git.run("config", f"branch.{self._branch}.remote", self.name)
            self._git.run("config", f"branch.{self._branch}.merge", f"refs/heads/{branch.name}")

    def push(self, branch: Branch) -> bool:
        """False if another machine has pushed since the fetch."""
        try:
            self._git.run(
                "push", "--quiet", "--no-signed", "--no-follow-tags", self.name, f"HEAD:refs/heads/{branch.name}"
            )
        except GitError as error:
            if re.search(_OVERTAKEN, error.said):
                return False
            if "rejected" in error.said:
                cure = f"{_SAFE}; lift the cause there and run `exomemory sync` again"
                raise ExomemoryError("push_rejected", f"{self.url} refused the push ({error.said}); {cure}") from error
            raise self._failure("push to", error) from error
        return True

    def _failure(self, action: str, error: GitError) -> ExomemoryError:
        again = f"run `exomemory sync{f' {self.url}' if self.is_new else ''}` again"
        if re.search(_OTHER_HASHES, error.said):
            code, cure = (
                "remote_hashes",
                f"one uses SHA-1 and the other SHA-256, so delete {self._git.home / '.git'} and {again}",
            )
        elif re.search(_NO_ACCESS, error.said):
            code, cure = "remote_denied", f"set up an SSH key or a git credential helper, or {again} in a terminal"
        else:
            code, cure = "remote_unreachable", f"check the address and the network, and {again}"
        return ExomemoryError(code, f"cannot {action} {self.url} ({error.said}); {_SAFE}: {cure}")


def _plain(url: str) -> str:
    return url.rstrip("/").removesuffix(".git")
