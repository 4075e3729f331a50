"""Tells whether a Markdown file is one note or many, and reads the files that it imports."""

import os
import re
from collections.abc import Callable
from itertools import islice
from pathlib import Path

from exomemory.errors import InputError
from exomemory.markdown.front_matter import NO_FRONT_MATTER
from exomemory.markdown.passages import Passage, passage_of
from exomemory.sources.formats.markdown import includes
from exomemory.sources.formats.markdown.decisions import is_decision_record
from exomemory.sources.formats.markdown.markdown_file import EXPORT_KEY, Document, MarkdownFile
from exomemory.sources.formats.markdown.notefile import NoteFile
from exomemory.sources.formats.markdown.outline import Outline
from exomemory.sources.formats.markdown.properties import INSTRUCTION_FILES, MANY_NOTES, FileName, properties, role
from exomemory.sources.formats.textfile import TextFile
from exomemory.text.dates import parse_date, split_date

_DRAWINGS = ("tldraw-", "excalidraw-")  # the frontmatter keys of editors' drawing plugins start so


def is_one_note(page: MarkdownFile) -> bool:
    if role(page.path.stem) in MANY_NOTES:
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
    only_its_name = len(worded) == 1 and (role(page.heading) == role(page.path.stem) or _is_a_day(page.heading))
    if worded and not only_its_name:
        return ""
    is_described = front_matter.text("description") or front_matter.text("summary") or properties(page).others
    return "" if is_described or EXPORT_KEY in front_matter.fields else "an empty page"


def _is_a_day(heading: str) -> bool:
    return parse_date(heading) is not None and not re.search(r"\w{4}", split_date(heading)[1])


def may_import(page: MarkdownFile) -> bool:
    return role(page.path.stem) in INSTRUCTION_FILES and "@" in page.file.text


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
        if is_one_note(page) or not (hops or role(page.path.stem) in INSTRUCTION_FILES):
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
