"""Setting sync up, and what it does when git, the remote or the process fails."""

import json
import shutil
from pathlib import Path

import pytest

from exomemory import ExomemoryError
from exomemory.changes import Change, Op
from exomemory.memory import JudgedBy, Status
from exomemory.pipeline import proposals
from exomemory.sync.git import Repository
from exomemory.sync.remote import Remote
from exomemory.workspace import Workspace
from tests.store.probes import KNOWLEDGE, append, assert_sound, memories, texts
from tests.support import git, repository, run


def failure(action, *args):
    with pytest.raises(ExomemoryError) as caught:
        action(*args)
    return caught.value


def script(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o700)
    return path


def test_first_sync_joins_two_stores_that_began_apart(pair, tmp_path):
    for store in (pair.a, pair.b):
        store.remember(f"Noted on the {store.home.name}", kind="knowledge")
        store.remember("Known to both", kind="preference")
    git(pair.b.home, "init", "--initial-branch=trunk")
    pair.a.sync(pair.url)
    done = run("sync", "../remote.git", "--json", EXOMEMORY_HOME=str(pair.b.home))
    told = json.loads(done.stdout)
    assert (len(told["added"]), told["pushed"], told["conflicts"], told["warnings"]) == (1, True, [], [])
    pair.merge()
    assert texts(pair.a.home) == ["Known to both", "Noted on the desktop", "Noted on the laptop"]
    assert (pair.a.home / KNOWLEDGE).read_text().count("# Frameworks") == 1
    assert not any(name.startswith((".cache", ".history")) for name in git(pair.b.home, "ls-files").split())
    assert not pair.a.sync().pushed


def test_store_that_was_cloned_by_hand_needs_no_url(pair, tmp_path):
    pair.a.sync(pair.url)
    git(tmp_path, "clone", pair.url, pair.b.home)
    pair.b.remember("From the clone")
    assert pair.b.sync().pushed and len(pair.a.sync().added) == 1


def test_store_inside_another_repository_is_never_committed_to_it(pair, tmp_path):
    repository(tmp_path)
    pair.a.remember("Private")
    assert failure(pair.a.sync).code == "not_a_clone"
    assert git(tmp_path, "rev-list", "--count", "HEAD") == "1"


def test_wrong_address_is_refused_and_not_kept(pair, tmp_path):
    code = repository(tmp_path / "code")
    (code / "main.py").write_text("print()\n")
    git(code, "add", "-A")
    git(code, "commit", "-m", "Start")
    pair.a.remember("Private")
    assert failure(pair.a.sync, str(code)).code == "not_a_store"
    assert failure(pair.a.sync, str(tmp_path / "missing")).code == "remote_unreachable"
    assert pair.a.sync(pair.url).pushed
    assert failure(pair.a.sync, str(code)).code == "other_remote"
    assert git(pair.a.home, "rev-list", "--count", "HEAD") == "1"


def test_offline_or_refused_loses_nothing_and_says_what_to_do(pair):
    pair.share()
    pair.a.remember("Written on the train")
    Path(pair.url).rename(f"{pair.url}.away")
    assert "run `exomemory sync` again" in failure(pair.a.sync).message
    Path(f"{pair.url}.away").rename(pair.url)
    hook = script(Path(pair.url, "hooks", "pre-receive"), "echo frozen today; exit 1")
    error = failure(pair.a.sync)
    assert error.code == "push_rejected" and "frozen today" in error.message
    hook.unlink()
    pair.merge()
    assert texts(pair.b.home) == ["Written on the train"]


def test_push_that_another_machine_overtook_is_merged_and_tried_again(pair, monkeypatch):
    pair.share()
    pair.a.remember("From the laptop")
    pair.b.remember("From the desktop")
    push = Remote.push

    def overtaken(remote, branch):
        monkeypatch.setattr(Remote, "push", push)
        pair.a.sync()
        return push(remote, branch)

    monkeypatch.setattr(Remote, "push", overtaken)
    assert pair.b.sync().pushed
    pair.a.sync()
    assert texts(pair.a.home) == ["From the desktop", "From the laptop"]


