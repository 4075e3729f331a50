"""A file being rewritten: a few splices on its text, so that every other line keeps its bytes."""

import os
import zlib
from pathlib import Path
from typing import NamedTuple

from exomemory.errors import ExomemoryError
from exomemory.store import layout
from exomemory.store.entries import union_repair
from exomemory.text.decoding import decode

Splice = tuple[int, int, str]  # offset and length in the new bytes, and the old bytes (see `as_text`)


class Rewrite(NamedTuple):
    """A file's next content."""

    name: str  # relative to the store, or absolute for a file outside it
    data: bytes | None  # None: delete it
    old: bytes | None = None  # None: it does not exist
    signature: str = ""  # of the file when `old` was read
    splices: tuple[Splice, ...] | None = None  # what turns `data` back into `old`; None: all of it differs
    keys: tuple[tuple[str, int | None], ...] = ()  # the entries concerned, each with the checksum that it had


def checksum(data: bytes | str | None) -> int | None:
    if data is None:
        return None
    return zlib.crc32(as_bytes(data) if isinstance(data, str) else data)


def as_text(data: bytes) -> str:
    """Any bytes as text that JSON can hold and `as_bytes` turns back."""
    return data.decode("utf-8", "surrogateescape")


def as_bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def current_signature(path: Path) -> str:
    try:
        return layout.signature(os.stat(path))
    except OSError:
        return ""


def read_text(data: bytes) -> tuple[str, bool]:
    """A file's text, and whether writing that text as UTF-8 gives its bytes back (after any byte-order mark)."""
    decoded = decode(data)
    if "\n" not in decoded.text and "\r" in decoded.text:
        return decoded.text.replace("\r", "\n"), False
    return decoded.text, decoded.encoding in ("utf-8", "utf-8-sig")


def read_file(path: Path) -> tuple[bytes | None, str]:
    """A file's bytes and signature. If it was saved while being read, the signature matches no file's."""
    signature, data = current_signature(path), layout.read(path)
    return data, signature if current_signature(path) == signature else "changing"


class Draft:
    def __init__(self, name: str, old: bytes | None, signature: str = "", *, needs_repair: bool = False) -> None:
        self.name, self.signature, self._old = name, signature, old
        self.text, self._is_utf8 = read_text(old) if old else (layout.header(name), False)
        if needs_repair:
            self.text, self._is_utf8 = union_repair.repair(name, self.text).text, False
        self._newline = "\r\n" if self.text[: self.text.find("\n") + 1].endswith("\r\n") else "\n"
        self._edits: list[tuple[int, int, str]] = []
        self._appended: list[str] = []
        self.keys: dict[str, int | None] = {}

    @property
    def changed(self) -> bool:
        return bool(self._edits or self._appended)

    def replace(self, start: int, end: int, new: str) -> None:
        self._edits.append((start, end, new))

    def remove_paragraph(self, start: int, end: int) -> None:
        """Remove whole lines, and the blank line that set them apart."""
        for blank in ("\n\n", "\n\r\n"):
            if self.text.endswith(blank, 0, start):
                start -= len(blank) - 1
                break
        self.replace(start, end, "")

    def append(self, lines: str) -> None:
        """Add lines at the end. One that is not a bullet under a bullet gets a blank line before it."""
        self._appended.append(lines)

    def finish(self) -> Rewrite:
        pieces = [b"\xef\xbb\xbf"] if self._is_utf8 and self._old and self._old.startswith(b"\xef\xbb\xbf") else []
        splices: list[Splice] = []
        done, offset = 0, sum(map(len, pieces))
        for start, end, new in [*sorted(self._edits, key=lambda edit: edit[:2]), (len(self.text), len(self.text), "")]:
            if start < done:
                raise ExomemoryError("write_failed", f"two changes to {self.name} overlap; nothing was written")
            kept, added = as_bytes(self.text[done:start]), self._encode(new)
            pieces += kept, added
            splices.append((offset + len(kept), len(added), self.text[start:end]))
            done, offset = end, offset + len(kept) + len(added)
        tail = self._encode(self._tail(next((piece for piece in reversed(pieces) if piece), b"\n")))
        splices[-1] = offset, len(tail), ""
        data = b"".join([*pieces, tail])
        reverse = tuple(splices) if self._is_utf8 else None
        return Rewrite(self.name, data, self._old, self.signature, reverse, tuple(self.keys.items()))

    def _tail(self, before: bytes) -> str:
        if not self._appended:
            return ""
        parts = [] if before.endswith(b"\n") else ["\n"]
        last_line = before[before.rfind(b"\n", 0, len(before) - 1) + 1 :]
        blank, listed = not last_line.strip(), last_line.startswith((b"- ", b"  ", b"<!-- end: "))
        for lines in self._appended:
            bullet = lines.startswith("- ")
            parts.append(lines if blank or (bullet and listed) else f"\n{lines}")
            blank, listed = False, bullet
        return "".join(parts)

    def _encode(self, new: str) -> bytes:
        return as_bytes(new.replace("\r\n", "\n").replace("\n", self._newline))
