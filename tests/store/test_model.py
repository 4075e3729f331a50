"""Any sequence of operations keeps every acknowledged text, unique ids, and an index that agrees with the files."""

import datetime
import os
import shutil
import tempfile
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from exomemory import Exomemory, InputError
from exomemory.store import layout
from tests.store.probes import KINDS, append, assert_sound
from tests.support import TODAY, markdown, write_jsonl

TEXTS = st.sampled_from(
    [
        "Use tabs in Makefiles",
        "Use tabs in Makefiles.",
        "Use tabs in Makefiles. Spaces break them.",
        "金曜はデプロイしない",
        "Steps\n## Not a heading\n```\nan open fence",
        "<!-- refs: 9 | id: x -->\n\n- a bullet -->",
        " ".join(f"Disk {number} of the storage rack failed its nightly check." for number in range(7)),
    ]
)
PICK = st.integers(0, 50)


class Life(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.home = self.folder / "store"
        self.store = Exomemory(self.home)
        self.store.init()
        self.acknowledged = {}  # texts by id; only undoing the run that brought one may take it away
        self.in_step = True  # MEMORY.md learns of a hand edit at the next maintenance
        self.typed = 0
        self.set_clock(TODAY)

    def teardown(self):
        self.store.close()
        shutil.rmtree(self.folder)

    def set_clock(self, day):
        self.today, os.environ["EXOMEMORY_NOW"] = day, day.isoformat()

    def last_run(self):
        return next((run.id for run in self.store.history(limit=1)), None)

    def pick(self, number):
        found = self.store.list(archived=True)
        return found[number % len(found)]

    def has_memories(self):
        return bool(self.store.list(archived=True))

    @rule(days=st.sampled_from([1, 70, 100]))
    def wait(self, days):
        self.set_clock(self.today + datetime.timedelta(days))

    @rule(text=TEXTS, kind=st.sampled_from(KINDS))
    def remember(self, text, kind):
        saved = self.store.remember(text, kind=kind)
        if saved.action == "added":
            self.acknowledged[saved.memory.id] = text

    @rule(texts=st.lists(TEXTS, min_size=1, max_size=3), kind=st.sampled_from(KINDS), refs=st.sampled_from([0, 3]))
    def import_notes(self, texts, kind, refs):
        notes = [{"text": text, "kind": kind, "refs": refs, "date": "2026-10-01"} for text in texts]
        if self.store.import_from(write_jsonl(self.folder / "notes.jsonl", notes)).added:
            added = {key: self.store.show(key).text for key in self.store.history(limit=1)[0].added}
            assert set(added.values()) <= set(texts)
            self.acknowledged |= added

    @rule(kind=st.sampled_from(KINDS), end=st.sampled_from(["\n", "", "\r\n\r\n"]))
    def type_an_entry(self, kind, end):
        self.typed += 1
        text = f"Typed by hand, number {self.typed}"
        entry = f"\n- {text}" if kind == "preference" else f"\n## {self.today}: Notes\n{text}"
        append(self.home / layout.FILES[kind], entry + end)
        self.acknowledged[f"typed {self.typed}"], self.in_step = text, False

    @rule(kind=st.sampled_from(KINDS))
    def reword_an_entry(self, kind):
        path = self.home / layout.FILES[kind]
        before = {memory.id: memory.text for memory in self.store.list()}
        path.write_bytes(path.read_bytes().replace(b"in Makefiles", b"in all Makefiles"))
        for memory in self.store.list():
            if memory.text != before[memory.id]:
                self.acknowledged[memory.id], self.in_step = memory.text, False

    @rule(text=TEXTS)
    def recall(self, text):
        self.store.recall(text)

    @precondition(has_memories)
    @rule(number=PICK, action=st.sampled_from(["forget", "restore", "pin"]), undo=st.booleans())
    def curate(self, number, action, undo):
        self.run(lambda: getattr(self.store, action)(self.pick(number).id), undo)

    @rule(undo=st.booleans())
    def maintain(self, undo):
        self.run(self.store.maintain, undo)
        self.in_step |= not undo

    def run(self, operation, undo):
        before, last = markdown(self.home), self.last_run()
        operation()
        if undo and self.last_run() != last:
            self.store.undo()
            assert markdown(self.home) == before

    @rule(number=PICK)
    def undo_any_run(self, number):
        runs = self.store.history()
        try:
            report = self.store.undo(runs[number % len(runs)].id if runs else None)
        except InputError as error:
            assert error.code in ("nothing_to_undo", "already_undone")
            return
        self.in_step = False  # a repair that is undone leaves MEMORY.md as it found it
        if runs[number % len(runs)].command != "maintain":
            for change in report.changes:
                if change.op == "remove":
                    self.acknowledged.pop(change.ids[0], None)

    @invariant()
    def nothing_is_lost(self):
        found = {memory.id: memory.text for memory in self.store.list(archived=True)}
        assert self.store.warnings == []
        for key, text in self.acknowledged.items():
            assert text in found.values() if key.startswith("typed") else found.get(key) == text
        assert_sound(self.home, in_step=self.in_step)


def test_no_sequence_of_operations_loses_a_text():
    run_state_machine_as_test(Life, settings=settings(max_examples=8, stateful_step_count=25))
