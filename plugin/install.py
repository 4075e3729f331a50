"""Installs the package into the plugin's data folder: in the background, once for each version.

A lock keeps two installs from running at once, and `Attempts` keeps a failed one from being tried again too soon.
"""

import glob
import itertools
import json
import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from typing import IO, Callable, Iterator, List, NamedTuple

import extras
import places

_NEEDED = (3, 11)
_NAMES = ["python3", "python"] + [f"python3.{minor}" for minor in range(20, 10, -1)]
_USUAL_FOLDERS = ["/opt/homebrew/bin", "/usr/local/bin", "~/.local/bin"]  # a desktop app's PATH may lack them
_PROBE = f"import os, sys, sqlite3; assert sys.version_info >= {_NEEDED}; os.write(1, os.fsencode(sys.executable))"
# Isolated from the user's settings, and writing UTF-8, where Windows would give a pipe its code page.
_PLAIN = ["-I", "-X", "utf8"]
# A Python whose SQLite lacks full-text search is of no use either.
_CHECK = (
    "import exomemory.server, exomemory.delivery.start, sqlite3; "
    "sqlite3.connect(':memory:').execute('CREATE VIRTUAL TABLE t USING fts5(text)')"
)
_MOST_PYTHONS = 3  # when the network is down they all fail, each after its own retries
_STEP_SECONDS = 900
_KEPT_VERSIONS = 2  # a conversation that began before an update still runs the version before
# These would send the install somewhere else, or show it the user's project or key.
_UNWANTED = ("PYTHON", "VIRTUAL_ENV", "PIP_USER", "PIP_TARGET", "PIP_PREFIX", "UV_SYSTEM_PYTHON", "ANTHROPIC_")
_WINDOWS_DETACHED = 0x08000000 | 0x00000200  # CREATE_NO_WINDOW, CREATE_NEW_PROCESS_GROUP

NO_PYTHON = (
    "exomemory needs Python 3.11 or later, and found only {}.{}. Install a newer one, or set EXOMEMORY_PYTHON to one "
    "that has the package."
).format(*sys.version_info)

_FIRST_WAIT, _LONGEST_WAIT = 60, 6 * 3600  # seconds after a failure; each wait is four times the one before


class InstallError(Exception):
    pass


class Attempts:
    """The failed tries at one job, as the file at `path` records them."""

    def __init__(self, path: str) -> None:
        self.path = path
        try:
            with open(path, "rb") as file:
                record = json.load(file)
            self._tries, self._next_try, self.reason = int(record["tries"]), float(record["next_try"]), record["reason"]
        except (OSError, ValueError, KeyError, TypeError):
            self._tries, self._next_try, self.reason = 0, 0, ""

    @property
    def wait(self) -> float:
        """Seconds until the next try. A longer wait than any that is set means that the clock was put back."""
        wait = self._next_try - time.time()
        return wait if 0 < wait <= _LONGEST_WAIT else 0

    def make(self, job: Callable[[], None]) -> None:
        """Try `job`, unless it failed too recently. The caller holds the lock."""
        if self.wait:
            return
        self._tries += 1
        self._fail("it was interrupted.")  # first, so that a process which is killed backs off too
        try:
            job()
        except (InstallError, OSError) as error:
            self._fail(str(error).rstrip(".") + ".")
        else:
            os.unlink(self.path)

    def _fail(self, reason: str) -> None:
        next_try = time.time() + min(_FIRST_WAIT * 4 ** (self._tries - 1), _LONGEST_WAIT)
        _replace_file(self.path, json.dumps({"tries": self._tries, "next_try": next_try, "reason": reason}).encode())


class State(NamedTuple):
    installing: bool
    message: str


