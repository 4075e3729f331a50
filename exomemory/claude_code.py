"""Claude Code's settings, and where it keeps a project's auto memory and transcripts.

Each `folder` is one that Claude Code is started in. Hooks import this, so it uses the standard library alone.
"""

import json
import os
import re
import sys
import unicodedata
from pathlib import Path
from typing import Any

from exomemory.project import find_checkout

MANAGED_FOLDER = Path(
    {"darwin": "/Library/Application Support/ClaudeCode", "win32": r"C:\Program Files\ClaudeCode"}.get(
        sys.platform, "/etc/claude-code"
    )
)
INDEX_LINES, INDEX_CHARS = 200, 25_000  # auto memory's MEMORY.md is loaded up to whichever comes first
_SLUG_CHARS = 200  # Claude Code cuts a longer slug here, and adds a hash
_USABLE_NAME = r"(?ai)(?!(?:con|prn|aux|nul|com\d|lpt\d)$)[\w-]{1,64}"  # Windows keeps those few for devices


def config_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser()


def settings_files(folder: Path) -> list[Path]:
    """The user's, the project's, the local and the managed files, each prevailing over those before it."""
    local = [each / ".claude" / "settings.local.json" for each in dict.fromkeys([folder, _repository(folder)])]
    managed = [MANAGED_FOLDER / "managed-settings.json", *sorted(MANAGED_FOLDER.glob("managed-settings.d/[!.]*.json"))]
    return [config_folder() / "settings.json", _shared_file(folder), *local, *managed]


def settings(folder: Path, *, trusted_only: bool = False) -> dict[str, Any]:
    """The merged settings.

    With `trusted_only`, the project's shared file counts only once the user has told Claude Code to trust the folder.
    Use it for whatever chooses a file to read or an address to call, which a cloned repository must not do unasked.
    """
    merged: dict[str, Any] = {}
    for file in settings_files(folder):
        values = read_object(file)
        if values and not (trusted_only and file == _shared_file(folder) and not _is_trusted(folder)):
            merged = _merge(merged, values)
    return merged


def environment(folder: Path) -> dict[str, str]:
    """The variables that Claude Code runs with: this process's, and over them the `env` of the trusted settings."""
    given = as_object(settings(folder, trusted_only=True).get("env"))
    texts = {name: value if isinstance(value, str) else json.dumps(value) for name, value in given.items()}
    return os.environ | {name: text for name, text in texts.items() if given[name] is not None}


def auto_memory_folder(folder: Path) -> Path:
    """All of a repository's subfolders and worktrees share it. It need not exist."""
    moved = settings(folder, trusted_only=True).get("autoMemoryDirectory")
    path = Path(os.path.expanduser(moved) if isinstance(moved, str) and "\0" not in moved else "")
    if path.is_absolute() and path not in (Path.home(), path.parent):  # Claude Code refuses the home and the root
        return path
    return transcript_folder(_repository(folder)) / "memory"


def loaded_lines(index: str) -> list[str]:
    """The lines of an auto-memory index that Claude Code loads. It counts characters as JavaScript does."""
    lines, size = index.split("\n")[:INDEX_LINES], -1  # the last line needs no line end
    for number, line in enumerate(lines):
        size += len(line.encode("utf-16-le", "replace")) // 2 + 1
        if size > INDEX_CHARS:
            return lines[:number]
    return lines


def transcript_folder(folder: Path) -> Path:
    """Each subfolder and worktree has its own. It need not exist."""
    name = os.environ.get("CLAUDE_CODE_PROJECT_DIR_NAME", "")
    if not (os.environ.get("CLAUDE_CONFIG_DIR") and re.fullmatch(_USABLE_NAME, name)):
        name = _slug(_as_spelt(os.path.realpath(folder)))
    return config_folder() / "projects" / name


def read_object(path: Path) -> dict[str, Any]:
    """These files are another program's, so one that cannot be understood says nothing."""
    try:
        return as_object(json.loads(path.read_bytes())) if path.is_file() else {}
    except (OSError, ValueError, RecursionError):
        return {}


def as_object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _shared_file(folder: Path) -> Path:
    return folder / ".claude" / "settings.json"


def _repository(folder: Path) -> Path:
    """What Claude Code files a checkout under: its first working tree or, if it has none, the bare repository."""
    checkout = find_checkout(folder)
    if checkout is None:
        return folder
    if checkout.own == checkout.common:
        return checkout.root
    return checkout.main if checkout.common.name == ".git" else checkout.common


def _is_trusted(folder: Path) -> bool:
    if _shared_file(folder).resolve() == (config_folder() / "settings.json").resolve():
        return True  # in the home folder, the project's file is the user's own
    state = Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~").expanduser() / ".claude.json"
    projects = as_object(read_object(state).get("projects"))
    answers = (as_object(projects.get(each.resolve().as_posix())) for each in (folder, _repository(folder)))
    return any(answer.get("hasTrustDialogAccepted") is True for answer in answers)


def _merge(under: Any, over: Any) -> Any:
    if isinstance(under, dict) and isinstance(over, dict):
        return under | {name: _merge(under.get(name), value) for name, value in over.items()}
    if isinstance(under, list) and isinstance(over, list):
        return under + [item for item in over if item not in under]
    return over


def _as_spelt(path: str) -> str:
    """macOS may give a name with its accents and dakuten apart. Claude Code composes them there, and only there."""
    return unicodedata.normalize("NFC", path) if sys.platform == "darwin" else path


def _slug(path: str) -> str:
    # JavaScript counts characters in UTF-16 units.
    units = memoryview(path.encode("utf-16", "surrogatepass")).cast("H").tolist()[1:]  # without the byte order mark
    slug = re.sub("[^A-Za-z0-9]", "-", "".join(map(chr, units)))
    return slug if len(slug) <= _SLUG_CHARS else f"{slug[:_SLUG_CHARS]}-{_hash(units)}"


def _hash(units: list[int]) -> str:
    """Java's String.hashCode, without its sign, in base 36."""
    number, digits = 0, ""
    for unit in units:
        number = (number * 31 + unit) % 2**32
    number = min(number, 2**32 - number)
    while number:
        number, digit = divmod(number, 36)
        digits = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + digits
    return digits or "0"
