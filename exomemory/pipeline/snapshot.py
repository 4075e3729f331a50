"""The memories that a run works on, as the steps so far would leave them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date

from exomemory.changes import Change, wording
from exomemory.config import Config
from exomemory.memory import Memory
from exomemory.store.state.judgements import Judgements
from exomemory.trigger import Trigger

Pairs = Iterable[tuple[int, int, float]]  # two places in a list of memories, and how alike they are


@dataclass
class Snapshot:
    active: dict[str, Memory]
    taken: set[str]  # every id in use, the archive's too
    today: date
    config: Config
    judgements: Judgements
    population: int  # active memories when the command began, against which consent is measured
    replaced: int = 0  # retired as out of date since then
    path: str | None = None  # of the files that the memories come from, if not the store
    unattended: bool = False
    matched: Mapping[str, date] = field(default_factory=dict)  # when a hook last matched each episode
    similar: Callable[[Sequence[Memory]], Pairs] = lambda memories: ()  # by meaning, with the semantic extra
    stored: Callable[[], Sequence[Memory]] = lambda: ()  # all that is seen from here, the archive too, before the run
    allows_trigger: Callable[[Memory, Trigger], bool] = lambda memory, trigger: True  # that a model wrote

    @property
    def changeable(self) -> list[Memory]:
        """What maintenance may do more to than label."""
        return [memory for memory in self.active.values() if not memory.followed]

    def add(self, memories: Iterable[Memory]) -> None:
        self.active.update((memory.id, memory) for memory in memories)

    def apply(self, changes: Iterable[Change]) -> None:
        for change in changes:
            self.replaced += change.replaces
            for memory in change.after:
                self.taken.add(memory.id)
                if memory.active:
                    self.active[memory.id] = memory
                else:
                    self.active.pop(memory.id, None)

    def holds(self, memories: Iterable[Memory]) -> bool:
        """Whether a verdict about `memories` would still be up to date."""
        return all(
            (now := self.active.get(old.id)) and (now is old or now.fingerprint == old.fingerprint) for old in memories
        )

    def relabelled(self, memories: Iterable[Memory]) -> tuple[Memory, ...]:
        """Those of `memories` that still say the same, with the labels that they now have."""
        pairs = ((old, self.active.get(old.id)) for old in memories)
        return tuple(now for old, now in pairs if now and (now is old or wording(now) == wording(old)))
