"""How each followed source stood when it was last read, and what the user has yet to be told of them."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from exomemory.store.state.table import Table


class SourceReading(NamedTuple):
    """A file's name is its path in the repository or, outside one, its absolute path."""

    projects: list[str]  # the source's
    roots: list[str]  # the checkouts that it has been read in, the latest first
    signatures: dict[str, str]  # by name
    names: dict[str, str]  # by each path that a memory gives as its source, which may be another checkout's
    after: int  # the last run that may have changed its memories without asking its files
    unread: list[str]  # why files that once gave notes could not be read
    skipped: list[str]  # the same for files that never did
    labels: dict[str, dict[str, str | int]]  # by name, the kind and importance that a topic file sets, and its summary
    digests: Mapping[str, str] = {}  # by name, of each file's bytes
    repeats: Mapping[str, Sequence[str]] = {}  # by name, the memories from elsewhere that stand for some of its notes
    version: int = 0  # of the way in which notes were read
    content: str = ""  # release 0.4.0 needs the field, and a plugin of that release may share the store


class Readings(Table[SourceReading]):
    """By the source's key."""

    name, record = "readings", SourceReading


class SeenPages(NamedTuple):
    pages: Mapping[str, Sequence[Any]]  # each is a `folder.Seen`


class FolderPages(Table[SeenPages]):
    """By the source's key. It is kept apart from the reading, which every command and hook loads."""

    name, record = "followed pages", SeenPages


class Loss(NamedTuple):
    """Memories that were archived because their notes left a source."""

    time: float  # Unix time of the latest
    runs: Mapping[str, Sequence[str]]  # their ids, by the run that archived them


class Losses(Table[Loss]):
    """By the source's key, until a briefing has told of them."""

    name, record = "lost notes", Loss


class FollowOffer(NamedTuple):
    time: float  # Unix time


class FollowOffers(Table[FollowOffer]):
    """By project: a briefing has said that its repository has notes to follow."""

    name, record = "follow offers", FollowOffer
