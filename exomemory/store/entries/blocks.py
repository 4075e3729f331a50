"""Finds where each entry of a Markdown file begins and ends."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from exomemory.store.entries import labels
from exomemory.store.entries.comments import end_of_commented_entries
from exomemory.store.entries.conflicts import without_conflict_markers
from exomemory.store.entries.escaping import CLOSING, CONFLICT, FENCE, HEADING, METADATA, Fences
from exomemory.store.entries.labels import BULLET, LIST_END, PLACEHOLDERS
from exomemory.store.entries.metadata import written_id
from exomemory.text import lists
from exomemory.text.dates import parse_date

_BULLET_FOR_IDS = r"(?:[-*+•●]|\d{1,3}[.)])[ \t\xa0\u3000]|・"  # see `split`
_SPECIMEN = "YYYY-MM-DD"  # the date of the example entry in the original plugin's files, which is no memory
_METADATA_LINE = rf"(?![^|\n]*+\| *+(?i:last_ref: {_SPECIMEN})){METADATA}"
_STRUCTURE = rf"(?P<heading>{HEADING})|(?P<metadata>{_METADATA_LINE})|(?P<comment><!--)|(?P<fence>{FENCE})"
_BELOW_ALL_HEADINGS = 7
# A line such as `Never:` above a list, or above the place where its bullets were.
_ANNOUNCING = rf"[^\n]{{1,{lists.LABEL_CHARS}}}[:：][*_]{{0,2}}[ \t\r]*+$"
LEAD_IN, _LEAD_IN_FOR_IDS = (
    rf"{_ANNOUNCING}(?=\s*+(?:\Z|^(?:{bullet}|{HEADING}|{LIST_END})))" for bullet in (BULLET, _BULLET_FOR_IDS)
)
_TAG = r"</?(?P<name>[^\W\d][\w:.-]{0,63}+)(?: [^<>\n]{0,130})?>[ \t\r]*+$"
# Besides entries and lead-ins, what does not continue the line above it: a rule, a quotation, a conflict marker.
_BREAK = rf"(?>[-*_=][ \t\r]*+){{3,}}+$|>|{CONFLICT}"


class Block(NamedTuple):
    """An entry's place in the file. `start` begins a line and `end` follows a line end, or is the end of the file."""

    start: int
    end: int
    shape: str  # heading, bullet, or loose: text under no heading
    comment: tuple[int, int] | None = None  # the line or lines of its metadata; a bullet's is inside its first line
    context: str = ""  # of a preference: the headings and the labels above it
    ends_list: bool = False  # of loose text: it is what keeps a lead-in from the bullets below


class _Tag(NamedTuple):
    name: str
    words: str
    categories: dict[int, str]  # the headings above it, which apply again once it is closed


