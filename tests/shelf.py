from dataclasses import replace

from exomemory.changes import Change, Op
from exomemory.memory import JudgedBy, Status
from exomemory.recall.search import search
from exomemory.store.index.selection import Selection
from exomemory.store.store import Store
from tests.support import TODAY, memory


class Shelf:
    """A store to put memories in and search."""

    def __init__(self, reader):
        self.store, self.read = Store(reader), reader.read

    def add(self, *notes):
        """Save memories, or texts as knowledge, in order."""
        start = self.read(lambda index: index.last_seq()) + 1
        made = [memory(note) if isinstance(note, str) else note for note in notes]
        made = [replace(each, seq=seq) for seq, each in enumerate(made, start)]
        self.store.commit("import", [Change(Op.ADD, "", JudgedBy.USER, (), (each,)) for each in made])
        return made

    def hits(self, query, *, projects=(), archived=False, kind=None, today=TODAY, **options):
        selection = Selection(projects, list(Status) if archived else [Status.ACTIVE, Status.EXPIRED], kind)
        return self.read(lambda index: search(index, query, selection, today=today, **options))

    def texts(self, query, **options):
        return [hit.memory.text for hit in self.hits(query, **options)]
