"""The HTML report: one file that holds its data, styles and scripts, and is allowed to load nothing.

`data` collects the store as JSON, and `markdown` parses each note. In the browser, start with `app.js`.
"""

import json
from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

from exomemory.errors import InputError, Notice
from exomemory.project import find_checkout
from exomemory.report.data import collect
from exomemory.sources import output
from exomemory.workspace import Workspace

_SCRIPTS = (
    *("address", "words", "dom", "lists", "commands", "search", "diff", "charts"),
    *("markdown", "overview", "log", "memory", "memories", "runs", "app"),
)
_STYLES = ("theme", "views")


def write(work: Workspace, target: Path) -> int:
    """Write the report of the whole store. Returns how many memories it holds."""
    output.check_apart(target, work.home)
    if target.exists() and not target.is_file():
        raise InputError("bad_output", f"{target} is not a file; give a name such as report.html")
    if target.exists() and target.stat().st_size and target.suffix.lower() not in (".html", ".htm"):
        raise InputError("bad_output", f"{target} would be overwritten; give a new name, or one that ends in .html")
    data = collect(work)
    output.write_file(target, render(data).encode())
    if find_checkout(target.parent):
        message = f"{target} is inside a git repository and holds every project's memories; do not commit it"
        work.notices.append(Notice("report_in_repository", message))
    return len(data["memories"])


def render(data: dict[str, Any]) -> str:
    style = "\n".join(_source(f"{name}.css") for name in _STYLES)
    script = "\n".join(_source(f"{name}.js") for name in _SCRIPTS)
    policy = (
        f"default-src 'none'; script-src {_hash(script)}; style-src {_hash(style)}; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    # Without a `<`, no text can end the element that holds it.
    safe = json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
    return Template(_source("page.html")).substitute(policy=policy, style=style, script=script, data=safe)


def _source(name: str) -> str:
    return files(__name__).joinpath(name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"
