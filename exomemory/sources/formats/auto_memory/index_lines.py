"""The lines of an index, such as MEMORY.md, that point to notes: `- [label](name.md) — hook`."""

import posixpath
import re
from collections import defaultdict
from typing import NamedTuple
from urllib.parse import quote, unquote

from exomemory.markdown.blocks import bullet_mark, is_table_rule
from exomemory.markdown.passages import Passage
from exomemory.sources.formats.markdown.folder import Folder
from exomemory.sources.formats.markdown.markdown_file import MarkdownFile
from exomemory.sources.formats.paths import MARKDOWN_SUFFIXES
from exomemory.text.normalise import clean, one_line

LINK = re.compile(
    r"(?<!\\)\[((?>\\.|[^\[\]\\\n]|\[[^\[\]\n]{0,80}+\]){0,300}+)\]"
    r"\(<?((?>[^()<>#:\n]|\([^()\n]{0,40}+\)){1,300}+)(?:#[^()\n]{0,200}+)?>?\)"
)
# The link comes first, after any marks: a bullet, a number, a table's bar, bold, an emoji.
_LINK_FIRST = re.compile(rf"[^\w\[!]*+(?:\d{{1,9}}[.)][^\w\[]*+)?(?:{LINK.pattern}|\[\[([^\[\]|#\n]{{1,300}}+)\]\])")


class Pointer(NamedTuple):
    target: str  # as written, from the index's own folder
    label: str
    hook: str


def target(link: re.Match[str]) -> str:
    return posixpath.normpath(unquote(link[2].strip(), errors="surrogateescape"))


def pointers(passage: Passage) -> list[Pointer]:
    """Empty unless the passage does nothing but point to Markdown files."""
    lines = passage.text.split("\n")
    if passage.bullet and not any(bullet_mark(line) or not line.strip() for line in lines[1:]):
        lines = [one_line(passage.text)]
    elif lines[1:] and is_table_rule(lines[1]):
        lines = lines[2:]
    found = [_pointer(line) for line in lines if line.strip()]
    return [pointer for pointer in found if pointer] if all(found) else []


def _pointer(line: str) -> Pointer | None:
    link = _LINK_FIRST.match(line)
    if not link:
        return None
    name = f"{link[3].removesuffix('.md')}.md" if link[3] else target(link)
    if not name.lower().endswith(MARKDOWN_SUFFIXES):
        return None
    hook = re.sub(r"^(?:[—–]+ ?|--? )", "", one_line(clean(line[link.end() :])).lstrip("*").lstrip(" :：|"))
    return Pointer(name, one_line(clean(re.sub(r"\\(\W)", r"\1", link[1] or ""))), hook.rstrip(" |"))


def is_index(page: MarkdownFile) -> bool:
    """MEMORY.md, or a page that is mostly links to notes and does not present itself as a note."""
    lines = [line for line in page.lines[page.body :] if line.strip() and not line.startswith("#")]
    links = sum(_pointer(line) is not None for line in lines)
    if re.search(r"(?i)(?<![a-z])(?:memory|index)(?![a-z])", page.path.stem) and not page.front_matter:
        return links > 0
    return page.path.name.lower() == "memory.md" or links * 2 > max(len(lines), 2 * bool(page.front_matter))


class Targets:
    """Finds the page that a link means. An index that was moved to a subfolder kept its links, so names match too."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._names = set(folder.names)
        self._by_file_name: dict[str, list[str]] = defaultdict(list)
        for name in sorted(self._names, key=lambda name: (name.count("/"), name)):
            self._by_file_name[posixpath.basename(name).lower()].append(name)

    def page(self, index: str, written: str) -> str | None:
        name = _from(index, written)
        if name in self._names:
            return name
        return next(iter(self._by_file_name.get(posixpath.basename(written).lower(), ())), None)

    def is_missing(self, index: str, written: str) -> bool:
        name = _from(index, written)
        inside = not written.startswith("~") and not name.startswith(("/", "../"))
        if not inside or not name.lower().endswith(MARKDOWN_SUFFIXES) or self.page(index, written):
            return False
        return not self._folder.holds(name)


def _from(index: str, written: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(index), written))


def index_line(mark: str, name: str, label: str, hook: str) -> str:
    label = re.sub(r"([\[\]\\])", r"\\\1", label[:140])
    written = re.sub(r"[\s()<>#%:\udc80-\udcff]", lambda char: quote(char[0], errors="surrogateescape"), name)
    hook = hook.replace("](", "]\\(")
    return f"{mark}[{label}]({written}) — {hook}\n"
