"""Erasures in a merge. Only they destroy a text on the other machine, where any other removal can be undone.

An erasure applies to the side that has not yet heard of it, which is the side that lacks its record in `erased/`. So
it needs no common history, and a memory that is saved again after the erasure stays.

Release 0.4.0 knows no such records. It names erased ids in commit messages, which are still written and read for it.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from exomemory.errors import ExomemoryError
from exomemory.memory import Memory
from exomemory.store import erasures, layout
from exomemory.store.commit import history
from exomemory.store.erasures import UNKNOWN, Mark, id_key, text_key
from exomemory.store.store import Store
from exomemory.sync.git import Repository, Tree
from exomemory.sync.versions import StoreVersion

_LABEL = "Erased: "
_UNANNOUNCED = "erasures"  # where 0.4.0 kept, in the ledger, the hashes of the ids that it had yet to announce


class Erased:
    """What one side has erased, and the other has not heard of."""

    def __init__(self, marks: Iterable[Mark] = ()) -> None:
        self._marks = set(marks)
        self._ids = {mark.id for mark in self._marks}
        self._texts = {mark.text for mark in self._marks}
        self._any_text = {mark.id for mark in self._marks if mark.text == UNKNOWN}

    def __bool__(self) -> bool:
        return bool(self._marks)

    def __or__(self, other: "Erased") -> "Erased":
        return Erased(self._marks | other._marks)

    def has_id(self, memory_id: str) -> bool:
        return bool(self) and id_key(memory_id) in self._ids

    def has_text(self, text: str) -> bool:
        return text_key(text) in self._texts

    def is_wording(self, memory: Memory) -> bool:
        """Whether this is the text that was erased, as far as the record can tell."""
        return id_key(memory.id) in self._any_text or any(map(self.has_text, {memory.text, *memory.text.split("\n")}))

    def unrecorded(self, memories: Iterable[Memory]) -> list[Mark]:
        """The marks for those of `memories`, which a merge has destroyed, that no record has."""
        marks = [Mark.of(memory) for memory in memories]
        # 0.4.0 may save an id again that it has announced, and a mark of that id would then destroy the new memory.
        announced = [mark._replace(id=UNKNOWN) for mark in marks if mark.id in self._any_text]
        return announced + [mark for mark in marks if mark.id not in self._ids]


def records(git: Repository, tree: Tree, *unless: Tree) -> dict[str, bytes]:
    """The records of erasures that are in `tree`, and in none of the others."""
    wanted = {name: blob for name, blob in tree.items() if erasures.is_record(name) and blob.is_file}
    wanted = {name: blob for name, blob in wanted.items() if not any(name in other for other in unless)}
    read = git.read(wanted.values()) if wanted else {}
    return {name: read[blob] for name, blob in wanted.items()}


class HistoryTraces:
    """What this machine's history holds of `erased` memories, even if they have since left the store."""

    def __init__(self, home: Path, erased: Erased) -> None:
        self.memories: list[Memory] = []
        ids, lines = set(), set()
        for run in history.names(home) if erased else ():
            with suppress(ExomemoryError):  # the erase deletes a record that cannot be read
                body = history.load(home, run)
                versions = (each for change in body["changes"] for each in (*change["before"], *change["after"]))
                self.memories += [Memory.from_json(each) for each in versions if erased.has_id(each["id"])]
                ids.update(body["added"])
                for *_, text in (splice for file in body["files"] for splice in file["splices"] or ()):
                    lines.update(text.splitlines())
        ids.update(key for line in lines for key in re.findall(r"\bid: ([\w-]+) ", line))
        self.ids = list(filter(erased.has_id, ids))
        bare = {line.strip().removeprefix("- ") for line in lines}  # an entry that was typed by hand has no id
        self.lines = [line for line in bare if line and erased.has_text(line)]


def record_unannounced(store: Store) -> None:
    """Write a record for what 0.4.0 erased here and never synced. The caller holds the lock."""
    if unannounced := store.reader.ledger.keys(_UNANNOUNCED):
        files = erasures.new_file(Mark(key, UNKNOWN, UNKNOWN) for key in sorted(unannounced))
        store.write([store.replacement(name, data) for name, data in files.items()])
        store.reader.ledger.delete(_UNANNOUNCED, unannounced)


def announce(git: Repository, home: Path, commit: str | None) -> None:
    """Commit the ids that were erased here and are still in the remote's `commit`. No other id is revealed."""
    if not (commit and (ours := erasures.read_files(home))):
        return
    tree = git.tree(commit)
    if erased := Erased(erasures.marks_in({name: data for name, data in ours.items() if name not in tree})):
        files = {name: blob for name, blob in tree.items() if blob.is_file and layout.is_scanned(name)}
        read = git.read(files.values())
        theirs = StoreVersion({name: read[blob] for name, blob in files.items()})
        if lines := [f"{_LABEL}{key}\n" for key in theirs.versions if erased.has_id(key)]:
            git.commit(f"Erase memories\n\n{''.join(lines)}", always=True)


def announced(
    git: Repository, head: str | None, commit: str, recorded: Mapping[str, bytes], kept: Collection[str]
) -> Iterator[Mark]:
    """What 0.4.0 erased on the way from `head` to `commit`, where the ids `kept` are in the store."""
    lines = git.text("log", "--format=%B", f"{head}..{commit}").splitlines() if head else []
    known = Erased(erasures.marks_in(recorded))
    for key in {line.removeprefix(_LABEL) for line in lines if line.startswith(_LABEL)}:
        if key not in kept and not known.has_id(key):
            yield Mark(id_key(key), UNKNOWN, UNKNOWN)
