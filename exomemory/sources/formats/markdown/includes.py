"""`@path` in an instruction file, by which Claude Code loads another file in that place."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from exomemory.errors import InputError
from exomemory.markdown.lists import LABEL_CHARS, announces
from exomemory.sources.formats.paths import MARKDOWN_SUFFIXES

MOST_HOPS = 5  # Claude Code follows no more
_CODE_OR_PATH = r"(?s)(`++).*?\1|(?<![!-'*-~])@((?>\\ |[^\s`,;()、。「」（）])++)"
# `@alice` and `@types/node` name no file.
_LIKE_A_PATH = r"(?i)[~.]{0,2}/.*|.*\.(?:md|markdown|mdc|txt|json|ya?ml|toml)"


def included(text: str, folder: Path) -> Iterator[str]:
    """The paths that `text` imports, as written."""
    for found in re.finditer(_CODE_OR_PATH, text) if "@" in text else ():
        written = (found[2] or "").rstrip(".:!?").replace("\\ ", " ")
        if written and (re.fullmatch(_LIKE_A_PATH, written) or os.path.isfile(folder / written)):
            yield written


def is_only_includes(text: str, folder: Path) -> bool:
    return "@" in text and len(list(included(text, folder))) == len(text.replace("\\ ", "_").split())


def label(text: str, written: str) -> str:
    """The words that announce an import, as in `Never do these: @bans.md`."""
    before = text.partition(f"@{written}")[0].split("\n")
    said = next((line.strip() for line in reversed(before) if line.strip()[:1] not in "@"), "")
    return said if announces(said) and len(said) <= LABEL_CHARS else ""


def locate(written: str, folder: Path, root: Path) -> Path:
    """The file to read. Raises InputError for one that is not followed: a file must not pull in the user's others."""
    path = Path(os.path.normpath(folder / written))
    if (
        "\0" in written
        or written.startswith("~")
        or os.path.isabs(written)
        or not _real(path).is_relative_to(_real(root))
    ):
        reason = "it is not a relative path inside this folder; import it by itself if you want it"
    elif not os.path.isfile(path):
        reason = "there is no such file"
    elif not (_is_prose(path) and _is_prose(_real(path))):
        reason = "it is not Markdown"
    else:
        return path
    raise InputError("not_followed", reason)


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _is_prose(path: Path) -> bool:
    """Without a suffix, README is and `.env` is not."""
    return path.suffix.lower() in (*MARKDOWN_SUFFIXES, ".txt") if path.suffix else path.name.isupper()
