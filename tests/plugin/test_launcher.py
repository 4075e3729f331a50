"""The launcher, with a scripted `uv` in place of a real install. tests/claude_code has the real one."""

import ast
import json
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from exomemory.store import switches
from tests.delivery.driving import at_once, context, event, fire, listed, save, until
from tests.support import ROOT

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the scripted programs are shell scripts")

RULE = "Never amend a pushed commit"
PYTHON = os.path.realpath(sys.executable)  # outside the venv
# `uv venv` makes an interpreter that has the package. `uv pip` waits for the file `go`.
UV = """#!/bin/sh
if [ "$1" = venv ]; then
    mkdir -p "$5/bin" && printf '#!/bin/sh\\nexec "{python}" "$@"\\n' >"$5/bin/python" && chmod +x "$5/bin/python"
    echo "$4" >>"{folder}/installs"
else
    echo "$*" >>"{folder}/requests"
    while [ ! -e "{folder}/go" ]; do sleep 0.05; done
fi
"""


class Plugin:
    def __init__(self, folder):
        self.folder, self.root, self.data, self.bin = (
            folder,
            folder / "plugin 記憶",
            folder / "data 記憶",
            folder / "bin",
        )
        for name in ("plugin", ".claude-plugin"):
            shutil.copytree(ROOT / name, self.root / name)
        self.bin.mkdir()
        for name in ("sh", "mkdir", "chmod", "sleep"):
            (self.bin / name).symlink_to(shutil.which(name))
        (self.bin / "python3").symlink_to(PYTHON)
        self.script("uv", UV.format(python=sys.executable, folder=folder))
        self.command = ["sh", str(self.root / "plugin" / "hook.sh")]
        self.release("1.0.0")

    def script(self, name, text):
        (self.bin / name).unlink(missing_ok=True)
        (self.bin / name).write_text(text)
        (self.bin / name).chmod(0o755)

    def release(self, version):
        (self.root / ".claude-plugin" / "plugin.json").write_text(json.dumps({"version": version}))
        self.version = self.data / "versions" / version

    def start(self, **env):
        return context(fire("session-start", event(), self.command, **env))

    def prompt(self, text, **fields):
        return context(fire("user-prompt", event(prompt=text, **fields), self.command))

    def finish(self):
        (self.folder / "go").touch()
        until(lambda: (self.version / "ready").exists() and not (self.version / "failure.json").exists())

    @property
    def installs(self):
        return (self.folder / "installs").read_text().splitlines()

    @property
    def requests(self):
        return (self.folder / "requests").read_text().splitlines()


@pytest.fixture
def plugin(home, tmp_path, monkeypatch):
    save(RULE, kind="preference")
    made = Plugin(tmp_path)
    monkeypatch.setenv("PATH", str(made.bin))
    monkeypatch.setenv("CLAUDE_PLUGIN_DATA", str(made.data))
    yield made
    (tmp_path / "go").touch()


class Conversation:
    """An MCP client, written out so that the handshake is Claude Code's."""

    def __init__(self, plugin, **env):
        command = [PYTHON, "-E", plugin.root / "plugin" / "launcher.py", "mcp"]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=os.environ | env)
        assert self.ask("server/discover")["error"]["code"] == -32601
        assert self.ask("initialize", protocolVersion="2025-06-18")["result"]["protocolVersion"] == "2025-06-18"
        self.send(b'{"jsonrpc": "2.0", "method": "notifications/initialized"}')
        assert self.ask("tools/list")["result"]["tools"][0]["name"] == "remember"

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.communicate(timeout=60)
        assert self.process.returncode == 0

    def send(self, line):
        self.process.stdin.write(line + b"\n")
        self.process.stdin.flush()

    def read(self):
        return json.loads(self.process.stdout.readline())

    def ask(self, method, **params):
        self.send(json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode())
        return self.read()

    def call(self, name, **arguments):
        result = self.ask("tools/call", name=name, arguments=arguments)["result"]
        return result["content"][0]["text"], result.get("isError", False)


def test_concurrent_starts_install_once_and_say_so(plugin):
    assert all("is installing" in text for text in at_once(6, plugin.command))
    assert plugin.prompt("Hello") == ""
    plugin.finish()
    assert RULE in plugin.start()
    assert len(plugin.installs) == 1


def test_a_conversation_that_began_during_the_install_is_briefed_at_its_next_prompt(plugin):
    assert RULE not in plugin.start()
    plugin.finish()
    assert plugin.prompt("ok", session_id="another") == ""
    output = fire("user-prompt", event(prompt="ok"), plugin.command)
    assert (output["hookSpecificOutput"]["hookEventName"], RULE in context(output)) == ("UserPromptSubmit", True)
    assert plugin.prompt("ok") == ""


def test_each_version_is_installed_once_and_two_are_kept(plugin):
    for version in ("1.0.0", "1.1.0", "1.2.0"):
        plugin.release(version)
        assert f"{version} is installing" in plugin.start()
        plugin.finish()
        assert RULE in plugin.start()
    assert len(plugin.installs) == 3
    assert sorted(os.listdir(plugin.data / "versions")) == ["1.1.0", "1.2.0"]


