import json
import re
import tomllib

import frontmatter
import pytest

from exomemory import __version__
from tests.plugin.offer import FILE, offer
from tests.support import ROOT

MANIFEST = json.loads((ROOT / ".claude-plugin" / "plugin.json").read_text(encoding="utf-8"))


def test_the_plugin_and_the_package_have_one_version():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    assert MANIFEST["version"] == project["version"] == __version__


def test_the_launcher_offers_what_the_server_does():
    assert json.loads(FILE.read_text(encoding="utf-8")) == offer(), "run `python -m tests.plugin.offer`"


@pytest.mark.parametrize("name", sorted(path.name for path in (ROOT / "plugin" / "skills").iterdir()))
def test_a_skill_may_use_the_tools_that_it_names_and_no_shell(name):
    skill = frontmatter.load(ROOT / "plugin" / "skills" / name / "SKILL.md")
    (server,) = MANIFEST["mcpServers"]
    tools = {tool["name"] for tool in offer()["tools"]}
    allowed = {tool.removeprefix(f"mcp__plugin_exomemory_{server}__") for tool in skill["allowed-tools"].split()}
    assert skill["name"] == name
    assert allowed == tools.intersection(re.findall(r"`(\w+)`", skill.content)) - {"undo"}
    assert "!`" not in skill.content


def test_the_judge_has_the_tools_of_the_forked_skills_and_no_other():
    agent = frontmatter.load(ROOT / "plugin" / "agents" / "judge.md")
    skills = map(frontmatter.load, ROOT.glob("plugin/skills/*/SKILL.md"))
    forked = [skill for skill in skills if skill.get("context") == "fork"]
    assert {(skill["agent"], skill["model"]) for skill in forked} == {("exomemory:judge", "haiku")}
    assert set(agent["tools"].split(", ")) == {tool for skill in forked for tool in skill["allowed-tools"].split()}