def ensure() -> State:
    """Start installing the package, or once it is there the provider's extra, and say how things stand.

    Nothing starts while an install is under way, or soon after one has failed.
    """
    extra = extras.missing()
    what = f"exomemory's support for {extra}" if extra else f"exomemory {places.VERSION}"
    installing = f"{what} is installing in the background, which usually takes under a minute."
    try:
        os.makedirs(places.FOLDER, exist_ok=True)
        with _lock(0) as free:
            attempts = Attempts(extras.failure_file(extra) if extra else places.FAILURE)
        if not free or (places.interpreter() and not extra):
            return State(True, installing)
        if attempts.wait:
            return State(
                False,
                f"{what} could not be installed: {attempts.reason} The log is {places.LOG}. It is tried again in "
                f"{attempts.wait // 60 + 1:.0f} minute(s), or once {attempts.path} is deleted.",
            )
        if not extra and not any(_pythons()):
            return State(False, NO_PYTHON)
        subprocess.Popen(
            [sys.executable, "-E", places.LAUNCHER, "install"],
            cwd=places.DATA,
            env=dict(os.environ, CLAUDE_PLUGIN_DATA=places.DATA),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            creationflags=_WINDOWS_DETACHED if os.name == "nt" else 0,
        )
    except OSError as error:
        return State(False, f"{what} could not be installed: {error}")
    return State(True, installing + (f" The last try failed: {attempts.reason}" if attempts.reason else ""))


def has_failed() -> bool:
    """Whether the last try at the package is over, and failed."""
    with _lock(0) as free:
        return free and Attempts(places.FAILURE).wait > 0


def run() -> None:
    """The detached process. Several may start at once; the lock lets one through."""
    os.makedirs(places.FOLDER, exist_ok=True)
    with _lock(2) as free:  # `ensure` holds it for a moment, to look
        if free and not places.interpreter():
            Attempts(places.FAILURE).make(_install)
        # The extra comes second, so that the memory works even if the extra cannot be had.
        extra = extras.missing()
        if free and extra:
            Attempts(extras.failure_file(extra)).make(lambda: _add(extra))


def _pythons() -> Iterator[str]:
    """Each Python that is new enough, this one first. The others are looked for only when they are asked for."""
    # Not a venv's own interpreter: that venv may be the broken one which is about to be replaced.
    own = [getattr(sys, "_base_executable", "") or sys.executable] if sys.version_info >= _NEEDED else []
    seen = set()
    for python in itertools.chain(own, _other_pythons()):
        if python and os.path.realpath(python) not in seen:
            seen.add(os.path.realpath(python))
            yield python


def _other_pythons() -> Iterator[str]:
    path = os.pathsep.join([os.environ.get("PATH", ""), *map(os.path.expanduser, _USUAL_FOLDERS)])
    probes = [[found, "-I", "-c", _PROBE] for found in (shutil.which(name, path=path) for name in _NAMES) if found]
    if shutil.which("py"):
        probes += [["py", "-" + name[len("python") :], "-I", "-c", _PROBE] for name in _NAMES if name != "python"]
    if shutil.which("uv"):
        probes.append(["uv", "python", "find", "--no-project", "--system", ">={}.{}".format(*_NEEDED)])
    for probe in probes:
        with suppress(OSError, subprocess.SubprocessError):
            quiet = subprocess.DEVNULL
            yield os.fsdecode(
                subprocess.check_output(probe, cwd=places.DATA, stdin=quiet, stderr=quiet, timeout=3).strip()
            )


def _install() -> None:
    failures = []
    with open(places.LOG, "wb", buffering=0) as log:
        for python in itertools.islice(_pythons(), _MOST_PYTHONS):
            try:
                _install_with(python, log)
                break
            except InstallError as error:
                failures.append(error)
        else:
            raise failures[0] if failures else InstallError(NO_PYTHON)
    _replace_file(places.POINTER, os.fsencode(places.PYTHON) + b"\n")
    _replace_file(places.READY, b"")
    _prune()


def _install_with(python: str, log: IO[bytes]) -> None:
    check = [places.PYTHON, *_PLAIN, "-c", _CHECK]
    uv = shutil.which("uv")
    if uv:
        create = [uv, "venv", "--no-project", "--python", python, places.VENV]
        fill = _uv_install(uv, "--no-binary", "exomemory", "--refresh-package", "exomemory", places.ROOT)
        # uv does not read pip's settings, so behind a private index pip may succeed where it fails.
        with suppress(InstallError):
            _build(log, create, fill, check)
            return
    _build(log, [python, *_PLAIN, "-m", "venv", places.VENV], _pip_install(places.ROOT), check)


