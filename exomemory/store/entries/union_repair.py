"""An entry's closing comment, and how it lets entries be taken apart after git has woven them together.

A union merge keeps the lines of both sides, but writes only once what they have in common. Two entries appended on two
machines can so end up with one heading, one last line or one code block between them. The closing comment makes each
entry's last line its own, and lists a checksum for each of its lines, from which both entries are put together again.
"""

import re
import zlib
from collections import ChainMap, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from exomemory.memory import Kind
from exomemory.store import layout
from exomemory.store.entries.metadata import written_id
from exomemory.store.entries.syntax import CLOSING

_HEADING_DIGITS, _LINE_DIGITS = 6, 4  # a heading is looked for in the whole file, a line only nearby
_VERSIONS = 4  # of one entry, that merges may have left side by side
_GROWTH = 4  # a repair doubles the shared lines; a file that would grow much more was not made by a merge


class Repaired(NamedTuple):
    text: str
    unsolved: list[int]  # the lines where entries stay woven together, because they were edited since they were saved


def _sum(line: str, digits: int = _LINE_DIGITS) -> str:
    return f"{zlib.crc32(line.rstrip().encode('utf-8', 'surrogatepass')):08x}"[:digits]


def closing(key: str, heading: str, body: str) -> str:
    """The comment that closes an entry with this id, heading line and body, as they are written."""
    return f"<!-- end: {key} {_sum(heading, _HEADING_DIGITS)}{''.join(map(_sum, body.split(chr(10))))} -->\n"


class Written(NamedTuple):
    """What a closing comment records about its entry as it was first written."""

    key: str
    sums: str

    @classmethod
    def of(cls, comment: str) -> "Written | None":
        return cls(*comment.split()[2:4]) if comment else None

    def had_heading(self, heading: str) -> bool:
        return self.sums.startswith(_sum(heading, _HEADING_DIGITS))

    def had_text(self, body: str) -> bool:
        return self.sums[_HEADING_DIGITS:] == "".join(map(_sum, body.strip("\r\n").split("\n")))

    def began_with(self, body: str) -> bool:
        return self.sums.startswith(_sum(body.strip().partition("\n")[0]), _HEADING_DIGITS)


class _Span(NamedTuple):
    """Line numbers of an entry's metadata comment and closing comment, and what the latter lists."""

    opener: int
    closer: int
    sums: str

    @property
    def line_sums(self) -> list[str]:
        return [self.sums[at : at + _LINE_DIGITS] for at in range(_HEADING_DIGITS, len(self.sums), _LINE_DIGITS)]


