"""Long notes travel to a model as their summary and the passages that matter."""

from collections.abc import Iterable

from exomemory.memory import Memory
from exomemory.text.normalise import clip
from exomemory.text.secrets import mask
from exomemory.text.sentences import is_heading, sentences

_LONG_CHARS = 600  # under this, a summary and a few passages would save little
_PASSAGE_CHARS = 300
_OPENING_SHARE, _OPENING_CHARS = 1 / 4, range(300, 800)
_GAP = "…"


def is_long(memory: Memory) -> bool:
    return len(memory.text) > _LONG_CHARS


def passages(memory: Memory) -> list[str]:
    """Its sentences and lines. Secrets are masked first, since a piece of one may no longer be recognised."""
    return sentences(mask(memory.text).text)


def excerpt(pieces: list[str], chosen: Iterable[int]) -> str:
    """The `chosen` passages in their order, each under its heading, with a mark where something is left out."""
    places = set(chosen)
    for at in list(places):
        places.add(next((above for above in range(at, -1, -1) if is_heading(pieces[above])), at))
    lines = []
    for at in sorted(places):
        if at > 0 and at - 1 not in places:
            lines.append(_GAP)
        lines.append(clip(pieces[at], _PASSAGE_CHARS))
    return "\n".join(lines)


def outline(memory: Memory) -> str:
    """Enough of a long note to label it: how it starts, and then its headings, each with the passage after it."""
    pieces = passages(memory)
    room = min(max(len(memory.text) * _OPENING_SHARE, _OPENING_CHARS.start), _OPENING_CHARS.stop)
    after_headings = [at + 1 for at, piece in enumerate(pieces[:-1]) if is_heading(piece)]
    chosen: list[int] = []
    for at in dict.fromkeys([*range(min(2, len(pieces))), *after_headings, *range(len(pieces))]):
        if chosen and len(excerpt(pieces, [*chosen, at])) > room:
            break
        chosen.append(at)
    return excerpt(pieces, chosen)
