"""Which memories the entries that share an id stand for. Copy and paste leaves such entries, and so does git."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import date

from exomemory.memory import JudgedBy, Kind, Memory, Status, new_id
from exomemory.store.index.database import Row

_FULLEST = 4  # how many versions of an entry are searched for the lines of another


def settle(
    rows: Iterable[Row], restored: Mapping[int, int], written_with: Callable[[str], list[Row]] = lambda key: []
) -> list[tuple[Row, str, bool]]:
    """Each row with its id, and whether another copy shadows it. No id is left on two rows that are not shadowed.

    The id made for an entry may be written in another already, by an earlier commit. `written_with` finds those that
    are not among `rows`, and they are settled together in turn.
    """
    claims: dict[str, list[Row]] = defaultdict(list)
    for row in rows:
        claims[row.key].append(row)
    settled = {}
    waiting = deque(sorted(claims))
    while waiting:
        key = waiting.popleft()
        rivals, claims[key] = claims[key], []
        made: dict[str, None] = {}
        for row, own, shadowed in _assign_ids(key, rivals, restored) if rivals[1:] else [(rivals[0], key, False)]:
            if own not in claims:
                claims[own] = written_with(own)
            claims[own].append(row)
            settled[row.rowid] = row, own, shadowed
            made[own] = None
        waiting.extend(own for own in made if own != key)
    return list(settled.values())


def _assign_ids(key: str, rows: Sequence[Row], restored: Mapping[int, int]) -> Iterator[tuple[Row, str, bool]]:
    """The ids for the rows that claim `key`.

    Entries that say the same are one memory: the copy that was changed or used last counts, and shadows the others.
    An entry that says something else gets an id of its own.
    """
    rows = sorted(rows, key=lambda row: (row.key != key, *_precedence(row, restored)))
    # Only events differ by their dates. A followed note has its file's, which is another on each machine.
    events = all(row.memory.kind is Kind.EPISODE and not row.memory.followed for row in rows)
    archived = not any(row.memory.active for row in rows if not row.bare)
    # An undated entry with no id, whose twin has left for the archive, may have been typed again on purpose.
    retyped = {row.rowid for row in rows if row.bare and archived and not row.memory.date}
    says = {row.rowid: (row.memory.content, events and row.memory.date, row.rowid in retyped) for row in rows}
    whole_of = _remnants([row for row in rows if row.rowid not in retyped], events)
    remnants = {rowid for rowid, whole in whole_of.items() if says[rowid] != says[whole]}
    ids: dict[object, str] = {}
    for row in sorted(rows, key=lambda row: row.rowid in remnants):
        said = says[whole_of.get(row.rowid, row.rowid)]
        shadowed = said in ids
        yield row, ids.setdefault(said, new_id(key, *said) if ids else key), shadowed


def _precedence(row: Row, restored: Mapping[int, int]) -> tuple[object, ...]:
    memory = row.memory
    retired = memory.status not in (Status.ACTIVE, Status.EXPIRED)
    used = (memory.last_ref or date.min).toordinal()
    recency = -restored.get(row.rowid, 0), not retired, not memory.pinned, -used, memory.active, -memory.refs
    return row.bare, *recency, memory.judged_by is JudgedBy.RULES, row.file, row.nth


def _remnants(rows: Sequence[Row], events: bool) -> dict[int, int]:
    """A merge can leave just some lines of an entry. Maps each row that adds nothing to the fuller one."""
    wholes: list[tuple[Row, set[str]]] = []
    found = {}
    for row in sorted(rows, key=lambda row: (-len(row.memory.content), row.memory.date is None)):
        for whole, lines in wholes:
            if (not events or row.memory.date in (whole.memory.date, None)) and _is_in(row.memory, whole.memory, lines):
                found[row.rowid] = whole.rowid
                break
        else:
            if len(wholes) < _FULLEST:
                wholes.append((row, {"", *row.memory.content.split("\n")}))
    return found


def _is_in(part: Memory, whole: Memory, lines: set[str]) -> bool:
    only_its_heading = part.text == part.title == whole.title and not whole.active
    return only_its_heading or lines.issuperset(part.content.split("\n"))