def test_an_install_that_has_lost_its_python_is_made_again(plugin):
    plugin.start()
    plugin.finish()
    (plugin.version / "venv" / "bin" / "python").unlink()
    assert "is installing" in plugin.start()
    until(lambda: RULE in plugin.start())
    assert len(plugin.installs) == 2


def test_the_server_refuses_a_note_aloud_during_the_install_and_then_hands_over(plugin):
    proxy = plugin.root / "plugin" / "mcp_proxy.py"
    proxy.write_text(proxy.read_text().replace("_INSTALL_SECONDS = 10", "_INSTALL_SECONDS = 0"))
    with Conversation(plugin) as conversation:
        text, failed = conversation.call("remember", text="表示 🙂")
        assert (failed, "is installing" in text, "NOT saved" in text) == (True, True, True)
        plugin.finish()
        assert conversation.call("remember", text="表示 🙂")[0].startswith("Saved")
        assert RULE in conversation.call("recall", query="amend")[0]
    assert [memory.text for memory in listed()] == [RULE, "表示 🙂"]


def test_a_failed_install_is_reported_and_tried_again_after_a_growing_wait(plugin):
    (plugin.bin / "uv").unlink()
    install = plugin.root / "plugin" / "install.py"
    install.write_text(install.read_text().replace('"-m", "venv"', '"-m", "no_venv_here"'))
    failure = plugin.version / "failure.json"
    for tries, minutes in ((1, 1), (2, 4)):
        assert "is installing" in plugin.start()
        text = until(lambda: "could not be installed" in (said := plugin.start()) and said)
        assert "No module named no_venv_here" in text
        assert f"again in {minutes} minute" in text
        with Conversation(plugin) as conversation:
            assert "No module named no_venv_here" in conversation.call("recall", query="amend")[0]
        record = json.loads(failure.read_text())
        assert record["tries"] == tries
        failure.write_text(json.dumps(record | {"next_try": 0}))


def test_a_data_folder_that_cannot_be_written_is_reported(plugin):
    plugin.data.write_text("a file is in the way")
    assert "could not be installed" in plugin.start()


def test_a_given_python_is_used_and_nothing_is_installed_or_imported_from_the_project(plugin, tmp_path):
    for name in ("json", "exomemory", "places", "mcp"):
        Path(f"{name}.py").write_text("raise SystemExit(1)")
    env = {"EXOMEMORY_PYTHON": sys.executable, "PYTHONPATH": os.getcwd()}
    assert RULE in plugin.start(**env)
    with Conversation(plugin, **env) as conversation:
        assert RULE in conversation.call("recall", query="amend")[0]
    launcher = [PYTHON, "-E", str(plugin.root / "plugin" / "launcher.py"), "hook"]
    assert RULE in context(fire("session-start", event(), launcher, **env))
    assert not plugin.data.exists()


@pytest.mark.parametrize("fault", ["missing", "failing", "without the package"])
def test_a_given_python_that_does_not_work_is_named(plugin, fault):
    plugin.script("failing", "#!/bin/sh\nexit 2\n")
    plugin.script("without the package", f'#!/bin/sh\nexec "{PYTHON}" -S "$@"\n')
    env = {"EXOMEMORY_PYTHON": str(plugin.bin / fault)}
    assert "EXOMEMORY_PYTHON" in plugin.start(**env)
    assert fire("user-prompt", event(prompt="Hello"), plugin.command, **env) == {}
    with Conversation(plugin, **env) as conversation:
        text, failed = conversation.call("remember", text="A note")
    assert (failed, "EXOMEMORY_PYTHON" in text, "NOT saved" in text) == (True, True, True)


def test_no_python_at_all_is_said(plugin):
    (plugin.bin / "python3").unlink()
    assert "needs Python 3.11" in fire("session-start", event(), plugin.command)["systemMessage"]
    assert plugin.prompt("Hello") == ""


def test_an_old_python_finds_a_newer_one_or_says_that_there_is_none(plugin):
    install = plugin.root / "plugin" / "install.py"
    install.write_text(install.read_text().replace("_NEEDED = (3, 11)", "_NEEDED = (3, 99)"))
    plugin.script("uv", (plugin.bin / "uv").read_text().replace("\n", '\n[ "$1" = python ] && exit 2\n', 1))
    assert "needs Python 3.11 or later, and found only 3." in plugin.start()
    plugin.script("python3.14", "#!/bin/sh\necho /the/newer/python\n")
    assert "is installing" in plugin.start()
    plugin.finish()
    assert plugin.installs == ["/the/newer/python"]


def test_the_launcher_has_only_the_syntax_of_python_3_6():
    files = list((ROOT / "plugin").glob("*.py"))
    assert files
    for file in files:
        assert ast.parse(file.read_text(encoding="utf-8"), feature_version=(3, 6)).body


