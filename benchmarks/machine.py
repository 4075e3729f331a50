"""One of two machines that share a store, and the seeded things that a user does on it."""

import random
import re
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

from exomemory import Exomemory
from exomemory.memory import Kind, Memory
from exomemory.store import layout

# Lines that many notes share are what a merge by lines gets wrong.
_ENDINGS = (
    "",
    "",
    "\nAsk Mei first",
    "\n```sh\nmake clean\nmake deps\nmake build\nmake test\n```",
    "\n\n確認してから進める",
)
_SERIAL = re.compile(r"\bw\d+x")


class Machine:
    """Every text holds a serial such as `w12x`, which each edit replaces."""

    def __init__(self, home: Path, chance: random.Random, serials: Iterator[int]) -> None:
        self.home, self.store = home, Exomemory(home, cwd=home.parent, judge="rules")
        self._chance, self._serials = chance, serials
        self.former_ids: dict[str, str] = {}  # a hand edit changes the id of a bullet that has none written
        self.remarks: list[str] = []  # comments typed between the entries
        self.erased: list[Memory] = []  # since its last sync
        self.own_keys: dict[str, str] = {}  # metadata keys typed into entries, with the ids of those

    def memories(self) -> list[Memory]:
        return self.store.list(archived=True, all_projects=True)

    def markdown(self) -> str:
        return "\n".join((self.home / name).read_text(encoding="utf-8") for name in layout.scan(self.home))

    def entries(self) -> str:
        """The Markdown without MEMORY.md, whose lines lag behind a hand edit."""
        names = (name for name in layout.scan(self.home) if name != layout.CONTENTS)
        return "\n".join((self.home / name).read_text(encoding="utf-8") for name in names)

    def work(self) -> None:
        """Do one thing. Only the oldest and newest memories are changed, so that both machines often pick one."""
        found = sorted(self.memories(), key=lambda memory: int(re.findall(r"n(\d+)y", memory.text)[0]))
        found = found[:3] * 2 + found[-2:]
        alone = [
            self.remember,
            self.remember,
            self.remember_and_undo,
            self.type_bullet,
            self.type_remark,
            self.maintain,
        ]
        to_one: list[Callable[[Memory], object]] = [self.edit, self.edit_by_hand, self.recall, self.pin] * 2
        to_one += [self.forget_or_restore, self.forget_or_restore, self.type_key, self.erase]
        if found and self._chance.random() < len(to_one) / (len(to_one) + len(alone)):
            self._chance.choice(to_one)(self._chance.choice(found))
        else:
            self._chance.choice(alone)()

    def _serial(self) -> str:
        return f"w{next(self._serials)}x"

    def _text(self) -> str:
        return f"Service n{next(self._serials)}y listens on {self._serial()}"

    def remember(self) -> None:
        kind = self._chance.choice([*Kind, Kind.PREFERENCE])
        long_ago = "2026-01-05" if kind is Kind.EPISODE else None
        self.store.remember(self._text() + self._chance.choice(_ENDINGS), kind=kind, importance=4, date=long_ago)

    def remember_and_undo(self) -> None:
        self.remember()
        self.store.undo()

    def maintain(self) -> None:
        self.store.maintain()

    def type_bullet(self) -> None:
        label = self._chance.choice(["", "", f"\n## Never on {self._serial()}\n"])
        self._append(Kind.PREFERENCE, f"{label}- {self._text()}\n")

    def type_remark(self) -> None:
        self.remarks.append(f"<!-- look at this again, {self._serial()} -->")
        self._append(Kind.PREFERENCE, f"\n{self.remarks[-1]}\n")

    def type_key(self, memory: Memory) -> None:
        key = f"key{next(self._serials)}: mine"
        if self._change_entry(memory, f"| id: {memory.id} |", f"| id: {memory.id} | {key} |"):
            self.own_keys[key] = memory.id

    def edit(self, memory: Memory) -> None:
        self.store.edit(memory.id, _SERIAL.sub(self._serial(), memory.text, 1))

    def edit_by_hand(self, memory: Memory) -> None:
        line, before = memory.text.partition("\n")[0], {each.id for each in self.memories()}
        mark = "- " if memory.active and memory.kind is Kind.PREFERENCE else "\n"
        self._change_entry(memory, mark + line, mark + _SERIAL.sub(self._serial(), line))
        first_id = self.former_ids.get(memory.id, memory.id)
        self.former_ids |= {each.id: first_id for each in self.memories() if each.id not in before}

    def recall(self, memory: Memory) -> None:
        self.store.recall(memory.text.split()[1])

    def pin(self, memory: Memory) -> None:
        (self.store.unpin if memory.pinned else self.store.pin)(memory.id)

    def forget_or_restore(self, memory: Memory) -> None:
        (self.store.forget if memory.active else self.store.restore)(memory.id)

    def erase(self, memory: Memory) -> None:
        self.erased.append(self.store.erase(memory.id))

    def damage_ledger(self) -> None:
        self.store.close()
        (self.home / layout.HISTORY / "ledger.db").write_bytes(b"damaged" * 1000)

    def become_copy_of(self, other: "Machine") -> None:
        """As when a store's folder is copied to a new machine, without its git history."""
        self.store.close()
        shutil.rmtree(self.home)
        shutil.copytree(other.home, self.home, ignore=shutil.ignore_patterns(".git", layout.CACHE))

    def holds(self, text: str) -> list[str]:
        """The files, outside git's own, that have these bytes."""
        files = (path for path in self.home.rglob("*") if ".git" not in path.parts and path.is_file())
        return [path.name for path in files if text.encode() in path.read_bytes()]

    def _append(self, kind: Kind, text: str) -> None:
        with (self.home / layout.FILES[kind]).open("a", encoding="utf-8") as file:
            file.write(text)

    def _change_entry(self, memory: Memory, old: str, new: str) -> bool:
        for path in (self.home / name for name in layout.scan(self.home) if name != layout.CONTENTS):
            if old in (text := path.read_text(encoding="utf-8")):
                path.write_text(text.replace(old, new, 1), encoding="utf-8")
                return True
        return False
