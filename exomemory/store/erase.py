"""Destroying a memory: in its file, in MEMORY.md, in the history, the ledger and every cache."""

import shutil

from exomemory.changes import Change, Op
from exomemory.errors import Notice
from exomemory.memory import JudgedBy, Memory
from exomemory.store import history, layout
from exomemory.store.index import Index
from exomemory.store.store import Store

_TELLING_CHARS = 8  # a shorter line, such as a code fence, says nothing about where it came from


def erase(store: Store, memory: Memory) -> None:
    lines = [line.strip() for line in memory.text.split("\n")]
    needles = [memory.id, *(line for line in (*lines, memory.title) if len(line) >= _TELLING_CHARS)]
    with store.locked():
        # The repair drops any line of MEMORY.md that still tells of the memory.
        _, rewrites = store.revise(lambda index: _removals(index, memory), repair=True)
        store.write([*rewrites, *history.scrubbed(store.home, needles)])
        store.reader.ledger.scrub(needles)
        store.reader.with_index(Index.wipe)
        for path in (store.home / layout.CACHE).glob("*"):
            if path.is_dir():
                shutil.rmtree(path)
            elif not path.name.startswith("index.db"):
                path.unlink()
    holders = store.read(lambda index: [m.id for m in index.memories(archived=True) if memory.text in m.text])
    if holders:
        store.reader.notices.append(Notice("text_remains", f"other memories hold the same text: {', '.join(holders)}"))


def _removals(index: Index, memory: Memory) -> list[Change]:
    """The memory, and the archived repeats of it that were merged into it."""
    family = [*index.rows_with("id", [memory.id]), *index.rows_with("replaced_by", [memory.id])]
    doomed = {
        row.memory.id: row.memory
        for row in family
        if not row.shadowed and (row.memory.id == memory.id or row.memory.text.strip(".。") in memory.text)
    }
    return [Change(Op.REMOVE, "erased", JudgedBy.USER, tuple(doomed.values()))]
