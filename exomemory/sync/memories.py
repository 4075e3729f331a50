"""Decides what becomes of each memory when two versions of a store are merged."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from difflib import SequenceMatcher

from exomemory.memory import Memory, Status, new_id
from exomemory.reasons import because, edited
from exomemory.store.erase import repeats_part_of
from exomemory.sync import fields
from exomemory.sync.erasures import Erased
from exomemory.sync.fields import Conflict, Outcome
from exomemory.sync.versions import StoreVersion, Version

Side = dict[str, Version]
_SAME_ENTRY = 0.6  # the share of characters in common from which difflib calls two texts a close match
_COMPARED_CHARS = 400
_MOST_COMPARISONS = 10_000  # beyond this, an entry is followed only if its text is unchanged


class Decisions:
    """A memory is known here by its id in `base`, if it was there."""

    def __init__(
        self,
        sides: tuple[StoreVersion, StoreVersion, StoreVersion],
        erased_there: Erased,
        erased_here: Erased,
        history: Sequence[Memory],
    ) -> None:
        """`history` has this machine's earlier wordings of what was `erased_there`."""
        base, ours, theirs = sides
        self.outcomes: dict[str, list[Outcome]] = {}
        self.conflicts: list[Conflict] = []
        self.erased: list[Memory] = []  # every known wording of which nothing may remain
        self.destroyed: dict[str, Version] = {}  # our entries that hold such a wording, by their own ids
        self.former_ids = former_ids(base, ours, erased_here), former_ids(base, theirs, erased_there)
        self._ours = ours
        self._base = dict(base.versions)
        self._reworded: set[str] = set()  # erased on one side, and wholly reworded on the other
        mine, other = (
            {former.get(key, key): version for key, version in side.versions.items()}
            for side, former in zip((ours, theirs), self.former_ids, strict=True)
        )
        successors = [self._successors(mine, other, erased_there), self._successors(other, mine, erased_here)]
        before = dict(mine)
        self._drop_erased(mine, other, erased_there, history)
        self._drop_erased(other, before, erased_here, ())
        for key in other | mine:
            self.outcomes[key] = self._decide(key, mine.get(key), other.get(key))
        for key, version in (successors[0] | successors[1]).items():
            if self._destroy_if_repeated(version, self.erased):
                self.outcomes[key] = []
            else:
                self.outcomes[key] = [self._archived(outcome) for outcome in self.outcomes.get(key, ())]
        self._make_ids_unique()

    def _drop_erased(self, side: Side, opposite: Side, erased: Erased, history: Sequence[Memory]) -> None:
        """Take out of `side` what the opposite side has erased. A wording that has nothing of the erased text stays."""
        for key, version in list(side.items()) if erased else ():
            if not (erased.has_id(key) or erased.has_id(version.memory.id)):
                continue
            common = [self._base[key].memory] if key in self._base else []
            known = [version.memory, *common, *(each for each in history if each.id in (key, version.memory.id))]
            wordings = [*filter(erased.is_wording, known), *(() if key in opposite else common)]
            self.erased += wordings
            if self._destroy_if_repeated(version, wordings):
                if version.memory.text not in {each.text for each in wordings}:
                    self.conflicts.append(Conflict(because("erased_and_edited", id=key), (key,)))
                del side[key]
                self._base.pop(key, None)  # if the opposite side has it, it was saved again
            else:
                self._reworded.add(key)

    def _destroy_if_repeated(self, version: Version, wordings: Sequence[Memory]) -> bool:
        """If `version` repeats part of an erased wording, note that it is to be destroyed too, and return True."""
        if not any(repeats_part_of(f"{version.memory.content}\n{version.source}", each) for each in wordings):
            return False
        self.erased.append(version.memory)
        if self._ours.versions.get(version.memory.id) is version:
            self.destroyed[version.memory.id] = version
        return True

    def _decide(self, key: str, ours: Version | None, theirs: Version | None) -> list[Outcome]:
        base = self._base.get(key)
        if ours and theirs:
            if theirs.is_like(base) or theirs.is_like(ours):
                return [_as_it_is(ours)]
            if ours.is_like(base):
                return [_as_it_is(theirs)]
            outcomes, conflicts = fields.merge(base, ours, theirs)
            self.conflicts += conflicts
            return outcomes
        (only,) = filter(None, (ours, theirs))
        if base and only.memory.content == base.memory.content:
            return []
        return [self._archived(_as_it_is(only)) if base or key in self._reworded else _as_it_is(only)]

    def _archived(self, outcome: Outcome) -> Outcome:
        """A new wording of a memory that was removed. It must neither bring that back, nor be lost."""
        memory = outcome.memory
        message = because("rewords_a_removed_one", id=memory.id)
        self.conflicts.append(Conflict(message, (memory.id,)))
        return outcome._replace(memory=replace(memory, status=Status.FORGOTTEN, replaced_by=None))

    def _successors(self, side: Side, opposite: Side, erased: Erased) -> Side:
        """What `side` promoted, shortened or merged from nothing but memories that the opposite side removed."""
        sources = defaultdict(list)
        for key, version in side.items():
            if version.memory.status is Status.MERGED:
                sources[version.memory.replaced_by or ""].append(key)
        return {
            successor: side[successor]
            for successor, keys in sources.items()
            if successor in side and successor not in self._base and successor not in opposite
            if all((key in self._base or erased.has_id(key)) and key not in opposite for key in keys)
        }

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
    if conflict.ids != (key, old):
        return conflict
    return Conflict(edited(conflict.message, lambda text: text.replace(old, new)), (key, new))


def former_ids(base: StoreVersion, side: StoreVersion, erased: Erased) -> dict[str, str]:
    """The id in `base` of each memory that `side` has under another. What it has `erased` is under none.

    An entry with no id written in it gets one from its words, so a hand edit changes its id too.
    """
    gone = {key: old for key, old in base.versions.items() if key not in side.versions and _is_unnamed(key, old)}
    gone = {key: old for key, old in gone.items() if not erased.has_id(key)}
    new = {key: version for key, version in side.versions.items() if key not in base.versions}
    by_text = {old.memory.text: key for key, old in gone.items()}
    former = {key: by_text.pop(now.memory.text) for key, now in new.items() if now.memory.text in by_text}
    followed = set(former.values())
    if (len(gone) - len(former)) * (len(new) - len(former)) > _MOST_COMPARISONS:
        return former
    scores = [
        (_likeness(old, now), _words_in_common(old, now), key, old_key)
        for old_key, old in gone.items()
        if old_key not in followed
        for key, now in new.items()
        if key not in former and not now.memory.seq  # one with a `seq` was saved by a command, not typed
    ]
    for score, _, key, old_key in sorted(scores, key=lambda each: (each[0] + each[1], each), reverse=True):
        if score >= _SAME_ENTRY and key not in former and old_key not in followed:
            former[key] = old_key
            followed.add(old_key)
    return former


def _is_unnamed(key: str, version: Version) -> bool:
    return version.entry.bare or version.entry.key != key


def _likeness(old: Version, new: Version) -> float:
    if old.memory.kind is not new.memory.kind:
        return 0.0
    before, after = (version.memory.text[:_COMPARED_CHARS] for version in (old, new))
    return SequenceMatcher(None, before, after, autojunk=False).ratio()


def _words_in_common(old: Version, new: Version) -> float:
    """As a share. Characters alone cannot tell one changed value from two that happen to look alike."""
    before, after = (set(version.memory.text[:_COMPARED_CHARS].split()) for version in (old, new))
    return len(before & after) / len(before | after)
