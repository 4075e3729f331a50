"""`sync` against a three-way model: two clones of a bare repository work at random, and take turns to sync."""

import datetime
import itertools
import os
import random
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from benchmarks.machine import Machine
from exomemory.memory import Memory, Status

SEEDS, MERGES_A_SEED = 100, 10
_FIRST_DAY = datetime.date(2026, 12, 1)
_FIRMEST_LAST = (Status.ACTIVE, Status.EXPIRED, Status.MERGED, Status.SUPERSEDED, Status.FORGOTTEN)


class Fact(NamedTuple):
    """What the model knows of a memory."""

    content: str
    kind: str
    status: Status
    pinned: bool
    refs: int
    last_ref: datetime.date
    restorations: int


State = dict[str, Fact]


class Merge(NamedTuple):
    """A sync before which both sides had changed."""

    faults: list[str]
    shared: int  # memories that both had changed
    reworded: int  # of those, the ones whose text both had changed
    erased: int  # memories that either had erased


def measure(data: Path) -> dict[str, float]:
    """Counts. It needs no data."""
    merges: list[Merge] = []
    for seed in range(SEEDS):
        with tempfile.TemporaryDirectory() as folder:
            merges += itertools.islice(Simulation(Path(folder), seed).merges(), MERGES_A_SEED)
    return {
        "merges": len(merges),
        "wrong": sum(bool(merge.faults) for merge in merges),
        "memories_changed_on_both": sum(merge.shared for merge in merges),
        "memories_reworded_on_both": sum(merge.reworded for merge in merges),
        "memories_erased": sum(merge.erased for merge in merges),
    }


def three_way(base: Fact | None, ours: Fact | None, theirs: Fact | None) -> list[Fact]:
    """What docs/sharing.md promises for one memory."""
    if base in (ours, theirs) or ours == theirs:
        return list(filter(None, [theirs if ours == base else ours]))
    if not (base and ours and theirs):
        left = [side for side in (ours, theirs) if side and (not base or side.content != base.content)]
        return [side._replace(status=Status.FORGOTTEN) if base else side for side in left]
    same_day = ours.last_ref == theirs.last_ref and base.refs < min(ours.refs, theirs.refs)
    same_use = (ours.refs, ours.last_ref) == (theirs.refs, theirs.last_ref)
    labels = base._replace(
        pinned=theirs.pinned if ours.pinned == base.pinned else ours.pinned,
        refs=ours.refs if same_use else ours.refs + theirs.refs - base.refs - same_day,
        last_ref=max(ours.last_ref, theirs.last_ref),
    )
    moved = [side for side in (ours, theirs) if (side.status, side.restorations) != (base.status, base.restorations)]
    status = max(moved or [base], key=lambda side: (side.restorations, _FIRMEST_LAST.index(side.status))).status
    live = next((side for side in (ours, theirs) if side.status is Status.ACTIVE), base)
    used = live.pinned > base.pinned or live.last_ref > min(ours.last_ref, theirs.last_ref)
    results = []
    for content in {ours.content, theirs.content} - {base.content} or {base.content}:
        unjudged = content == live.content != base.content
        stays = status is not Status.FORGOTTEN and (unjudged or (used and status is Status.EXPIRED))
        results.append(labels._replace(content=content, status=live.status if stays else status))
    return results


def after_erasure(base: Fact | None, left: Fact | None, markdown: str) -> list[Fact]:
    """One side erased the memory. The other's is archived, unless it or its heading has a line of the erased text."""
    if not (base and left):
        return []
    first, *rest = (line for line in base.content.split("\n") if line and not line.startswith("Never on"))
    is_new = first not in markdown and not any(line in left.content for line in rest)
    return [left._replace(status=Status.FORGOTTEN)] * is_new


