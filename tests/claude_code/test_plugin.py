import json
import re
import shutil
import subprocess
import sys
from contextlib import suppress

import pytest

from exomemory import Exomemory, __version__
from exomemory.claude_code import auto_memory_folder
from tests.claude_code.conftest import OUTER
from tests.claude_code.loopback import PREFIX
from tests.delivery.driving import listed, save, until
from tests.support import git, markdown, run, write_jsonl

pytestmark = pytest.mark.claude_code

AWKWARD = """Deploy with $(touch ran) `touch ran` !`touch ran` and "$HOME"; it's 表示 🙂"""


def test_the_manifests_pass_strict_validation(bare_claude, export):
    for target in (export, export / ".claude-plugin" / "plugin.json"):
        assert "Validation passed" in bare_claude.run("plugin", "validate", "--strict", target)


def test_a_full_briefing_reaches_the_model_whole_beside_the_tools(claude, tmp_path):
    records = [{"text": f"障害 {n} を調べた 🙂🙂🙂", "kind": "episode", "importance": 4} for n in range(600)]
    with Exomemory() as memory:
        memory.import_from(write_jsonl(tmp_path / "notes.jsonl", records))
    save("Never amend a pushed commit", kind="preference")
    claude.say("Hello")
    assert "Never amend a pushed commit" in claude.model.seen
    assert re.search(r"\d+ more memories are not shown", claude.model.seen)
    tools = {tool["name"]: tool for tool in claude.model.requests[0]["tools"]}
    assert tools[PREFIX + "remember"]["input_schema"]["required"] == ["text"]
    assert not tools[PREFIX + "remember"].get("defer_loading")


def test_the_briefing_comes_again_after_compact(claude):
    claude.say("Hello")
    save("Never amend a pushed commit", kind="preference")
    claude.say("/compact", options=["--continue"])
    claude.say("And now?", options=["--continue"])
    assert "Never amend a pushed commit" in claude.model.seen


def test_a_prompt_brings_a_memory_that_the_briefing_left_out(claude, tmp_path):
    records = [{"text": f"Parcel {n} left warehouse {n * 7}", "kind": "decision", "importance": 9} for n in range(300)]
    with Exomemory() as memory:
        memory.import_from(write_jsonl(tmp_path / "notes.jsonl", records))
    save("Postgres migrations need the --lock-timeout flag", importance=2)
    claude.say("ok, go ahead")
    assert "--lock-timeout" not in claude.model.seen
    claude.say("Why do the Postgres migrations hit a lock timeout?")
    assert "--lock-timeout" in claude.model.seen


def test_remember_and_recall_carry_shell_syntax_as_text(claude):
    note = {"text": AWKWARD, "kind": "knowledge", "importance": 7}
    (saved,) = claude.say(f"/exomemory:remember {AWKWARD}", ("remember", note))
    assert "You are the judge" in claude.model.seen
    asked = claude.model.requests[0]["messages"]
    assert json.dumps(AWKWARD)[1:-1] in json.dumps(asked)
    (memory,) = listed(claude.project)
    assert (memory.text, memory.judged_by, memory.id in saved) == (AWKWARD, "host", True)
    assert memory.project

    (found,) = claude.say(f"/exomemory:recall {AWKWARD}", ("recall", {"query": AWKWARD}))
    assert AWKWARD in found
    assert not (claude.project / "ran").exists()


def test_setup_offers_the_auto_memory_that_claude_code_loads_and_the_briefing_omits_it(claude, home, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(claude.config))
    folder = auto_memory_folder(claude.project.resolve())
    folder.mkdir(parents=True)
    (folder / "MEMORY.md").write_text("- [Kiln](kiln.md) — how hot to fire\n", encoding="utf-8")
    (folder / "kiln.md").write_text("---\nname: Kiln\ndescription: Firing\ntype: project\n---\nFire at 1230 degrees\n")
    offer, done = claude.say("/exomemory:memory-setup", ("setup", {}), ("setup", {"import_auto_memory": True}))
    assert "Created the store" in offer
    assert "1 new note" in offer
    assert "Imported 1" in done
    claude.say("Hello")
    assert "how hot to fire" in claude.model.seen
    assert "1230 degrees" not in claude.model.seen

    (claude.project / ".claude").mkdir(exist_ok=True)
    (claude.project / ".claude" / "settings.json").write_text('{"autoMemoryEnabled": false}')
    claude.say("Hello")
    assert "how hot to fire" not in claude.model.seen
    assert "1230 degrees" in claude.model.seen