def test_nobody_is_asked_for_a_password(pair, tmp_path, monkeypatch):
    asked = tmp_path / "asked"
    ssh = f"(: </dev/tty) 2>/dev/null && touch {asked}; echo Permission denied $GIT_TERMINAL_PROMPT >&2; exit 255"
    monkeypatch.setenv("GIT_SSH_COMMAND", str(script(tmp_path / "stand-in-ssh", ssh)))
    error = failure(pair.a.sync, "ssh://localhost/memory.git")
    assert error.code == "remote_denied" and "denied 0" in error.message and not asked.exists()


def test_history_that_was_rewritten_is_not_pushed_back(pair):
    pair.share()
    git(pair.a.home, "commit", "--amend", "-m", "Without the secret")
    git(pair.a.home, "push", "--force")
    assert failure(pair.b.sync).code == "remote_rewritten"


def test_newer_format_conflict_markers_and_untracked_memories_stop_it(pair):
    pair.share()
    (pair.a.home / ".format").write_text("2\n")
    git(pair.a.home, "commit", "-am", "Upgrade")
    git(pair.a.home, "push")
    assert failure(pair.b.sync).code == "newer_format"
    append(pair.b.home / ".gitignore", "archive/\n")
    pair.b.forget(pair.b.remember("Forgotten").memory.id)
    assert failure(pair.b.sync).code == "not_tracked"
    append(pair.b.home / KNOWLEDGE, "\n<<<<<<< HEAD\n## Ours\n=======\n## Theirs\n>>>>>>> origin/main\n")
    assert failure(pair.b.sync).code == "git_conflict"


def test_waiting_proposals_are_named(pair):
    saved = pair.a.remember("CI runs on Node 20", kind="knowledge").memory
    with Workspace(pair.a.home).once() as work:
        proposals.keep(work, [Change.update(Op.EXPIRE, saved, "old", JudgedBy.RULES, status=Status.EXPIRED)])
    pair.share()
    assert [notice.code for notice in pair.a.warnings] == ["proposals_waiting"]
    pair.b.edit(saved.id, "CI runs on Node 22")
    pair.b.sync()
    pair.a.sync()
    assert [notice.code for notice in pair.a.warnings] == ["proposals_lapsed"]


@pytest.mark.parametrize("command", ["fetch", "cat-file", "the merge's commit", "push"])
def test_sync_that_is_cut_short_is_finished_by_the_next_and_counts_nothing_twice(pair, monkeypatch, command):
    saved = pair.a.remember("Staging is on port 1", kind="knowledge").memory
    pair.share()
    for store, day in ((pair.a, 21), (pair.b, 22)):
        monkeypatch.setenv("EXOMEMORY_NOW", f"2026-12-{day}")
        store.recall("staging port")
        store.edit(saved.id, f"Staging is on port {day}")
    pair.a.sync()
    real = Repository.run

    def cut_short(self, *args, **options):
        if args[0] == command or (command.endswith("commit") and "Merge memories" in args):
            raise KeyboardInterrupt
        return real(self, *args, **options)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Repository, "run", cut_short)
        pair.b.sync()
    assert_sound(pair.b.home)
    pair.merge()
    assert sorted((m.text[-2:], m.refs) for m in memories(pair.a.home)) == [("21", 2), ("22", 2)]


def test_clone_with_no_git_on_the_path_says_so(pair, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert shutil.which("git") is None and failure(pair.a.sync, pair.url).code == "no_git"


def test_store_whose_files_were_deleted_does_not_empty_the_other_machine(pair):
    pair.a.remember("Kept")
    pair.share()
    git(pair.b.home, "rm", "-r", ".")
    assert failure(pair.b.sync).code == "store_emptied"
