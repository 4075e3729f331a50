"""How each followed source stood when it was last read."""

from typing import NamedTuple

from exomemory.store.state.table import Table


class SourceReading(NamedTuple):
    """A file's name is its path in the repository or, outside one, its absolute path."""

    projects: list[str]  # the source's
    roots: list[str]  # the checkouts that it has been read in, the latest first
    signatures: dict[str, str]  # by name
    content: str  # a digest of those files
    names: dict[str, str]  # by each path that a memory gives as its source, which may be another checkout's
    after: int  # the last run that may have changed its memories without asking its files
    unread: list[str]  # why files that once gave notes could not be read
    skipped: list[str]  # the same for files that never did
    labels: dict[str, dict[str, str | int]]  # by name, the kind and importance that a topic file sets


class Readings(Table[SourceReading]):
    """By the source's key."""

    name, record = "readings", SourceReading


class Erased(NamedTuple):
    digests: list[str]  # of the notes that the user erased from the store, and that the files still hold


class ErasedNotes(Table[Erased]):
    """By the source's key. This is not part of its reading, since an erase deletes a reading that names the memory."""

    name, record = "erased notes", Erased
