"""What every operation works with: a store, its settings, and the project that the user is in."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from exomemory import arguments, config
from exomemory.errors import ExomemoryError, InputError, Notice, Problem
from exomemory.memory import Memory
from exomemory.project import Project
from exomemory.store.projects import Projects, current_project
from exomemory.store.reader import Reader
from exomemory.text.not_secret import HOW_TO_KEEP

if TYPE_CHECKING:
    from exomemory.judge.protocol import Judge, Limits
    from exomemory.recall.semantic import Semantic
    from exomemory.store.store import Store

SHORTEST_PREFIX = 3
_SHOWN_PROBLEMS = 5


class Workspace:
    def __init__(
        self,
        home: Path | None = None,
        cwd: Path | None = None,
        judge: str | None = None,
        progress: Callable[[str], None] = lambda line: None,
    ) -> None:
        self.home, self.cwd = arguments.path(home or config.default_home()), arguments.path(cwd or ".")
        self.progress = progress
        self._judge = judge
        self.reader = Reader(self.home)
        self.ledger = self.reader.ledger
        self.notices = self.reader.notices

    @contextmanager
    def operation(self) -> Iterator[Self]:
        """A long-lived workspace sees a changed config.toml or git remote in each operation."""
        self.notices.clear()
        existed = os.path.isdir(self.home)
        for name in ("config", "project"):
            self.__dict__.pop(name, None)
        try:
            yield self
        finally:
            saved = self.store.saved_under if "store" in self.__dict__ else set()
            if saved or (not existed and self.__dict__.get("project")):  # without a store, nothing could be noted
                Projects(self.ledger).note_saved(self.cwd, saved)
                saved.clear()

    @contextmanager
    def once(self) -> Iterator[Self]:
        """A single operation, after which the store's files are released."""
        with closing(self.reader), self.operation():
            yield self

    @property
    def warnings(self) -> list[Notice]:
        return list(dict.fromkeys(self.notices))

    @cached_property
    def config(self) -> config.Config:
        return config.load(self.home, self._judge)

    @cached_property
    def project(self) -> Project | None:
        return current_project(self.ledger, self.cwd)

    @cached_property
    def store(self) -> "Store":
        from exomemory.store.store import Store  # reading has no time for this import

        return Store(self.reader)

    @cached_property
    def semantic(self) -> "Semantic | None":
        from exomemory.recall import semantic

        return semantic.load(self.home, self.config, self.notices)

    @property
    def today(self) -> date:
        return config.now().date()

    @property
    def project_id(self) -> str | None:
        return self.project.id if self.project else None

    @property
    def scope(self) -> tuple[str, ...]:
        """The projects whose memories are seen here, besides the global ones."""
        return self.project.ids if self.project else ()

    def model(self, limits: "Limits") -> "Judge":
        """The judge that asks a model through an API, for one run."""
        from exomemory.judge import select

        return select.model(self.config, self.ledger, self.progress, limits, self.cwd)

    def find(self, given: str) -> Memory:
        """The memory with this id, or with the only id that starts so."""
        given = given.strip().encode("utf-8", "replace").decode()
        found = self.reader.read(lambda index: index.starting_with(given, 4))
        if found and (found[0].id == given or (len(found) == 1 and len(given) >= SHORTEST_PREFIX)):
            return found[0]
        if found and given:
            ids = ", ".join(memory.id for memory in found)
            raise InputError("ambiguous_id", f"{given!r} is too short to name one memory ({ids}); type more of the id")
        raise InputError("unknown_id", f"no memory has the id {given!r}; `exomemory list --archived` shows the ids")

    def stamps(self, memory: Memory) -> tuple[str, ...]:
        """The state of the files that `memory` names, if it belongs to the repository that the user is in."""
        if not self.project or memory.project not in self.scope:
            return ()
        from exomemory.recall.staleness import stamp

        return stamp(memory.content, self.project.root)

    @contextmanager
    def after_commit(self, undone: str) -> Iterator[None]:
        """An error promises that nothing changed, so here it is only a warning. `undone` says what was not done."""
        try:
            yield
        except ExomemoryError as error:
            self.notices.append(Notice(error.code, f"{undone}: {error.message}"))

    def seen_with(self, memory: Memory) -> tuple[str | None, ...]:
        """The projects in which a memory that says the same would make `memory` a repeat."""
        return (None, memory.project, *(self.scope if memory.project in self.scope else ()))

    def tell_masked(self, kinds: Iterable[str], files: Sequence[str] = ()) -> None:
        """`files` are those that the secrets were read from."""
        if found := ", ".join(dict.fromkeys(kinds)):
            more = f" and {len(files) - _SHOWN_PROBLEMS} more files" if files[_SHOWN_PROBLEMS:] else ""
            where = f" from {', '.join(files[:_SHOWN_PROBLEMS])}{more}" if files else ""
            message = f"masked what looks like a secret ({found}){where}; {HOW_TO_KEEP}"
            self.notices.append(Notice("secret_masked", message))

    def tell_problems(self, problems: list[Problem]) -> None:
        self.notices += [Notice("damaged_entry", f"{self.home}/{problem}") for problem in problems[:_SHOWN_PROBLEMS]]
        if more := problems[_SHOWN_PROBLEMS:]:
            self.notices.append(Notice("damaged_entry", f"and {len(more)} more; `exomemory doctor` lists them"))
