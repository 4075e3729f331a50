"""Whether the files that a memory names are still as they were when it was saved."""

import os
import re
import stat
from collections.abc import Iterator
from hashlib import blake2b
from itertools import islice
from pathlib import Path

from exomemory.errors import Notice
from exomemory.memory import Memory

_NAMES = 200  # words of one text that are looked for on disk
_FILES = 20  # files stamped for one memory
_HASHED_BYTES = 2**20  # at each end; of a larger file, the middle counts only by its size
_PATH_CHARS = 260
_BARE_NAMES = ("Makefile", "Dockerfile", "Justfile", "Gemfile", "Rakefile", "Procfile", "Jenkinsfile", "CODEOWNERS")
# Quoted, a path may hold spaces. Unquoted, it may be in any script, or be the ASCII part of a Japanese sentence.
_PATTERNS = (r"(?<=[`\"「])[^`\"「」\n]{1,260}+(?=[`\"」])", r"[\w./\\@+~\[\]-]++", r"[A-Za-z0-9_./\\@+~-]++")
_PARTICLES = "はがをにのとでもへやら"


def stamp(text: str, root: Path) -> tuple[str, ...]:
    """`path@hash` for each existing file inside `root` that `text` names."""
    real_root = os.path.realpath(root)
    stamps: dict[str, str] = {}
    for name in islice(dict.fromkeys(_names(text)), _NAMES):
        path = _inside(name, real_root)
        if path and path not in stamps and (digest := _digest(os.path.join(real_root, path))):
            stamps[path] = digest
            if len(stamps) == _FILES:
                break
    return tuple(f"{path}@{digest}" for path, digest in stamps.items())


def check(memory: Memory, root: Path) -> tuple[Notice, ...]:
    """A warning for each stamped file that is gone or has changed."""
    notices = []
    for stamped in memory.files[:_FILES]:
        name, _, then = stamped.rpartition("@")
        real_root = os.path.realpath(root)
        if not name or (path := _inside(name, real_root)) is None:  # stamps can be edited, and imported
            continue
        full = os.path.join(real_root, path)
        if not os.path.isfile(full):
            notices.append(Notice("file_gone", f"{name} is gone; this memory may be out of date"))
        elif _digest(full) not in (then, None):
            notices.append(Notice("file_changed", f"{name} has changed since this memory was written"))
    return tuple(notices)


def _names(text: str) -> Iterator[str]:
    for pattern in _PATTERNS:
        for word in re.findall(pattern, text):
            name = word.rstrip(".").lstrip("@").replace("\\", "/")
            if len(name) <= _PATH_CHARS and ("." in name or "/" in name or name in _BARE_NAMES):
                yield name
                if not name.isascii():
                    yield from _within_sentence(name)


def _within_sentence(words: str) -> Iterator[str]:
    """The paths that 仕様はdocs/設計.mdにある may hold: each starts after a particle and ends with an extension."""
    for extension in islice(re.finditer(r"\.[A-Za-z0-9]+", words), 3):
        head = words[: extension.end()]
        yield head
        for start, char in enumerate(head[: extension.start()], 1):
            if char in _PARTICLES or (head[start].isascii() and not char.isascii() and head[start].isalpha()):
                yield head[start:]


def _inside(name: str, real_root: str) -> str | None:
    """`name` relative to the root, unless it or a link leads out of the repository's working files."""
    if name.startswith(("//", "\\\\")):  # the rest of a URL, which Windows would look up on the network
        return None
    try:
        written = Path(os.path.normpath(os.path.join(real_root, name)))
        real = Path(os.path.realpath(written)).relative_to(real_root)
    except (ValueError, OSError):
        return None
    if ".git" in real.parts:
        return None
    return (written.relative_to(real_root) if written.is_relative_to(real_root) else real).as_posix()


def _digest(path: str) -> str | None:
    """None unless it is a regular file that can be read. Line ends do not count: git changes them on checkout."""
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            return None
        with open(path, "rb") as file:
            data = file.read(_HASHED_BYTES)
            file.seek(max(status.st_size - _HASHED_BYTES, len(data)))
            data += file.read(_HASHED_BYTES)
    except OSError:
        return None
    size = b"%d" % status.st_size if status.st_size > len(data) else b""
    return blake2b(data.replace(b"\r\n", b"\n") + size, digest_size=4).hexdigest()
