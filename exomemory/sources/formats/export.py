"""Memories as a folder of frontmatter notes, which `read` turns back into the same memories."""

import re
import unicodedata
from collections.abc import Iterable

from exomemory.markdown.front_matter import field_line
from exomemory.memory import Memory
from exomemory.sources.formats.markdown.markdown_file import EXPORT_KEY

_SLUG_CHARS = 40  # at four bytes each, with the longest id, still under the 255 bytes that a file name may have


def to_note_files(memories: Iterable[Memory]) -> dict[str, bytes]:
    """By file name. The names are safe and distinct on every system, whatever the titles."""
    files: dict[str, bytes] = {}
    for memory in memories:
        stem = file_stem(memory)
        name, copies = f"{stem}.md", 1
        while name in files:
            copies += 1
            name = f"{stem}-{copies}.md"
        fields = memory.to_json()
        del fields["text"], fields["type"]
        front_matter = "".join(field_line(key, value) for key, value in (fields | {EXPORT_KEY: 1}).items())
        files[name] = f"---\n{front_matter}---\n\n{memory.text}\n".encode()
    return files


def file_stem(memory: Memory) -> str:
    """The id at the end also rules out names with a meaning of their own: MEMORY.md, CLAUDE.md, Windows' `con`."""
    return f"{_slug(memory.title, _SLUG_CHARS) or 'note'}-{_slug(memory.id, 16)}"


def _slug(text: str, length: int) -> str:
    folded = unicodedata.normalize("NFKC", text[: length * 4]).casefold()
    return "-".join(re.findall(r"[^\W_]+", folded))[:length].rstrip("-")
