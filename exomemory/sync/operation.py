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
from exomemory.store.lock import Lock
from exomemory.sync.clone import Clone
from exomemory.sync.fields import Conflict
from exomemory.sync.git import Repository
from exomemory.sync.pull import Pulled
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
