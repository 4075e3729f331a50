"""Finds where each entry of a store file begins and ends, by its heading and its metadata comment.

Bullets are read here only as release 0.3.0 read them, because an entry with no id written in it gets one from that
reading, so that every release agrees on it. typed_lists.py has today's reading.
"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from exomemory.markdown import lists
from exomemory.store.entries.metadata import written_id
from exomemory.store.entries.syntax import (
    BULLET_METADATA,
    CLOSING,
    CONFLICT,
    FENCE,
    HEADING,
    METADATA,
    Fences,
    without_conflict_markers,
)
from exomemory.text.dates import parse_date
from exomemory.text.normalise import clip

BULLET = rf"{lists.BULLET}|{lists.STEP}"
NEUTRAL_HEADING = "Other Preferences"
LIST_END = "<!-- end of list -->"  # keeps a label from what follows, once the entry that did so is gone
PLACEHOLDERS = ("(not configured yet)", "(no entries yet)")
# A bullet with a metadata comment, and its later lines.
SAVED_BULLET = (
    rf"(?P<mark>{BULLET})(?=(?>.*(?=<!--)){BULLET_METADATA}).*\n?"
    rf"(?>(?>[ \t\r]*+\n)*+(?:[ \t]++\S|{CLOSING}).*\n?)*+"
)
# A command puts its bullets at the end of the file, whatever stands there, and gives them a `seq` or a `restored`.
APPENDED = r".*\| (?:seq|restored): \d"
ANY_PLACEHOLDER = "|".join(map(re.escape, PLACEHOLDERS))
# These say nothing about the bullets under them. The first three are the original plugin's.
_NEUTRAL = ("communication style", "code style", "workflow", NEUTRAL_HEADING.lower())

_SPECIMEN = "YYYY-MM-DD"  # the date of the example entry in the original plugin's files, which is no memory
_METADATA_LINE = rf"(?![^|\n]*+\| *+(?i:last_ref: {_SPECIMEN})){METADATA}"
_STRUCTURE = rf"(?P<heading>{HEADING})|(?P<metadata>{_METADATA_LINE})|(?P<comment><!--)|(?P<fence>{FENCE})"
_BELOW_ALL_HEADINGS = 7
_COMMENTED_ENTRY = rf"<!--\s*+(?:#{{1,6}} |{BULLET})"
# After a `-->` in the heading or text of a saved entry comes that entry's metadata, or its closing comment.
_INSIDE_AN_ENTRY = r"[^\n]*\n<!-- refs:|(?>[^\n]*\n(?!<!--|- ))*+[^\n]*\n<!-- end: "

# Ids are made with these three, so they must never change.
_BULLET = r"(?:[-*+•●]|\d{1,3}[.)])[ \t\xa0\u3000]|・"
_LEAD_IN = rf"[^\n]{{1,200}}[:：][*_]{{0,2}}[ \t\r]*+$(?=\s*+(?:\Z|^(?:{_BULLET}|{HEADING}|{LIST_END})))"
_BREAK = rf"(?>[-*_=][ \t\r]*+){{3,}}+$|>|{CONFLICT}"  # a rule, a quotation or a conflict marker ends a bullet


class Block(NamedTuple):
    """An entry's place in the file. `start` begins a line and `end` follows a line end, or is the end of the file."""

    start: int
    end: int
    shape: str  # heading, bullet, or loose: text under no heading
    comment: tuple[int, int] | None = None  # the line or lines of its metadata; a bullet's is inside its first line
    context: str = ""  # of a preference: the headings and the labels above it
    ends_list: bool = False  # of loose text: it is what keeps a lead-in from the bullets below
    holds_label: bool = False  # of a bullet: the line above its list is a label only while the list is there


