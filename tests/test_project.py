"""Each case is also put to the real git."""

import os
import shutil
from pathlib import Path

import pytest

from exomemory.project import GitFacts, find_checkout, git_facts, normalise_remote
from tests.support import git

URL = "https://example.com/team/app.git"
ID = "example.com/team/app"
ORIGIN = f'[remote "origin"]\n\turl = {URL}\n'
SHORT = '[remote "origin"]\n\turl = ex:team/app.git\n'
REWRITE = '[url "https://example.com/"]\n\tinsteadOf = ex:\n'


@pytest.fixture
def folder(monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    (made := Path.home() / "Work" / "app").mkdir(parents=True)
    git(made, "init", "--initial-branch", "topic/one")
    return made


def append(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        file.write(text.encode())


def facts(folder, known=None):
    return git_facts(find_checkout(folder), known or GitFacts())


def ours(folder):
    return facts(folder).remote


def agreed(folder):
    assert ours(folder) == normalise_remote(git(folder, "ls-remote", "--get-url", "origin"))
    return ours(folder)


@pytest.mark.parametrize(
    "text",
    [
        f'[remote "origin"]\nurl = {URL} # moved in May\n',
        f'[remote "origin"] ; ours\n; url = old\n# url = older\nurl={URL};new\n',
        f'[REMOTE "origin"]\r\n\tURL = "{URL}"\r\n',
        f'[remote "origin"] url = {URL}',
        f"[Remote.Origin]\nurl = {URL}\n",
        f'[remote "Origin"]\nurl = other\n[remote  "ori\\gin"]\nurl = {URL}\n',
        '[remote "origin"]\nurl = https://example.com/"team"/\\\napp.git\n',
        f'[remote "origin"]\nmirror\npushurl = push\nurl = {URL}\nurl = second\n',
        f'[alias]\nx = "!echo # \\"\\\n[remote \\"origin\\"] url = no"\n{ORIGIN}',
        f'[remote "upstream"]\nurl = other\n{ORIGIN}',
        SHORT + REWRITE,
        f'{SHORT}[url "a"]\ninsteadof = e\n{REWRITE}[url "b"]\ninsteadOf = ex:\npushInsteadOf = ex:team\n',
        f'{SHORT}{REWRITE}[url "again"]\ninsteadOf = https://\n',
    ],
)
def test_a_remote_is_read_however_it_is_written(folder, text):
    append(folder / ".git" / "config", text)
    assert agreed(folder) == ID


def test_quotes_protect_a_comment_sign(folder):
    append(folder / ".git" / "config", '[remote "origin"]\nurl = "/srv/c# 設計;\\\\x" # ours\n')
    assert agreed(folder) == "/srv/c# 設計;\\x"


@pytest.mark.parametrize("name", [".gitconfig", ".config/git/config", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM"])
def test_the_users_and_the_systems_rewrites_apply(folder, monkeypatch, name):
    if name.startswith("GIT_"):
        monkeypatch.delenv("GIT_CONFIG_NOSYSTEM")
        monkeypatch.setenv("GIT_CONFIG_SYSTEM", os.devnull)
        monkeypatch.setenv(name, str(Path.home() / name))
    append(folder / ".git" / "config", SHORT)
    append(Path.home() / name, "\ufeff" + REWRITE)
    assert agreed(folder) == ID


def test_includes_nest_and_may_be_missing(folder):
    append(folder / ".git" / "config", "[include]\npath = missing\npath = ../first\n")
    append(folder / "first", "[Include]\nPath = ~/second\n")
    append(Path.home() / "second", ORIGIN)
    assert agreed(folder) == ID


@pytest.mark.parametrize(
    ("condition", "holds"),
    [
        *[(f"gitdir:{each}", True) for each in ("~/Work/", "./Work/", "app/.git", "W*k/", "~/**/a?p/", "[V-X]ork/")],
        *[(f"gitdir:{each}", False) for each in ("~/work/", "~/Work", "~/*/.git", "ork/", "[!W]ork/", "[z-a]/")],
        ("gitdir/i:~/work/", True),
        ("onbranch:topic/", True),
        ("onbranch:*", False),
        ("hasconfig:remote.*.url:ex:team/**", True),
        ("hasconfig:remote.*.url:ex:*", False),
        ("unknown:x", False),
    ],
)
def test_a_conditional_include_applies_when_git_applies_it(folder, condition, holds):
    append(folder / ".git" / "config", SHORT)
    append(Path.home() / ".gitconfig", f'[includeIf "{condition}"]\npath = work\n')
    append(Path.home() / "work", REWRITE)
    assert (agreed(folder) == ID) == holds


def test_a_worktree_may_have_settings_of_its_own(folder, tmp_path):
    append(folder / ".git" / "config", f"{SHORT}[extensions]\nworktreeConfig\n")
    git(folder, "commit", "--allow-empty", "-m", "First")
    git(folder, "worktree", "add", tmp_path / "other")
    git(tmp_path / "other", "config", "--worktree", "url.https://example.com/.insteadOf", "ex:")
    assert (agreed(folder), agreed(tmp_path / "other")) == ("ex/team/app", ID)


@pytest.mark.parametrize("fault", ["[include]\n" + "path = config\n" * 9, '[oops\n= "\n', "[include]\npath = \0\n"])
def test_a_file_that_git_refuses_still_gives_its_remote(folder, fault):
    append(folder / ".git" / "config", ORIGIN + fault)
    assert ours(folder) == ID


def test_no_remote_and_no_file_give_none(folder):
    assert ours(folder) is None
    shutil.move(folder / ".git" / "config", folder / "gone")
    assert ours(folder) is None


def test_git_is_not_asked_again_while_nothing_changes(folder, monkeypatch):
    append(folder / ".git" / "config", ORIGIN)
    git(folder, "commit", "--allow-empty", "-m", "First")
    git(folder.parent, "clone", folder, "clone")
    known = {each: facts(each) for each in (folder, folder.parent / "clone")}
    git(folder, "commit", "--allow-empty", "-m", "Second")
    monkeypatch.setattr("exomemory.git.ask", lambda *args: pytest.fail("git was started"))
    assert {each: facts(each, known[each]) for each in known} == known


@pytest.mark.parametrize("file", ["Work/app/.git/config", ".gitconfig", ".config/git/config", "included"])
def test_a_change_of_any_file_of_settings_is_noticed(folder, file):
    append(folder / ".git" / "config", f"{SHORT}[include]\npath = ~/included\n")
    known = facts(folder)
    append(Path.home() / file, REWRITE)
    assert (known.remote, facts(folder, known).remote) == ("ex/team/app", ID)


@pytest.mark.parametrize("trouble", ["PATH", "GIT_TEST_ASSUME_DIFFERENT_OWNER"])
def test_the_last_answer_stands_while_git_is_missing_or_refuses(folder, monkeypatch, trouble):
    append(folder / ".git" / "config", SHORT + REWRITE)
    known = facts(folder)
    append(folder / ".git" / "config", "[user]\nname = Mei\n")
    monkeypatch.setenv(trouble, "1")
    assert (facts(folder, known).remote, facts(folder, known).signature, ours(folder)) == (ID, "", "ex/team/app")
