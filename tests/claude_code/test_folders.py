"""The folders that exomemory works out are those that real Claude Code uses."""

import json

import pytest

from exomemory.claude_code import auto_memory_folder, transcript_folder
from tests.claude_code.loopback import strings
from tests.support import git, repository

pytestmark = pytest.mark.claude_code


def move(file, folder):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps({"autoMemoryDirectory": str(folder)}))


def test_auto_memory_and_transcripts_are_found_wherever_claude_code_starts(bare_claude, tmp_path, monkeypatch):
    claude = bare_claude
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(claude.config))

    def check(folder):
        folder.mkdir(exist_ok=True)
        claude.project = folder
        before = set(transcript_folder(folder).glob("*.jsonl"))
        claude.say("Hello")
        assert f"`{auto_memory_folder(folder)}/`" in "\n".join(strings(claude.model.requests[-1]))
        assert set(transcript_folder(folder).glob("*.jsonl")) > before

    app = repository(tmp_path / "my_app.v2 設計🙂")
    git(app, "worktree", "add", tmp_path / "tree")
    git(tmp_path, "clone", "--bare", app, "bare.git")
    git(tmp_path / "bare.git", "worktree", "add", tmp_path / "bare-tree")
    for folder in (app / "src", tmp_path / "tree", tmp_path / "bare-tree", tmp_path / ("long" * 60)):
        check(folder)

    claude.env["CLAUDE_CODE_PROJECT_DIR_NAME"] = "work_1"
    monkeypatch.setenv("CLAUDE_CODE_PROJECT_DIR_NAME", "work_1")
    check(app)

    move(claude.config / "settings.json", "~/notes")
    check(app)
    move(app / ".claude" / "settings.local.json", tmp_path / "local")
    move(tmp_path / "tree" / ".claude" / "settings.local.json", tmp_path / "overruled")
    check(tmp_path / "tree")
