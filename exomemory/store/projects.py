"""Which project a folder belongs to.

A repository's id is its remote, else its first commit. It is its path if it has neither, or if another clone's
memories are under that id. It sees the memories of its id, and of every id that a link leads to. Links come from:

- This machine's ledger knows the ids that each folder has had. A folder keeps an earlier id unless that is another
  project's: clones of one starter all begin with the same commit, and often with the same remote.
- Files in `projects/`, which git carries. `sync` writes the ledger's links there, and `exomemory project` the user's.
"""

import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PurePath
from typing import NamedTuple

from exomemory.errors import ExomemoryError
from exomemory.project import Checkout, GitFacts, Project, find_checkout, git_facts, last_part
from exomemory.store import layout
from exomemory.store.state.ledger import Ledger
from exomemory.text.normalise import digest

FOLDER = "projects"
COMMIT, PATH = "commit:", "path:"
SEES, APART, NAMED = "sees", "apart from", "is named"
_MOST_UNSEEN = 3
_SPACE = "folders"  # in the ledger, by the path of the git folder
_WORKTREES = "worktrees"  # in the ledger: by the path of each linked worktree that was seen, its git folder


class Link(NamedTuple):
    """Its file has these three lines. `APART` overrules `SEES`; `NAMED` gives the folder's name for a `commit:` id."""

    project: str
    relation: str
    other: str

    @property
    def file(self) -> str:
        return f"{FOLDER}/{digest(self.project, self.other)}.txt"

    @property
    def data(self) -> bytes:
        return "".join(f"{line}\n" for line in self).encode("utf-8", "surrogateescape")


class Unseen(NamedTuple):
    """Memories under an id that is probably this project's."""

    id: str
    memories: int
    reason: str

    @property
    def message(self) -> str:
        number = f"{self.memories:,} memories are" if self.memories > 1 else "1 memory is"
        return f"{number} under {self.id} ({self.reason}), and not seen here"

    @property
    def cure(self) -> str:
        return f"if that is this project, run `{link_command(self.id)}`; if not, the same with --unlink"


def link_command(project: str, option: str = "--link") -> str:
    import shlex  # hooks seldom need it

    return f"exomemory project {option} {shlex.quote(project)}"


class KnownFolder(NamedTuple):
    ids: list[str]  # the current one, then those that it has had or that an earlier release gave it
    saved: list[str]  # those under which a memory was saved from this folder
    git: GitFacts

    @property
    def id(self) -> str:
        return self.ids[0]

    @property
    def alias(self) -> str | None:
        """The remote as it is written, if the id is what git makes of that."""
        return self.git.written if self.id == self.git.remote else None

    def owns(self, project: str) -> bool:
        return project in self.saved or (project == self.id and bool(self.saved))


def known_folders(ledger: Ledger) -> dict[str, KnownFolder]:
    """By the path of the git folder, in the order in which they were first seen."""
    found = {}
    for key, value in ledger.items(_SPACE).items():
        facts = GitFacts(**{name: value[name] for name in GitFacts._fields if name in value})
        found[key] = KnownFolder(value["ids"], value.get("saved", value["ids"][:1]), facts)  # 0.4.0 noted no `saved`
    return found


def current_project(ledger: Ledger, folder: Path) -> Project | None:
    """The project that `folder` is in; None outside any repository, unless the user has linked the folder to one."""
    return Projects(ledger).at(folder)


def former_folders(ledger: Ledger, ids: Collection[str]) -> list[Path]:
    """The working trees that were the project's and are gone: removed worktrees, and its folder before it was moved."""
    own = [key for key, folder in known_folders(ledger).items() if folder.id in ids]
    trees = [Path(key).parent for key in own if Path(key).name == ".git"]
    trees += [Path(tree) for tree, key in ledger.items(_WORKTREES).items() if key in own]
    return [tree for tree in trees if not os.path.lexists(tree / ".git")]