class _Splitter:
    """One pass over the lines that can be structure.

    A metadata comment always counts, so that nothing typed above an entry (an open fence, an open comment) can swallow
    it, and a commit can append to a file without reading it. Between two of them, closed fences and comments hide
    headings.
    """

    def __init__(self, text: str, bullets: bool, dated: bool, for_ids: bool, titled: bool) -> None:
        self.text, self.bullets, self.dated, self.for_ids = text, bullets, dated, for_ids
        self.titled = titled and not for_ids
        bullet, lead_in = (_BULLET_FOR_IDS, _LEAD_IN_FOR_IDS) if for_ids else (BULLET, LEAD_IN)
        listed = f"|(?P<bullet>{bullet})|(?P<lead_in>{lead_in})" if bullets else ""
        listed += f"|(?P<tag>{_TAG})" if bullets and not for_ids else ""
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
        self.marked, self.lead_in = "", ""  # see `labels.Label`
        self.announced = ""  # the last lead-in that ended in a colon
        self.tags: list[_Tag] = []  # those that are open, outermost first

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
                    yield from self.close_at_label(line.start(), position)
                    self.lead_in = ""
                elif not self.open or (self.open.shape == "loose" and not re.match(CLOSING, line[0])):
                    yield from self.close(line.start(), position)
            elif line.lastgroup == "tag":
                yield from self.tag(line)
            elif line["lead_in"]:
                if not self.open:
                    yield from self.close_at_label(line.start(), position, marked_only=True)
                    self.marked = "" if lists.is_marked_label(line[0]) else self.marked
                    self.lead_in = self.announced = labels.words(line["lead_in"])
            elif not self.open or "<!-- refs:" in line[0]:
                position = self.bullet_end(line)
                yield from self.close_at_label(line.start(), position)
                item = self.text[line.end("bullet") : position].strip()
                if item and item not in PLACEHOLDERS:
                    context = self.context(self.marked, self.lead_in)
                    yield Block(line.start(), self.trimmed(position), "bullet", context=context)
        yield from self.close(len(self.text), len(self.text))

    def context(self, *said: str) -> str:
        return ": ".join(filter(None, (*self.categories.values(), *(tag.words for tag in self.tags), *said)))

    def tag(self, line: re.Match[str]) -> Iterator[Block]:
        """`<frontend>` is context up to its `</frontend>`. A tag without its partner is only text."""
        name, closes = line["name"], line[0].startswith("</")
        paired = (
            self.tags and self.tags[-1].name == name if closes else self.text.find(f"\n</{name}>", line.start()) > 0
        )
        if self.open or not paired:
            return
        if closes:
            yield from self.close(line.start(), line.end())
            self.categories = self.tags.pop().categories
        else:
            label = labels.at_end(self.text, self.done, line.start())
            if not lists.announces(self.text[label.start : line.start()]) and not label.marked:
                label = labels.Label(line.start(), "", "")
            yield from self.close(label.start, line.end())
            words = ": ".join(filter(None, (label.marked, label.lead_in, line["tag"].strip()[1:-1])))
            self.tags.append(_Tag(name, words, dict(self.categories)))
        self.lead_in = ""

    def commented_out(self, line: re.Match[str]) -> int | None:
        """Where the comment on `line` ends, if it holds entries. One that holds a part of an entry is that entry's."""
        if self.for_ids or not line[0].startswith("<!--"):
            return None
        heading = re.compile(r"<!--\s*+(#++)").match(self.text, line.start())
        if self.open and not (len(heading[1]) <= self.level if heading else self.bullets and "<!-- refs:" in line[0]):
            return None
        return end_of_commented_entries(self.text, line.start())

    def close_at_label(self, end: int, resume: int, *, marked_only: bool = False) -> Iterator[Block]:
        """As `close`, where a list may begin: the label above it is no block, and is noted for its bullets."""
        has_text = not (self.open or self.for_ids) and self.text[self.done : end].strip()
        if not has_text or not (marked_only or labels.LABELLED.match(self.text, end)):
            if not (self.open and self.open.shape == "heading" and self.text.startswith(LIST_END, end)):
                yield from self.close(end, resume)
            return
        label = labels.at_end(self.text, self.done, end, marked_only=marked_only)
        # A line between two bullets may be a wrapped one after all, so it does not end what `Never:` began.
        is_inside_list = label.start == self.done and not label.marked and self.line_above(self.done).strip()
        announced = self.announced if is_inside_list and self.lead_in.startswith(self.announced) else ""
        yield from self.close(label.start, resume)
        if label.marked or label.lead_in:
            self.marked = label.marked or self.marked
            self.lead_in = ": ".join(filter(None, (announced, label.lead_in)))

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
            self.categories[level] = "" if described or names_file else labels.words(title)
            self.marked, self.lead_in = "", ""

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
            lines = without_conflict_markers(gap).split("\n")
            if any(re.search(r"\w", line) and not line.rstrip().endswith(PLACEHOLDERS) for line in lines):
                first_line = gap.rfind("\n", 0, len(gap) - len(gap.lstrip())) + 1
                context = "" if self.for_ids else self.context()
                yield Block(self.done + first_line, self.trimmed(end), "loose", None, context, bool(self.lead_in))
            self.lead_in = ""
            if any(map(lists.is_marked_label, lines)):
                self.marked = ""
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
            previous = self.line_above(start)
            if not previous.strip() or self.labels_next_list(previous, start):
                return start
        return len(self.text)

    def line_above(self, start: int) -> str:
        return self.text[self.text.rfind("\n", 0, max(start - 1, 0)) + 1 : start]

    def labels_next_list(self, previous: str, start: int) -> bool:
        end = self.text.find("\n", start) + 1
        line = self.text[start:end]
        if self.for_ids or not end or len(line) > lists.LABEL_CHARS:
            return False
        if lists.is_marked_label(line):
            return True
        is_above_list = labels.LABELLED.match(self.text, end) and self.text[end] not in "\r\n"
        return bool(is_above_list) and lists.labels_next_bullet(previous.partition("<!--")[0], line)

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

    `for_ids` splits as release 0.3.0 did, which knew fewer bullets, labels and comments. An entry with no id written in
    it gets one from that reading, so that every release agrees on it.
    """
    return _Splitter(text, bullets, dated, for_ids, titled).split(start)
