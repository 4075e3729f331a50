"""An input file as lines, which can be edited and written back with everything else as it was."""

import io
import re
from collections.abc import Iterable
from pathlib import Path

from exomemory.errors import InputError, Problem
from exomemory.limits import IMPORT_FILE_BYTES
from exomemory.text.decoding import decode, is_damaged

Edit = tuple[int, int, str]  # the text between two offsets, and what replaces it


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
