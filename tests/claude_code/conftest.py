"""Real Claude Code, from npm, with a fresh config folder, an empty environment and a loopback stand-in for the API."""

import os
import shlex
import shutil
import subprocess
import sys

import pytest

from tests.claude_code.loopback import Model, served
from tests.support import ROOT, git, repository

VERSION = "2.1.358"
# Read before any test scrubs it: npm and the launcher's install need the user's own way to their registries.
OUTER = dict(os.environ)
INDEX_SETTINGS = ("PIP_", "UV_", "SSL_CERT_", "REQUESTS_CA_BUNDLE", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")


@pytest.fixture(scope="session")
def program():
    """Never the `claude` on the PATH, which is someone's own and of any version."""
    import fcntl  # not above, since this file is also loaded on Windows

    folder = ROOT / ".tools" / f"claude-code-{VERSION}"
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # the tests may run in several processes
        if not (folder / "installed").exists():
            npm = shutil.which("npm") or pytest.fail("these tests need npm, to install Claude Code")
            env = {name: value for name, value in OUTER.items() if not name.startswith(("ANTHROPIC_", "CLAUDE"))}
            options = ["--prefix", str(folder), "--ignore-scripts", "--no-audit", "--no-fund"]
            subprocess.run([npm, "install", *options, f"@anthropic-ai/claude-code@{VERSION}"], env=env, check=True)
            (folder / "installed").touch()
    return min(folder.glob("node_modules/@anthropic-ai/claude-code-*/claude"), key=lambda path: len(str(path)))


@pytest.fixture
def export(tmp_path):
    """A repository of the working tree's files, without those that git ignores."""
    folder = repository(tmp_path / "export")
    listing = ["-c", "safe.directory=*", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in git(ROOT, *listing).split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    git(folder, "add", "-A")
    git(folder, "commit", "-m", "Export")
    return folder


class Claude:
    def __init__(self, program, folder, url, model):
        self.program, self.url, self.model = program, url, model
        self.project = repository(folder / "my project")
        self.config = folder / "設定 folder"
        self.bin = folder / "bin"
        self.bin.mkdir()
        (self.bin / "git").symlink_to(shutil.which("git"))
        self.env = {
            "PATH": f"{self.bin}:/usr/bin:/bin",
            "CLAUDE_CONFIG_DIR": str(self.config),
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_AUTH_TOKEN": "dummy-token-for-tests",  # like a subscription, it gives exomemory no key
            "HTTPS_PROXY": url,
            "NO_PROXY": "127.0.0.1",
            "EXOMEMORY_PYTHON": sys.executable,
        }
        self.env |= {name: value for name, value in os.environ.items() if name.startswith(("HOME", "EXOMEMORY_"))}
        self.provide("python3", os.path.realpath(sys.executable))

    def provide(self, name, target):
        """Put a program on the PATH. Unlike Claude Code, it gets the user's way to the package index."""
        settings = [f"{key}={value}" for key, value in OUTER.items() if key.upper().startswith(INDEX_SETTINGS)]
        command = shlex.join(["env", "-u", "HTTPS_PROXY", *settings, target])
        (self.bin / name).write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        (self.bin / name).chmod(0o755)

    def run(self, *args):
        done = subprocess.run(
            [self.program, *map(str, args)],
            cwd=self.project,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=240,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def install(self):
        self.run("plugin", "marketplace", "add", f"{self.url}/exomemory.git")
        self.run("plugin", "install", "exomemory@exomemory")

    def say(self, prompt, *calls, options=()):
        """One turn, in which the model makes `calls`. Returns their results."""
        self.model.script = list(calls)
        self.run("-p", *options, "--", prompt)
        return self.model.results


@pytest.fixture
def bare_claude(program, export, tmp_path):
    """Without the plugin."""
    model = Model()
    with served(model, export) as url:
        yield Claude(program, tmp_path, url, model)


@pytest.fixture
def claude(bare_claude):
    """With the plugin, installed from a git URL."""
    bare_claude.install()
    return bare_claude
