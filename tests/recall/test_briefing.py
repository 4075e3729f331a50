from exomemory import Exomemory
from exomemory.store.index.briefing import by_value
from tests.support import TODAY, write_jsonl


def test_pinned_memories_come_first_then_preferences_then_the_most_valuable(tmp_path):
    records = [
        {"text": "old episode", "kind": "episode", "importance": 7, "date": "2026-09-25"},
        {"text": "pinned", "kind": "episode", "importance": 1, "pinned": True},
        {"text": "minor", "kind": "knowledge", "importance": 4},
        {"text": "used", "kind": "knowledge", "importance": 4, "refs": 3},
        {"text": "preference", "kind": "preference", "importance": 1},
        {"text": "new episode", "kind": "episode", "importance": 7},
        {"text": "vital", "kind": "decision", "importance": 10},
        {"text": "forgotten", "kind": "decision", "importance": 10, "status": "forgotten"},
    ]
    with Exomemory() as store:
        store.import_from(write_jsonl(tmp_path / "notes.jsonl", records))
        with store._operation() as work:
            order = work.reader.read(lambda index: [each.text for each in by_value(index, (), TODAY)])
    assert order == ["pinned", "preference", "vital", "new episode", "used", "minor", "old episode"]
