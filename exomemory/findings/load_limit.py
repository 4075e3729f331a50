"""The part of an auto-memory index that Claude Code never loads."""

from typing import NamedTuple

from exomemory.findings.references import links
from exomemory.text.normalise import clip

# Claude Code reads MEMORY.md up to whichever of these comes first.
LINES = 200
BYTES = 25_000
_NAME_CHARS = 60


class CutOff(NamedTuple):
    line: int  # the first that is not loaded
    limit: str
    lines: list[str]  # all that are not loaded, but for blank ones

    @property
    def targets(self) -> list[str]:
        return [link.target for line in self.lines for link in links(line)]

    @property
    def names(self) -> list[str]:
        """For each line, the note that it links to, or else its first words."""
        return [
            next((link.target for link in links(line)), f'"{clip(line.lstrip("-*# "), _NAME_CHARS)}"')
            for line in self.lines
        ]


def cut_off(index: str) -> CutOff | None:
    lines = index.rstrip().split("\n")
    size = -1  # the last line needs no line end
    for number, line in enumerate(lines, 1):
        size += len(line.encode("utf-8", "replace")) + 1
        if number > LINES or size > BYTES:
            limit = f"{LINES} lines" if number > LINES else f"{BYTES // 1000} KB"
            return CutOff(number, limit, [rest for rest in lines[number - 1 :] if rest.strip()])
    return None
