"""The index's memories in the order in which a briefing takes them."""

from collections.abc import Iterator, Sequence
from datetime import date
from heapq import heappop, heappush
from itertools import count as counter
from itertools import islice

from exomemory.memory import Memory
from exomemory.store.index.database import WORTH, Index, visible

_CANDIDATES = 600  # as many lines as can fit, and the 200 that auto memory may load by itself
_LOADED = 25  # at a time

# An episode of lower importance than this is a chore, such as "Fixed lint errors", and has no place in a briefing. The
# rules give this very score to most episodes that are short, so the latest few of those do have one.
_MINOR, _MOST_MINOR = 4, 3
_FADING_DAYS = 120  # an episode loses one unit of WORTH for each day unused, up to this many


def _where(projects: Sequence[str] | None, standing_only: bool) -> tuple[str, tuple[str, ...]]:
    scope, values = visible(projects)
    return f"status = 'active' AND {scope}" + " AND (pinned OR kind = 'preference')" * standing_only, values


def by_value(
    index: Index, projects: Sequence[str] | None, today: date, *, standing_only: bool = False
) -> Iterator[Memory]:
    """Pinned memories, then preferences, then the most valuable. They are loaded only as they are reached."""
    places = islice(_places(index, projects, today.toordinal(), standing_only), _CANDIDATES)
    while wanted := list(islice(places, _LOADED)):
        loaded = {row.rowid: row.memory for row in index.rows_with("rowid", wanted, order="rowid")}
        yield from (loaded[place] for place in wanted)


def _places(index: Index, projects: Sequence[str] | None, today: int, standing_only: bool) -> Iterator[int]:
    """Rowids, the most valuable first, and of equals the last used and the newest.

    Rows come in the order that they would have if nothing faded. One that has faded waits until its turn has come.
    """
    where, values = _where(projects, standing_only)
    query = f"""SELECT {WORTH}, ifnull(last_used, 0), rowid, kind = 'episode', importance, pinned
                FROM entries WHERE {where}
                ORDER BY {WORTH} DESC, last_used DESC, rowid DESC"""
    minor = counter()
    waiting: list[tuple[int, int, int]] = []  # negated, since a heap gives its least first
    for worth, used, rowid, is_episode, importance, pinned in index.db.execute(query, values):
        if is_episode and not pinned and importance <= _MINOR and (importance < _MINOR or next(minor) >= _MOST_MINOR):
            continue
        faded = min(max(today - used, 0), _FADING_DAYS) if is_episode else 0
        heappush(waiting, (faded - worth, -used, -rowid))
        while waiting and waiting[0] <= (-worth, -used, -rowid):
            yield -heappop(waiting)[2]
    yield from (-rowid for _, _, rowid in sorted(waiting))


def count(index: Index, projects: Sequence[str] | None, *, standing_only: bool = False) -> int:
    where, values = _where(projects, standing_only)
    return int(index.db.execute(f"SELECT count(*) FROM entries WHERE {where}", values).fetchone()[0])
