"""A note is dated by what it states, else by its file's last commit, else by its file's time."""

import os
import sqlite3
from contextlib import closing
from datetime import datetime

import pytest

from exomemory import Exomemory
from exomemory import git as asking
from exomemory.sources import reading
from tests.sources.following.notes import write
from tests.standin import encodes
from tests.support import git, markdown, repository


def saved_on(day, path):
    moment = datetime.fromisoformat(f"{day}T12:00").timestamp()
    os.utime(path, (moment, moment))
    return path


def dates(m):
    return {memory.text: str(memory.date) for memory in m.list(archived=True)}


@pytest.mark.parametrize("named", [0, 50])
@pytest.mark.parametrize("command", ["follow", "import_from"])
def test_each_note_has_the_best_date_there_is(tmp_path, monkeypatch, command, named):
    root = repository(tmp_path / "shop").resolve()
    folder = root / "メモ [1]"
    for day, names in (("2026-06-01", ["first", "second", "edited"]), ("2026-07-01", ["second"])):
        for name in names:
            write(folder / f"{name} 窯.md", f"{name} {day}")
        git(root, "add", "--all")
        git(root, "commit", "-m", "Write notes", f"--date={day}T12:00")
    saved_on("2026-08-01", write(folder / "edited 窯.md", "edited"))
    saved_on("2026-09-01", write(folder / "untracked.md", "untracked"))
    saved_on("2031-01-01", write(folder / "future.md", "future"))
    (folder / "own.md").write_text("---\ndate: 2026-01-02\n---\nown\n")
    (folder / "stamped.md").write_text("---\nmetadata:\n  modified: 2026-02-03T10:00:00Z\n---\nstamped\n")
    asked, ask = [], asking.ask
    monkeypatch.setattr(reading, "_FILES_ASKED_BY_NAME", named)
    monkeypatch.setattr(asking, "ask", lambda root, *words, **more: asked.append(words[0]) or ask(root, *words, **more))
    with Exomemory(cwd=root) as m:
        getattr(m, command)(folder)
        assert dates(m) == {
            "first 2026-06-01": "2026-06-01",
            "second 2026-07-01": "2026-07-01",
            "edited": "2026-08-01",
            "untracked": "2026-09-01",
            "future": "2026-12-20",
            "own": "2026-01-02",
            "stamped": "2026-02-03",
        }
    assert (asked.count("status"), asked.count("log")) == (1, 1)


def test_an_edit_dates_only_the_lines_that_it_changed(m, tmp_path):
    (rules := tmp_path / "rules.md").write_text("- Squash merges\n")
    m.follow(saved_on("2026-06-01", rules))
    rules.write_text("- Squash merges\n- Tag releases\n")
    saved_on("2026-07-01", rules)
    assert dates(m) == {"Squash merges": "2026-06-01", "Tag releases": "2026-07-01"}


def test_what_an_earlier_release_followed_gets_its_date_and_is_neither_copied_nor_expired(
    m, home, claude, tmp_path, monkeypatch
):
    note = saved_on("2026-01-05", write(tmp_path / "notes/disk.md", "The disk filled up"))
    claude.default = encodes(kind="episode")
    with monkeypatch.context() as earlier:
        earlier.setattr(reading, "file_dates", lambda paths, today: {})
        m.follow(note.parent)
    (old,) = m.list()
    with closing(sqlite3.connect(home / ".history/ledger.db")) as db, db:
        db.execute("UPDATE notes SET value = json_remove(value, '$.version', '$.digests') WHERE space = 'readings'")
    (new,) = m.list(archived=True)
    assert (new.id, new.kind, str(old.date), str(new.date)) == (old.id, "episode", "2026-12-20", "2026-01-05")
    m.unfollow(note.parent)
    m.maintain()
    assert m.show(old.id).active


def test_an_old_file_that_is_imported_as_an_episode_does_not_expire_at_once(m, home, claude, tmp_path):
    note = saved_on("2026-01-05", write(tmp_path / "disk.md", "The disk filled up"))
    claude.default = encodes(kind="episode")
    m.import_from(note)
    m.maintain()
    before = markdown(home)
    m.import_from(saved_on("2026-11-01", note))
    assert ([str(each.date) for each in m.list(kind="episode")], markdown(home)) == (["2026-01-05"], before)
