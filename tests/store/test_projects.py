import json
import shutil
from contextlib import closing

import pytest

from exomemory import Exomemory, ExomemoryError
from exomemory.project import normalise_remote
from exomemory.store.projects import ProjectNames
from exomemory.store.state.ledger import Ledger
from tests.support import git, repository, run, write_jsonl


def seen(folder, home=None):
    with Exomemory(home, cwd=folder) as m:
        return [memory.text for memory in m.list()]


def save(folder, text, home=None):
    with Exomemory(home, cwd=folder) as m:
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


SECRET = "Client A pays 400 per seat"


def suggested(folder, home=None):
    with Exomemory(home, cwd=folder) as m:
        return [each.id for each in m.project().probably]


def with_remote(folder, url):
    folder.mkdir(parents=True)
    git(folder, "init")
    git(folder, "remote", "add", "origin", url)
    return folder


def move_to(folder, url):
    git(folder, "config", "remote.origin.url", url)


@pytest.fixture
def clone(tmp_path):
    """Makes a clone of one starter, with another remote or with none."""
    starter = repository(tmp_path / "starter")

    def made(name, url=starter):
        git(tmp_path, "clone", starter, name)
        move_to(tmp_path / name, url) if url else git(tmp_path / name, "remote", "remove", "origin")
        return tmp_path / name

    return made


@pytest.fixture
def second(tmp_path):
    """Syncs the store to a second machine, and returns that one's store."""
    git(tmp_path, "init", "--bare", "remote.git")

    def synced():
        for home in (None, tmp_path / "second"):
            with Exomemory(home) as m:
                m.sync(str(tmp_path / "remote.git"))
        return tmp_path / "second"

    return synced


@pytest.mark.parametrize("b_is_opened_first", [False, True])
@pytest.mark.parametrize("b_remote", ["https://git.example/b/site", None])
@pytest.mark.parametrize("a_remote", ["https://git.example/a/site", None])
def test_a_clients_memory_is_not_seen_in_another_clone_of_the_starter(m, clone, a_remote, b_remote, b_is_opened_first):
    m.init()
    a, b = clone("a", None), clone("b", b_remote)
    if b_is_opened_first:
        assert seen(b) == []
    save(a, SECRET)
    if a_remote:
        move_to(a, a_remote)
    assert (seen(b), seen(a)) == ([], [SECRET])
    assert bool(suggested(b)) == (not (a_remote and b_remote))
    save(b, "Client B pays late")
    assert (seen(b), seen(a)) == (["Client B pays late"], [SECRET])


def test_a_memory_saved_under_the_starters_remote_leaves_with_the_clone_that_saved_it(clone):
    a, b = clone("a"), clone("b")
    save(a, SECRET)
    assert seen(b) == [SECRET]
    move_to(b, "https://git.example/b/site")
    move_to(a, "https://git.example/a/site")
    assert (seen(b), seen(a)) == ([], [SECRET])


def test_a_later_clone_that_still_has_the_starters_remote_shares_nothing(clone):
    save(a := clone("a"), SECRET)
    move_to(a, "https://git.example/a/site")
    b = clone("b")
    assert seen(b) == []
    save(b, "Client B pays late")
    move_to(b, "https://git.example/b/site")
    assert (seen(b), seen(a)) == (["Client B pays late"], [SECRET])


def test_a_new_clone_in_the_same_folder_is_no_rename(clone):
    save(folder := clone("site", "https://git.example/a/site"), SECRET)
    shutil.rmtree(folder)
    log = clone("site", "https://git.example/b/shop") / ".git" / "logs" / "HEAD"
    log.write_text(log.read_text().replace("> 1", "> 2", 1))  # as if cloned another day
    assert seen(folder) == []


@pytest.mark.parametrize("a_remote", ["https://git.example/a/site", None])
def test_a_clone_on_another_machine_does_not_get_it_either(clone, second, a_remote):
    save(a := clone("a", None), SECRET)
    if a_remote:
        move_to(a, a_remote)
        seen(a)
    home = second()
    assert seen(clone("b", "https://git.example/b/site"), home) == []
    assert seen(clone("same", a_remote), home) == [SECRET]


def test_the_first_clone_keeps_what_an_earlier_release_saved_under_their_commit(m, clone, load):
    a, b = clone("a", "https://git.example/a/site"), clone("b", "https://git.example/b/site")
    commit = git(a, "rev-parse", "HEAD")[:16]
    load({"text": SECRET, "project": f"commit:{commit}"})
    with closing(Ledger(m.home, [])) as ledger:
        for folder in (a, b):
            remote = f"git.example/{folder.name}/site"
            record = {"ids": [remote, f"commit:{commit}"], "commit": commit, "root": None, "remote": remote}
            ledger.put("folders", {str(folder / ".git"): record})
    assert [seen(a), seen(b), seen(a)] == [[SECRET], [], [SECRET]]


def test_a_rename_travels_and_a_machine_with_the_old_remote_is_told(tmp_path, second):
    save(shop := with_remote(tmp_path / "shop", "https://git.example/acme/shop"), "One")
    move_to(shop, "https://git.example/newco/store")
    save(shop, "Two")
    home = second()
    assert seen(with_remote(tmp_path / "new", "https://git.example/newco/store"), home) == ["One", "Two"]
    old = with_remote(tmp_path / "far" / "old", "https://git.example/acme/shop")
    shutil.rmtree(tmp_path / "new")
    assert (seen(old, home), suggested(old, home)) == (["One"], ["git.example/newco/store"])


