"""The store's git repository. Nothing here forces a push, or asks a question that nobody can see.

A user's settings for git are meant for their code: hooks that check messages, signing, line ends and the like. They
reach the commands that talk to the remote, which need their credentials and transport settings, and no others. The
settings and hooks in the store's own `.git` apply throughout.
"""

import os
import re
import signal
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from exomemory.errors import ExomemoryError
from exomemory.git import environment
from exomemory.store import erasures, layout, projects, switches
from exomemory.text.normalise import clip

_SECONDS = 300  # for a first fetch over a slow line; with nobody to press Ctrl-C, a dead one must not hang for ever
_MESSAGE_CHARS = 600  # enough for git's advice on a lock file that a kill left behind
_TRANSPORT = ("fetch", "push", "ls-remote")
_WITHOUT_USER = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_ATTR_NOSYSTEM": "1"}
_USER_VARIABLES = ("GIT_CONFIG_COUNT", "GIT_CONFIG_PARAMETERS", "GIT_TEMPLATE_DIR")
# The exceptions: who the user is, what git needs on this system, what must stay private (a filter may encrypt), and
# how to sign if the store's own settings ask for that.
_KEPT_SETTINGS = (
    r"^((user|author|committer|safe|filter|gpg)\..*|core\.(autocrlf|excludesfile|longpaths)|init\.defaultbranch)$"
)
_NO_QUESTIONS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "0",
    "GPG_TTY": "",
}
_ANONYMOUS = ("-c", "user.name=exomemory", "-c", "user.email=exomemory@localhost")
LOCAL_FOLDERS = (layout.CACHE, layout.HISTORY)


class GitError(ExomemoryError):
    def __init__(self, command: str, said: str) -> None:
        lines = (line for line in without_password(said).splitlines() if not line.startswith("hint:"))
        self.said = clip(" ".join(lines), _MESSAGE_CHARS)
        super().__init__("git_failed", f"`git {command}` failed in the store, and nothing is lost: {self.said}")


class Blob(NamedTuple):
    mode: str
    hash: str

    @property
    def is_file(self) -> bool:
        """As opposed to a symbolic link or a submodule."""
        return self.mode.startswith("100")


Tree = dict[str, Blob]


def without_password(text: str) -> str:
    return re.sub(r"(?i)\b(https?://)[^/\s]*@", r"\1", text)


