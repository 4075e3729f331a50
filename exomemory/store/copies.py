"""Which memories the entries that share an id stand for. Copy and paste leaves such entries, and so does git."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from itertools import pairwise

from exomemory.memory import JudgedBy, Kind, Status, new_id
from exomemory.store.index import Row

Statement = tuple[str, str]  # what sets an entry apart besides its words, and its words


def settle(rows: Sequence[Row], restored: Mapping[int, int]) -> Iterator[tuple[Row, str, bool]]:
    """Each row with its id, and whether another copy shadows it.

    Entries that say the same are one memory: the copy that tells the latest story stands, and shadows the others.
    An entry that says something else gets an id of its own.
    """
    says = _statements(rows)
    fullest: dict[Statement, Statement] = {}
    for short, long in reversed(list(pairwise(sorted(set(says.values()))))):
        if short[0] == long[0] and long[1].startswith(short[1]):  # a merge can leave just an entry's first lines
            fullest[short] = fullest.get(long, long)
    ids: dict[Statement, str] = {}
    for row in sorted(rows, key=lambda row: (says[row.rowid] in fullest, _precedence(row, restored))):
        said = fullest.get(says[row.rowid], says[row.rowid])
        shadowed = said in ids
        yield row, ids.setdefault(said, new_id(row.key, *said) if ids else row.key), shadowed


def _statements(rows: Sequence[Row]) -> dict[int, Statement]:
    events = all(row.memory.kind is Kind.EPISODE for row in rows)
    # An undated entry with no id, whose twin has left for the archive, may have been typed again on purpose.
    retyped = not any(row.memory.active for row in rows if not row.bare)
    says = {}
    for row in rows:
        memory = row.memory
        apart = "typed" if row.bare and retyped and not memory.date else str(events and memory.date)
        says[row.rowid] = apart, "".join(f"{line}\n" for line in memory.content.split("\n") if line.strip())
    return says


def _precedence(row: Row, restored: Mapping[int, int]) -> tuple[object, ...]:
    memory = row.memory
    retired = memory.status not in (Status.ACTIVE, Status.EXPIRED)
    used = (memory.last_ref or date.min).toordinal()
    story = -restored.get(row.rowid, 0), not retired, not memory.pinned, -used, memory.active, -memory.refs
    return row.bare, *story, memory.judged_by is JudgedBy.RULES, row.file, row.nth
