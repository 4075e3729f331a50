"""What the index works out when it is written must equal what would be worked out when it is read."""

import random
from contextlib import closing
from datetime import date, timedelta

from exomemory.memory import Kind, Memory
from exomemory.store.entries.entries import Entry
from exomemory.store.index import briefing, fulltext, indexer
from exomemory.store.index.database import Index

TODAY = date(2026, 6, 1)
WORDS = "kiln kilns glaze 窯の温度 サーバー parseUserId v1.2.3 C++ straße 🙂 the".split()  # noqa: SIM905


def test_counts_of_terms_stay_true_as_memories_come_and_go(tmp_path):
    rng, held = random.Random(0), set()
    with closing(Index(tmp_path, on_disk=False).db) as db:
        for _ in range(40):
            chosen = set(rng.sample(range(1, 30), rng.choice((1, 2, 15))))
            texts = {rowid: " ".join(rng.choices(WORDS, k=3)) for rowid in sorted(chosen - held)}
            fulltext.remove(db, chosen & held)
            fulltext.add(db, [(rowid, Memory("m", Kind.KNOWLEDGE, "", text)) for rowid, text in texts.items()])
            held ^= chosen
            assert set(db.execute("SELECT * FROM search_counts")) == set(db.execute("SELECT * FROM search_recount"))


def test_a_faded_episode_takes_its_place_among_the_less_important(tmp_path):
    def memory(name, kind, importance, days_ago):
        return Memory(name, kind, "", name, importance, date=TODAY - timedelta(days_ago))

    in_order = [
        memory("preference", Kind.PREFERENCE, 1, 500),
        memory("fresh episode", Kind.EPISODE, 8, 0),
        memory("fact", Kind.KNOWLEDGE, 6, 3),
        memory("episode of two months", Kind.EPISODE, 9, 60),
        memory("older fact", Kind.KNOWLEDGE, 6, 90),
        memory("episode of a year", Kind.EPISODE, 10, 365),
        memory("slight fact", Kind.KNOWLEDGE, 4, 0),
        memory("slight episode", Kind.EPISODE, 6, 365),
    ]
    index = Index(tmp_path, on_disk=False)
    with closing(index.db):
        indexer.put(index, [(None, indexer.Parsed("a.md", Entry(m.id, 0, False, None), "", m, 0)) for m in in_order])
        assert list(briefing.by_value(index, None, TODAY)) == in_order
