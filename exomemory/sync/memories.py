"""Decides what becomes of each memory when two versions of a store are merged."""

from collections import defaultdict
from dataclasses import replace

from exomemory.memory import Memory, Status, new_id
from exomemory.sync import fields
from exomemory.sync.fields import Conflict, Outcome
from exomemory.sync.pairing import former_ids
from exomemory.sync.snapshot import StoreVersion, Version


class Decisions:
    """A memory is known here by its id in `base`, if it was there."""

    def __init__(self, base: StoreVersion, ours: StoreVersion, theirs: StoreVersion) -> None:
        self.outcomes: dict[str, list[Outcome]] = {}
        self.conflicts: list[Conflict] = []
        self.removed: dict[str, Memory] = {}  # of ours: those that the other machine erased, undid or deleted
        self.former_ids = former_ids(base, ours), former_ids(base, theirs)
        mine, other = (
            {former.get(key, key): version for key, version in side.versions.items()}
            for side, former in zip((ours, theirs), self.former_ids, strict=True)
        )
        for key in other | mine:
            self.outcomes[key] = self._decide(base.versions.get(key), mine.get(key), other.get(key))
        for side, opposite in ((mine, other), (other, mine)):
            self._archive_other_forms(base, side, opposite)
        self._make_ids_unique()

    def _decide(self, base: Version | None, ours: Version | None, theirs: Version | None) -> list[Outcome]:
        if ours and theirs:
            if theirs.is_like(base) or theirs.is_like(ours):
                return [_as_it_is(ours)]
            if ours.is_like(base):
                return [_as_it_is(theirs)]
            outcomes, conflicts = fields.merge(base, ours, theirs)
            self.conflicts += conflicts
            return outcomes
        (only,) = filter(None, (ours, theirs))
        if base is None:
            return [_as_it_is(only)]
        if only.memory.content != base.memory.content:
            return [self._archived(_as_it_is(only))]
        if ours:
            self.removed[base.memory.id] = ours.memory
        return []

    def _archived(self, outcome: Outcome) -> Outcome:
        """A new wording of a memory that was removed. It must neither bring that back, nor be lost."""
        memory = outcome.memory
        message = (
            f"{memory.id} is a new wording of a memory that one machine erased, undid or deleted. It is in the "
            f"archive: run `exomemory restore {memory.id}` or `exomemory erase {memory.id}`"
        )
        self.conflicts.append(Conflict(message, (memory.id,)))
        return outcome._replace(memory=replace(memory, status=Status.FORGOTTEN, replaced_by=None))

    def _archive_other_forms(self, base: StoreVersion, side: dict[str, Version], opposite: dict[str, Version]) -> None:
        """What `side` promoted, shortened or merged from nothing but memories that the opposite side removed."""
        sources = defaultdict(list)
        for key, version in side.items():
            if version.memory.status is Status.MERGED:
                sources[version.memory.replaced_by].append(key)
        for heir, keys in sources.items():
            is_new = heir in side and heir not in base.versions and heir not in opposite
            if heir and is_new and all(key in base.versions and key not in opposite for key in keys):
                self.outcomes[heir] = [self._archived(outcome) for outcome in self.outcomes[heir]]

    def _make_ids_unique(self) -> None:
        """The id made for a second wording is taken if an earlier sync met the same wording."""
        taken = {key for key, outcomes in self.outcomes.items() if outcomes and outcomes[0].memory.id == key}
        for key, outcomes in self.outcomes.items():
            for place, outcome in enumerate(outcomes):
                wanted = outcome.memory.id
                if wanted in taken and (place, wanted) != (0, key):
                    own = new_id(wanted, taken=taken)
                    outcomes[place] = outcome._replace(memory=replace(outcome.memory, id=own))
                    self.conflicts = [_renamed(each, key, wanted, own) for each in self.conflicts]
                taken.add(outcomes[place].memory.id)


def _as_it_is(version: Version) -> Outcome:
    return Outcome(version.memory, version, None)


def _renamed(conflict: Conflict, key: str, old: str, new: str) -> Conflict:
    return Conflict(conflict.message.replace(old, new), (key, new)) if conflict.ids == (key, old) else conflict
