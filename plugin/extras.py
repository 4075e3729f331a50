"""Which optional packages the user's provider needs. The start hook imports this, so it must stay light."""

import os
import re

import places

# The extras of pyproject.toml; a test keeps the two alike.
REQUIREMENTS = {"bedrock": "anthropic[bedrock]", "foundry": "azure-identity>=1.19", "vertex": "anthropic[vertex]"}


def missing() -> str:
    """The extra that the user has opted in to, if the plugin's own install is ready and lacks it."""
    provider = (os.environ.get("EXOMEMORY_PROVIDER", "").strip() or _configured_provider()).lower()
    ours = provider in REQUIREMENTS and not os.environ.get("EXOMEMORY_PYTHON") and places.interpreter()
    return provider if ours and not os.path.exists(marker(provider)) else ""


def marker(extra: str) -> str:
    return os.path.join(places.VENV, f"has-{extra}")  # inside the venv, so that it goes when the venv is rebuilt


def failure_file(extra: str) -> str:
    return os.path.join(places.FOLDER, f"failure-{extra}.json")


def _configured_provider() -> str:
    """Python 3.6 has no TOML parser."""
    home = os.path.expanduser(os.environ.get("EXOMEMORY_HOME") or "~/.local/share/exomemory")
    try:
        with open(os.path.join(home, "config.toml"), "rb") as file:
            data = file.read()
    except OSError:
        return ""
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):  # as Windows PowerShell writes it
        data = data.decode("utf-16", "replace").encode()
    text = data.decode("ascii", "ignore")  # this drops a byte order mark and full-width spaces
    if all(line.strip()[:1] in ("", "#") for line in text.splitlines()):
        return ""  # the usual case, which spares the hook compiling a pattern
    found = re.search(r"""(?i)(?:^|[\r\n])[ \t"']*provider[ \t"']*=[ \t"']*(\w+)""", text)
    return found.group(1) if found else ""
