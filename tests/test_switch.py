import json
import os
import shutil
from datetime import datetime

import pytest

from exomemory import Exomemory, ExomemoryError, switch
from exomemory.store import switches
from exomemory.workspace import Workspace
from tests.delivery.driving import event, fire, listed, save, start
from tests.support import git, markdown, repository, run, write_jsonl

FACT = "The thumbnailer ignores EXIF rotation"


@pytest.fixture
def site(tmp_path):
    folder = repository(tmp_path / "site")
    save(FACT, folder, pin=True)
    return folder


def turn(folder, *, on):
    with Workspace(cwd=folder).once() as work:
        return switch.switch(work, on=on)


def is_off(folder, home=None):
    with Workspace(home, folder).once() as work:
        return switch.is_off(work)


def test_no_hook_speaks_in_a_project_that_is_off_and_others_are_untouched(site, tmp_path, home):
    save("Never amend a pushed commit", kind="preference")
    before = markdown(home)
    assert turn(site, on=False).changed
    fields = {"cwd": str(site), "prompt": FACT, "tool_input": {"command": "thumbnailer"}, "error": FACT}
    for hook in ("session-start", "user-prompt", "tool-failure", "subagent-start"):
        assert fire(hook, event(**fields)) == {}
    assert "Never amend" in start(cwd=str(repository(tmp_path / "other")))
    assert markdown(home) == before
    turn(site, on=True)
    assert FACT in start(cwd=str(site))


def test_saving_and_recall_say_why_not_and_the_rest_still_works(site, tmp_path):
    notes = write_jsonl(tmp_path / "notes.jsonl", [{"text": "The dev port is 4000"}])
    with Exomemory(cwd=site) as memory:
        memory.off()
        for refused in (
            lambda: memory.remember("A note"),
            lambda: memory.recall(FACT),
            lambda: memory.import_from(notes),
        ):
            with pytest.raises(ExomemoryError, match="exomemory on") as raised:
                refused()
            assert raised.value.code == "memory_off"
        assert memory.export(tmp_path / "out.jsonl") == 1
        assert memory.edit(memory.list()[0].id, "A corrected note").text == "A corrected note"
        memory.undo()
        memory.forget(memory.list()[0].id)
        memory.undo()
        assert memory.erase(memory.list()[0].id).text == FACT
        assert memory.on().changed
        assert memory.remember("A note").action == "added"


def test_the_commands_and_status_say_how_it_stands(site, monkeypatch):
    monkeypatch.chdir(site)
    answer = json.loads(run("off", "--json").stdout)
    assert answer == {"project": listed(site)[0].project, "off": True, "changed": True, "warnings": []}
    assert "memory is OFF here" in run("status").stdout
    assert "is now on" in run("on").stdout


def test_a_search_across_projects_leaves_out_one_that_is_off_under_any_of_its_ids(site, tmp_path):
    git(site, "remote", "add", "origin", "https://git.example/team/site.git")
    save(f"{FACT} in PNG files too", site)
    with Exomemory(cwd=repository(tmp_path / "other")) as memory:
        assert len({hit.memory.project for hit in memory.recall("thumbnailer", all_projects=True)}) == 2
        turn(site, on=False)
        assert memory.recall("thumbnailer", all_projects=True) == []


def test_another_machine_with_a_copy_of_the_store_honours_it(site, tmp_path, home):
    git(site, "remote", "add", "origin", "https://git.example/team/site.git")
    turn(site, on=False)
    shutil.copytree(home, tmp_path / "copy", ignore=shutil.ignore_patterns(".history", ".cache"))
    clone = repository(tmp_path / "elsewhere")
    git(clone, "remote", "add", "origin", "git@git.example:team/site.git")
    assert is_off(clone, tmp_path / "copy")


@pytest.mark.parametrize("rest", ["", "expire_days = ninety\n"])
def test_off_by_default_holds_until_on_even_if_another_setting_is_bad(site, home, rest):
    (home / "config.toml").write_text(f"off_by_default = true\n{rest}")
    assert start(cwd=str(site)) == ""
    (home / "config.toml").write_text("off_by_default = true\n")
    assert turn(site, on=True).changed
    (home / "config.toml").write_text(f"off_by_default = true\n{rest}")
    assert FACT in start(cwd=str(site))


def test_outside_a_repository_the_nearest_folders_switch_counts(tmp_path):
    inner = tmp_path / "papers" / "public"
    inner.mkdir(parents=True)
    turn(inner.parent, on=False)
    assert (is_off(inner), is_off(tmp_path), is_off(repository(inner / "site"))) == (True, False, False)
    turn(inner, on=True)
    assert (is_off(inner), is_off(inner.parent)) == (False, True)


@pytest.mark.parametrize(
    ("data", "off"),
    [
        (b"\xef\xbb\xbfon\r\nsite\r\n", False),
        ("on\nsite\n".encode("utf-16"), False),
        (b"", True),
        (b"\x9f\x00\xff" * 9, True),
        (b"<<<<<<< ours\non\n=======\noff\n>>>>>>> theirs\nsite\n", True),
    ],
)
def test_a_switch_that_cannot_be_understood_is_off(home, data, off):
    (home / switches.FOLDER).mkdir(parents=True)
    (home / switches.file_name("site")).write_bytes(data)
    assert switches.is_off(home, ["site"], by_default=False) == off
    assert switches.off_among(home, ["site", "other"], by_default=False) == ({"site"} if off else set())


def test_the_variable_switches_one_process_off_and_leaves_the_switch_alone(site, home, monkeypatch):
    monkeypatch.setenv("EXOMEMORY_OFF", "1")
    assert fire("session-start", event(cwd=str(site))) == {}
    with Exomemory(cwd=site) as memory, pytest.raises(ExomemoryError, match="EXOMEMORY_OFF") as raised:
        memory.remember("A note")
    assert (raised.value.code, turn(site, on=True).changed) == ("memory_off", False)
    monkeypatch.setenv("EXOMEMORY_OFF", "0")
    assert FACT in start(cwd=str(site))


@pytest.mark.parametrize(
    ("setting", "turns", "off_days"),
    [
        ("", {3: False, 5: True, 6: True, 7: False}, [3, 4, 7, 8]),
        ("", {3: True}, []),
        ("off_by_default = true", {3: True}, [1, 2]),
    ],
)
def test_a_switch_knows_when_it_was_off(site, home, monkeypatch, setting, turns, off_days):
    (home / "config.toml").write_text(setting)
    for day, on in turns.items():
        monkeypatch.setenv("EXOMEMORY_NOW", f"2026-12-0{day}")
        project = turn(site, on=on).project
    times = switches.off_times(home, [project])
    assert [day for day in range(1, 9) if times.has_time(datetime(2026, 12, day, 12).timestamp())] == off_days


def test_a_switch_that_has_no_times_was_off_until_it_was_written(home):
    (home / switches.FOLDER).mkdir(parents=True)
    (home / switches.file_name("site")).write_text("on\nsite\n")
    os.utime(home / switches.file_name("site"), (1000, 1000))
    assert [switches.off_times(home, ["site"]).has_time(time) for time in (999, 1001)] == [True, False]