def _add(extra: str) -> None:
    """Only the extra's own packages are installed: hooks may be running from this venv."""
    requirement, uv = extras.REQUIREMENTS[extra], shutil.which("uv")
    has_pip = glob.glob(os.path.join(glob.escape(os.path.dirname(places.PYTHON)), "pip*"))
    with_pip = ([] if has_pip else [[places.PYTHON, *_PLAIN, "-m", "ensurepip"]]) + [_pip_install(requirement)]
    with open(places.LOG, "ab", buffering=0) as log:
        try:
            _steps(log, *([_uv_install(uv, requirement)] if uv else with_pip))
        except InstallError:
            if not uv:
                raise
            _steps(log, *with_pip)
    _replace_file(extras.marker(extra), b"")


# Both take an older wheel over a newer release that would need a compiler, as cryptography's does on Intel Macs.
def _uv_install(uv: str, *what: str) -> List[str]:
    return [uv, "pip", "install", "--python", places.PYTHON, "--compile-bytecode", "--only-binary", ":all:", *what]


def _pip_install(what: str) -> List[str]:
    options = ["--prefer-binary", "--compile", "--no-input", "--disable-pip-version-check"]
    return [places.PYTHON, *_PLAIN, "-m", "pip", "install", *options, what]


def _build(log: IO[bytes], *commands: List[str]) -> None:
    """Run `commands`, which build the venv, from nothing."""
    with suppress(FileNotFoundError):
        os.unlink(places.READY)
    shutil.rmtree(places.VENV, ignore_errors=True)
    _steps(log, *commands)


def _steps(log: IO[bytes], *commands: List[str]) -> None:
    env = {name: value for name, value in os.environ.items() if not name.startswith(_UNWANTED)}
    env["PYTHONUTF8"] = "1"  # for the Pythons that pip starts
    for command in commands:
        log.write(os.fsencode(f"$ {' '.join(command)}\n"))
        try:
            done = subprocess.run(
                command,
                cwd=places.DATA,
                env=env,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                timeout=_STEP_SECONDS,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise InstallError(str(error)) from error
        output = re.sub(rb"://[^\s/@]{1,500}@", b"://****@", done.stdout)  # an index's address may hold a password
        log.write(output)
        if done.returncode:
            if b"ensurepip" in output:
                raise InstallError("this Python cannot create a venv; install its python3-venv package, or uv")
            raise InstallError(last_line(output) or f"{command[0]} exited with {done.returncode}")


def last_line(output: bytes) -> str:
    """Where a program most likely says why it failed."""
    lines = [line.strip() for line in output.decode("utf-8", "replace").splitlines() if line.strip()]
    errors = [line for line in lines if line.startswith("ERROR")]
    return "".join(filter(str.isprintable, (errors or lines or [""])[-1][:300]))


def _prune() -> None:
    others = [entry.path for entry in os.scandir(places.VERSIONS) if entry.path != places.FOLDER]
    others.sort(key=lambda path: (os.path.exists(os.path.join(path, "ready")), os.path.getmtime(path)), reverse=True)
    for path in others[_KEPT_VERSIONS - 1 :]:
        shutil.rmtree(path, ignore_errors=True)


def _replace_file(path: str, data: bytes) -> None:
    with open(f"{path}.new", "wb") as file:
        file.write(data)
    os.replace(f"{path}.new", path)


@contextmanager
def _lock(patience: float) -> Iterator[bool]:
    """Yields whether the lock was taken within `patience` seconds. The system frees it when its holder dies."""
    deadline = time.monotonic() + patience
    with open(places.LOCK, "ab") as file:
        free = _try_lock(file.fileno())
        while not free and time.monotonic() < deadline:
            time.sleep(0.02)
            free = _try_lock(file.fileno())
        yield free


def _try_lock(descriptor: int) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True
