import json
import subprocess
import sys
from pathlib import Path

import pytest

from exomemory.formats.claude_code import auto_memory_folder


def settings(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"autoMemoryDirectory": value}))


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
    code = "import sys, exomemory.formats.claude_code; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pydantic", "yaml", "frontmatter"}.intersection(loaded)
