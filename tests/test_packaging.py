"""Installed outside the checkout, from a wheel and from a git URL, the product is whole."""

import json
import os
import shutil
import subprocess

import pytest

from tests.standin import StandIn, served
from tests.support import ROOT, git, repository

pytestmark = pytest.mark.packaging

UV = os.environ.get("UV") or shutil.which("uv")  # `uv run` sets UV
REAL_HOME = {"HOME": os.environ.get("HOME", "")}  # for uv's cache and settings


def call(*command, **env):
    done = subprocess.run(list(map(str, command)), capture_output=True, encoding="utf-8", env=os.environ | env)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_an_installed_copy_runs_the_demo_and_has_its_prompts(tmp_path, way):
    export = repository(tmp_path / "export")
    for name in git(ROOT, "-c", "safe.directory=*", "ls-files").splitlines():
        (export / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, export / name)
    git(export, "add", "-A")
    git(export, "commit", "-m", "Export")
    source = f"git+{export.as_uri()}"
    if way == "wheel":
        call(UV, "build", "--out-dir", tmp_path / "dist", export, **REAL_HOME)
        (source,) = (tmp_path / "dist").glob("*.whl")
    call(UV, "venv", tmp_path / "venv", **REAL_HOME)
    call(UV, "pip", "install", "--python", tmp_path / "venv", source, **REAL_HOME)
    shutil.rmtree(export)
    exomemory = tmp_path / "venv" / "bin" / "exomemory"

    steps = {step["command"]: step["output"] for step in json.loads(call(exomemory, "demo", "--json"))["steps"]}
    assert [change["op"] for change in steps["exomemory maintain"]["changes"]] == [
        "promote",
        "expire",
        "merge",
        "shorten",
    ]
    with served(model := StandIn()) as env:
        saved = json.loads(call(exomemory, "remember", "A fact", "--json", **env))
    assert (saved["memory"]["judged_by"], model.calls) == ("claude", 1)
    assert model.requests[0]["system"] in (ROOT / "prompts" / "encode.md").read_text(encoding="utf-8")
    call(exomemory, "report", "--out", tmp_path / "report.html")
    assert "A fact" in (tmp_path / "report.html").read_text(encoding="utf-8")