def test_the_server_outlives_bad_messages(plugin):
    with Conversation(plugin, EXOMEMORY_PYTHON=sys.executable) as conversation:
        for line, code in ((b"{oops", -32700), (b"[]", -32600), (b'{"id": 2, "method": "x", "params": 1}', -32600)):
            conversation.send(line)
            assert conversation.read()["error"]["code"] == code
        assert "error" in conversation.ask("tools/call")
        assert conversation.call("no_such_tool")[1]
        assert conversation.call("remember", text="half an emoji \ud83d")[0].startswith("Saved")
        assert conversation.ask("ping")["result"] == {}


@pytest.mark.parametrize("name", ["tool-failure", "subagent-start"])
def test_the_lesser_hooks_are_quiet_before_the_install(plugin, name):
    with subprocess.Popen([*plugin.command, name], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as hook:
        hook.stdin.write(json.dumps({"error": "x" * 500_000}).encode())  # more than a pipe holds
        assert hook.communicate()[0] == b""
    assert hook.returncode == 0


@pytest.mark.parametrize("name", ["python", "py", "mine"])
def test_python_need_not_be_called_python3(plugin, name):
    (plugin.bin / "python3").rename(plugin.bin / name)
    assert "is installing" in plugin.start(**{"EXOMEMORY_LAUNCHER": name} if name == "mine" else {})


def test_wheels_are_asked_for_and_another_python_is_tried_when_one_fails(plugin):
    refusal = '\n[ "$1" = venv ] && [ "$4" != /another/python ] && exit 1\n'
    plugin.script("uv", (plugin.bin / "uv").read_text().replace("\n", refusal, 1))
    plugin.script("python3.20", "#!/bin/sh\necho /another/python\n")
    install = plugin.root / "plugin" / "install.py"
    install.write_text(install.read_text().replace('"-m", "venv"', '"-m", "no_venv_here"'))
    plugin.script("python", "#!/bin/sh\nexit 9\n")  # like the stand-in that Windows has
    plugin.start()
    plugin.finish()
    assert (RULE in plugin.start(), plugin.installs) == (True, ["/another/python"])
    assert "--only-binary :all:" in plugin.requests[0]


def extras():
    return tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["optional-dependencies"]


def test_a_providers_extra_comes_with_the_install_or_whenever_the_user_opts_in(plugin, home):
    plugin.start(EXOMEMORY_PROVIDER="bedrock")
    plugin.finish()
    until((plugin.version / "venv" / "has-bedrock").exists)
    for provider, encoding in (("vertex", "utf-8-sig"), ("foundry", "utf-16")):
        (home / "config.toml").write_text(
            f'# provider = "bedrock"\r\nProvider\u3000= "{provider}" # 会社\r\n', encoding
        )
        marker = plugin.version / "venv" / f"has-{provider}"
        until(lambda marker=marker: RULE in plugin.start() and marker.exists())
    plugin.start()
    asked = [request.split()[-1:] for request in plugin.requests[1:]]
    assert asked == [extras()[provider] for provider in ("bedrock", "vertex", "foundry")]
    assert len(plugin.installs) == 1


def test_an_extra_that_cannot_be_installed_is_reported_once_and_the_memory_works(plugin):
    plugin.start()
    plugin.finish()
    plugin.script("uv", "#!/bin/sh\nexit 1\n")
    install = plugin.root / "plugin" / "install.py"
    install.write_text(install.read_text().replace('"ensurepip"]', '"no_pip_here"]'))
    failure = plugin.version / "failure-vertex.json"
    until(lambda: RULE in plugin.start(EXOMEMORY_PROVIDER="vertex") and failure.exists())
    until(lambda: "no_pip_here" in failure.read_text())
    with Conversation(plugin, EXOMEMORY_PROVIDER="vertex") as conversation:
        first, second = (conversation.ask("tools/call", name="recall", arguments={})["result"] for _ in range(2))
    assert RULE in first["content"][0]["text"]
    assert "support for vertex could not be installed" in first["content"][1]["text"]
    assert len(second["content"]) == 1


def test_a_conversation_with_memory_off_is_noted_even_before_the_install(plugin, home):
    assert plugin.start(EXOMEMORY_OFF="1") == ""
    assert switches.off_times(home, ()).has_conversation("one")


def test_the_mods_child_waits_for_the_install_unless_it_is_headless(plugin):
    save(RULE)
    command = ["python3", "-E", str(plugin.root / "plugin" / "launcher.py"), "judge"]
    assert subprocess.run([*command, "headless"], capture_output=True, timeout=30).stdout == b""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(
        [*command, "attended"], env=os.environ | {"EXOMEMORY_BACKGROUND_JUDGE": "1"}, **pipes
    ) as child:
        child.stdin.write(b'{"type": "start", "session": "one", "turn": 0, "limits": []}\n')
        child.stdin.flush()
        until((plugin.folder / "requests").exists)
        plugin.finish()
        assert RULE in json.loads(child.stdout.readline())["request"]["prompt"]
    assert child.returncode == 0  # it ends when the mod closes the pipe, though its request is unanswered
