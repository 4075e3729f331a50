"""How each followed source stood when it was last read, and what the user has yet to be told of them."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from exomemory.store.state.ledger import Table

_BY_FILE = ("signatures", "names", "labels", "digests", "repeats")
_AMENDED_FILES = 500  # once more have changed, the reading is written whole again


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
    content: str = ""  # changes whenever the record is written whole, by this release or by 0.4.0


class _Amendment(NamedTuple):
    fields: dict[str, Any]  # of a reading. Those of `_BY_FILE` hold only what differs, with None for what has gone


class _Amendments(Table[_Amendment]):
    name, record = "reading amendments", _Amendment


class Readings(Table[SourceReading]):
    """By the source's key. A large source's reading takes megabytes, so a small change is written beside it."""

    name, record = "readings", SourceReading

    def get(self, key: str) -> SourceReading | None:
        if not (whole := super().get(key)) or not (fields := self._amended(key, whole)):
            return whole
        for field in _BY_FILE:
            values = getattr(whole, field) | fields[field]
            for name in [name for name, value in fields[field].items() if value is None]:
                del values[name]
            fields[field] = values
        return whole._replace(**fields)

    def change(self, key: str, old: SourceReading | None, new: SourceReading) -> SourceReading:
        """Save `new` in the place of `old`, which `get` gave. Returns it as `get` now would."""
        if old and old.version == new.version and len(new.signatures) > _AMENDED_FILES:
            earlier, fields = self._amended(key, old), new._replace(content=old.content)._asdict()
            for field in _BY_FILE:
                before, after = getattr(old, field), getattr(new, field)
                differing = {name: value for name, value in after.items() if before.get(name) != value}
                fields[field] = earlier.get(field, {}) | differing | dict.fromkeys(before.keys() - after.keys())
            if all(len(fields[field]) <= _AMENDED_FILES for field in _BY_FILE):
                _Amendments(self._ledger).put({key: _Amendment(fields)})
                return new._replace(content=old.content)
        new = new._replace(content=os.urandom(8).hex())
        self.put({key: new})
        return new

    def delete(self, keys: Iterable[str]) -> None:
        super().delete(keys := list(keys))
        _Amendments(self._ledger).delete(keys)

    def _amended(self, key: str, whole: SourceReading) -> dict[str, Any]:
        amendment = _Amendments(self._ledger).get(key)
        return amendment.fields if amendment and amendment.fields["content"] == whole.content else {}


class SeenPages(NamedTuple):
    pages: Mapping[str, Sequence[Any]]  # each is a `folder.SeenPage`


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
