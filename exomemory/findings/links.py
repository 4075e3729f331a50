"""The links in a note, and which of them lead nowhere. Only its own folder and its repository are looked in."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from exomemory.findings.gone_files import Repository, is_inside, is_missing
from exomemory.findings.places import Places, without_code
from exomemory.memory import Memory
from exomemory.sources.formats.paths import MARKDOWN_SUFFIXES, is_skipped
from exomemory.text.compare.words import fold

_LINK = re.compile(
    r"\[\[(?P<wiki>[^\s\[\]|#][^\[\]|#\n]{0,200}+)(?:[|#][^\[\]\n]{0,200}+)?\]\](?!\()"
    r"|(?<!\\)\]\((?:<(?P<angled>[^<>\n]{1,300}+)>|(?P<plain>(?>[^()\n\"]|\([^()\n]{0,40}+\)){1,300}+))(?:\"[^\"\n]*+\")?\)"
    r"|^ {0,3}\[(?!\^)[^\[\]\n]{1,100}+\]: ++(?P<defined>\S{1,300}\.\w{1,8})$",
    re.M,
)
_NOT_A_FILE = re.compile(r"^[A-Za-z][\w+.-]*:|^[/~\\]|[<>{}*$\x00]|\.\.\.|…|path/to/")
_NOT_A_PAGE = re.compile(r"[<>{}$\"'=]|^[\d\s,.-]+$|^:")  # a placeholder, a shell test, or nested lists
_FOLDERS = 500  # searched for the page of a wiki link; a lone file may lie in a home folder
_NOTE_TYPE = re.compile(r"^(?:user|feedback|project|reference)[-_]")


class Link(NamedTuple):
    target: str
    offset: int
    wiki: bool = False


def links(text: str) -> Iterator[Link]:
    """Links to other pages, and to files by a relative path. Code only shows what a link looks like."""
    if "](" not in text and "[[" not in text and "]: " not in text:
        return
    for found in _LINK.finditer(without_code(text)):
        if found["wiki"]:
            if not _NOT_A_PAGE.search(found["wiki"]):
                yield Link(found["wiki"].strip().rstrip("\\"), found.start(), wiki=True)
            continue
        written = re.split("[#?]", found["angled"] or found["plain"] or found["defined"])[0].strip()
        target = re.sub(r":\d+(?:-\d+)?$", "", unquote(written))
        if ("." in target or "/" in target) and not _NOT_A_FILE.search(target):
            yield Link(target, found.start())


def page_key(name: str) -> str:
    """What a wiki link and the page that it means have in common, however each is spelled."""
    name = fold(name).casefold().rpartition("/")[2].removesuffix(".md")
    return re.sub(r"[\W_]", "", _NOTE_TYPE.sub("", name))


class LinkTargets:
    def __init__(self, memories: Sequence[Memory], places: Places, repository: Repository | None) -> None:
        self._memories, self._places, self._repository = memories, places, repository
        self._pages_in = cache(_pages_in)

    def is_dead(self, link: Link, memory: Memory) -> bool:
        """False also where that cannot be known."""
        page = self._places.page(memory)
        if link.wiki:
            if memory.source and not page:
                return False
            key = page_key(link.target)
            return key not in self._names and not (page and key in self._pages_in(self._places.folder(page)))
        root = self._repository.root if self._repository and self._repository.owns(memory) else None
        # People write a link from the repository's root as readily as from the note.
        if root and is_inside(root / link.target, root) and os.path.exists(root / link.target):
            return False
        if not page:
            return bool(root and not memory.source and is_missing(root / link.target, root))
        target = Path(os.path.normpath(page.parent / link.target))
        if os.path.lexists(f"{target}.md") and is_inside(target, self._places.folder(page)):
            return False
        if root and page.is_relative_to(root):
            return is_missing(target, root)
        meant_here = target.suffix.lower() in MARKDOWN_SUFFIXES or root is not None or os.path.isdir(target.parent)
        return is_missing(target, self._places.folder(page)) and meant_here

    @cached_property
    def _names(self) -> set[str]:
        names = {name for m in self._memories for name in (m.id, m.title, *m.tags)}
        return {page_key(name) for name in names}


def _pages_in(folder: Path) -> set[str]:
    keys = set()
    for _, folders, names in islice(os.walk(folder), _FOLDERS):
        folders[:] = [name for name in folders if not is_skipped(name)]
        keys |= {page_key(name) for name in names}
    return keys