class Projects:
    """What is known about projects at one moment."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    @cached_property
    def folders(self) -> dict[str, KnownFolder]:
        return known_folders(self._ledger)

    @cached_property
    def written(self) -> list[Link]:
        """The links in the store's files."""
        folder = self._ledger.home / FOLDER
        files = (layout.read(folder / name) or b"" for name in layout.names_in(folder) if name.endswith(".txt"))
        texts = (data.decode("utf-8-sig", "surrogateescape").strip().splitlines() for data in files)
        # A file that two machines changed has both their middle lines.
        return [Link(lines[0], APART if APART in lines else lines[1], lines[-1]) for lines in texts if lines[2:]]

    def at(self, folder: Path) -> Project | None:
        if checkout := find_checkout(folder):
            known = self._refresh(checkout)
            ids = self.seen_from(known.id)
            return Project(checkout.root, ids, tuple(each for each in known.ids if each not in ids))
        linked = {link.project for link in self.written if link.relation == SEES}
        for root in (folder.resolve(), *folder.resolve().parents) if linked else ():
            if f"{PATH}{root}" in linked:
                ids = self.seen_from(f"{PATH}{root}")
                return Project(root, tuple(sorted(ids, key=lambda each: each.startswith(PATH))), has_git=False)
        return None

    def _note_worktree(self, checkout: Checkout) -> None:
        """Git forgets a worktree that is removed, and its conversations are still the project's."""
        tree, key = str(checkout.root), str(checkout.common)
        if checkout.own != checkout.common and os.path.isdir(self._ledger.home):
            with suppress(ExomemoryError):
                self._ledger.put(_WORKTREES, {tree: key} if self._ledger.get(_WORKTREES, tree) != key else {})

    def seen_from(self, project: str) -> tuple[str, ...]:
        """`project`, and every id that links lead to from it."""
        found = [project]
        for each in found:  # which grows meanwhile
            others = [link.other for link in self.written if link[:2] == (each, SEES)] + self._own_links(each)
            new = (other for other in dict.fromkeys(others) if other not in found)
            found += [other for other in new if not any(self._apart(seen, other) for seen in found)]
        return tuple(found)

    def _apart(self, project: str, other: str) -> bool:
        return Link(project, APART, other) in self.written

    def note_saved(self, folder: Path, projects: Collection[str]) -> None:
        """Note that memories of `projects` were saved from `folder`."""
        if checkout := find_checkout(folder):
            known = self._refresh(checkout)
            if known.id in projects and known.id not in known.saved:
                self._save({str(checkout.common): known._replace(saved=[*known.saved, known.id])})

    def unwritten(self, in_use: Collection[str]) -> list[Link]:
        """What another machine needs to know about the ids `in_use`, and only this machine's ledger says."""
        links = []
        for key, folder in self.folders.items():
            for project in dict.fromkeys(filter(None, [folder.id, folder.alias])):
                # Every clone of a starter has its first commit, so no remote's memories follow that id elsewhere.
                others = (each for each in self._own_links(project) if folder.git.remote or each.startswith(PATH))
                links += [Link(project, SEES, other) for other in others if other in in_use]
            links += [Link(each, NAMED, _folder_name(key)) for each in folder.saved if each.startswith(COMMIT)]
        files = {link.file for link in self.written}
        wanted = (link for link in links if link.relation == SEES or link.project in in_use)
        return [link for link in dict.fromkeys(wanted) if link.file not in files]

    def _own_links(self, project: str) -> list[str]:
        """The other ids whose memories `project` sees, going by what the ledger knows of this machine's folders."""
        found = []
        for key, folder in self.folders.items():
            if folder.id == project:
                found += [earlier for earlier in folder.ids[1:] if self._keeps_earlier_id(key, earlier)]
            elif folder.alias == project and "." in project.partition("/")[0]:
                found.append(folder.id)  # a real host, which `insteadOf` turns into an alias on this machine only
        return found

    def _keeps_earlier_id(self, key: str, earlier: str) -> bool:
        """An earlier id stays with the folders that saved under it, or else with the first that moved on from it."""
        folder = self.folders[key]
        if earlier in folder.saved or earlier == folder.alias:
            return True
        had = [other for other in self.folders.values() if earlier in other.ids]
        if any(other.owns(earlier) and other.id != folder.id for other in had):
            return False
        if any(link[:2] == (earlier, NAMED) or link[1:] == (SEES, earlier) for link in self.written):
            return False  # the files say whose it is
        return next(other.id for other in had if other.id != earlier) == folder.id

    def _refresh(self, checkout: Checkout) -> KnownFolder:
        """The record of this checkout, brought up to date."""
        key = str(checkout.common)
        self._note_worktree(checkout)
        if changes := self._changes(checkout):
            # Another clone may have been given a new remote since it was last seen, which bears on this one's id.
            facts = changes[key].git
            for other, folder in list(self.folders.items()):
                is_related = other != key and facts.commit and folder.git.commit == facts.commit
                if is_related and (theirs := find_checkout(Path(other).parent)) and str(theirs.common) == other:
                    self._save(self._changes(theirs))
            self._save(self._changes(checkout, facts))
        return self.folders[key]

    def _changes(self, checkout: Checkout, facts: GitFacts | None = None) -> dict[str, KnownFolder]:
        """The records to write for this checkout; none if all is as it was."""
        key, changes = str(checkout.common), {}
        known = self.folders.get(key)
        facts = facts or git_facts(checkout, known.git if known else GitFacts())
        if known and not facts.is_same_repository(known.git):
            changes[f"{key}-{digest(known.id)}"], known = known, None  # as if that folder had been deleted
            facts = git_facts(checkout, GitFacts())
        commit, path = facts.commit and f"{COMMIT}{facts.commit}", f"{PATH}{checkout.main}"
        own = facts.remote or commit or path
        if own != path and self._is_taken(own, key, known):
            own = path
        # A folder that was moved carries on where the one that is gone left off.
        gone = (each for other, each in (self.folders | changes).items() if each.id == own and not os.path.isdir(other))
        before = [known] if known else list(gone)
        former = [facts.written, commit] if facts.written or commit else [path]  # as earlier releases saw it
        ids = dict.fromkeys(filter(None, [own, *former, *(each for folder in before for each in folder.ids)]))
        saved = dict.fromkeys(each for folder in before for each in folder.saved)
        record = KnownFolder(list(ids), list(saved), facts)
        return changes | {key: record} if record != known else changes

    def _is_taken(self, project: str, key: str, known: KnownFolder | None) -> bool:
        """Whether this remote or first commit holds another clone's memories. This one then goes by its path."""
        if known and project in known.saved:
            return False
        if known and known.id.startswith(PATH) and project in known.ids:
            return True  # as it was before
        others = {other: folder for other, folder in self.folders.items() if other != key}
        has_left = any(project in folder.saved and folder.id != project for folder in others.values())
        if not project.startswith(COMMIT):  # clones with one remote are one project, for as long as any has that id
            return has_left and not any(folder.id == project for folder in self.folders.values())
        is_held = any(folder.owns(project) and os.path.isdir(other) for other, folder in others.items())
        return has_left or is_held or any(link[1:] == (SEES, project) for link in self.written)

    def _save(self, changes: dict[str, KnownFolder]) -> None:
        self.folders |= changes
        if not (changes and os.path.isdir(self._ledger.home)):
            return  # reading does not create a store
        values = {key: {"ids": each.ids, "saved": each.saved, **each.git._asdict()} for key, each in changes.items()}
        with suppress(ExomemoryError), self._ledger.transaction():  # a store that cannot be written can still be read
            self._ledger.put(_SPACE, self._ledger.items(_SPACE) | values)  # all of them, to keep their order

    def names(self) -> Iterator[tuple[str, str]]:
        """Each `commit:` id with the name of its folder. This machine's names come last."""
        yield from ((link.project, link.other) for link in self.written if link.relation == NAMED)
        for key, folder in sorted(self.folders.items(), key=lambda item: (bool(item[1].saved), not item[1].git.remote)):
            yield from ((each, _folder_name(key)) for each in folder.ids if each.startswith(COMMIT))

    def unseen(self, project: Project | None, folder: Path, counts: Mapping[str, int]) -> list[Unseen]:
        """The memories that are out of sight in `folder`, but probably belong there. `counts` has them by project."""
        here = project or Project(folder.resolve(), (f"{PATH}{folder.resolve()}",))
        others = [each for each in counts if each not in here.ids and not self._apart(here.id, each)]
        if not others:
            return []
        mine = [each for each in self.folders.values() if each.id == here.id]
        remotes = [each for each in here.ids if not each.startswith((COMMIT, PATH))]
        commits = {f"{COMMIT}{each.git.commit}" for each in mine}
        names = dict(self.names())
        # A repository that this machine holds under another remote is another project, whatever its name or history.
        held = {each.id for key, each in self.folders.items() if remotes and each.git.remote and os.path.isdir(key)}
        distinct = {seen for each in held - {*here.ids} for seen in self.seen_from(each)}
        is_empty = counts.keys().isdisjoint(here.ids)  # only then is weak evidence worth a word

        def reason(other: str) -> str | None:
            path = other.partition("/")[2]
            if any(other in each.git.other_remotes for each in mine):
                return "another remote of this repository"
            if "/" in path and any(path == each.partition("/")[2] for each in remotes):
                return "the same path on another host"
            if is_empty and not other.startswith(COMMIT) and any(other in each.ids for each in mine):
                return "an id that this folder has had"
            if other in distinct:
                return None
            if here.id in self.seen_from(other):
                return "an id that this project was given elsewhere"
            if other.lower() in here.names:
                return "this project's name"
            if not is_empty:
                return None
            if other in commits or any(each.owns(other) and commits & {*each.ids} for each in self.folders.values()):
                return "a repository with the same first commit"
            return "a project of the same name" if last_part(names.get(other, other)) in here.names else None

        return [Unseen(other, counts[other], why) for other in others if (why := reason(other))][:_MOST_UNSEEN]


class ProjectNames:
    """What to call projects. One with no remote has an id that says nothing, so it goes by its folder's name."""

    def __init__(self, ledger: Ledger) -> None:
        self._names = dict(Projects(ledger).names())

    def of(self, project: str | None) -> str:
        """A project whose folder is not known keeps its id."""
        if project is None:
            return "global"
        if project.startswith(PATH):
            return PurePath(project.removeprefix(PATH)).name or project
        return self._names.get(project, project)

    def ids_named(self, part: str) -> list[str]:
        """The ids that do not hold `part` themselves, but whose folder's name does."""
        return [each for each, name in self._names.items() if part in name and part not in each]


def _folder_name(git_folder: str) -> str:
    path = PurePath(git_folder)
    return path.parent.name if path.name.startswith(".") else path.name.removesuffix(".git")