def test_a_remote_that_one_machine_rewrites_is_one_project_on_both(tmp_path, second):
    here, there = (with_remote(tmp_path / name, "https://git.example/acme/shop") for name in ("here", "there"))
    git(here, "config", "url.git@work:.insteadOf", "https://git.example/")
    assert save(here, "One").project == "work/acme/shop"
    assert seen(there, second()) == ["One"]


def test_an_ssh_alias_is_named_by_every_door_until_it_is_linked(tmp_path):
    save(with_remote(tmp_path / "first", "git@work:acme/shop"), "Invoices close on the 25th")
    folder = with_remote(tmp_path / "other", "https://git.example/acme/shop")
    event = json.dumps({"session_id": "s", "cwd": str(folder), "source": "startup"})
    for args in (["list"], ["recall", "invoices"], ["status"], ["doctor"], ["project"], ["hook", "session-start"]):
        done = run(*args, stdin=event, cwd=folder)
        assert "1 memory is under work/acme/shop" in done.stdout + done.stderr, args
    linked = json.loads(run("project", "--link", "work/acme/shop", "--json", cwd=folder).stdout)
    assert (linked["ids"], linked["probably"]) == ({"git.example/acme/shop": 0, "work/acme/shop": 1}, [])
    assert seen(folder) == ["Invoices close on the 25th"]


def test_a_fork_and_a_plain_folder_can_be_linked_on_both_machines_and_unlinked(tmp_path, second):
    main, fork = (with_remote(tmp_path / owner, f"https://git.example/{owner}/shop") for owner in ("acme", "me"))
    (plain := tmp_path / "papers" / "2026").mkdir(parents=True)
    save(main, "One"), save(fork, "Two")
    with Exomemory(cwd=fork) as m:
        m.link_project("git@git.example:acme/shop.git")
        m.link_project(plain.parent)
    assert save(plain, "Three").project == "git.example/me/shop"
    home = second()
    assert seen(main) == seen(fork) == seen(plain) == seen(main, home) == ["One", "Two", "Three"]
    with Exomemory(cwd=main) as m:
        m.unlink_project(fork)
    assert (seen(main, second()), seen(fork), suggested(main)) == (["One"], ["Two", "Three"], [])


@pytest.mark.parametrize(("other", "code"), [("nowhere", "unknown_project"), (".", "bad_usage"), (" ", "bad_usage")])
def test_a_link_to_nothing_is_refused(tmp_path, home, other, code):
    with Exomemory(cwd=repository(tmp_path / "app")) as m, pytest.raises(ExomemoryError) as refusal:
        m.link_project(other)
    assert (refusal.value.code, home.exists()) == (code, False)


def test_another_tools_name_for_a_project_is_found_here_or_told(tmp_path):
    shop, blog = (with_remote(tmp_path / name, f"https://git.example/acme/{name}") for name in ("shop", "blog"))
    file = write_jsonl(tmp_path / "in.jsonl", [{"text": f"Of {name}", "project": name} for name in ("Shop", "blog")])
    with Exomemory(cwd=shop) as m:
        m.import_from(file)
        assert [notice.code for notice in m.warnings][-2:] == ["project_linked", "other_project"]
    assert (seen(shop), seen(blog), suggested(blog)) == (["Of Shop"], [], ["blog"])


def test_a_project_that_another_tool_names_by_its_path_is_found_here_or_told(tmp_path):
    shop, blog = (with_remote(tmp_path / name, f"https://git.example/acme/{name}") for name in ("shop", "blog"))
    records = [{"text": f"Of {folder.name}", "project": str(folder)} for folder in (blog, shop)]
    with Exomemory(cwd=shop) as m:
        m.import_from(write_jsonl(tmp_path / "in.jsonl", records))
        assert [notice.code for notice in m.warnings][-2:] == ["other_project", "project_linked"]
    with Exomemory(cwd=blog) as m:
        m.link_project(str(blog))
    assert (seen(shop), seen(blog)) == (["Of shop"], ["Of blog"])


def test_memory_stays_off_after_a_rename_on_both_machines(tmp_path, second):
    with Exomemory(cwd=(shop := with_remote(tmp_path / "shop", "https://git.example/acme/shop"))) as m:
        m.off()
    move_to(shop, "https://git.example/newco/store")
    seen(shop)
    with Exomemory(second(), cwd=with_remote(tmp_path / "new", "https://git.example/newco/store")) as m:
        assert not m.off().changed


def test_memory_stays_off_in_a_clone_that_leaves_a_shared_id_to_another(clone):
    a, b = clone("a"), clone("b")
    save(a, SECRET)
    with Exomemory(cwd=b) as m:
        m.off()
        move_to(b, "https://git.example/b/site")
        assert not m.off().changed


def test_a_hook_starts_git_only_when_the_remote_has_changed(tmp_path):
    save(folder := with_remote(tmp_path / "shop", "https://git.example/acme/shop"), "Invoices close on the 25th")
    (spy := tmp_path / "bin" / "git").parent.mkdir()
    spy.write_text(f'#!/bin/sh\necho "$*" >> {tmp_path / "calls"}\nexec {shutil.which("git")} "$@"\n')
    spy.chmod(0o700)

    def starts_git():
        (tmp_path / "calls").write_text("")
        event = json.dumps({"session_id": "s", "cwd": str(folder), "source": "startup"})
        assert "Invoices close" in run("hook", "session-start", stdin=event, PATH=str(spy.parent)).stdout
        return bool((tmp_path / "calls").read_text())

    assert not starts_git()
    move_to(folder, "https://git.example/newco/store")
    assert (starts_git(), starts_git()) == (True, False)
