"""The manual says what the product does."""

import json
import re
import shlex
from pathlib import Path

import pytest

from exomemory import Exomemory, cli, config, limits
from scripts import cli_reference
from tests.support import ROOT

READMES = ("README.md", "README.ja.md")
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "training" / "README.md"]


def text(name):
    return (ROOT / name).read_text(encoding="utf-8")


def blocks(name, language):
    return re.findall(rf"```{language}\n(.*?)```", text(name), re.S)


def commands(name):
    """The arguments of each `exomemory` line in a page's shell blocks."""
    lines = (line.removeprefix("./dev ") for block in blocks(name, "sh") for line in block.splitlines())
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("exomemory ")]


@pytest.mark.parametrize("name", READMES)
def test_the_transcript_is_real(name, capsys):
    (transcript,) = blocks(name, "console")
    steps = re.findall(r"(?m)^\$ exomemory (.*)\n((?:(?!\$ ).*\n)*)", transcript)
    assert len(steps) == transcript.count("$ ")
    for command, shown in steps:
        assert cli.main(shlex.split(command)) == 0
        assert capsys.readouterr().out == shown


def test_the_readmes_commands_work(capsys):
    Path("CLAUDE.md").write_text("# Rules\n- Use tabs\n- Use tabs.\n")
    assert commands("README.md") == commands("README.ja.md")
    assert [cli.main(args) for args in commands("README.md")] == [0] * 6
    printed = capsys.readouterr().out
    assert all(
        said in printed for said in ("promote [", "shorten [", "締め日は毎月25日", "exact repeat", "Added 1 memory")
    )


def test_the_python_example_runs():
    (example,) = blocks("docs/api.md", "python")
    exec(example, scope := {})
    assert scope["saved"].text in Path("memories/MEMORY.md").read_text()


def test_the_cli_page_is_current():
    assert text("docs/cli.md") == cli_reference.render(), "run: ./dev python -m scripts.cli_reference"


def test_every_setting_is_documented_with_its_default():
    for name, default in re.findall(r"(?m)^# (\w+) = (.*)$", config.template()):
        assert f"| `{name}` | `{default}` |" in text("docs/configuration.md")


def test_the_documented_limits_are_the_real_ones():
    for limit in (limits.NOTE_CHARS, limits.QUERY_CHARS, limits.FRONTMATTER_CHARS):
        assert f"{limit:,} characters" in text("docs/promises.md")


def test_every_link_leads_somewhere():
    broken = []
    for page in PAGES:
        prose = re.sub(r"```.*?```|`[^`\n]*`", "", text(page), flags=re.S)
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / file if file else page
            headings = re.findall(r"(?m)^#+ (.*)", text(target)) if anchor and target.exists() else []
            slugs = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
            if not target.exists() or (anchor and anchor not in slugs):
                broken.append(f"{page.name}: {file}#{anchor}")
    assert broken == []


def test_every_tool_is_documented_with_its_arguments():
    for tool in json.loads(text("plugin/tools.json"))["tools"]:
        row = re.search(rf"(?m)^\| `{tool['name']}` \|(.*?\|.*?)\|", text("docs/plugin.md").partition("## MCP")[2])
        assert set(re.findall(r"`(\w+)`", row[1])) == set(tool["inputSchema"]["properties"])


def test_every_method_and_warning_is_documented():
    methods = [name for name in vars(Exomemory) if not name.startswith("_")]
    assert [name for name in methods if f"`{name}(" not in text("docs/api.md")] == []
    source = "".join(map(text, ROOT.glob("exomemory/**/*.py")))
    codes = set(re.findall(r'Notice\(\s*"(\w+)"', source))
    assert "secret_masked" in codes
    assert [code for code in codes if f"`{code}`" not in text("docs/json.md")] == []


def test_the_tests_that_the_promises_name_exist():
    named = set(re.findall(r"`([\w/]*test_\w+\.py)`", text("docs/promises.md")))
    assert named
    assert [name for name in named if not any(ROOT.glob(name if "/" in name else f"tests/store/**/{name}"))] == []
