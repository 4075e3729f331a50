import json
import subprocess
import sys
from pathlib import Path

import pytest

from exomemory import claude_code
from exomemory.claude_code import auto_memory_folder, environment, transcript_folder
from tests.support import git, repository


@pytest.fixture(autouse=True)
def managed(monkeypatch, tmp_path):
    monkeypatch.setattr(claude_code, "MANAGED_FOLDER", tmp_path / "managed")
    return tmp_path / "managed"


def write(path, **values):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(values))


def settings(path, value):
    write(path, autoMemoryDirectory=value)


def test_the_folder_is_named_after_the_projects_path(monkeypatch, tmp_path):
    root = Path("/srv/my_app.v2/設計")
    assert auto_memory_folder(root) == Path.home() / ".claude/projects/-srv-my-app-v2---/memory"
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path))
    assert auto_memory_folder(root) == tmp_path / "projects/-srv-my-app-v2---/memory"


def test_the_users_settings_move_it_and_a_repositorys_shared_settings_do_not(tmp_path):
    settings(Path.home() / ".claude/settings.json", "~/notes")
    settings(tmp_path / ".claude/settings.json", "/elsewhere")
    assert auto_memory_folder(tmp_path) == Path.home() / "notes"
    settings(tmp_path / ".claude/settings.local.json", str(tmp_path / "local"))
    assert auto_memory_folder(tmp_path) == tmp_path / "local"


@pytest.mark.parametrize("text", ["{broken", "[]", '{"autoMemoryDirectory": 5}', '{"autoMemoryDirectory": "near"}'])
def test_unusable_settings_are_passed_over(text):
    (Path.home() / ".claude").mkdir()
    (Path.home() / ".claude/settings.json").write_text(text)
    assert auto_memory_folder(Path("/a")) == Path.home() / ".claude/projects/-a/memory"


def test_a_hook_can_import_it_without_the_parsers():
    code = "import sys, exomemory.claude_code; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pydantic", "yaml", "frontmatter"}.intersection(loaded)


def test_shared_settings_choose_files_and_variables_once_the_folder_is_trusted(tmp_path):
    write(tmp_path / ".claude/settings.json", autoMemoryDirectory="/team", env={"REGION": "theirs"})
    assert claude_code.settings(tmp_path)["autoMemoryDirectory"] == "/team"
    assert "REGION" not in environment(tmp_path)
    write(Path.home() / ".claude.json", projects={str(tmp_path): {"hasTrustDialogAccepted": True}})
    assert (auto_memory_folder(tmp_path), environment(tmp_path)["REGION"]) == (Path("/team"), "theirs")


def test_settings_are_merged_key_by_key_and_managed_ones_prevail(tmp_path, managed, monkeypatch):
    monkeypatch.setenv("A", "process")
    write(Path.home() / ".claude/settings.json", env={"A": "user", "B": "user"}, permissions={"allow": ["x"]})
    write(tmp_path / ".claude/settings.local.json", env={"B": "local", "C": "local"}, permissions={"allow": ["x", "y"]})
    write(managed / "managed-settings.json", env={"C": "managed", "D": "managed"})
    write(managed / "managed-settings.d/10-team.json", env={"D": 1, "E": None})
    assert [environment(tmp_path)[name] for name in "ABCD"] == ["user", "local", "managed", "1"]
    assert "E" not in environment(tmp_path)
    assert claude_code.settings(tmp_path)["permissions"] == {"allow": ["x", "y"]}


def test_worktrees_share_their_repositorys_memory_but_not_its_transcripts(tmp_path):
    app = repository(tmp_path / "app")
    git(tmp_path, "clone", "--bare", app, "bare.git")
    for source in (app, tmp_path / "bare.git"):
        git(source, "worktree", "add", tree := tmp_path / f"{source.stem}-tree")
        assert auto_memory_folder(tree) == transcript_folder(source) / "memory"
        assert transcript_folder(tree).name.endswith(f"-{tree.name}")


@pytest.mark.parametrize(("name", "used"), [("work_1", "work_1"), ("../up", "-a"), ("CON", "-a"), ("x" * 65, "-a")])
def test_a_given_name_needs_a_given_config_folder(monkeypatch, tmp_path, name, used):
    monkeypatch.setenv("CLAUDE_CODE_PROJECT_DIR_NAME", name)
    assert transcript_folder(Path("/a")).name == "-a"
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path))
    assert auto_memory_folder(Path("/a")) == tmp_path / "projects" / used / "memory"
