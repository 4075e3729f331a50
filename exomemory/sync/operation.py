"""One command for a store in git: commit, fetch, merge and push, with the set-up if that is still to do."""

import os
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from exomemory.changes import Op
from exomemory.errors import ExomemoryError, InputError, Notice
from exomemory.operations.projects import write_own_links
from exomemory.pipeline import proposals
from exomemory.store import layout
from exomemory.store.entries.draft import read_text
from exomemory.store.entries.syntax import check_resolved
from exomemory.store.lock import Lock
from exomemory.store.store import Store
from exomemory.sync import erasures
from exomemory.sync.fields import Conflict
from exomemory.sync.git import Repository
from exomemory.sync.pull import Pulled, pull
from exomemory.sync.remote import Remote
from exomemory.workspace import Workspace

_TRIES = 3  # against another machine that pushes between our fetch and our push


@dataclass
class Synced:
    """The lists hold the ids of the memories that changed on this machine."""

    remote: str
    branch: str = ""
    added: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    conflicts: list[Conflict] = field(default_factory=list)
    pushed: bool = False
    run: str | None = None

    def to_json(self) -> dict[str, Any]:
        conflicts = [{"message": conflict.message, "ids": list(conflict.ids)} for conflict in self.conflicts]
        return vars(self) | {"conflicts": conflicts}


class Clone:
    """A store as a git clone. Its commits are made under the store's lock, so that none holds half of a run."""

    def __init__(self, store: Store, git: Repository, hashes: str = "sha1") -> None:
        self._store, self._git, self._home = store, git, store.home
        if not git.exists or not git.ask("rev-parse", "--git-dir"):  # a kill can leave `git init` half done
            git.init(hashes)
        self._folder = Path(git.text("rev-parse", "--absolute-git-dir"))
        self._merge_head = os.path.relpath(self._folder / "MERGE_HEAD", self._home.resolve())
        self.branch = git.ask("symbolic-ref", "--quiet", "--short", "HEAD") or ""
        if not self.branch:
            cure = "finish or abort its rebase, or switch to a branch, and sync again"
            raise ExomemoryError("git_conflict", f"the git clone {self._home} is not on a branch; {cure}")

    def is_at(self, commit: str | None) -> bool:
        return self._git.commit_named("HEAD") == commit

    def save(self) -> None:
        """Commit what has changed, and conclude a merge that was interrupted."""
        with self._store.locked():
            if not layout.is_store(self._home):
                if layout.FORMAT_FILE in self._git.tree(self._git.commit_named("HEAD")):
                    cure = "run `git checkout HEAD .` there to get them back; syncing now would delete them everywhere"
                    raise ExomemoryError("store_emptied", f"the files of {self._home} are gone; {cure}")
                return  # it is about to take the remote's files
            self._check_resolved()
            if ".gitignore" in layout.missing_git_lines(self._home):
                self._store.init()
            erasures.record_unannounced(self._store)
            merging = (self._folder / "MERGE_HEAD").exists()
            self._git.commit("Merge memories" if merging else "Save memories", always=merging)
            self._check_carried()

    def merge(self, commit: str | None) -> Pulled | None:
        """Merge a commit of the remote, unless the store has it already, and leave HEAD ready to be pushed."""
        with self._store.locked():
            self.save()  # what was written during the fetch
            pulled = None
            if commit and self._git.ask("merge-base", "--is-ancestor", commit, "HEAD") is None:
                head = self._git.commit_named("HEAD")
                pulled = pull(self._store, self._git, commit, self._merge_head)
                if not head or self._git.ask("merge-base", "--is-ancestor", head, commit) is not None:
                    self._git.run("update-ref", "HEAD", commit, head or "")  # nothing of ours needs a merge commit
                    (self._folder / "MERGE_HEAD").unlink()
            if not layout.is_store(self._home):
                self._store.init()
                self.save()
            elif pulled:
                self.save()
            erasures.announce(self._git, self._home, commit)
        return pulled

    def _check_resolved(self) -> None:
        """A conflict that `git pull` left would reach the other machine as text."""
        unmerged = os.fsdecode(self._git.run("diff", "--name-only", "-z", "--diff-filter=U")).split("\0")[:-1]
        for name in (*unmerged, *layout.scan(self._home)):
            check_resolved(self._home / name, read_text(layout.read(self._home / name) or b"")[0])

    def _check_carried(self) -> None:
        """A memory that moves into a file which git does not carry would seem erased to the other machine."""
        tree = self._git.tree(self._git.commit_named("HEAD"))
        for name in layout.scan(self._home):
            if name not in tree or not tree[name].is_file:
                message = f"git does not carry {self._home / name}, which is ignored or lies behind a symbolic link"
                if layout.takes_new_entries(name) or layout.is_archive(name):
                    raise ExomemoryError("not_tracked", f"{message}; change that, and sync again")
                self._store.reader.notices.append(Notice("not_tracked", f"{message}; it stays on this machine"))


