"""A Markdown file of many notes, such as CLAUDE.md: bullets and paragraphs under headings."""

import datetime
import re
from collections.abc import Callable, Iterator, Sequence

from exomemory.markdown.blocks import Block, Shape, bullet_margin, bullet_mark
from exomemory.markdown.front_matter import NO_FRONT_MATTER
from exomemory.markdown.lists import announces, is_short_label
from exomemory.markdown.passages import Passage, label, passage_of, passages
from exomemory.memory import Kind
from exomemory.note import Note
from exomemory.sources.formats.markdown.markdown_file import Document, MarkdownFile, wording
from exomemory.sources.formats.markdown.properties import (
    CLINE_LOGS,
    FileName,
    lapsed_status,
    name_key,
    properties,
    says_outdated,
)
from exomemory.sources.formats.source import Edit, Outcome
from exomemory.text.compare.words import is_negated
from exomemory.text.context import context_line
from exomemory.text.dates import parse_date, split_date
from exomemory.text.normalise import TITLE_CHARS, clean, one_line

_EMPTY_TASK = "[ ]"
_DECISION_LOGS = ("decisionlog", "decisions")
_BRACKETED_END = re.compile(r"[(（\[](?:as of |updated:? )?([^()（）\[\]]{6,24})[)）\]]$")
# A date that is set off from the rest dates the note. `2026-03-05 is the deadline` only mentions one.
_SET_OFF = re.compile(r"(?:[ T][\d:]{4,8}Z?)?(?:[*\])）:：　]|\s[-–—|]\s|$)")
_ABOUT_THE_FILE = re.compile(
    r"(?i)\b(?:claude|agents|memory|guide(?:lines)?|instructions|notes|rules)\b|メモ|ガイド|ルール"
)
_YEAR = re.compile(r"\d{4}|令和")


