"""What all Markdown files share, whether one holds many notes or is one."""

from abc import ABC, abstractmethod
from itertools import accumulate, islice
from pathlib import Path

from exomemory.errors import Problem
from exomemory.limits import IMPORT_LINES, NOTE_CHARS, check_count
from exomemory.markdown.comments import without_comments
from exomemory.markdown.front_matter import read_front_matter
from exomemory.memory import Memory
from exomemory.note import Note
from exomemory.sources.formats.source import Edit, Outcome, TextFile
from exomemory.text.normalise import clean, one_line

EXPORT_KEY = "exomemory"  # in a note that `export` wrote, whose every field means what it does in a memory


class MarkdownFile:
    """A Markdown file's frontmatter, and its lines without comments. Raises InputError beyond a limit."""

    def __init__(self, file: TextFile) -> None:
        self.file = file
        self.path: Path = file.path
        self.source = str(file.path.resolve())
        raw = list(islice(file.lines(), IMPORT_LINES + 1))
        check_count("this file", len(raw), "lines", IMPORT_LINES)
        self._offsets = list(accumulate(map(len, raw), initial=0))
        self.lines = [file.readable(line.rstrip("\r\n")) for line in raw]
        self.front_matter = read_front_matter(self.lines)
        self.body = self.front_matter.end if self.front_matter else 0
        self.problems = file.damage()
        self.comments: dict[int, str] = {}
        self.regions: list[range] = []
        if self.front_matter and not self.front_matter.closed:
            message = "the frontmatter has no closing `---` above this line, so the text is taken to start here"
            self.problems.append(file.problem(min(self.body + 1, len(self.lines)), message))
        if not (self.front_matter and EXPORT_KEY in self.front_matter.fields):
            self.lines, self.comments, unclosed = found = without_comments(self.lines, self.body)
            self.regions = found.regions()
            if unclosed is not None:
                self.problems.append(file.problem(unclosed + 1, "this comment has no `-->`, so it is read as text"))

    @property
    def heading(self) -> str:
        """The `# Heading` that the text starts with."""
        first = next((line for line in self.lines[self.body :] if line.strip()), "")
        return first[2:].strip() if first[:1] == "#" and first[1:2].isspace() else ""

    @property
    def title(self) -> str:
        """The name that the frontmatter gives it."""
        if not self.front_matter:
            return ""
        return one_line(clean(self.front_matter.text("title") or self.front_matter.text("name")))

    def edit(self, start: int, end: int, text: str) -> Edit:
        """Replaces lines by `text`, which is empty or ends with a line end. Their comments stay."""
        comments = [f"{self.comments[at]}\n" for at in range(start, end) if at in self.comments]
        if start in self.comments and not comments[0].startswith(("<!--", "%%")):  # the end of one that began above
            text = comments.pop(0) + text
        text += "".join(comments)
        first, last = self._offsets[start], self._offsets[end]
        if last == len(self.file.text) and self.file.text[-1:] not in "\r\n":  # the file has no final line end
            text = text.removesuffix("\n") if start < end or not text else "\n" + text
        return first, last, text


def wording(note: Note, memory: Memory) -> str:
    """What to write in the note's place, where its title already stands. A title from elsewhere must come along."""
    text = memory.text if memory.title in (note.title, memory.own_summary) else memory.content
    if note.title and (note.fixed is None or "title" in note.fixed):
        return text.removeprefix(f"{note.title}\n").strip()
    return text


class Document(ABC):
    """The notes of a page, and the page as it reads once they have changed."""

    is_one_note = False

    def __init__(self, page: MarkdownFile) -> None:
        self.page = page
        self.notes: list[Note] = []
        self.problems: list[Problem] = list(page.problems)

    def add(self, note: Note, index: int) -> bool:
        """Takes a note that starts at the line of that index, unless it is too long."""
        size = max(len(note.text), len(note.title or ""), len(note.summary))
        if size > NOTE_CHARS:
            message = f"this note has {size:,} characters and the limit is {NOTE_CHARS:,}; split it"
            self.problems.append(self.page.file.problem(index + 1, message))
            return False
        self.notes.append(note)
        check_count(self.page.path, len(self.notes))
        return True

    @abstractmethod
    def render(self, outcome: Outcome) -> bytes | None:
        """None: nothing is left of the file."""


class NoNote(Document):
    """A page of a folder that holds no note, such as a drawing."""

    def __init__(self, page: MarkdownFile, reason: str) -> None:
        super().__init__(page)
        self.reason = reason

    def render(self, outcome: Outcome) -> bytes:
        return self.page.file.data
