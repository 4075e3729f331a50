"""Where the plugin's own files and its Python are. Memories are never among them, because uninstalling deletes DATA."""

import os
import sys

HERE = os.path.dirname(os.path.abspath(__file__))
ROOT = os.path.dirname(HERE)
LAUNCHER = os.path.join(HERE, "launcher.py")
DATA = os.path.abspath(os.environ.get("CLAUDE_PLUGIN_DATA") or os.path.expanduser("~/.cache/exomemory-plugin"))

with open(os.path.join(ROOT, ".claude-plugin", "plugin.json"), "rb") as _manifest:
    # Without `json`, whose import would take as long as all the rest of the hook before a tool call.
    VERSION = _manifest.read().decode().partition('"version"')[2].split('"')[1]

VERSIONS = os.path.join(DATA, "versions")
FOLDER = os.path.join(VERSIONS, VERSION)
VENV = os.path.join(FOLDER, "venv")
PYTHON = os.path.join(VENV, "Scripts", "python.exe") if os.name == "nt" else os.path.join(VENV, "bin", "python")
READY = os.path.join(FOLDER, "ready")
FAILURE = os.path.join(FOLDER, "failure.json")
LOG = os.path.join(FOLDER, "install.log")
LOCK = os.path.join(DATA, "install.lock")
POINTER = os.path.join(DATA, "python")  # the interpreter last installed, for hook.sh
UNBRIEFED = os.path.join(DATA, "unbriefed")  # a file for each conversation that began before the install was ready


def interpreter() -> str:
    """The Python that has the package; empty until one is installed."""
    given = os.environ.get("EXOMEMORY_PYTHON")
    if given:
        return os.path.expanduser(given)
    # The second test fails once the Python that the venv links to has been removed.
    return PYTHON if os.path.exists(READY) and os.path.exists(PYTHON) else ""


def missing_tools() -> str:
    """What to tell the user if Claude Code cannot start the server, whose command must be one fixed name."""
    import shutil

    command = os.environ.get("EXOMEMORY_LAUNCHER") or "python3"
    found = shutil.which(command)
    if found and "WindowsApps" in found:  # perhaps only Windows' shortcut to its app store
        import subprocess

        found = None if subprocess.run([found, "-c", ""], input=b"", capture_output=True).returncode else found
    if found:
        return ""
    python = getattr(sys, "_base_executable", sys.executable)
    return (
        f"exomemory's tools (remember, recall and the rest) cannot start, because `{command}` is not on the PATH. "
        f"Set the environment variable EXOMEMORY_LAUNCHER to {python} and start Claude Code again."
    )