class _Splitter:
    """One pass over the lines that can be structure.

    A metadata comment always counts, so that nothing typed above an entry (an open fence, an open comment) can swallow
    it, and a commit can append to a file without reading it. Between two of them, closed fences and comments hide
    headings.
    """

    def __init__(self, text: str, bullets: bool, dated: bool, for_ids: bool, titled: bool) -> None:
        self.text, self.bullets, self.dated, self.for_ids = text, bullets, dated, for_ids
        self.titled = titled and not for_ids
        listed = f"|(?P<bullet>{_BULLET})|(?P<lead_in>{_LEAD_IN})" if bullets else ""
        self.lines = re.compile(rf"^(?:{_STRUCTURE}{listed}).*\n?", re.M)
        self.metadata = re.compile(f"^{_METADATA_LINE}", re.M)
        self.metadata_next = re.compile(rf"(?>[ \t\r]*+\n)*+{_METADATA_LINE}")
        self.bullet_follower = re.compile(rf"^(?!{CLOSING})[^ \t\r\n]", re.M)
        self.fences = Fences(text)
        self.limit = -1  # where the next metadata comment is
        self.no_closer_before = -1
        self.first = found.start() if (found := re.search(r"\S", text)) else 0
        self.open: Block | None = None
        self.open_id: str | None = None  # in the open block's first comment, once a second has turned up
        self.level = 0  # of the open block's heading
        self.done = 0  # all before this belongs to a block, or to none
        self.categories: dict[int, str] = {}  # the headings above this point, by level
        self.lead_in = ""

    def split(self, position: int) -> Iterator[Block]:
        self.done = position
        while line := self.lines.search(self.text, position):
            position = line.end()
            if line["heading"]:
                yield from self.heading(line)
            elif line["fence"]:
                position = self.fences.end(line["fence"], line.end("fence"), self.next_metadata(position)) or position
            elif end := self.commented_out(line):
                position = end
                yield from self.close(line.start(), position)
            elif line["metadata"] and (self.open or not self.bullets):
                yield from self.metadata_line(line)
            elif line["comment"] or line["metadata"]:
                position = self.comment_end(line)
                if line[0].startswith(LIST_END):
                    if not (self.open and self.open.shape == "heading"):
                        yield from self.close(line.start(), position)
                    self.lead_in = ""
                elif not self.open or (self.open.shape == "loose" and not re.match(CLOSING, line[0])):
                    yield from self.close(line.start(), position)
            elif line["lead_in"]:
                if not self.open:
                    yield from self.close(line.start(), position)
                    self.lead_in = label_words(line["lead_in"])
            elif not self.open or "<!-- refs:" in line[0]:
                position = self.bullet_end(line)
                yield from self.close(line.start(), position)
                item = self.text[line.end("bullet") : position].strip()
                if item and item not in PLACEHOLDERS:
                    context = self.context(self.lead_in)
                    yield Block(line.start(), self.trimmed(position), "bullet", context=context)
        yield from self.close(len(self.text), len(self.text))

    def context(self, *said: str) -> str:
        return ": ".join(filter(None, (*self.categories.values(), *said)))

    def commented_out(self, line: re.Match[str]) -> int | None:
        """Where the comment on `line` ends, if it holds entries. One that holds a part of an entry is that entry's."""
        if self.for_ids or not line[0].startswith("<!--"):
            return None
        heading = re.compile(r"<!--\s*+(#++)").match(self.text, line.start())
        if self.open and not (len(heading[1]) <= self.level if heading else self.bullets and "<!-- refs:" in line[0]):
            return None
        return end_of_commented_entries(self.text, line.start())

    def heading(self, line: re.Match[str]) -> Iterator[Block]:
        level, title = len(line["heading"]), line[0].lstrip("#").strip()
        described = self.metadata_next.match(self.text, line.end())
        if self.open and level > self.level and not described and not (self.dated and parse_date(title)):
            return
        is_file_title = level == 1 and not parse_date(title) and line.start() == self.first
        yield from self.close(line.start(), line.end())
        if described or not (self.bullets or is_file_title or title.startswith(_SPECIMEN)):
            self.open, self.level = Block(line.start(), 0, "heading"), max(level, 2)
        if self.bullets or (is_file_title and self.titled):
            names_file = level == 1 and not self.categories and not self.titled
            self.categories = {above: label for above, label in self.categories.items() if above < level}
            self.categories[level] = "" if described or names_file else label_words(title)
            self.lead_in = ""

    def metadata_line(self, line: re.Match[str]) -> Iterator[Block]:
        if self.open and not self.open.comment:
            self.open = self.open._replace(comment=line.span())
        elif self.open and self.open.comment and self.is_second_version(self.open.comment, line):
            self.open = self.open._replace(comment=(self.open.comment[0], line.end()))
        else:
            yield from self.close(line.start(), line.end())
            self.open, self.level = Block(line.start(), 0, "loose", line.span()), _BELOW_ALL_HEADINGS

    def is_second_version(self, first: tuple[int, int], line: re.Match[str]) -> bool:
        """A git merge keeps both machines' versions of a comment, one under the other."""
        between = self.text[first[1] : line.start()]
        if without_conflict_markers(between).strip():
            return False
        if self.open_id is None:
            self.open_id = written_id(self.text[first[0] : first[1]]) or ""
        return self.open_id in (written_id(line[0]), "") or not written_id(line[0])

    def close(self, end: int, resume: int) -> Iterator[Block]:
        """End the open block at `end`. With none open, any text since the last one is a block of its own."""
        if self.open:
            yield self.open._replace(end=self.trimmed(end))
        elif (gap := self.text[self.done : end]).strip():
            if has_words(gap.split("\n")):
                first_line = gap.rfind("\n", 0, len(gap) - len(gap.lstrip())) + 1
                context = "" if self.for_ids else self.context()
                yield Block(self.done + first_line, self.trimmed(end), "loose", None, context)
            self.lead_in = ""
        self.open, self.open_id, self.done = None, None, resume

    def trimmed(self, end: int) -> int:
        """`end`, moved back over blank lines."""
        last = end
        while self.text[last - 1] in " \t\r\n":
            last -= 1
        return self.text.find("\n", last, end) + 1 or end

    def bullet_end(self, bullet: re.Match[str]) -> int:
        """Past its indented lines, and past any plain line right under one of its own, as Markdown reads it."""
        position = bullet.end()
        is_empty = self.text[bullet.end("bullet") : position].strip() in ("", *PLACEHOLDERS)
        while following := self.bullet_follower.search(self.text, position):
            start, position = following.span()
            if is_empty or self.lines.match(self.text, start) or re.compile(_BREAK, re.M).match(self.text, start):
                return start
            if not self.text[self.text.rfind("\n", 0, start - 1) + 1 : start].strip():
                return start
        return len(self.text)

    def next_metadata(self, position: int) -> int:
        """Where the next entry with a metadata comment starts."""
        if self.limit < position:
            pattern = re.compile(rf"^(?:{_METADATA_LINE}|- .*<!-- refs:)", re.M) if self.bullets else self.metadata
            found = pattern.search(self.text, position)
            self.limit = found.start() if found else len(self.text)
            above = self.text.rfind("\n", position - 1, max(self.limit - 1, 0)) + 1
            if found and above and self.text.startswith("## ", above):
                self.limit = above  # its title may hold `-->`
        return self.limit

    def comment_end(self, line: re.Match[str]) -> int:
        """The end of the line with the first `-->`. Depth is not counted: version 1's header is unbalanced."""
        limit = self.next_metadata(line.end())
        closer = self.text.find("-->", line.start(), line.end() if self.no_closer_before == limit else limit)
        if closer < 0:
            self.no_closer_before = limit
            return line.end()
        return self.text.find("\n", closer) + 1 or len(self.text)


