"""Markdown files, alone or in a folder.

`Folder` finds and opens the pages. `read_documents` tells whether each is one note or many, and reads the files that it
imports. `MarkdownSource` holds the notes of them all.
"""

import os
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from exomemory.errors import InputError, Problem
from exomemory.limits import FOLDER_BYTES, FOLDER_LINES, check_count
from exomemory.markdown.front_matter import NO_FRONT_MATTER
from exomemory.markdown.passages import Passage, passage_of
from exomemory.note import Contents
from exomemory.sources.formats.markdown import includes
from exomemory.sources.formats.markdown.markdown_file import EXPORT_KEY, Document, MarkdownFile, NoNote
from exomemory.sources.formats.markdown.notefile import NoteFile
from exomemory.sources.formats.markdown.outline import Outline
from exomemory.sources.formats.markdown.properties import (
    INSTRUCTION_FILES,
    MANY_NOTES,
    FileName,
    is_decision_record,
    name_key,
    properties,
    stated_date,
)
from exomemory.sources.formats.paths import MARKDOWN_SUFFIXES, PassedOver, ignored_folders, leads_out, walk
from exomemory.sources.formats.source import Files, Outcome, Source, TextFile, read_bytes, unreadable
from exomemory.text.dates import parse_date, split_date
from exomemory.text.normalise import digest

Listing = list[list[str]]  # the headings above a note's index lines, then the label and the hook of each line

_DRAWINGS = ("tldraw-", "excalidraw-")  # the frontmatter keys of editors' drawing plugins start so


class SeenPage(NamedTuple):
    """What one reading of a folder records about a page, so that the next need not open it while it is unchanged."""

    format: str  # of the folder
    title: str  # a digest
    shares_title: bool
    role: str  # in auto memory: "index", "typed" or nothing
    listing: Listing | None  # None unless it is a topic file


class LastReading(NamedTuple):
    """Lets a folder be read in part. Files are known by their paths under it."""

    seen: Mapping[str, SeenPage]
    unchanged: Collection[str]  # of those that were seen
    others: Collection[str]  # every other Markdown file that is there now


