"""Installs the package into the plugin's data folder: in the background, once for each version."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from typing import IO, Any, Iterator, List, NamedTuple

import places

_NEEDED = (3, 11)
_NAMES = ["python3", "python"] + [f"python3.{minor}" for minor in range(20, 10, -1)]
_USUAL_FOLDERS = ["/opt/homebrew/bin", "/usr/local/bin", "~/.local/bin"]  # a desktop app's PATH may lack them
_PROBE = f"import sys, sqlite3; assert sys.version_info >= {_NEEDED}; print(sys.executable)"
_FIRST_WAIT, _LONGEST_WAIT = 60, 6 * 3600  # seconds after a failure; each wait is four times the one before
_STEP_SECONDS = 900
_KEPT_VERSIONS = 2  # a conversation that began before an update still runs the version before
# These would send the install somewhere else, or show it the user's project or key.
_UNWANTED = ("PYTHON", "VIRTUAL_ENV", "PIP_USER", "PIP_TARGET", "PIP_PREFIX", "UV_SYSTEM_PYTHON", "ANTHROPIC_")
_WINDOWS_DETACHED = 0x08000000 | 0x00000200  # CREATE_NO_WINDOW, CREATE_NEW_PROCESS_GROUP

NO_PYTHON = (
    "exomemory needs Python 3.11 or later, and found only {}.{}. Install a newer one, or set EXOMEMORY_PYTHON to one "
    "that has the package."
).format(*sys.version_info)


class State(NamedTuple):
    installing: bool
    message: str


class InstallError(Exception):
    pass


def ensure() -> State:
    """Start the install, unless it is under way or failed too recently, and say how things stand."""
    installing = f"exomemory {places.VERSION} is installing in the background, which usually takes under a minute."
    try:
        os.makedirs(places.FOLDER, exist_ok=True)
        with _lock(0) as free:
            failure = _failure() if free else {}
        if not free or places.interpreter():
            return State(True, installing)
        wait = failure.get("next_try", 0) - time.time()
        if 0 < wait <= _LONGEST_WAIT:
            return State(
                False,
                f"exomemory could not be installed: {failure['reason']} The log is {places.LOG}. It is tried again in "
                f"{wait // 60 + 1:.0f} minute(s), or once {places.FAILURE} is deleted.",
            )
        if not find_python():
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
        return State(False, f"exomemory could not be installed: {error}")
    return State(True, installing + (f" The last try failed: {failure['reason']}" if failure else ""))


def has_failed() -> bool:
    """Whether the last try is over, and failed."""
    with _lock(0) as free:
        return free and _failure().get("next_try", 0) > time.time()


def run() -> None:
    """The detached process. Several may start at once; the lock lets one through."""
    os.makedirs(places.FOLDER, exist_ok=True)
    with _lock(2) as free:  # `ensure` holds it for a moment, to look
        failure = _failure()
        if not free or places.interpreter() or 0 < failure.get("next_try", 0) - time.time() <= _LONGEST_WAIT:
            return
        tries = failure.get("tries", 0) + 1
        _fail(tries, "it was interrupted.")  # first, so that a process which is killed backs off too
        try:
            with open(places.LOG, "wb", buffering=0) as log:
                _install(log)
            _replace(places.POINTER, os.fsencode(places.PYTHON) + b"\n")
            _replace(places.READY, b"")
        except (InstallError, OSError) as error:
            _fail(tries, str(error).rstrip(".") + ".")
            return
        os.unlink(places.FAILURE)
        _prune()


def find_python() -> str:
    if sys.version_info >= _NEEDED:
        # Not a venv's own interpreter: that venv may be the broken one which is about to be replaced.
        return str(getattr(sys, "_base_executable", "") or sys.executable)
    path = os.pathsep.join([os.environ.get("PATH", ""), *map(os.path.expanduser, _USUAL_FOLDERS)])
    probes = [[found, "-I", "-c", _PROBE] for found in (shutil.which(name, path=path) for name in _NAMES) if found]
    if shutil.which("py"):
        probes.append(["py", "-3", "-I", "-c", _PROBE])
    if shutil.which("uv"):
        probes.append(["uv", "python", "find", "--no-project", "--system", ">={}.{}".format(*_NEEDED)])
    for probe in probes:
        with suppress(OSError, subprocess.SubprocessError):
            quiet = subprocess.DEVNULL
            return os.fsdecode(
                subprocess.check_output(probe, cwd=places.DATA, stdin=quiet, stderr=quiet, timeout=3).strip()
            )
    return ""


def _install(log: IO[bytes]) -> None:
    python = find_python()
    if not python:
        raise InstallError(NO_PYTHON)
    check = [places.PYTHON, "-I", "-c", "import exomemory.server, exomemory.hooks.start"]
    uv = shutil.which("uv")
    if uv:
        create = [uv, "venv", "--no-project", "--python", python, places.VENV]
        fill = [uv, "pip", "install", "--python", places.PYTHON, "--compile-bytecode", "--refresh-package", "exomemory"]
        # uv does not read pip's settings, so behind a private index pip may succeed where it fails.
        with suppress(InstallError):
            _steps(log, create, [*fill, places.ROOT], check)
            return
    fill = [places.PYTHON, "-I", "-m", "pip", "install", "--compile", "--no-input", "--disable-pip-version-check"]
    _steps(log, [python, "-I", "-m", "venv", places.VENV], [*fill, places.ROOT], check)


def _steps(log: IO[bytes], *commands: List[str]) -> None:
    """Run `commands`, which build the venv, from nothing."""
    with suppress(FileNotFoundError):
        os.unlink(places.READY)
    shutil.rmtree(places.VENV, ignore_errors=True)
    env = {name: value for name, value in os.environ.items() if not name.startswith(_UNWANTED)}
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


def _failure() -> "dict[str, Any]":
    try:
        with open(places.FAILURE, "rb") as file:
            record = json.load(file)
        return {"tries": int(record["tries"]), "next_try": float(record["next_try"]), "reason": record["reason"]}
    except (OSError, ValueError, KeyError, TypeError):
        return {}


def _fail(tries: int, reason: str) -> None:
    wait = min(_FIRST_WAIT * 4 ** (tries - 1), _LONGEST_WAIT)
    _replace(places.FAILURE, json.dumps({"tries": tries, "next_try": time.time() + wait, "reason": reason}).encode())


def _replace(path: str, data: bytes) -> None:
    with open(f"{path}.new", "wb") as file:
        file.write(data)
    os.replace(f"{path}.new", path)


def _prune() -> None:
    others = [entry.path for entry in os.scandir(places.VERSIONS) if entry.path != places.FOLDER]
    others.sort(key=lambda path: (os.path.exists(os.path.join(path, "ready")), os.path.getmtime(path)), reverse=True)
    for path in others[_KEPT_VERSIONS - 1 :]:
        shutil.rmtree(path, ignore_errors=True)


@contextmanager
def _lock(patience: float) -> Iterator[bool]:
    """Yields whether the lock was had. The system frees it when its holder dies."""
    deadline = time.monotonic() + patience
    with open(places.LOCK, "ab") as file:
        free = _take(file.fileno())
        while not free and time.monotonic() < deadline:
            time.sleep(0.02)
            free = _take(file.fileno())
        yield free


def _take(descriptor: int) -> bool:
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