def sync(work: Workspace, url: str | None = None, *, interactive: bool = False) -> Synced:
    """With `interactive`, git may ask for a password on the terminal."""
    git = Repository(work.home, interactive=interactive)
    if url is not None:
        url = _address(url, work.cwd)
    elif not git.exists:
        cure = "run `exomemory sync URL` once, with a private repository that is empty or holds your other store"
        raise InputError("not_a_clone", f"{work.home} is not a git clone of its own; {cure}")
    layout.check_format(work.home)
    with Lock(work.home, "sync-lock").hold():
        is_new, waiting = not git.exists, len(proposals.waiting(work))
        try:
            result = _sync(work, Clone(work.store, git), git, url)
        except ExomemoryError as error:
            if not (is_new and error.code == "remote_hashes"):
                raise
            # An empty remote does not say which hashes it uses until it refuses the others.
            _remove(work.home / ".git")
            result = _sync(work, Clone(work.store, git, "sha256"), git, url)
    work.notices += [Notice("sync_conflict", conflict.message) for conflict in result.conflicts]
    _tell_proposals(work, waiting)
    return result


def _sync(work: Workspace, clone: Clone, git: Repository, url: str | None) -> Synced:
    remote = Remote(git, clone.branch, url)
    result = Synced(remote.url)
    try:
        _exchange(work, clone, remote, result)
    except ExomemoryError as error:
        if remote.is_new and not result.branch:  # so that a mistyped address is not kept
            remote.forget()
        # The merge stands, and the next sync will find nothing to tell of it.
        told = [conflict.message for conflict in result.conflicts]
        told += [notice.message for notice in work.notices if notice.code in ("sync_removed", "text_remains")]
        told += [f"these memories are gone here: {', '.join(result.removed)}"] * bool(result.removed)
        error.message += "".join(f". Also, {message}" for message in told)
        error.args = (error.message,)
        raise
    return result


def _remove(git_folder: Path) -> None:
    for path in git_folder.rglob("*"):
        path.chmod(0o700)  # git's objects are read-only, and Windows deletes no such file
    shutil.rmtree(git_folder)


def _address(url: str, cwd: Path) -> str:
    """git runs in the store, so a folder is named in full."""
    if not url.strip() or url.startswith("-") or "\0" in url:
        raise InputError("bad_usage", f"{url!r} is not the address of a git repository")
    folder = cwd / os.path.expanduser(url)
    return os.path.abspath(folder) if os.path.exists(folder) else url.strip()


def _exchange(work: Workspace, clone: Clone, remote: Remote, result: Synced) -> None:
    write_own_links(work)
    clone.save()
    for _ in range(_TRIES):
        branch = remote.fetch()
        if pulled := clone.merge(branch.commit):
            _note(result, pulled)
            _tell_removed(work, pulled)
        result.branch = branch.name
        remote.follow(branch)
        if clone.is_at(branch.commit):
            return
        if remote.push(branch):
            result.pushed = True
            return
    message = f"{remote.url} kept changing during the sync; nothing is lost, so run `exomemory sync` again"
    raise ExomemoryError("push_rejected", message)


def _note(result: Synced, pulled: Pulled) -> None:
    result.run = pulled.run or result.run
    result.conflicts += pulled.conflicts
    result.removed += pulled.erased
    for change in pulled.changes:
        ids = {Op.ADD: result.added, Op.REMOVE: result.removed}.get(change.op, result.updated)
        ids.append((change.after or change.before)[0].id)


def _tell_removed(work: Workspace, pulled: Pulled) -> None:
    """A slip in an editor on the other machine looks just like a removal that was meant."""
    if count := sum(change.op is Op.REMOVE for change in pulled.changes):
        cure = f"`exomemory history {pulled.run}` shows them, and `exomemory undo {pulled.run}` brings them back"
        message = f"{count} memory(ies) were undone or deleted on another machine, and so are gone here; {cure}"
        work.notices.append(Notice("sync_removed", message))


def _tell_proposals(work: Workspace, before: int) -> None:
    """Proposals are this machine's own state, and git does not carry them."""
    waiting = len(proposals.waiting(work))
    if waiting:
        message = f"{waiting} proposal(s) wait on this machine only; decide with `exomemory review`, then sync again"
        work.notices.append(Notice("proposals_waiting", message))
    if before > waiting:
        message = f"{before - waiting} proposal(s) lapsed, because another machine changed their memories"
        work.notices.append(Notice("proposals_lapsed", message))