class _Weave:
    """A file's lines. An entry's opener is its metadata comment, and its closer is its closing comment."""

    def __init__(self, text: str, bullets: bool) -> None:
        self.lines, self.bullets = text.split("\n"), bullets
        self.cr = "\r" if self.lines[0].endswith("\r") else ""
        self.openers: dict[int, str] = {}
        self.closers: dict[str, list[tuple[int, str]]] = defaultdict(list)
        self.boundaries: list[int] = []  # the line numbers of openers and closers, in order
        self.versions: set[int] = set()  # metadata comments that stand right under another of the same entry
        self.output: dict[int, list[str]] = {}  # what is written in a line's place
        self.unsolved: list[int] = []
        self._scan()
        self.place = {number: place for place, number in enumerate(self.boundaries)}

    def _scan(self) -> None:
        is_closing = re.compile(CLOSING).match
        previous = None
        for number, line in enumerate(self.lines):
            key = None
            if line.startswith("<!-- refs:") or (self.bullets and line.startswith("- ") and "<!-- refs:" in line):
                key = written_id(line[line.rfind("<!-- refs:") :])
                if key and key == previous and line[0] == "<":
                    self.versions.add(number)
                elif key:
                    self.openers[number] = key
                    self.boundaries.append(number)
            elif line.startswith("<!-- end:") and is_closing(line):
                _, _, closed, sums, *_ = line.split()
                self.closers[closed].append((number, sums))
                self.boundaries.append(number)
            previous = key

    def heading(self, opener: int) -> str | None:
        above = self.lines[opener - 1] if opener and self.lines[opener][0] == "<" else ""
        return above if above.startswith("#") else None

    def spans(self) -> Iterator[_Span]:
        passed: dict[str, int] = defaultdict(int)
        for opener, key in self.openers.items():
            closers = self.closers.get(key, [])
            while passed[key] < len(closers) and closers[passed[key]][0] < opener:
                passed[key] += 1
            if later := closers[passed[key] : passed[key] + _VERSIONS]:
                heading = _sum(self.heading(opener) or "", _HEADING_DIGITS) if later[1:] else ""
                yield _Span(opener, *next((each for each in later if each[1].startswith(heading)), later[0]))

    def is_whole(self, span: _Span) -> bool:
        return self.place[span.closer] == self.place[span.opener] + 1

    def overlaps(self, spans: Sequence[_Span]) -> Iterator[list[_Span]]:
        """Runs of overlapping entries, where at least one has another's comment inside it."""
        overlap: list[_Span] = []
        end = -1
        for span in spans:
            if span.opener > end and overlap:
                yield overlap
                overlap = []
            if overlap or not self.is_whole(span):
                overlap.append(span)
                end = max(end, span.closer)
        if overlap:
            yield overlap

    def after(self, boundary: int) -> list[int]:
        """The lines of text from a comment to the next entry or comment."""
        end = self.boundaries[self.place[boundary] + 1]
        end -= end in self.openers and self.heading(end) is not None
        return [number for number in range(boundary + 1, end) if number not in self.versions]

    def lead(self, span: _Span) -> str:
        """The text before the metadata comment: a bullet's first line."""
        return self.lines[span.opener].rpartition("<!-- refs:")[0]

    def by_sum(self, *boundaries: int) -> dict[str, str]:
        return {
            _sum(self.lines[number]): self.lines[number] for boundary in boundaries for number in self.after(boundary)
        }

    def separate(self, overlap: Sequence[_Span]) -> None:
        first, last = overlap[0].opener, max(span.closer for span in overlap)
        boundaries = self.boundaries[self.place[first] : self.place[last]]
        anywhere, room = self.by_sum(*boundaries), _GROWTH * sum(map(len, self.lines[first : last + 1]))
        sharers: dict[int, list[_Span]] = defaultdict(list)
        for span in overlap:
            sharers[span.closer].append(span)
        listed = {_sum(""), *(each for spans in sharers.values() for each in spans[-1].line_sums)}
        bodies: dict[_Span, list[str]] = {}
        for span in (span for spans in sharers.values() for span in spans[-_VERSIONS:]):
            own = self.by_sum(span.opener)
            nearest = sharers[span.closer][-1]
            if span != nearest and not (own.keys() <= listed and self.lead(span) == self.lead(nearest)):
                continue  # a copy that someone made and then changed
            known = ChainMap(own, self.by_sum(self.boundaries[self.place[span.closer] - 1]), anywhere)
            body = [known[each] for each in span.line_sums if each in known]
            if len(body) == len(span.line_sums) and (room := room - sum(map(len, body)) - len(body)) >= 0:
                bodies[span] = body
            elif not self.is_whole(span) and span == nearest:
                self.unsolved.append(span.opener + 1)
                return
        if not all(map(self.is_whole, bodies)):
            self._rewrite(boundaries, bodies, edited={s.opener for s in overlap if s not in bodies})

    def _rewrite(self, boundaries: Sequence[int], bodies: dict[_Span, list[str]], edited: set[int]) -> None:
        """Each entry's body moves up under its comment. A line that no entry lists stays where it is."""
        moved = {line.rstrip() for body in bodies.values() for line in body} | {""}
        for number in (number for boundary in boundaries if boundary not in edited for number in self.after(boundary)):
            if self.lines[number].rstrip() in moved:
                self.output[number] = []
        for span, body in bodies.items():
            comment = span.opener
            while comment + 1 in self.versions:
                comment += 1
            self.output[span.closer] = []
            self.output[comment] = [self.lines[comment], *body, self.lines[span.closer]]
        for opener in boundaries[1:]:
            if opener in self.openers and (heading := self.heading(opener)):
                is_apart = opener - 2 not in self.output and not self.lines[opener - 2].strip()
                self.output[opener - 1] = [heading] if is_apart else [self.cr, heading]

    def name_remnants(self, spans: Sequence[_Span]) -> None:
        """Gives its id back to the end of an entry whose beginning a merge removed, so that it joins no other entry."""
        claimed, listed = {span.closer for span in spans}, {span.opener: span for span in spans}
        for key, closers in self.closers.items():
            for closer, sums in closers:
                if closer in claimed or not self.place[closer]:
                    continue
                boundary = self.boundaries[self.place[closer] - 1]
                if boundary in self.openers and boundary not in listed:
                    continue  # it is this entry's own, and someone changed or deleted the id above
                others = {_sum(""), *(listed[boundary].line_sums if boundary in listed else ())}
                left = [n for n in self.after(boundary) if n not in self.output and _sum(self.lines[n]) not in others]
                if left and {_sum(self.lines[n]) for n in left} <= set(_Span(boundary, closer, sums).line_sums):
                    comment = f"<!-- refs: 0 | last_ref: never | id: {key} | by: rules -->{self.cr}"
                    self.output |= {n: [] for n in left}
                    first, *rest = (self.lines[n] for n in left)
                    start = [f"- {first.strip()} {comment}"] if self.bullets else [self.cr, comment, first]
                    self.output[closer] = [*start, *rest, self.lines[closer]]

    def restore_headings(self, spans: Sequence[_Span]) -> None:
        bare = {span.opener: span for span in spans if self.lines[span.opener][0] == "<"}
        bare = {opener: span for opener, span in bare.items() if self.heading(opener) is None}
        seen: dict[str, str] = {}
        for opener in self.openers if bare else ():
            if heading := self.heading(opener):
                seen[_sum(heading, _HEADING_DIGITS)] = heading
            elif opener in bare and (shared := seen.get(bare[opener].sums[:_HEADING_DIGITS])):
                above = next((line for line in self.lines[max(opener - 3, 0) : opener][::-1] if line.strip()), "")
                if above != shared:  # else someone only put a blank line under it
                    self.output[opener] = [self.cr, shared, *self.output.get(opener, [self.lines[opener]])]


def repair(name: str, text: str) -> Repaired:
    """The file `name` with each entry in one piece. It is the same string if nothing was woven together."""
    if "<!-- end: " not in text:
        return Repaired(text, [])
    weave = _Weave(text, bullets=layout.kind_of(name) is Kind.PREFERENCE)
    spans = list(weave.spans())
    for overlap in weave.overlaps(spans):
        weave.separate(overlap)
    weave.name_remnants(spans)
    weave.restore_headings(spans)
    if weave.output:
        text = "\n".join(new for number, line in enumerate(weave.lines) for new in weave.output.get(number, [line]))
    return Repaired(text, weave.unsolved)
