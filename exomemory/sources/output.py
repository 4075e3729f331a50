"""Writing exports and other results outside the store: without secrets, and overwriting nothing by surprise."""

import json
import os
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from exomemory.errors import InputError, Notice, file_error
from exomemory.limits import STREAMED_BYTES, STREAMED_LINES
from exomemory.markdown.front_matter import field_line
from exomemory.memory import Memory
from exomemory.sources.formats.jsonl import to_jsonl
from exomemory.sources.formats.markdown.markdown_file import EXPORT_KEY
from exomemory.sources.formats.paths import JSON_SUFFIXES
from exomemory.store import layout
from exomemory.text.decoding import Decoded, decode
from exomemory.text.secrets import Masked, mask
from exomemory.workspace import Workspace

_MEMBER = r'("[\w-]{1,64}"\s*+:\s*+)?("(?>[^"\\]++|\\.)*+")'  # a JSON string, with its key if it has one

_SLUG_CHARS = 40  # at four bytes each, with the longest id, still under the 255 bytes that a file name may have


def check_apart(target: Path, *inputs: Path) -> None:
    for given in inputs:
        if target.resolve().is_relative_to(given.resolve()):
            raise InputError("bad_output", f"{target} is, or is inside, {given}; choose a path outside it")


def write_memories(work: Workspace, target: Path, memories: Sequence[Memory]) -> None:
    """As JSON Lines if the name says so, else as a folder of notes with frontmatter."""
    safe = [masked(work, memory) for memory in memories]
    if target.suffix.lower() in JSON_SUFFIXES:
        write_file(target, data := to_jsonl(safe))
        size, cure = len(data), "cut it between lines into smaller files"
    else:
        write_folder(target, files := to_note_files(safe))
        size, cure = sum(map(len, files.values())), "move its files into several folders"
    if size > STREAMED_BYTES or len(safe) > STREAMED_LINES:
        message = (
            f"{target} is complete, but `import` reads at most {STREAMED_BYTES // 2**20} MB and {STREAMED_LINES:,} "
            f"notes at a time; to read it back, {cure}, or export parts with --project, --kind or --since"
        )
        work.notices.append(Notice("too_long", message))


def masked(work: Workspace, memory: Memory) -> Memory:
    found = [mask(said) for said in (memory.text, memory.title, memory.own_summary, memory.quote, *memory.cues)]
    if kinds := [kind for each in found for kind in each.kinds]:
        work.tell_masked(kinds)
        text, title, summary, quote, *cues = (each.text for each in found)
        memory = replace(memory, text=text, title=title, summary=summary, quote=quote, cues=tuple(cues))
    triggers = tuple(trigger.with_texts(lambda text: mask(text).text) for trigger in memory.triggers)
    return memory if triggers == memory.triggers else replace(memory, triggers=triggers)


def masked_file(work: Workspace, data: bytes, *, records: bool = False) -> bytes:
    """A file without the secrets that stand outside its notes' texts: in frontmatter, or other fields of `records`."""
    decoded = decode(data)
    if decoded.binary:
        return data
    pieces = [_masked_record(line) for line in decoded.text.split("\n")] if records else [mask(decoded.text)]
    kinds = [kind for piece in pieces for kind in piece.kinds]
    work.tell_masked(kinds)
    return _in_encoding_of(data, decoded, "\n".join(piece.text for piece in pieces)) if kinds else data


def _in_encoding_of(data: bytes, decoded: Decoded, text: str) -> bytes:
    """A mask is ASCII, so the file can keep its encoding and its byte-order mark."""
    with suppress(UnicodeError):
        original = decoded.text.encode(decoded.encoding, "surrogateescape")
        if data.endswith(original):
            return data[: len(data) - len(original)] + text.encode(decoded.encoding, "surrogateescape")
    return text.encode("utf-8", "surrogateescape")


def _masked_record(line: str) -> Masked:
    """Strings are masked one by one, since a match in the raw line could run over JSON's quotes and escapes."""
    kinds: list[str] = []

    def hide(member: re.Match[str]) -> str:
        key, value = member[1] or "", json.loads(member[2], strict=False)
        safe = mask(value)
        if not safe.kinds and value.split() == [value] and (named := mask(f'{key}"{value}"')).kinds:
            safe = Masked(f"[masked:{named.kinds[0]}]", named.kinds)  # its key says what it is
        kinds.extend(safe.kinds)
        return key + json.dumps(safe.text, ensure_ascii=False) if safe.kinds else member[0]

    try:
        return (
            mask(line) if line.lstrip().startswith(("#", "//")) else Masked(re.sub(_MEMBER, hide, line), tuple(kinds))
        )
    except ValueError:
        return mask(line)


def write_file(target: Path, data: bytes) -> None:
    """Whole or not at all, and private to the user."""
    real = target.resolve()
    if real.exists() and not real.is_file():
        raise InputError("bad_output", f"{target} is a folder or a device; name a file")
    staged = real.with_name(f".{real.name}.{os.getpid()}.staged")
    try:
        layout.make_file(staged)
        try:
            staged.write_bytes(data)
            os.replace(staged, real)
        finally:
            staged.unlink(missing_ok=True)
    except OSError as cause:
        raise file_error("write", target, cause) from cause


def write_folder(target: Path, files: Mapping[str, bytes]) -> None:
    if target.is_file():
        raise InputError("bad_output", f"{target} is a file, and the result is a folder; choose another path")
    for name, data in files.items():
        if layout.read(target / name) not in (None, data):
            raise InputError("bad_output", f"{target / name} would be overwritten; choose a new or empty folder")
    try:
        layout.make_folder(target)
    except OSError as cause:
        raise file_error("write", target, cause) from cause
    for name, data in files.items():
        write_file(target / name, data)


def to_note_files(memories: Iterable[Memory]) -> dict[str, bytes]:
    """Notes with frontmatter, which import as the same memories. Their names are safe and distinct on every system."""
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
