"""Whatever git's union merge leaves in the files, ids are unique and no write drops a text."""

import itertools
import random

import pytest

from benchmarks.machine import Machine
from tests.store.entries.test_two_machines import Machines
from tests.store.probes import PREFERENCES, assert_sound, edit, memories, texts
from tests.support import git


def pull_both_ways(homes):
    for home in homes:
        git(home, "add", "-A")
        git(home, "commit", "--allow-empty", "-m", "Work")
    for home, other in (homes, homes[::-1]):
        git(home, "pull", "--no-rebase", "--no-edit", other, "main")


def lines(home):
    return {line for text in texts(home) for line in text.split("\n")}


def test_wording_whose_made_id_is_written_in_another_entry_gets_its_own(store, home):
    saved = store.remember("Indent with tabs", kind="preference").memory
    entry = (home / PREFERENCES).read_text().splitlines()[-1]
    copy = entry.replace("with tabs", "with spaces")
    edit(home / PREFERENCES, entry, f"{entry}\n{copy}")
    (made,) = {memory.id for memory in store.list()} - {saved.id}
    store.edit(made, "Indent with 2 spaces")
    edit(home / PREFERENCES, entry, f"{entry}\n{copy}")
    assert_sound(home, in_step=False)
    store.forget(made)
    assert texts(home) == ["Indent with 2 spaces", "Indent with spaces", "Indent with tabs"]


def test_last_preference_edited_on_one_while_the_other_adds_round_after_round(tmp_path):
    pair = Machines(tmp_path)
    pair.a.remember("Rule 0", kind="preference")
    pair.share()
    for number in range(1, 4):
        last = (pair.a.home / PREFERENCES).read_text().splitlines()[-1]
        text = last[2:].partition(" <!--")[0]
        pair.a.edit(next(memory.id for memory in pair.a.list() if memory.text == text), f"Edit {number}")
        pair.b.remember(f"Rule {number}", kind="preference")
        pull_both_ways(pair.homes)
        assert_sound(pair.a.home, in_step=False)
    before = texts(pair.a.home)
    for memory in pair.a.list():
        pair.a.forget(memory.id)
        assert texts(pair.a.home) == before


@pytest.mark.parametrize("seed", range(2))
def test_random_work_and_pulls_leave_unique_ids_and_writes_that_drop_nothing(tmp_path, seed):
    pair, chance, serials = Machines(tmp_path), random.Random(seed), itertools.count(100)
    pair.share()
    machines = [Machine(home, chance, serials) for home in pair.homes]
    for _ in range(4):
        for machine in machines * 4:
            machine.work()
        pull_both_ways(pair.homes)
        machine = chance.choice(machines)
        assert_sound(machine.home, in_step=False)
        before = lines(machine.home)
        for memory in chance.sample(found := memories(machine.home), min(len(found), 3)):
            machine.forget_or_restore(memory)
            assert lines(machine.home) >= before
        assert_sound(machine.home, in_step=False)