class Folder:
    """The Markdown pages under `root`, by name, and the names of its other files. Hidden ones are left out.

    Given the `repository` that it is in, no link that leads out of that is followed. Given the `last` reading, `pages`
    holds only those that have changed or that a change affects, and the rest are `unopened`.
    """

    def __init__(
        self, root: Path, repository: Path | None = None, last: LastReading | None = None, exclude: Sequence[str] = ()
    ) -> None:
        self.root, self._repository = root, repository
        self.seen = last.seen if last else {}
        self.unopened = {name: self.seen[name] for name in last.unchanged} if last else {}
        self.pages: dict[str, MarkdownFile] = {}
        self.others: list[str] = []
        self.problems: list[Problem] = []
        self.passed_over: list[PassedOver] = []
        names = self._not_ignored([*(last.others if last else self._walk(exclude)), *self.unopened])
        self.unopened = {name: self.unopened[name] for name in names if name in self.unopened}
        paths = sorted(self._readable(root / name for name in names if name not in self.unopened))
        # A link to another note is not a repeat of it: retiring the real file would lose both.
        seen = {path.resolve() for path in paths if not path.is_symlink()}
        size = lines = 0
        for path in paths:
            name = path.relative_to(root).as_posix()
            alias = path.is_symlink() and (path.resolve() in seen or self.is_unopened(path.resolve()))
            seen.add(path.resolve())
            if path.suffix.lower() in MARKDOWN_SUFFIXES and not alias and (page := self._page(path)):
                self.pages[name] = page
                size, lines = size + len(page.file.data), lines + len(page.lines)
                check_count(root, size, "bytes of Markdown", FOLDER_BYTES)
                check_count(root, lines, "lines", FOLDER_LINES)
            elif not alias:
                self.others.append(name)
        self._titles = Counter([*map(_title, self.pages.values()), *(each.title for each in self.unopened.values())])
        self.open([name for name, each in self.unopened.items() if each.shares_title != (self._titles[each.title] > 1)])

    @property
    def names(self) -> list[str]:
        """Of all its pages, read or not."""
        return [*self.pages, *self.unopened]

    def open(self, names: Iterable[str]) -> None:
        """Read these pages after all, though they have not changed."""
        for name in sorted(names):
            if self.unopened.pop(name, None) and (page := self._page(self.root / name)):
                self.pages[name] = page

    def is_unopened(self, real: Path) -> bool:
        root = self.root.resolve()
        return real.is_relative_to(root) and real.relative_to(root).as_posix() in self.unopened

    def as_seen(self, name: str, format: str, role: str, listing: Listing | None) -> SeenPage:
        title = _title(self.pages[name])
        return SeenPage(format, title, self._titles[title] > 1, role, listing)

    def file_name(self, name: str) -> FileName:
        return FileName.in_folder(name, shares_title=self._titles[_title(self.pages[name])] > 1)

    def holds(self, name: str) -> bool:
        return os.path.exists(self.root / name)

    def _walk(self, exclude: Sequence[str]) -> Iterator[str]:
        def report(cause: OSError) -> None:
            error = unreadable(Path(cause.filename), cause)
            if Path(cause.filename) == self.root:
                raise error from cause
            self.problems.append(Problem(cause.filename, 1, error.message))

        top = len(os.path.join(self.root, ""))
        return (path[top:].replace(os.sep, "/") for path in walk(self.root, report, exclude, self.passed_over))

    def _not_ignored(self, names: list[str]) -> list[str]:
        """Only whole subfolders count, since people keep notes of their own out of git. CLAUDE.local.md is such."""
        if not (ignored := ignored_folders(self.root, names)):
            return names
        outermost = (folder for folder in sorted(ignored) if folder.rpartition("/")[0] not in ignored)
        self.passed_over += [PassedOver(str(self.root / folder), "ignored by git") for folder in outermost]
        return [name for name in names if name.rpartition("/")[0] not in ignored or name.endswith("/CLAUDE.local.md")]

    def _readable(self, paths: Iterable[Path]) -> Iterator[Path]:
        for path in paths:
            if self._repository and leads_out(path, self._repository):
                reason = "this link leads out of the repository's notes, and is not followed"
            elif os.path.isfile(path):
                yield path
                continue
            else:
                reason = "this is not a file that can be read, or is a broken link"
            if path.suffix.lower() in MARKDOWN_SUFFIXES:
                self.problems.append(Problem(str(path), 1, reason))

    def _page(self, path: Path) -> MarkdownFile | None:
        try:
            file = TextFile(path)
            if not file.binary:
                return MarkdownFile(file)
            reason = "this is not a text file"
        except InputError as error:
            reason = error.message
        self.problems.append(Problem(str(path), 1, reason))
        return None


def _title(page: MarkdownFile) -> str:
    return digest(page.title or page.heading, size=5)


class MarkdownSource(Source):
    def __init__(self, format: str, root: Path, documents: dict[str, Document], folder: Folder | None = None) -> None:
        super().__init__(format, root)
        self._documents = documents
        self._others = folder.others if folder else []
        self.problems += folder.problems if folder else []
        self.passed_over += folder.passed_over if folder else []
        # The result of a consolidation leaves out hidden and passed-over folders, but no file beside a note.
        beside = (Path(each.path) for each in self.passed_over if os.path.isfile(each.path))
        self._others = [*self._others, *(path.relative_to(root).as_posix() for path in beside)]
        for document in documents.values():
            if isinstance(document, NoNote):
                self.passed_over.append(PassedOver(str(document.page.path), document.reason))
            self.notes += document.notes
            self.files += [document.page.source] * len(document.notes)
            self.problems += document.problems
            check_count(root, len(self.notes))
            page = document.page
            if document.notes or not document.is_one_note:
                self.contents[page.source] = Contents("\n".join(page.lines), document.is_one_note, stated_date(page))

    def _by_document(self, outcome: Outcome) -> dict[str, Outcome]:
        rest = iter(outcome)
        return {name: list(islice(rest, len(document.notes))) for name, document in self._documents.items()}

    def _render(self, outcome: Outcome) -> Files:
        files = {name: self._documents[name].render(own) for name, own in self._by_document(outcome).items()}
        reported = {problem.file for problem in self.problems}
        for name in self._others:
            try:
                files[name] = read_bytes(self.root / name)
            except InputError as error:  # left out of the result, and so left alone where it is
                if str(self.root / name) not in reported:
                    self.problems.append(Problem(str(self.root / name), 1, error.message))
        return files


