"""The journal, and the search index against one that is freshly made from the Markdown."""

from collections.abc import Iterator

from exomemory.doctor.symptom import FIX, Symptom
from exomemory.errors import ExomemoryError
from exomemory.store import layout
from exomemory.store.index import integrity
from exomemory.store.index.database import Index
from exomemory.store.reader import Reader
from exomemory.workspace import Workspace


def journal(work: Workspace) -> Iterator[Symptom]:
    try:
        work.reader.finish_commit()
    except ExomemoryError as error:
        if error.code != "damaged_journal":
            raise
        message = "the journal of an interrupted run is damaged, and the store cannot be opened until it is gone"
        cure = "copy the store somewhere safe, delete this file, and run `exomemory doctor` again"
        yield Symptom("damaged_journal", message, cure, work.home / layout.JOURNAL)


def index(work: Workspace, fresh: Reader) -> Iterator[Symptom]:
    def rebuild() -> None:
        work.reader.discard_index()
        work.reader.with_index(lambda index: None)

    expected = fresh.read(integrity.content)
    if fault := work.reader.with_index(lambda kept: _fault(kept, expected)):
        yield Symptom("index", f"the search index {fault}", FIX, work.home / layout.CACHE / "index.db", mend=rebuild)


def _fault(index: Index, expected: integrity.Content) -> str:
    if integrity.is_damaged(index):
        return "is damaged"
    with index.transaction("DEFERRED"):
        signatures, rows = integrity.content(index)
    # If the files changed between the two readings, a difference proves nothing.
    return "disagrees with the Markdown" if signatures == expected.signatures and rows != expected.rows else ""
