"""Cutting a text into sentences, each exactly as it was written."""

import re
from collections.abc import Iterator

_FENCE = re.compile(r"\s*+(`{3,}+(?!.*`)|~{3,}+)")
_BLOCK_MARK = re.compile(r"\s*+(?:(?:#{1,6}|[-*+•>]|\d{1,3}[.)])\s++|・)")
# Code spans and Japanese quotations are matched only so that a stop inside them is passed over.
# Starting with one class of characters lets the engine skip ahead, several times faster than trying each branch.
_STOP = re.compile(
    r"[`「。！？.!?](?:(?<=`)[^`]{1,300}+`|(?<=「)[^「」]{1,300}+」"
    r"|(?P<stop>(?<=[。！？])[。！？]*+[）」』]*+|(?<=[^\s.!?/][.!?])[.!?]*+[\"')\]*”’]*+(?=\s++(?![a-z]))))"
)
_ABBREVIATION = re.compile(r"(?<![\w.])(?:e\.g|i\.e|vs|cf|approx|Mrs?|Ms|Dr|St|No|Fig)\.$")
_LONGEST_ABBREVIATION = len("approx.")


def sentences(text: str) -> list[str]:
    """The sentences, bullets and headings of `text`, in order. A fenced block of code counts as one."""
    return [sentence for block, is_code in _blocks(text) for sentence in ([block] if is_code else _split(block))]


def unmarked(sentence: str) -> str:
    """`sentence` without its bullet, number or heading mark."""
    mark = _BLOCK_MARK.match(sentence)
    return sentence[mark.end() :] if mark else sentence


def _blocks(text: str) -> Iterator[tuple[str, bool]]:
    """Lines, with a wrapped line joined to the one before it, and whether each is fenced code."""
    if "\n" not in text:
        yield text, False
        return
    lines: list[str] = []
    fence = ""
    for line in text.split("\n"):
        bare = line.strip()
        if fence:
            lines.append(line)
            if bare.startswith(fence) and not bare.strip(fence[0]):
                yield "\n".join(lines).strip(), True
                lines, fence = [], ""
        elif lines and _continues(lines[-1], bare):
            lines.append(line)
        else:
            yield "\n".join(lines), False
            lines = [line]
            fence = opening[1] if (opening := _FENCE.match(line)) else ""
    yield "\n".join(lines).strip(), bool(fence)


def _continues(previous: str, line: str) -> bool:
    previous = previous.strip()
    if not previous or not line or previous.startswith("#") or _BLOCK_MARK.match(line) or _FENCE.match(line):
        return False
    return previous.endswith((",", "、")) or (line[0].islower() and previous[-1].isalnum() and " " in previous)


def _split(block: str) -> list[str]:
    pieces = []
    start = 0
    mark = _BLOCK_MARK.match(block)
    for found in _STOP.finditer(block, mark.end() if mark else 0):
        end = found.end()
        if found.lastgroup and not _ABBREVIATION.search(block, max(end - _LONGEST_ABBREVIATION, 0), end):
            pieces.append(block[start:end].strip())
            start = end
    pieces.append(block[start:].strip())
    return [piece for piece in pieces if piece]
