"""Memories by the file that they were imported from."""

import json
from collections.abc import Iterable

from exomemory.memory import Memory
from exomemory.store.index.database import Index

_SOURCE = "json_extract(record, '$.source')"


def source_files(index: Index) -> set[str]:
    return {source for (source,) in index.db.execute(f"SELECT DISTINCT {_SOURCE} FROM records") if source}


def from_files(index: Index, sources: Iterable[str]) -> list[Memory]:
    """In the order of saving, archive included."""
    where = f"NOT shadowed AND {_SOURCE} IN (SELECT value FROM json_each(?))"
    return [row.memory for row in index.rows(where, [json.dumps(list(sources))])]
