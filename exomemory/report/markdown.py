"""A note's Markdown as a tree that the page builds elements from, since the page never parses HTML.

A node is a text, or `[tag, attributes, *children]`.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from os.path import dirname
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

from exomemory.findings.links import page_key
from exomemory.memory import Memory

Node = str | list[Any]
_Place = tuple[str | None, str]  # a project, and a folder in it

_WIKI_LINK = re.compile(r"\[\[([^\[\]|#\n]{1,200}+)(?:#[^\[\]|\n]{0,200}+)?(?:\|([^\[\]\n]{1,200}+))?\]\]")
# Parsing is most of the time that a large report takes, and most short notes have no markup.
_MARKUP = re.compile(r"[`*\[|<\\]|~~|\b_|^[ \t]*(?:[-+>#=]|\d+[.)])|^(?: {4}|\t)", re.M)


class _Parser(MarkdownIt):
    def __init__(self) -> None:
        super().__init__("js-default")  # tables and struck-out text; HTML is text
        # An image would be loaded. The other two would hide what the note says: `&lt;`, and `[name]: value`.
        self.disable(["image", "entity", "reference"])

    def validateLink(self, url: str) -> bool:
        """Any other link stays as it was written."""
        return url.lower().startswith(("http://", "https://"))


class Renderer:
    def __init__(self, memories: Sequence[Memory]) -> None:
        """`memories` are those that a `[[link]]` can lead to."""
        self._parser, self._memories = _Parser(), memories

    @cached_property
    def _named(self) -> dict[tuple[_Place, str], Memory]:
        """By file name, title or id; or by a tag that is one memory's alone, as an auto memory's `name` is."""
        tags = Counter((each.project, tag) for each in self._memories if each.active for tag in each.tags)
        names = [(each, tag) for each in self._memories for tag in each.tags if tags[each.project, tag] <= 1]
        names += [(each, name) for each in self._memories for name in (each.title, each.source or "", each.id)]
        names.sort(key=lambda named: named[0].active)  # of two with one name, the later wins
        return {(place, key): each for each, name in names if (key := page_key(name)) for place in _places(each)[:2]}

    def tree(self, text: str, memory: Memory) -> list[Node]:
        """The blocks of `text`, which is `memory`'s with its secrets masked. Empty if it has no markup."""
        root: list[Node] = []
        if _MARKUP.search(text):
            self._add(self._parser.parse(text), [root], memory)
        return [] if root == [["p", {}, text]] else root

    def _add(self, tokens: Sequence[Token], parents: list[list[Any]], memory: Memory) -> None:
        for token in tokens:
            if token.hidden:  # the paragraph of an item in a tight list
                continue
            if token.type == "inline":
                self._add(token.children or (), parents, memory)
            elif token.nesting == 1:
                attributes = {name: token.attrs[name] for name in ("href", "start") if name in token.attrs}
                parents[-1].append(node := [token.tag, attributes])
                parents.append(node)
            elif token.nesting == -1:
                parents.pop()
            elif token.type == "text":
                parents[-1] += filter(None, self._with_links(token.content, memory))
            else:  # code, a line break or a rule
                parents[-1].append(["pre" if token.block and token.content else token.tag, {}, token.content])

    def _with_links(self, text: str, memory: Memory) -> Iterator[Node]:
        done = 0
        for link in _WIKI_LINK.finditer(text):
            if target := self._target(link[1], memory):
                yield text[done : link.start()]
                yield ["a", {"memory": target.id}, link[2] or link[1]]
                done = link.end()
        yield text[done:]

    def _target(self, name: str, linking: Memory) -> Memory | None:
        """A name with a folder, such as `api/README`, means no file of that name elsewhere."""
        folder = name.rpartition("/")[0].strip("./")
        found = filter(None, (self._named.get((place, page_key(name))) for place in _places(linking)))
        return next((each for each in found if folder in f"{each.source}\n{each.title}"), None)


def _places(memory: Memory) -> list[_Place]:
    """Where its links are looked up, in order: its own folder, its project, and the global memories."""
    return [(memory.project, dirname(memory.source or "")), (memory.project, ""), (None, "")]
