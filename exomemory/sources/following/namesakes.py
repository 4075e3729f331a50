"""Which of a source's files a memory came from, if its path is that of another checkout, folder or machine."""

import os
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path

from exomemory.memory import Memory
from exomemory.project import Checkout, find_checkout, identify
from exomemory.sources.following.watch import Watch, name_in
from exomemory.sources.formats.paths import is_gone
from exomemory.sources.matching.pairing import file_name, line_keys
from exomemory.text.secrets import mask


def recognise(watch: Watch, strangers: Mapping[str, Sequence[Memory]], texts: Mapping[str, str]) -> dict[str, str]:
    """The name of the file for each path of `strangers` that stands for one. `texts` are the files', by name."""
    by_file_name = defaultdict(list)
    for name in sorted(texts, key=len, reverse=True):
        by_file_name[file_name(name)].append(name)
    found, ids_of = {}, cache(_project_ids)
    for path, memories in strangers.items():
        for name in by_file_name[file_name(path)]:
            if _in_another_checkout(watch, path, name, ids_of) or _says_the_same(path, memories, texts[name]):
                found[path] = name
                break
    return found


def _project_ids(checkout: Checkout) -> set[str]:
    return set(identify(checkout, {}, run_git=True)[0].ids)


def _slashed(path: str) -> str:
    return path.replace("\\", "/")


def _in_another_checkout(watch: Watch, path: str, name: str, ids_of: Callable[[Checkout], set[str]]) -> bool:
    if not watch.source.in_any_checkout or not _slashed(path).endswith(f"/{_slashed(name)}"):
        return False
    if os.path.isdir(path[: -len(name)]) and (theirs := find_checkout(Path(path).parent)):
        return name_in(str(theirs.root), path) == name and not ids_of(theirs).isdisjoint(watch.source.projects)
    # On another machine, a bare CLAUDE.md may be a subfolder's, unless its folder is named as this checkout is.
    return "/" in _slashed(name) or _slashed(path).endswith(f"/{file_name(watch.root)}/{name}")


def _says_the_same(path: str, memories: Sequence[Memory], text: str) -> bool:
    """A file that is gone may have changed a little. One that is still there must have been imported, and be equal."""
    lines = set(line_keys(mask(text).text))
    found = [lines.issuperset(line_keys(memory.text)) for memory in memories if memory.active]
    if is_gone(path):
        return sum(found) * 2 > len(found)
    return bool(found) and all(found) and not any(memory.followed for memory in memories)
