"""Destroying a memory: in its file, in MEMORY.md, in the history, the ledger and every cache."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from exomemory.changes import Change, Op
from exomemory.errors import Notice
from exomemory.memory import JudgedBy, Memory, Status
from exomemory.store import delivery_log, erasures, layout
from exomemory.store.commit import history
from exomemory.store.commit.erased_text import ErasedText
from exomemory.store.entries.draft import Rewrite
from exomemory.store.index.database import Index
from exomemory.store.index.selection import Selection
from exomemory.store.store import Store
from exomemory.text.normalise import repeat_key


def erase(store: Store, memory: Memory) -> None:
    """Destroy `memory` and its other forms. Memories that only share its words stay, and the user is told."""
    with store.locked():
        doomed = store.read(lambda index: _forms(index, index.get(memory.id) or memory))
        destroy(store, doomed, ErasedText(doomed), erasures.new_file(map(erasures.Mark.of, doomed)))
    if others := [each.id for each in doomed if each.id != memory.id]:
        store.reader.notices.append(Notice("also_erased", f"its other forms were erased too: {', '.join(others)}"))
    tell_holders(store, [memory])


def tell_holders(store: Store, erased: Sequence[Memory]) -> None:
    found = store.read(lambda index: index.memories(archived=True))
    if holders := [each.id for each in found if any(memory.text in each.content for memory in erased)]:
        store.reader.notices.append(Notice("text_remains", f"other memories hold the same text: {', '.join(holders)}"))


def destroy(store: Store, doomed: Sequence[Memory], erased: ErasedText, records: Mapping[str, bytes]) -> None:
    """Remove the `doomed` memories and every trace of `erased`, and write its `records`. The caller holds the lock."""

    def removals(index: Index) -> list[Change]:
        return [
            Change(Op.REMOVE, "erased", JudgedBy.USER, tuple(filter(None, (index.get(each.id) for each in doomed))))
        ]

    # The repair drops any line of MEMORY.md that is still about the memory.
    _, rewrites = store.revise(removals, repair=True)
    # Once the id is gone, an interrupted erase cannot be run again. So the ledger is scrubbed first, and the commit
    # writes a file that makes the next read wipe the caches.
    store.reader.ledger.scrub(erased.in_json)
    delivery_log.erase(store.home, erased.ids, erased.in_excerpt)
    rewrites += [store.replacement(name, data) for name, data in records.items()]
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
