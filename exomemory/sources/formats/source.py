"""What every format is built on: a `TextFile` to read from, and the `Source` that holds the notes which were read.

Both can be written back once notes have changed, with everything else as it was.
"""

import io
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from pathlib import Path

from exomemory.errors import InputError, Problem
from exomemory.limits import IMPORT_FILE_BYTES
from exomemory.memory import Memory
from exomemory.note import Contents, Note
from exomemory.sources.formats.paths import PassedOver
from exomemory.text.decoding import decode, is_damaged

Edit = tuple[int, int, str]  # the text between two offsets, and what replaces it

Outcome = Sequence[Memory | None]
Files = dict[str, bytes | None]


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            size = path.stat().st_size
            # A pipe has no size, so the read is bounded too.
            data = b"" if size > IMPORT_FILE_BYTES else file.read() if size else file.read(IMPORT_FILE_BYTES + 1)
    except OSError as cause:
        raise unreadable(path, cause) from cause
    if max(size, len(data)) > IMPORT_FILE_BYTES:
        raise InputError("too_long", f"{path} is over the limit of {IMPORT_FILE_BYTES // 2**20} MB a file; split it")
    return data


def unreadable(path: Path, cause: OSError) -> InputError:
    code = "not_found" if isinstance(cause, FileNotFoundError) else "read_failed"
    return InputError(code, f"cannot read {path}: {cause.strerror or cause}")


class TextFile:
    """With `piece`, only those bytes of the file, which has `lines_before` lines above them."""

    def __init__(self, path: Path, piece: bytes | None = None, lines_before: int = 0) -> None:
        self.path, self._lines_before = path, lines_before
        self.data = read_bytes(path) if piece is None else piece
        self.text, self._encoding, self._damaged, self.binary = decode(self.data)
        self.newline = found[0] if (found := re.search(r"\r\n?|\n", self.text)) else "\n"

    def lines(self) -> Iterable[str]:
        """With their line ends. Unlike `str.splitlines`, a form feed or U+2028 ends no line."""
        if "\r" in self.text:
            return io.StringIO(self.text, newline="")
        return (line[0] for line in re.finditer(r".*\n|.+", self.text))

    def readable(self, text: str) -> str:
        """Part of the file, with any line that was saved in another encoding read in that one."""
        if not self._damaged or not self._encoding.startswith("utf-8"):
            return text
        return "\n".join(
            decode(line.encode("utf-8", "surrogateescape")).text if is_damaged(line) else line
            for line in text.split("\n")
        )

    def problem(self, line: int, message: str) -> Problem:
        return Problem(str(self.path), self._lines_before + line, message)

    def damage(self) -> list[Problem]:
        message = f"this line is not valid {self._encoding}, and was read as well as it could be; check its text"
        return [self.problem(line, message) for line in self._damaged]

    def edited(self, edits: Iterable[Edit]) -> bytes:
        return self.encoded(self.spliced(edits))

    def spliced(self, edits: Iterable[Edit]) -> str:
        """The text after `edits`, which do not overlap."""
        parts, kept = [], 0
        for start, end, new in sorted(edits, key=lambda edit: edit[:2]):
            parts += [self.text[kept:start], new.replace("\n", self.newline)]
            kept = max(kept, end)
        return "".join([*parts, self.text[kept:]])

    def encoded(self, text: str) -> bytes:
        """The file's own bytes if `text` is its own. A changed file is UTF-8, so that any new text fits."""
        if text == self.text:
            return self.data
        return text.encode("utf-8-sig" if self._encoding == "utf-8-sig" else "utf-8", "surrogateescape")


class Source(ABC):
    """A file or folder that has been read."""

    def __init__(self, format: str, root: Path) -> None:
        self.format = format
        self.root = root  # the folder, or the file's parent
        self.notes: list[Note] = []  # in input order
        self.files: list[str] = []  # the Markdown file that each note is in; an exported note's `source` is another
        self.problems: list[Problem] = []
        self.passed_over: list[PassedOver] = []  # what a folder holds that is no note
        self.dead_links: list[Problem] = []  # those of `problems` that are links in the index
        self.contents: dict[str, Contents] = {}  # by `Note.source`, of the files whose changes can be followed

    def render(self, outcome: Outcome) -> Files:
        """Every file of the result, by its path under `root`; None for one to delete.

        `outcome[i]` is the memory that stands in the place of `notes[i]`, or None if that note was retired.
        What did not change keeps its bytes.
        """
        if len(outcome) != len(self.notes):
            raise ValueError(f"{len(outcome)} outcomes for {len(self.notes)} notes")
        return self._render(outcome)

    @abstractmethod
    def _render(self, outcome: Outcome) -> Files: ...
