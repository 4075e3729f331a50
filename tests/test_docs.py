"""The manual says what the product does."""

import json
import re
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from exomemory import Exomemory, changes, claude_code, cli, config, limits
from exomemory.judge.protocol import Question, Verdict
from exomemory.memory import JudgedBy, Kind, Memory
from exomemory.pipeline import step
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


def test_the_readmes_command_works(capsys):
    assert commands("README.md") == commands("README.ja.md") == [["demo"]]
    assert cli.main(["demo"]) == 0
    printed = capsys.readouterr().out
    assert all(said in printed for said in ("promote [", "shorten [", "締め日は毎月25日", "stopped this call once"))


def test_the_readmes_show_the_line_that_a_stopped_call_gives():
    with Exomemory() as memory:
        memory.remember("Never run `git stash`: our worktrees share one stash list")
    event = json.dumps({"session_id": "a", "tool_name": "Bash", "tool_input": {"command": "git stash"}})
    printed = subprocess.check_output([sys.executable, "-m", "exomemory", "hook", "pre-tool"], input=event, text=True)
    line = json.loads(printed)["systemMessage"]
    assert all(f"{line}\n" in blocks(name, "text") for name in READMES)


def test_the_readmes_have_the_same_figures_and_links():
    english, japanese = (
        (re.findall(r"\| ([\d.,]+%?) (?=\|)", text(name)), re.findall(r"\]\((docs/.*?)\)", text(name)))
        for name in READMES
    )
    assert english == japanese
    assert {link.partition("#")[0] for link in english[1]} == {f"docs/{page.name}" for page in ROOT.glob("docs/*.md")}


def test_the_guides_commands_work(capsys, tmp_path):
    subprocess.run(["git", "init", "--quiet"], check=True)
    subprocess.run(["git", "init", "--quiet", "--bare", remote := tmp_path / "memory.git"], check=True)
    Path("CLAUDE.md").write_text("# Rules\n- Use tabs\n- Use tabs.\n")
    (auto_memory := claude_code.auto_memory_folder(Path.cwd())).mkdir(parents=True)
    (auto_memory / "MEMORY.md").write_text("- The kiln is in the shed\n")
    with Exomemory() as memory:
        stand_ins = {"3fa9": memory.remember("CI runs on Node 20").memory.id, "git@example.com:me/memory.git": remote}
    failed = [args for args in commands("docs/guide.md") if cli.main([str(stand_ins.get(a, a)) for a in args])]
    assert failed == []
    printed = capsys.readouterr().out
    assert all(said in printed for said in ("exact repeat", "Added 1 memory", "unless --force-with-lease"))


def test_the_python_example_runs():
    (example,) = blocks("docs/api.md", "python")
    exec(example, scope := {})
    assert scope["saved"].text in Path("memories/MEMORY.md").read_text()


def test_the_cli_page_is_current():
    assert text("docs/cli.md") == cli_reference.render(), "run: ./dev python -m scripts.cli_reference"


def test_every_setting_is_documented_with_its_default():
    for name, default in re.findall(r"(?m)^# (\w+) = (.*)$", config.template() + config.local_template()):
        assert f"| `{name}` | `{default}` |" in text("docs/configuration.md")


def test_the_documented_limits_are_the_real_ones():
    for limit in (limits.NOTE_CHARS, limits.QUERY_CHARS, limits.FRONTMATTER_CHARS):
        assert f"{limit:,} characters" in text("docs/promises.md")
    for limit in (limits.STREAMED_BYTES, limits.IMPORT_FILE_BYTES, limits.FOLDER_BYTES):
        assert f"| {limit // 2**20} MB, " in text("docs/promises.md")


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


def test_the_files_that_the_contributing_page_names_exist():
    named = set(re.findall(r"`([\w./-]+(?:\.py|\.sh|\.toml|\.json|/))`", text("docs/contributing.md"))) - {
        "config.toml"
    }
    assert len(named) > 40
    assert [name for name in named if not ((ROOT / name).exists() or (ROOT / "exomemory" / name).exists())] == []


def test_the_example_step_works(monkeypatch):
    monkeypatch.setattr(step, "_STEPS", {})
    (example,) = blocks("docs/contributing.md", "python")
    scope = {"dataclass": dataclass, "Question": Question, **vars(changes), **vars(step)}
    exec(example, scope)
    question = Question("tag", (Memory("a1", Kind.KNOWLEDGE, "Kiln", "The kiln is in the shed"),))
    answer = (question, Verdict(value=scope["Topic"]("a1", "pottery"), judged_by=JudgedBy.CLAUDE))
    (change,) = step.named("tag").resolve([answer], None).plan.changes
    assert change.after[0].tags == ("pottery",)
