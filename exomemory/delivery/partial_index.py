"""A stand-in for an index that is not built yet, made from as much of the Markdown as a hook has time to read."""

import codecs
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TypeVar

from exomemory.delivery.hook_context import HookContext
from exomemory.memory import Kind
from exomemory.store import layout
from exomemory.store.index.database import Index
from exomemory.text.decoding import decode

_BYTES = 120_000  # for all the files together: some ten briefings' worth
_CHUNK = 2**20

T = TypeVar("T")


def from_best_index(hook: HookContext, query: Callable[[Index], T]) -> tuple[T, int]:
    """`query` on the store's index, or on a stand-in if that is far behind; and about how many entries it lacked."""
    answers = hook.reader.read(lambda index: [query(index)] if not hook.reader.stale or _covers(index, hook) else [])
    if hook.reader.stale:
        hook.in_background("index")
    if answers:
        return answers[0], 0
    with _partial_index(hook.home) as (index, unread):
        return query(index), unread


def _covers(index: Index, hook: HookContext) -> bool:
    """Whether a stale index is near enough: it has seen most of every file that holds active memories."""
    known = {name: int(signature.partition(":")[0]) for name, signature in index.signatures().items()}
    return all(
        known.get(name, 0) * 2 >= stat.st_size
        for name, stat in layout.scan(hook.home).items()
        if name != layout.CONTENTS and not layout.is_archive(name)
    )


@contextmanager
def _partial_index(home: Path) -> Iterator[tuple[Index, int]]:
    """An index of the end of each file, where the latest entries are, and about how many entries it lacks."""
    from exomemory.store.index import indexer  # the parser, which a hook seldom needs

    sizes = {name: stat.st_size for name, stat in layout.scan(home).items()}
    names = sorted(
        (name for name in sizes if name != layout.CONTENTS and not layout.is_archive(name)), key=sizes.__getitem__
    )
    files, unread, left = {}, 0, _BYTES
    for position, name in enumerate(names):  # what a small file does not use goes to the larger ones
        share = left // (len(names) - position)
        mark = b"\n- " if layout.kind_of(name) is Kind.PREFERENCE else b"\n## "
        files[name], skipped = _tail(home / name, sizes[name] - share, mark)
        unread += skipped
        left -= min(share, sizes[name])
    index = Index(home, on_disk=False)
    with closing(index.db):
        with index.transaction():
            indexer.index_files(index, files, bytes)
        yield index, unread


def _tail(path: Path, start: int, mark: bytes) -> tuple[bytes, int]:
    """The entries that begin after byte `start`, each at a `mark`, and how many begin before it."""
    with path.open("rb") as file:
        if start <= 0:
            return file.read(), 0
        if file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):  # marks cannot be found in its bytes
            data = decode(path.read_bytes()).text.encode("utf-8", "replace")
            cut = data.find(mark, max(len(data) - (file.tell() + path.stat().st_size - start), 0))
            cut = len(data) if cut < 0 else cut
            return data[cut:], (b"\n" + data[:cut]).count(mark)
        file.seek(0)
        skipped, seam = 0, b"\n"
        while chunk := file.read(min(_CHUNK, start - file.tell())):
            skipped += (seam + chunk).count(mark)
            seam = (seam + chunk)[1 - len(mark) :]
        _, found, rest = (seam + file.read()).partition(mark)
    return found + rest, skipped if found else max(skipped, 1)
