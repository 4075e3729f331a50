"""Where Claude Code keeps a project's auto memory. Hooks import this, so it uses the standard library alone."""

import json
import os
import re
from pathlib import Path

_SLUG_CHARS = 200  # Claude Code cuts a longer slug here, and adds a hash


def config_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser()


def auto_memory_folder(root: Path) -> Path:
    """The folder for the repository, or plain working directory, at `root`. It need not exist."""
    config = config_folder()
    # The project's shared settings.json is not asked: a cloned repository must not choose which files are read.
    for settings in (root / ".claude" / "settings.local.json", config / "settings.json"):
        if folder := _configured(settings):
            return folder
    # One dash for each UTF-16 unit, as JavaScript counts characters.
    slug = re.sub("[^A-Za-z0-9]", lambda char: "--" if char[0] > "\uffff" else "-", os.path.abspath(root))
    projects = config / "projects"
    if len(slug) > _SLUG_CHARS and len(cut := list(projects.glob(f"{slug[:_SLUG_CHARS]}-*"))) == 1:
        return cut[0] / "memory"
    return projects / slug[:_SLUG_CHARS] / "memory"


def _configured(settings: Path) -> Path | None:
    try:
        values = json.loads(settings.read_bytes())
    except (OSError, ValueError, RecursionError):
        return None
    folder = values.get("autoMemoryDirectory") if isinstance(values, dict) else None
    if not isinstance(folder, str) or not os.path.isabs(folder := os.path.expanduser(folder)):
        return None
    return Path(folder)