class Simulation:
    def __init__(self, folder: Path, seed: int) -> None:
        self._chance, serials = random.Random(seed), itertools.count(100)
        self._url = str(folder / "remote.git")
        subprocess.run(["git", "init", "--quiet", "--bare", self._url], check=True)
        self._machines = [Machine(folder / name, self._chance, serials) for name in ("laptop", "desktop")]
        self._former_ids = self._machines[1].former_ids = self._machines[0].former_ids
        self._remote: State = {}
        self._remote_markdown = ""
        self._bases: dict[Machine, State] = {machine: {} for machine in self._machines}
        self._unheard: dict[Machine, list[Memory]] = {machine: [] for machine in self._machines}  # erased by the other

    def merges(self) -> Iterator[Merge]:
        """Without end. A sync that is no merge is checked too, and its faults count with the next merge."""
        faults: list[str] = []
        try:
            for step in itertools.count():
                today = _FIRST_DAY + datetime.timedelta(days=step // 2)
                with mock.patch.dict(os.environ, EXOMEMORY_NOW=today.isoformat(), EXOMEMORY_EMBEDDING_MODEL="none"):
                    machine, other = self._machines[step % 2], self._machines[1 - step % 2]
                    machine.store.init()
                    stories = [self._work] * 10 + [self._copy_store, self._undo_twice] * (step > 1)
                    syncs = list(self._chance.choice(stories)(machine, other))
                for merge, diverged in syncs:
                    faults += merge.faults
                    if diverged:
                        yield merge._replace(faults=faults)
                        faults = []
        finally:
            for machine in self._machines:
                machine.store.close()

    def _work(self, machine: Machine, other: Machine) -> Iterator[tuple[Merge, bool]]:
        for _ in range(self._chance.randint(4, 12)):
            machine.work()
        if self._chance.random() < 0.1:
            machine.damage_ledger()
        yield self._sync(machine)

    def _copy_store(self, machine: Machine, other: Machine) -> Iterator[tuple[Merge, bool]]:
        """The copy's first sync comes after an erasure, and the two have no history in common."""
        other.remember()
        yield self._sync(other)
        machine.become_copy_of(other)
        self._bases[machine], self._unheard[machine] = self._bases[other], []
        other.erase(self._chance.choice(other.memories()))
        yield self._sync(other)
        machine.remember()
        yield self._sync(machine)

    def _undo_twice(self, machine: Machine, other: Machine) -> Iterator[tuple[Merge, bool]]:
        """A memory's arrival is undone, it is erased on the other machine, and then the undo is undone."""
        yield self._sync(machine)
        other.remember()
        new = max(other.memories(), key=lambda memory: memory.seq)
        yield self._sync(other)
        yield self._sync(machine)
        undo = machine.store.undo(machine.store.history(limit=1)[0].id)
        other.erase(new)
        yield self._sync(other)
        if self._chance.random() < 0.5:
            yield self._sync(machine)
        machine.store.undo(undo.run)
        yield self._sync(machine)

    def _key(self, memory_id: str) -> str:
        return self._former_ids.get(memory_id, memory_id)

    def _state(self, machine: Machine) -> State:
        lines = [line for line in machine.markdown().split("\n") if "| restored: " in line]

        def fact(memory: Memory) -> Fact:
            counts = (line.split("| restored: ")[1].split()[0] for line in lines if f"| id: {memory.id} " in line)
            use = memory.refs, memory.last_ref or datetime.date.min
            return Fact(memory.content, memory.kind, memory.status, memory.pinned, *use, int(next(counts, 0)))

        return {self._key(memory.id): fact(memory) for memory in machine.memories()}

    def _sync(self, machine: Machine) -> tuple[Merge, bool]:
        base, ours, theirs = self._bases[machine], self._state(machine), self._remote
        expected = {key: three_way(base.get(key), ours.get(key), theirs.get(key)) for key in ours | theirs}
        sent, erased = machine.erased, machine.erased + self._unheard[machine]
        # One that both sides have is a new wording, which the other's merge has archived already.
        for key in {self._key(memory.id) for memory in erased} - (ours.keys() & theirs.keys()):
            expected[key] = after_erasure(
                base.get(key),
                ours.get(key) or theirs.get(key),
                machine.entries() if key in ours else self._remote_markdown,
            )
        machine.erased, self._unheard[machine] = [], []
        for other in set(self._machines) - {machine}:
            self._unheard[other] += sent
        for each in self._machines:
            gone = {self._key(memory.id) for memory in erased}
            each.own_keys = {key: owner for key, owner in each.own_keys.items() if self._key(owner) not in gone}
        shared = sum(base[key] not in (ours.get(key), theirs.get(key)) for key in base)
        reworded = sum(len(facts) > 1 for facts in expected.values())
        pairs = [c.ids for c in machine.store.sync(self._url).conflicts if len(c.ids) == 2]
        for _, own_id in pairs:  # from here on they are two memories
            self._former_ids[own_id] = f"second wording {own_id}"
        self._remote = self._bases[machine] = self._state(machine)
        self._remote_markdown = machine.entries()
        wanted = Counter(fact._replace(restorations=0) for facts in expected.values() for fact in facts)
        found = Counter(fact._replace(restorations=0) for fact in self._remote.values())
        faults = [f"missing: {fact}" for fact in wanted - found] + [f"unexpected: {fact}" for fact in found - wanted]
        if len(pairs) != reworded:
            faults.append(f"told of {len(pairs)} of the {reworded} memories that both reworded")
        for line in {memory.text.partition("\n")[0] for memory in erased}:
            faults += [f"erased, but in {name}: {line}" for name in machine.holds(line)]
        return Merge(faults + list(self._file_faults(machine)), shared, reworded, len(erased)), base not in (
            ours,
            theirs,
        )

    def _file_faults(self, machine: Machine) -> Iterator[str]:
        text, memories = machine.markdown(), machine.memories()
        if len(memories) != len(self._remote) or machine.store.warnings:
            yield f"ids are shared, or a file is damaged: {machine.store.warnings}"
        for other in self._machines:
            yield from (f"lost: {remark}" for remark in other.remarks if text.count(remark) != 1)
            for key, memory_id in list(other.own_keys.items()):
                if self._key(memory_id) not in self._remote:
                    del other.own_keys[key]
                elif key not in text:
                    yield f"lost: {key}"
