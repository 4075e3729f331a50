import shutil
from contextlib import closing

import pytest

from exomemory import Exomemory
from exomemory.project import normalise_remote
from exomemory.store.state.ledger import Ledger
from exomemory.store.state.projects import ProjectNames
from tests.support import git, repository, run


def seen(folder):
    with Exomemory(cwd=folder) as m:
        return [memory.text for memory in m.list()]


def save(folder, text):
    with Exomemory(cwd=folder) as m:
        return m.remember(text).memory


@pytest.mark.parametrize(
    "url",
    [
        "https://example.com/Team/App.git",
        "https://user:p@ss/word@example.com:8443/team/app/",
        "git@example.com:team/app.git",
        "ssh://git@example.com:22/team/app",
        "https://example.com/team/app?token=abc",
    ],
)
def test_every_spelling_of_a_remote_is_one_id_without_credentials(url):
    assert normalise_remote(url) == "example.com/team/app"


def test_memories_follow_a_repository_through_its_first_commit_a_remote_and_a_rename(tmp_path):
    (folder := tmp_path / "app").mkdir()
    git(folder, "init")
    assert save(folder, "One").project.startswith("path:")
    git(folder, "commit", "--allow-empty", "-m", "First")
    assert save(folder, "Two").project.startswith("commit:")
    git(folder, "remote", "add", "origin", "git@example.com:team/app.git")
    assert save(folder, "Three").project == "example.com/team/app"
    git(folder, "remote", "set-url", "origin", "git@example.com:team/renamed.git")
    assert seen(folder) == seen(folder.rename(tmp_path / "moved")) == ["One", "Two", "Three"]


def test_a_repository_without_a_reflog_is_known_by_its_root_commit(tmp_path):
    folder = repository(tmp_path / "app")
    save(folder, "One")
    shutil.rmtree(folder / ".git" / "logs")
    assert seen(folder.rename(tmp_path / "moved")) == ["One"]


@pytest.mark.parametrize("committed", [True, False])
def test_another_repository_in_the_same_folder_starts_empty(tmp_path, committed):
    folder = repository(tmp_path / "app")
    save(folder, "One")
    shutil.rmtree(folder / ".git")
    git(folder, "init")
    if committed:
        git(folder, "commit", "--allow-empty", "-m", "Something else")
    assert seen(folder) == []


def test_nothing_is_written_into_the_repository(tmp_path):
    folder = repository(tmp_path / "app")
    before = sorted(folder.rglob("*"))
    save(folder, "One")
    assert sorted(folder.rglob("*")) == before


def test_an_amended_root_commit_does_not_hide_memories_once_the_reflog_is_gone(tmp_path):
    folder = repository(tmp_path / "app")
    git(folder, "commit", "--amend", "--allow-empty", "-m", "Reworded")
    save(folder, "One")
    shutil.rmtree(folder / ".git" / "logs")
    git(folder, "remote", "add", "origin", "git@example.com:team/app.git")
    assert seen(folder) == ["One"]


def test_an_at_sign_in_a_path_is_no_credential():
    assert normalise_remote("https://example.com/a/b@v2.git?token=s3@cret") == "example.com/a/b@v2"


@pytest.mark.parametrize(
    ("config", "old_id"),
    [
        ('[url "git@example.com:"]\ninsteadOf = ex:\n[remote "origin"]\nurl = ex:team/app', "ex/team/app"),
        ('[remote "origin"]\nurl = git@example.com:team/app.git # ours', "example.com/team/app.git # ours"),
        ('[Remote "origin"]\nurl = git@example.com:team/app.git', "path:{}"),
    ],
)
def test_memories_saved_under_a_misread_remote_are_still_found(tmp_path, load, config, old_id):
    (folder := tmp_path / "app").mkdir()
    git(folder, "init")
    with (folder / ".git" / "config").open("a") as file:
        file.write(config)
    load({"text": "One", "project": old_id.format(folder)})
    assert save(folder, "Two").project == "example.com/team/app"
    assert seen(folder) == ["One", "Two"]


def test_a_project_with_no_remote_goes_by_its_folders_name(tmp_path, home):
    (empty := tmp_path / "empty").mkdir()
    git(empty, "init")
    local, uncommitted = save(repository(tmp_path / "請求書"), "One").project, save(empty, "Two").project
    with closing(Ledger(home, [])) as ledger:
        names = ProjectNames(ledger)
    ids = [local, uncommitted, "example.com/team/app", "commit:0123", None]
    assert list(map(names.of, ids)) == ["請求書", "empty", "example.com/team/app", "commit:0123", "global"]
    assert (names.ids_named("請求"), names.ids_named("other")) == ([local], [])


def test_a_project_is_picked_by_its_folders_name(tmp_path, m):
    save(repository(tmp_path / "billing"), "One")
    save(repository(tmp_path / "shop"), "Two")
    assert [memory.text for memory in m.list(project="billing")] == ["One"]
    assert "billing" in run("list", "--all-projects").stdout
