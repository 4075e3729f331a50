"""Destroying a memory: in its file, in MEMORY.md, in the history, the ledger and every cache."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from exomemory.changes import Change, Op
from exomemory.errors import Notice
from exomemory.memory import JudgedBy, Memory, Status
from exomemory.store import delivery_log, erasures, layout
from exomemory.store.commit import history
from exomemory.store.commit.erased_text import ErasedText
from exomemory.store.entries.draft import Rewrite
from exomemory.store.index.database import Index
from exomemory.store.index.selection import Selection
from exomemory.store.state.erasures import Erasures
from exomemory.store.state.learning import note_erased
from exomemory.store.store import Store
from exomemory.text.normalise import repeat_key


def erase(store: Store, memory: Memory) -> None:
    """Destroy `memory` and its other forms. Memories that only share its words stay, and the user is told."""
    with store.locked():
        doomed = store.read(lambda index: _forms(index, index.get(memory.id) or memory))
        destroy(store, doomed)
    holders = store.read(lambda index: [m.id for m in index.memories(archived=True) if memory.text in m.content])
    if others := [each.id for each in doomed if each.id != memory.id]:
        store.reader.notices.append(Notice("also_erased", f"its other forms were erased too: {', '.join(others)}"))
    if holders:
        store.reader.notices.append(Notice("text_remains", f"other memories hold the same text: {', '.join(holders)}"))


def destroy(store: Store, doomed: Sequence[Memory]) -> None:
    """Remove exactly these memories, and every trace of them. The caller holds the lock."""
    erased = ErasedText(doomed)

    def removals(index: Index) -> list[Change]:
        return [Change(Op.REMOVE, "erased", JudgedBy.USER, tuple(filter(None, map(index.get, erased.ids))))]

    # The repair drops any line of MEMORY.md that is still about the memory.
    _, rewrites = store.revise(removals, repair=True)
    # Once the id is gone, an interrupted erase cannot be run again. So the ledger is scrubbed first, and the commit
    # writes a file that makes the next read wipe the caches.
    store.reader.ledger.scrub(erased.in_json)
    delivery_log.erase(store.home, erased.ids, erased.in_excerpt)
    note_erased(store.reader.ledger, doomed)
    Erasures(store.reader.ledger).note(erased.ids)
    rewrites += [Rewrite(*file) for file in erasures.new_file(map(erasures.Mark.of, doomed)).items()]
    store.write([*rewrites, *history.scrubbed(store.home, erased), Rewrite(layout.ERASING, b"")])


def _forms(index: Index, memory: Memory) -> list[Memory]:
    """`memory`, all that was merged into it, and each relative that says nothing else."""
    family = {memory.id: memory}
    sources: dict[str, list[Memory]] = defaultdict(list)
    for merged in Selection(projects=None, statuses=[Status.MERGED]).memories(index):
        sources[merged.replaced_by or ""].append(merged)

    def ancestors(heir: Memory) -> Iterator[Memory]:
        waiting = [heir]
        while waiting:
            for source in sources.pop(waiting.pop().id, ()):
                waiting.append(source)
                yield source

    family |= {source.id: source for source in ancestors(memory)}
    seen, last = {memory.id}, memory
    while last.status is Status.MERGED and (last := index.get(last.replaced_by or "") or last).id not in seen:
        seen.add(last.id)
        rewritten = last.derived and all(source.id in family for source in sources.get(last.id, ()))
        relatives = [last, *ancestors(last)]
        family |= {each.id: each for each in relatives if _says_no_more(each, memory)}
        if rewritten:
            family[last.id] = last
    return list(family.values())


def _says_no_more(memory: Memory, other: Memory) -> bool:
    said = repeat_key(other.content)
    return all(repeat_key(re.sub(r"^\s*- ", "", line)) in said for line in memory.text.split("\n"))
