"""The index's shortcuts give the same answers as its memories."""

from contextlib import closing

import pytest

from exomemory.store.entries.entries import Entry
from exomemory.store.index import indexer
from exomemory.store.index.database import Index
from tests.support import memory


@pytest.mark.parametrize(
    ("title", "fixed", "content"),
    [
        ("Go", ("title",), "Go\nGood names are short"),
        ("Good names", ("title",), "Good names are short"),
        ("Style", ("title",), "Style\nGood names are short"),
        ("Style", (), "Good names are short"),
    ],
)
def test_contents_hold_each_title_that_the_memory_counts(tmp_path, title, fixed, content):
    saved = memory("Good names are short", title=title, fixed=fixed)
    index = Index(tmp_path, on_disk=False)
    with closing(index.db):
        indexer.put(index, [(None, indexer.Parsed("a.md", Entry(saved.id, 0, False, None), "", saved, 0))])
        assert list(index.contents().values()) == [saved.content] == [content]
