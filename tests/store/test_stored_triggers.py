"""Triggers and the mute, as they are written in the store, edited by hand, exported and merged."""

import shutil
from dataclasses import replace

import pytest

from exomemory import Exomemory
from exomemory.memory import JudgedBy, Kind, Memory
from exomemory.pipeline.successor import successor
from exomemory.sync.fields import _merged_fields
from exomemory.trigger import Trigger

STASH, SQL = Trigger("git stash"), Trigger(path="*.{sql,ddl}", contains="a; b, `c` | --> 50% ", unless=["x", "y"])
NOTE = {"text": "Never stash here.", "triggers": [STASH.to_json(), SQL.to_json()]}
JUDGED = NOTE | {"id": "judged1", "fixed": [], "judged_by": "claude", "finished": True, "judged_text": "abc"}


def edit(home, old, new):
    file = home / "semantic/frameworks.md"
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


@pytest.mark.parametrize("name", ["out.jsonl", "folder"])
def test_they_survive_the_markdown_and_an_export(m, load, home, tmp_path, name):
    [saved] = load(NOTE | {"muted": True})
    (home / "semantic/frameworks.md").write_text((home / "semantic/frameworks.md").read_text() + "\n")
    m.export(tmp_path / name)
    with Exomemory(tmp_path / "other") as other:
        other.import_from(tmp_path / name)
        for found in (m.show(saved.id), other.show(saved.id)):
            assert (found.triggers, found.muted, "triggers" in found.fixed) == ((STASH, SQL), True, True)


def test_hand_edit_makes_a_judges_triggers_the_users(m, load, home):
    load(JUDGED)
    edit(home, "refs: 0", "refs: 1")
    assert (m.show("judged1").triggers, m.show("judged1").fixed) == ((STASH, SQL), ())
    edit(home, "command git stash", "git clean, path *.{c,h}")
    assert m.show("judged1").triggers == (Trigger("git clean"), Trigger(path="*.{c,h}"), SQL)
    assert m.show("judged1").fixed == ("triggers",)


def test_new_text_drops_a_judges_triggers_and_keeps_the_users(m, load, home):
    own, _ = load(NOTE | {"text": "Do not stash here."}, JUDGED)
    edit(home, "stash here.", "push here.")
    assert (m.show("judged1").triggers, m.show("judged1").finished) == ((), False)
    assert m.show(own.id).triggers == (STASH, SQL)


def test_bad_typed_trigger_is_reported_and_kept_and_spoils_no_other(m, load, home):
    [saved] = load(NOTE)
    edit(home, "command git stash", "command *")
    assert m.show(saved.id).triggers == (SQL,)
    assert "matches nearly every command" in str(m._work.reader.read(lambda index: index.problems()))
    m.pin(saved.id)
    assert "unreadable trigger: command *" in (home / "semantic/frameworks.md").read_text()


def test_another_tools_triggers_field_does_not_spoil_an_import(load):
    assert load({"text": "Deploys are on Tuesday.", "triggers": ["deploy"], "finished": "2026-01-01"})[0].triggers == ()


def test_secret_in_a_trigger_is_masked(load, home):
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    load({"text": "Mind the token.", "triggers": [{"command": "curl", "contains": token}]})
    assert token not in (home / "semantic/frameworks.md").read_text()


def test_successor_has_the_triggers_of_its_unmuted_sources():
    first = Memory("a", Kind.KNOWLEDGE, "One", "One.", triggers=(STASH,), fixed=("triggers",))
    second = Memory("b", Kind.KNOWLEDGE, "Two", "Two.", triggers=(SQL,), muted=True)
    merged = successor([first, second], "One and two.", JudgedBy.CLAUDE, ())
    assert (merged.triggers, merged.fixed, merged.muted) == ((STASH,), ("triggers",), False)
    assert successor([second, replace(second, id="c", muted=False)], "Two.", JudgedBy.RULES, ()).muted


def test_sync_keeps_what_each_person_added_and_prefers_it_to_a_judges():
    old = Memory("a", Kind.KNOWLEDGE, "One", "One.")
    mine = replace(old, triggers=(STASH,), fixed=("triggers",))
    assert set(_merged_fields(old, mine, replace(mine, triggers=(SQL,))).triggers) == {STASH, SQL}
    merged = _merged_fields(old, mine, replace(old, triggers=(SQL,), muted=True))
    assert (merged.triggers, merged.muted) == ((STASH,), True)


@pytest.mark.parametrize(
    "typed",
    [": git stash, make deploy", ': "git stash", 「make deploy」', "：git stash、make deploy"],
)
def test_triggers_as_people_type_them_on_a_new_bullet(m, home, typed):
    m.init()
    file = home / "procedural/preferences.md"
    file.write_text(f"{file.read_text()}\n- Ask first <!-- triggers{typed} -->\n- Use tabs\n")
    [found] = [memory for memory in m.list() if memory.triggers]
    for memory in (found, m.show(m.pin(found.id).id)):
        assert (memory.text, memory.triggers) == ("Ask first", (Trigger("git stash"), Trigger("make deploy")))
    assert len(m.list()) == 2


def test_a_japanese_comma_inside_a_trigger_parts_nothing(m, home):
    trigger = Trigger(path="*.md", contains="はい、そうです")
    key = m.remember("敬語は使わない", triggers=[trigger]).memory.id
    shutil.rmtree(home / ".cache")
    with Exomemory(home) as again:
        assert again.show(key).triggers == (trigger,)
