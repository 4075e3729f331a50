"""A Markdown file of many notes, such as CLAUDE.md: bullets and paragraphs under headings."""

import datetime
import re
from collections.abc import Callable, Sequence

from exomemory.formats.blocks import Block, bullet_margin, bullet_mark
from exomemory.formats.markdown_file import Document, MarkdownFile, wording
from exomemory.formats.passages import Passage, label, passages
from exomemory.formats.source import Outcome
from exomemory.formats.textfile import Edit
from exomemory.memory import Kind
from exomemory.note import Note
from exomemory.text.dates import parse_date, split_date
from exomemory.text.normalise import TITLE_CHARS, clean, one_line

_DECISION_LOGS = ("decisionlog", "decisions")
_BRACKETED_END = re.compile(r"[(（\[](?:as of |updated:? )?([^()（）\[\]]{6,24})[)）\]]$")
# A date that is set off from the rest dates the note. `2026-03-05 is the deadline` only mentions one.
_SET_OFF = re.compile(r"(?:[ T][\d:]{4,8}Z?)?(?:[*\])）:：　]|\s[-–—|]\s|$)")
_YEAR = re.compile(r"\d{4}|令和")


class Outline(Document):
    """`name_is_context`: the file's sole H1 says what its notes are about, rather than what the file is for.

    `skip` takes passages that the caller reads in a way of its own.
    """

    def __init__(
        self, page: MarkdownFile, *, name_is_context: bool = False, skip: Callable[[Passage], bool] | None = None
    ) -> None:
        super().__init__(page)
        role = re.sub(r"[\W_]", "", page.path.stem.lower())
        self._decisions, self._log = role in _DECISION_LOGS, role in ("progress", "activecontext")
        found = passages(page.lines, page.body, decisions=self._decisions)
        self.name = None if name_is_context else self._sole_h1(found)
        said = [page.front.text("description"), *page.front.remarks()] if page.front else []
        self._summary = one_line(clean(" ".join(said)))
        self._misdated: set[int] = set()
        self._places = [
            passage
            for passage in found
            if not (skip and skip(passage)) and self.add(self._note(passage), passage.start)
        ]

    def _sole_h1(self, found: list[Passage]) -> Block | None:
        """It names the file. All notes share it, so it must not keep them from matching a repeat elsewhere."""
        tops = {block for passage in found for block in passage.context if block.level == 1}
        if len(tops) != 1 or not all(tops.intersection(p.context) or p.text.startswith("<!--") for p in found):
            return None
        top = tops.pop()
        text = label(self.page.lines, top)
        return top if len(text) <= TITLE_CHARS and not _YEAR.search(text) else None

    def _note(self, passage: Passage) -> Note:
        lines, text = self.page.lines, clean(passage.text)
        name = clean(label(lines, self.name)) if self.name in passage.context and self.name else ""
        labels = [said for block in passage.context if block != self.name and (said := clean(label(lines, block)))]
        date = self._date(passage)
        decision = self._decisions and bool(passage.bullet or labels or date)
        return Note(
            text,
            title=" > ".join(labels) or name or None,
            kind=Kind.DECISION if decision else None,
            date=date,
            tags=(name,) if name else (),
            source=self.page.source,
            summary=self._summary,
            lasting=not date and not self._log,
            fixed=None
            if labels or not name
            else ("kind",)
            if decision
            else (),  # the name is shown, but is not content
        )

    def _date(self, passage: Passage) -> datetime.date | None:
        """The note's own, or that of the nearest heading which has one."""
        at = passage.start
        try:
            day = _leading_date(passage.text)
            for block in reversed(passage.context):
                at = block.start
                day = day or _heading_date(label(self.page.lines, block))
        except ValueError as error:
            if at not in self._misdated:
                self._misdated.add(at)
                self.problems.append(self.page.file.problem(at + 1, f"{error} (read as undated)"))
            return None
        return day

    def render(self, outcome: Outcome) -> bytes:
        return self.page.file.edited(self.edits(outcome))

    def edits(self, outcome: Outcome, removed: Sequence[Passage] = ()) -> list[Edit]:
        edits, gone = [], list(removed)
        for passage, note, memory in zip(self._places, self.notes, outcome, strict=True):
            if memory is None:
                gone.append(passage)
            elif memory.text != note.text:
                edits.append(self.page.edit(passage.start, passage.end, self._written(passage, wording(note, memory))))
        return edits + [self.page.edit(start, end, "") for start, end in _gaps(self.page.lines, gone)]

    def _written(self, passage: Passage, text: str) -> str:
        """`text` in the passage's own style, or as a bullet if it would otherwise spill into the rest of the file."""
        lines, new = self.page.lines, text.split("\n")
        mark = bullet_mark(lines[passage.start])
        if not passage.bullet:
            trial = passages(["# Top", *new, "", "- Next"], decisions=self._decisions)
            whole = self._decisions and trial[0].text == f"{text}\n\n- Next" and "\n#" in passage.text
            if whole or [(found.text, len(found.context)) for found in trial] == [(text, 1), ("Next", 1)]:
                # Blank lines keep it from running into its neighbours.
                above = "\n" if passage.start and not _ends_cleanly(lines[passage.start - 1]) else ""
                below = "\n" if passage.end < len(lines) and lines[passage.end].strip() else ""
                return f"{above}{text}\n{below}"
            mark = "- "
        mark = mark if mark[-1].isspace() or not mark[-1].isascii() else f"{mark} "
        margin = " " * bullet_margin(mark)
        return "\n".join([mark + new[0], *(line and margin + line for line in new[1:])]) + "\n"


def _ends_cleanly(line: str) -> bool:
    return not line.strip() or line.startswith("#")


def _gaps(lines: Sequence[str], gone: list[Passage]) -> list[tuple[int, int]]:
    """The lines to remove: the passages, and the blank lines that would then be doubled."""
    gaps: list[tuple[int, int]] = []
    for passage in sorted(gone, key=lambda passage: passage.start):
        start, end = passage.start, passage.end
        if gaps and gaps[-1][1] == start:
            start = gaps.pop()[0]
        if not start or not lines[start - 1].strip():
            while end < len(lines) and not lines[end].strip():
                end += 1
        gaps.append((start, end))
    return gaps


def _leading_date(text: str) -> datetime.date | None:
    """Raises ValueError for a date that could be read in two ways."""
    if not _YEAR.search(text, 0, 24):
        return None
    day, rest = split_date(text[:80].lstrip("*[(（"))
    return day if _SET_OFF.match(rest) else None


def _heading_date(heading: str) -> datetime.date | None:
    if not _YEAR.search(heading):
        return None
    bracketed = _BRACKETED_END.search(heading)
    return (parse_date(bracketed[1]) if bracketed else None) or split_date(heading.lstrip("*["))[0]
