"""A memory as auto memory's topic file and index line, which people and Claude Code read without exomemory."""

import re

from exomemory.markdown.front_matter import field_line
from exomemory.memory import Kind, Memory
from exomemory.sources.formats.auto_memory.index_lines import index_line
from exomemory.sources.formats.textfile import TextFile
from exomemory.text.normalise import one_line

# Words that YAML reads as text without quotes: they start with a letter, and hold none of its marks.
_PLAIN = re.compile(r"(?i)(?!(?:true|false|yes|no|on|off|null|y|n)$)[^\W\d_](?:(?!: | #)[^\x00-\x1f\x7f-\x9f])*(?<!:)")


def topic_file(memory: Memory, stem: str) -> bytes:
    """Without the id, the use and the labels, which are the user's own. Claude Code's `type` cannot tell every kind."""
    fields = {"name": _title(memory) or stem, "description": one_line(memory.summary)}
    if memory.date and memory.kind in (Kind.EPISODE, Kind.DECISION):
        fields["date"] = memory.date.isoformat()
    if memory.expires:
        fields["expires"] = memory.expires.isoformat()
    front_matter = "".join(_field(key, value) for key, value in fields.items())
    kind = "  type: feedback\n" if memory.kind is Kind.PREFERENCE else f"  type: project\n  kind: {memory.kind}\n"
    return f"---\n{front_matter}metadata:\n{kind}---\n\n{memory.text}\n".encode()


def with_index_line(index: TextFile | None, memory: Memory, stem: str) -> bytes:
    """MEMORY.md with one more line. The others keep their bytes."""
    line = index_line("- ", f"{stem}.md", stem, one_line(memory.summary))
    if index is None:
        return line.encode()
    gap = "\n" if index.text and index.text[-1] not in "\r\n" else ""
    return index.edited([(len(index.text), len(index.text), gap + line)])


def _title(memory: Memory) -> str:
    """The context that a person wrote, without which the text may mean something else."""
    return memory.title if memory.content != memory.text else ""


def _field(key: str, value: str) -> str:
    plain = _PLAIN.fullmatch(value) or key in ("date", "expires")
    return f"{key}: {value}\n" if plain and value.isprintable() else field_line(key, value)