def split(
    text: str, *, bullets: bool, dated: bool, titled: bool = False, start: int = 0, for_ids: bool = False
) -> Iterator[Block]:
    """The entries of a file, from `start` on.

    With `bullets`, each bullet is an entry and a heading is only its context. With `dated`, a heading that starts with
    a date begins an entry whatever its level. With `titled`, a person chose the file's `# Title`, so it is context too.

    `for_ids` finds the entries that release 0.3.0 found, which also read those that are commented out.
    """
    return _Splitter(text, bullets, dated, for_ids, titled).split(start)


def end_of_commented_entries(text: str, start: int) -> int | None:
    """The end of the line that closes the comment at `start`, if that begins with a heading or a bullet.

    HTML would end it at the first `-->`, but whoever puts marks around an entry means the whole of it.
    """
    opener = re.compile(_COMMENTED_ENTRY)
    if not opener.match(text, start):
        return None
    inner = None
    for mark in re.compile("<!--|-->").finditer(text, start + len("<!--")):
        if mark[0] == "<!--":
            if inner is not None or opener.match(text, mark.start()):
                return None  # ours was never closed, and must not swallow the rest of the file
            inner = mark.start()
        elif inner is not None:
            if "\n" in text[inner : mark.start()]:
                return None
            inner = None
        elif re.compile(r"(?m)[ \t\r]*+$").match(text, mark.end()):  # any other is an arrow in the text
            inside = re.compile(_INSIDE_AN_ENTRY).match(text, mark.end())
            return None if inside else text.find("\n", mark.end()) + 1 or len(text)
    return None


def label_words(line: str) -> str:
    """A heading's or a label's words, without emphasis or the colon. Empty if they are neutral."""
    said = clip(line.strip().rstrip(":：*_ ").lstrip("*_ "), lists.LABEL_CHARS)
    return "" if said.lower() in _NEUTRAL else said


def has_words(lines: Iterable[str]) -> bool:
    """Whether text that stands under no heading or bullet says anything."""
    worded = (line.rstrip() for line in lines if re.search(r"\w", line))
    return any(not line.endswith(PLACEHOLDERS) and not re.match(CONFLICT, line) for line in worded)