def test_the_documented_permission_lets_claude_remember_unasked(claude):
    call = ("remember", {"text": "We chose SQLite", "kind": "decision", "importance": 7})
    assert "permission" in claude.say("Let's go with SQLite", call)[0]
    settings = json.loads((claude.config / "settings.json").read_text())
    settings["permissions"] = {"allow": [PREFIX + "remember", PREFIX + "recall"]}
    (claude.config / "settings.json").write_text(json.dumps(settings))
    assert claude.say("Let's go with SQLite", call)[0].startswith("Saved")


def uv():
    """uv itself. What is on the PATH may be a version manager's shim, which needs the user's environment."""
    found = OUTER.get("UV") or shutil.which("uv") or pytest.skip("uv is not installed")
    command = [
        found,
        "run",
        "--no-project",
        "--python",
        sys.executable,
        "python",
        "-c",
        "import os; print(os.environ['UV'])",
    ]
    return subprocess.run(command, env=OUTER, capture_output=True, text=True, check=True).stdout.strip()


def installed(claude, version):
    def outcome():
        folders = list(claude.config.glob(f"plugins/data/*/versions/{version}"))
        for failure in (folder / "failure.json" for folder in folders):
            with suppress(FileNotFoundError):
                assert "interrupted" in failure.read_text(), (failure.parent / "install.log").read_text()
        return next((folder for folder in folders if (folder / "ready").exists()), None)

    return until(outcome, 600)


@pytest.mark.parametrize("installer", ["pip", "uv"])
def test_the_first_install_works_and_memories_outlive_the_plugin(claude, export, home, installer):
    del claude.env["EXOMEMORY_PYTHON"]
    if installer == "pip":
        pytest.importorskip("ensurepip", reason="this Python cannot create a venv with pip")
    claude.provide("uv", uv() if installer == "uv" else "false")  # a uv that fails gives way to pip
    save("Never amend a pushed commit", kind="preference")
    claude.say("Hello")
    assert "is installing in the background" in claude.model.seen
    folder = installed(claude, __version__)
    assert list(folder.glob("venv/lib/*/site-packages/exomemory/delivery/__pycache__/partial_index.*.pyc"))
    assert (" -m pip install" in (folder / "install.log").read_text()) == (installer == "pip")

    (saved,) = claude.say("/exomemory:remember The dev port is 4000", ("remember", {"text": "The dev port is 4000"}))
    assert "Never amend a pushed commit" in claude.model.seen
    assert saved.startswith("Saved")
    findings = json.loads(run("doctor", "--json", CLAUDE_CONFIG_DIR=str(claude.config)).stdout)["findings"]
    assert [finding for finding in findings if finding["code"].startswith("plugin")] == []

    if installer == "uv":
        for name in ("pyproject.toml", "exomemory/__init__.py", ".claude-plugin/plugin.json"):
            (export / name).write_text((export / name).read_text().replace(f'"{__version__}"', '"99.0.0"'))
        git(export, "commit", "-am", "Release")
        claude.run("plugin", "marketplace", "update", "exomemory")
        claude.run("plugin", "update", "exomemory@exomemory")
        claude.say("Hello")
        assert list(installed(claude, "99.0.0").glob("venv/lib/*/site-packages/exomemory-99.0.0.dist-info"))
        claude.say("Hello")
        assert "The dev port is 4000" in claude.model.seen

    before = markdown(home)
    claude.run("plugin", "uninstall", "exomemory@exomemory")
    assert not folder.exists()
    assert markdown(home) == before
