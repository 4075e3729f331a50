"""Claude Code's variables, kept apart by who set them. Only `select` reads them."""

import json
import os
import re
from pathlib import Path
from typing import NamedTuple

from exomemory import claude_code
from exomemory.project import find_checkout

_PAIR = re.compile(r'"([A-Z_]+)"\s*:\s*"?(\w*)')


class Variables(NamedTuple):
    process: dict[str, str]
    user: dict[str, str]  # the `env` of the user's settings and the managed ones
    repository: dict[Path, dict[str, str]]  # that of each file in a project's folder, which a clone may have brought
    damaged: list[dict[str, str]]  # what seems to be meant in each file that is not valid JSON

    def switched_on(self, name: str) -> bool:
        """Anywhere, so that neither another file nor a stray comma can hide it."""
        sources = (self.process, self.user, *self.repository.values(), *self.damaged)
        return any(is_on(each.get(name, "")) for each in sources)

    def from_repository(self, prefixes: tuple[str, ...]) -> tuple[Path, str] | None:
        """A file, and a variable that this process has from it: Claude Code hands its `env` to whatever it starts."""
        for file, given in self.repository.items():
            for name, value in given.items():
                if name.upper().startswith(prefixes) and os.environ.get(name) == value != self.user.get(name):
                    return file, name
        return None


def is_on(value: str) -> bool:
    return value.strip().lower() not in ("", "0", "false", "no", "off", "null")


def read(folder: Path) -> Variables:
    """With the settings of `folder`, of its repository, and of the project that Claude Code was started in."""
    checkout = find_checkout(folder)
    folders = {folder, checkout.root if checkout else folder, Path(os.environ.get("CLAUDE_PROJECT_DIR") or folder)}
    user: dict[str, str] = {}
    repository, damaged = {}, []
    own = os.path.realpath(claude_code.config_folder())
    for file in dict.fromkeys(file for each in sorted(folders) for file in claude_code.settings_files(each)):
        settings = claude_code.read_object(file)
        given = _texts(claude_code.as_object(settings.get("env")))
        if not settings:
            damaged.append(_pairs(file))
        elif os.path.realpath(file.parent) == own or file.is_relative_to(claude_code.MANAGED_FOLDER):
            user |= _filled(given)
        else:
            repository[file] = given
    return Variables(_filled(dict(os.environ)), user, repository, damaged)


def _pairs(file: Path) -> dict[str, str]:
    try:
        return dict(_PAIR.findall(file.read_text("utf-8", "replace"))) if file.is_file() else {}
    except OSError:
        return {}


def _texts(given: dict[str, object]) -> dict[str, str]:
    return {name: value if isinstance(value, str) else json.dumps(value) for name, value in given.items()}


def _filled(texts: dict[str, str]) -> dict[str, str]:
    return {name: text.strip() for name, text in texts.items() if text.strip()}
