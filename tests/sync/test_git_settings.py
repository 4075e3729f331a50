"""The user's settings for git do not reach the store's commits, and their transport settings reach the remote."""

from pathlib import Path

import pytest

from exomemory.store import layout
from tests.store.probes import texts
from tests.support import git


def refusing_hooks(folder):
    folder.mkdir(parents=True)
    for name in ("commit-msg", "pre-commit", "prepare-commit-msg", "pre-push", "post-checkout"):
        (folder / name).write_text("#!/bin/sh\nexit 1\n")
        (folder / name).chmod(0o700)


def both_ways(pair, url):
    pair.a.remember("From the laptop", kind="knowledge")
    pair.b.remember("From the desktop", kind="knowledge")
    pair.a.sync(url), pair.b.sync(url), pair.a.sync()
    assert texts(pair.a.home) == texts(pair.b.home) == ["From the desktop", "From the laptop"]
    assert {"MEMORY.md", ".format"} <= set(git(pair.url, "ls-tree", "--name-only", branch(pair)).split())


def branch(pair):
    return git(pair.a.home, "rev-parse", "HEAD")


@pytest.mark.parametrize(
    "settings",
    [
        "[core]\nhooksPath = ~/template/hooks",
        "[init]\ntemplateDir = ~/template",
        "[core]\nautocrlf = true\nsafecrlf = true",
        "[core]\nexcludesFile = ~/ignored\nattributesFile = ~/attributes",
        "[commit]\ngpgSign = true\n[push]\ngpgSign = true\n[gpg]\nprogram = false\n[i18n]\nlogOutputEncoding = UTF-16",
    ],
)
def test_a_setting_meant_for_code_does_not_stop_a_sync(pair, settings):
    refusing_hooks(Path.home() / "template" / "hooks")
    (Path.home() / "ignored").write_text("*.md\n.*\n")
    (Path.home() / "attributes").write_text("*.md working-tree-encoding=UTF-16\n")
    (Path.home() / ".gitconfig").write_text(settings)
    both_ways(pair, pair.url)


@pytest.mark.parametrize("remote", ["sha1", "sha256"])
def test_the_store_takes_the_remotes_kind_of_hash(pair, tmp_path, monkeypatch, remote):
    pair.url = str(tmp_path / "other.git")
    git(tmp_path, "init", "--bare", f"--object-format={remote}", pair.url)
    monkeypatch.setenv("GIT_DEFAULT_HASH", "sha256")
    both_ways(pair, pair.url)


def test_identity_rewrites_and_ignored_files_of_the_users_own_still_count(pair):
    settings = f'[user]\nname = Mei\nemail = mei@example.com\n[url "{pair.url}"]\ninsteadOf = notes:memory'
    (Path.home() / ".gitconfig").write_text(settings)
    (Path.home() / ".config" / "git").mkdir(parents=True)
    (Path.home() / ".config" / "git" / "ignore").write_text("MEMORY.md\n*.swp\n")
    pair.a.init()
    (pair.a.home / "draft.swp").write_text("Not for sending")
    both_ways(pair, "notes:memory")
    assert git(pair.a.home, "log", "-1", "--format=%an") == "Mei"
    assert not (pair.b.home / "draft.swp").exists()


def test_users_ignore_list_has_no_say_about_the_files_that_continue_full_ones(pair, monkeypatch):
    (Path.home() / ".config" / "git").mkdir(parents=True)
    (Path.home() / ".config" / "git" / "ignore").write_text("*.md\n")
    pair.a.init()
    monkeypatch.setattr(layout, "FULL_BYTES", 200)
    saved = [pair.a.remember(f"Shelf {number} holds plates", kind="knowledge").memory for number in range(4)]
    pair.share()
    assert texts(pair.b.home) == [memory.text for memory in saved]
    pair.a.forget(saved[0].id), pair.a.forget(saved[1].id)
    pair.merge()
    assert len(list((pair.b.home / "archive").glob("*.md"))) == 2