def is_one_note(page: MarkdownFile) -> bool:
    if name_key(page.path.stem) in MANY_NOTES:
        return bool(page.title)
    return page.front_matter is not None or is_decision_record(page)


def document_of(page: MarkdownFile, name: FileName) -> Document:
    return NoteFile(page, name) if is_one_note(page) else Outline(page, name)


def why_no_note(page: MarkdownFile) -> str:
    """Why a page that was only found in a folder is passed over. Empty if it is read."""
    front_matter = page.front_matter or NO_FRONT_MATTER
    if any(key.startswith(_DRAWINGS) for key in front_matter.fields):
        return "a drawing"
    worded = list(islice((line for line in page.lines[page.body :] if re.search(r"\w", line)), 2))
    only_its_name = len(worded) == 1 and (name_key(page.heading) == name_key(page.path.stem) or _is_a_day(page.heading))
    if worded and not only_its_name and not _is_blank_form(page.lines[page.body :]):
        return ""
    is_described = front_matter.text("description") or front_matter.text("summary") or properties(page).others
    return "" if is_described or EXPORT_KEY in front_matter.fields else "an empty page"


def _is_blank_form(lines: Sequence[str]) -> bool:
    """Headings and empty bullets, as in a daily note's template that was never filled in."""
    if any(re.search(r"\w", line) and not re.match(r"#+\s", line) for line in lines):
        return False
    return any(re.fullmatch(r"[-*+]\s*(?:\[ ?\])?", line.strip()) for line in lines)


def _is_a_day(heading: str) -> bool:
    return parse_date(heading) is not None and not re.search(r"\w{4}", split_date(heading)[1])


def may_import(page: MarkdownFile) -> bool:
    return name_key(page.path.stem) in INSTRUCTION_FILES and "@" in page.file.text


def read_documents(
    root: Path,
    pages: dict[str, tuple[MarkdownFile, FileName]],
    *,
    follow: bool,
    was_read: Callable[[Path], bool] = lambda real: False,
) -> dict[str, Document]:
    """By their paths under `root`. With `follow`, also those that the instruction files among them import."""
    documents: dict[str, Document] = {}
    seen = {page.source for page, _ in pages.values()}

    def add(key: str, page: MarkdownFile, name: FileName, above: str, hops: int) -> None:
        if is_one_note(page) or not (hops or name_key(page.path.stem) in INSTRUCTION_FILES):
            documents[key] = document_of(page, name._replace(folder=above) if above else name)
            return
        found: list[tuple[Passage, str]] = []

        def take(passage: Passage) -> bool:
            # A line such as `See @rules.md:` may have become the lead-in of the passage.
            over = passage.context
            lead_ins = [passage_of(page.lines, block, over[:at]) for at, block in enumerate(over) if not block.level]
            for each in (*lead_ins, passage):
                found.extend((each, written) for written in includes.included(each.text, page.path.parent))
            return includes.is_only_includes(passage.text, page.path.parent)

        documents[key] = outline = Outline(page, name, skip=take, above=above)
        for passage, written in dict.fromkeys(found) if follow else ():
            try:
                path = includes.locate(written, page.path.parent, root)
                if (source := os.path.realpath(path)) in seen or was_read(Path(source)):
                    continue
                seen.add(source)
                if hops == includes.MOST_HOPS:
                    raise InputError("not_followed", f"it is more than {includes.MOST_HOPS} imports deep")
                if (file := TextFile(path)).binary:
                    raise InputError("not_followed", "it is not a text file")
                imported = MarkdownFile(file)
            except InputError as error:
                message = f"@{written} was not imported: {error.message}"
                outline.problems.append(page.file.problem(passage.start + 1, message))
            else:
                context = " > ".join(filter(None, (outline.context_of(passage), includes.label(passage.text, written))))
                add(os.path.relpath(path, root), imported, FileName.alone(path), context, hops + 1)

    for key, (page, name) in pages.items():
        add(key, page, name, "", 0)
    return documents