class Outline(Document):
    """`skip` takes passages that the caller reads in a way of its own. `above`: the context of an `@` import."""

    def __init__(
        self, page: MarkdownFile, name: FileName, *, skip: Callable[[Passage], bool] | None = None, above: str = ""
    ) -> None:
        super().__init__(page)
        self._file_name, self._name_key = name, name_key(page.path.stem)
        self._decisions = self._name_key in _DECISION_LOGS
        found = passages(page.lines, page.body, decisions=self._decisions, regions=page.regions, comments=page.comments)
        self.top = self._sole_h1(found)
        self._heading = label(page.lines, self.top) if self.top else ""
        self._top_is_context = bool(name.stem) or not _names_the_file(self._heading, self._name_key)
        front_matter = page.front_matter or NO_FRONT_MATTER
        self._properties = properties(page)
        self._outermost = (above, name.label(self._heading), one_line(clean(front_matter.text("description"))))
        self._lapsed = self._lapsed_sections(found)
        # A status above the first heading, as in `+++` frontmatter, is that of the whole file.
        self._status = lapsed_status(found[0].text.split("\n")) if _has_preamble(found) else ""
        self._misdated: set[int] = set()
        self._applies_to: dict[Block, str] = {}
        self._keywords: dict[Block, tuple[str, ...]] = {}
        found = list(self._without_codex_fields(found))
        kept = self._without(found, skip) if skip else found
        kept = [each for each in kept if each.text.strip() != _EMPTY_TASK]
        self._places = [each for each in kept if self.add(self._note(each), each.start)]

    def _sole_h1(self, found: list[Passage]) -> Block | None:
        tops = {each.context[0] if each.context else None for each in found}
        top = tops.pop() if len(tops) == 1 else None
        if not top or top.shape is not Shape.HEADING or top.level != 1:
            return None
        text = label(self.page.lines, top)
        return top if len(text) <= TITLE_CHARS and not _YEAR.search(text) else None

    def _without(self, found: list[Passage], skip: Callable[[Passage], bool]) -> list[Passage]:
        """A sentence above a list that is skipped whole has no bullet left to carry it, so it is a note itself."""
        kept = [each for each in found if not skip(each)]
        carried = {block for each in kept for block in each.context}
        for context in {each.context for each in found if each.context and each.context[-1] not in carried}:
            text = label(self.page.lines, context[-1])
            if context[-1].shape is Shape.PARAGRAPH and not announces(text) and not is_short_label(text):
                kept.append(passage_of(self.page.lines, context[-1], context[:-1]))
        return sorted(kept, key=lambda each: each.start)

    def _without_codex_fields(self, found: list[Passage]) -> Iterator[Passage]:
        """Codex keeps every project's notes in one file. Each group says where it applies, and lists its keywords."""
        lines = self.page.lines
        for each in found:
            group = next((block for block in each.context if block in self._applies_to), None)
            headings = [block for block in each.context if block.shape is Shape.HEADING]
            at = next((at for at in range(each.start, each.end) if lines[at].startswith("applies_to:")), None)
            if (
                at is not None
                and headings
                and each.blocks
                and each.blocks[0].shape is Shape.PARAGRAPH
                and at < each.blocks[0].end
            ):
                self._applies_to[headings[-1]] = one_line(clean(lines[at]))
                rest = (range(each.start, at), range(at + 1, each.end))
                for part in (part for part in rest if any(lines[at].strip() for at in part)):
                    yield passage_of(lines, Block(Shape.PARAGRAPH, part.start, part.stop), each.context)
            elif group and label(lines, headings[-1]).lower() == "keywords":
                words = (one_line(clean(word)) for word in re.split("[,、]", each.text))
                tasks = (label(lines, block) for block in headings[:-1] if block != group)
                self._keywords[group] = tuple(
                    dict.fromkeys(filter(None, (*self._keywords.get(group, ()), *tasks, *words)))
                )
            else:
                yield each

    def _lapsed_sections(self, found: list[Passage]) -> dict[Block, str]:
        """The headings of decisions that are not in force, each with its status."""
        lines, lapsed = self.page.lines, {}
        for each in found:
            headings = [block for block in each.context if block.shape is Shape.HEADING]
            lead_in = [label(lines, block) for block in each.context if block.shape is Shape.PARAGRAPH]
            if headings and (stated := lapsed_status([*lead_in, *each.text.split("\n")])):
                lapsed[headings[-1]] = stated
            elif headings[1:] and (stated := lapsed_status([label(lines, headings[-1]), each.text])):
                lapsed[headings[-2]] = stated
        return lapsed

    def context_of(self, passage: Passage) -> str:
        blocks = [block for block in passage.context if block != self.top or self._top_is_context]
        lapsed = [self._lapsed[block] for block in passage.context if block in self._lapsed][-1:]
        if not lapsed and self._status:
            lapsed = [self._status]
        labels = [*self._outermost, *(label(self.page.lines, block) for block in blocks)]
        scope = [self._applies_to[block] for block in passage.context if block in self._applies_to][-1:]
        return context_line([*lapsed, *scope, *self._properties.conditions], labels, self._properties.others)

    def _note(self, passage: Passage) -> Note:
        context, date = self.context_of(passage), self._date(passage) or self._file_name.date
        within = passage.bullet or any(block != self.top for block in passage.context)
        kind = Kind.DECISION if self._decisions and (within or date) else None
        return Note(
            clean(passage.text),
            title=context or self._heading or None,
            kind=kind,
            date=date,
            tags=(self._heading,) if self._heading and not self._file_name.stem else (),
            source=self.page.source,
            keywords=tuple(word for block in passage.context for word in self._keywords.get(block, ())),
            fixed=tuple(name for name, value in (("kind", kind), ("title", context)) if value),
            lasting=not date and self._name_key not in CLINE_LOGS,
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
            trial = passages(["# Top", *new, "", "Next."], decisions=self._decisions)
            whole = self._decisions and trial[0].text == f"{text}\n\nNext." and "\n#" in passage.text
            if whole or [(found.text, len(found.context)) for found in trial] == [(text, 1), ("Next.", 1)]:
                # Blank lines keep it from running into its neighbours.
                above = "\n" if passage.start and not _ends_cleanly(lines[passage.start - 1]) else ""
                below = "\n" if passage.end < len(lines) and lines[passage.end].strip() else ""
                return f"{above}{text}\n{below}"
            mark = "- "
        mark = mark if mark[-1].isspace() or not mark[-1].isascii() else f"{mark} "
        margin = " " * bullet_margin(mark)
        end = "\n\n" if len(new) == 1 and announces(text) else "\n"  # or it would label the bullets below
        return "\n".join([mark + new[0], *(line and margin + line for line in new[1:])]) + end


def _names_the_file(heading: str, file_key: str) -> bool:
    """`# Project Guide` would only lengthen every line, where `# Staging` or `# Rules we no longer follow` matters."""
    names_it = file_key in name_key(heading) or bool(_ABOUT_THE_FILE.search(heading))
    return names_it and not is_negated(heading) and not says_outdated(heading)


def _has_preamble(found: list[Passage]) -> bool:
    return len(found) > 1 and not found[0].context and not found[0].bullet and bool(found[1].context)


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
    text = text[len(bullet_mark(text[:24])) :]  # a decision that is kept with its rationale keeps its mark
    day, rest = split_date(text[:80].lstrip("*[(（"))
    return day if _SET_OFF.match(rest) else None


def _heading_date(heading: str) -> datetime.date | None:
    if not _YEAR.search(heading):
        return None
    bracketed = _BRACKETED_END.search(heading)
    return (parse_date(bracketed[1]) if bracketed else None) or split_date(heading.lstrip("*["))[0]
