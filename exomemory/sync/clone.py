"""A store as a git clone: its commits are made under the store's lock, so that none holds half of a run."""

import os
from pathlib import Path

from exomemory.errors import ExomemoryError, Notice
from exomemory.store import layout
from exomemory.store.entries.conflicts import check_resolved
from exomemory.store.entries.draft import read_text
from exomemory.store.store import Store
from exomemory.sync import erasures
from exomemory.sync.git import Repository
from exomemory.sync.pull import Pulled, pull


class Clone:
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
            ignored = (layout.read(self._home / ".gitignore") or b"").decode(errors="replace").split()
            if not set(ignored) >= set(layout.GIT_FILES[".gitignore"]):
                self._store.init()
            erasures.record_untold(self._store)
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
                if name in layout.FILES.values() or layout.is_archive(name):
                    raise ExomemoryError("not_tracked", f"{message}; change that, and sync again")
                self._store.reader.notices.append(Notice("not_tracked", f"{message}; it stays on this machine"))
