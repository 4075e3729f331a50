"""The index's memories in the order in which a briefing takes them."""

from collections.abc import Iterator, Sequence
from datetime import date

from exomemory.memory import Memory
from exomemory.store.index.database import Index, visible

_CANDIDATES = 600  # as many lines as can fit, and the 200 that auto memory may load by itself
_LOADED = 25  # at a time

# In thirtieths of a point of importance: up to 2 points for use, and 1 for being this project's. An episode loses 1,
# and 1 more for each of 4 months unused. CASE is a fifth faster than min() and max(), and this runs on every row.
_RANK = """30 * importance
    + CASE WHEN pinned THEN 6000 ELSE 0 END
    + CASE WHEN refs < 5 THEN 12 * refs ELSE 60 END
    + CASE WHEN project IS NULL THEN 0 ELSE 30 END
    + CASE kind WHEN 'episode' THEN
        CASE WHEN last_used > {today} THEN -30 WHEN last_used > {faded} THEN last_used - ({today} + 30) ELSE -150 END
      WHEN 'preference' THEN 3000 ELSE 0 END"""
_FADING_DAYS = 120


def _where(projects: Sequence[str] | None, standing_only: bool) -> tuple[str, tuple[str, ...]]:
    scope, values = visible(projects)
    return f"status = 'active' AND {scope}" + " AND (pinned OR kind = 'preference')" * standing_only, values


def by_value(
    index: Index, projects: Sequence[str] | None, today: date, *, standing_only: bool = False
) -> Iterator[Memory]:
    """Pinned memories, then preferences, then the most valuable. They are loaded only as they are reached."""
    where, values = _where(projects, standing_only)
    rank = _RANK.format(today=today.toordinal(), faded=today.toordinal() - _FADING_DAYS)
    # Read newest first: most rows then lose to those already held and are never sorted, which halves the time.
    rows = f"SELECT rowid AS place, {rank} AS rank, last_used FROM entries WHERE {where} ORDER BY rowid DESC LIMIT -1"
    query = f"SELECT place FROM ({rows}) ORDER BY rank DESC, last_used DESC, place DESC LIMIT {_CANDIDATES}"
    places = [place for (place,) in index.db.execute(query, values)]
    for start in range(0, len(places), _LOADED):
        wanted = places[start : start + _LOADED]
        loaded = {row.rowid: row.memory for row in index.rows_with("rowid", wanted)}
        yield from (loaded[place] for place in wanted)


def count(index: Index, projects: Sequence[str] | None, *, standing_only: bool = False) -> int:
    where, values = _where(projects, standing_only)
    return int(index.db.execute(f"SELECT count(*) FROM entries WHERE {where}", values).fetchone()[0])


def project_ids(index: Index) -> list[str]:
    """Every project that has a memory."""
    return [project for (project,) in index.db.execute("SELECT DISTINCT project FROM entries WHERE project NOT NULL")]