class Repository:
    """With `interactive`, someone is at the terminal, and git may ask them for a password."""

    def __init__(self, home: Path, *, interactive: bool = False) -> None:
        self.home, self._interactive = home, interactive

    @property
    def exists(self) -> bool:
        return os.path.lexists(self.home / ".git")

    @cached_property
    def _settings(self) -> list[str]:
        """As options. They are in git's order, so the store's own still overrule the user's."""
        listed = ""
        with suppress(GitError):  # there is none
            listed = os.fsdecode(self.run("config", "--null", "--get-regexp", _KEPT_SETTINGS, as_user=True))
        settings = [
            f"core.attributesFile={os.devnull}",
            *(each.replace("\n", "=", 1) for each in listed.split("\0")[:-1]),
        ]
        return [word for setting in settings for word in ("-c", setting)]

    @cached_property
    def _hooks(self) -> str:
        return self.text("rev-parse", "--git-path", "hooks")

    def init(self, hashes: str) -> None:
        self.run("init", "--quiet", variables={"GIT_DEFAULT_HASH": hashes})

    def run(
        self,
        *args: str,
        stdin: bytes = b"",
        options: Sequence[str] = (),
        variables: Mapping[str, str] | None = None,
        as_user: bool = False,
    ) -> bytes:
        env = environment() | {"GIT_LITERAL_PATHSPECS": "1", "GIT_CEILING_DIRECTORIES": str(self.home.resolve().parent)}
        if args[0] in _TRANSPORT:
            options = ["-c", f"core.hooksPath={self._hooks}", *options]
        elif not as_user:
            env = {name: value for name, value in env.items() if name not in _USER_VARIABLES} | _WITHOUT_USER
            options = [*self._settings, *options]
        env |= variables or {}
        pipe, unattended = subprocess.PIPE, not self._interactive
        try:
            # In a session of its own, neither git nor ssh has a terminal to ask on.
            process = subprocess.Popen(
                ["git", *options, *args],
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                cwd=self.home,
                env=env | _NO_QUESTIONS if unattended else env,
                start_new_session=unattended,
            )
        except FileNotFoundError as cause:
            raise ExomemoryError("no_git", "sync needs git, which is not on the PATH; install it") from cause
        try:
            output, errors = process.communicate(stdin, timeout=_SECONDS if unattended else None)
        except subprocess.TimeoutExpired as cause:
            raise GitError(args[0], f"no answer in {_SECONDS} seconds") from cause
        finally:
            if process.poll() is None:
                self._stop(process)
        if process.returncode:
            raise GitError(args[0], (errors or output).decode(errors="replace"))
        return output

    def _stop(self, process: "subprocess.Popen[bytes]") -> None:
        """Gently, so that git removes its lock files."""
        with suppress(ProcessLookupError):
            if self._interactive or os.name == "nt":
                process.terminate()
            else:
                os.killpg(process.pid, signal.SIGTERM)
        process.wait()

    def text(self, *args: str) -> str:
        return os.fsdecode(self.run(*args)).strip()

    def ask(self, *args: str) -> str | None:
        """For commands that answer "there is none" by failing."""
        try:
            return self.text(*args)
        except GitError:
            return None

    def commit_named(self, name: str) -> str | None:
        return self.ask("rev-parse", "--quiet", "--verify", f"{name}^{{commit}}")

    def tree(self, commit: str | None) -> Tree:
        """The files of a commit, without what belongs to one machine only."""
        entries = os.fsdecode(self.run("ls-tree", "-rz", commit)).split("\0")[:-1] if commit else []
        found = {name: Blob(*details.split()[::2]) for details, _, name in (each.partition("\t") for each in entries)}
        return {name: blob for name, blob in found.items() if name.partition("/")[0] not in LOCAL_FOLDERS}

    def read(self, blobs: Iterable[Blob]) -> dict[Blob, bytes]:
        wanted = list(dict.fromkeys(blobs))
        output = self.run("cat-file", "--batch", stdin="".join(f"{blob.hash}\n" for blob in wanted).encode())
        found, position = {}, 0
        for blob in wanted:
            start = output.index(b"\n", position) + 1
            size = output[position:start].split()[-1]
            if not size.isdigit():
                raise GitError("cat-file", f"the object {blob.hash} is missing; run `git fsck` there")
            found[blob], position = output[start : start + int(size)], start + int(size) + 1
        return found

    def commit(self, message: str, *, always: bool = False) -> None:
        """Commit the files as they are, if they changed or `always`. That concludes a merge that is under way."""
        self.run("add", "--all")
        # The user's list of ignored files keeps their own things out, but has no say about the store's files.
        left = self.run(
            "ls-files", "-z", "--others", "--exclude-standard", options=["-c", f"core.excludesFile={os.devnull}"]
        )
        if own := list(filter(_is_standard, os.fsdecode(left).split("\0")[:-1])):
            self.run(
                "add", "--force", "--pathspec-from-file=-", "--pathspec-file-nul", stdin=os.fsencode("\0".join(own))
            )
        self.run("rm", "-rqf", "--cached", "--ignore-unmatch", "--", *LOCAL_FOLDERS)
        if always or self.run("diff", "--cached", "--name-only"):
            known = self.ask("-c", "user.useConfigOnly=true", "var", "GIT_COMMITTER_IDENT")
            self.run("commit", "--quiet", "--allow-empty", "--message", message, options=() if known else _ANONYMOUS)


def _is_standard(name: str) -> bool:
    """Whether this is one of the files that exomemory itself keeps in a store."""
    single = (layout.CONTENTS, layout.FORMAT_FILE, layout.LAST_MAINTENANCE, "config.toml", *layout.GIT_FILES)
    folders = "|".join((erasures.FOLDER, projects.FOLDER, switches.FOLDER))
    patterns = rf"({folders})/\w+\.txt|{layout.ARCHIVE}/(\d+-\d+(-\d+)?\.md|\.gitkeep)"
    return name in single or layout.takes_new_entries(name) or re.fullmatch(patterns, name) is not None
