"""Long notes travel to a model as their summary and the passages that matter."""

from bisect import bisect_left
from collections.abc import Iterable
from functools import cache, cached_property

from exomemory.markdown.blocks import Shape
from exomemory.markdown.lists import is_heading
from exomemory.markdown.passages import Labels
from exomemory.memory import Memory
from exomemory.text.normalise import clip
from exomemory.text.secrets import mask
from exomemory.text.sentences import sentences

_LONG_CHARS = 600  # under this, a summary and a few passages would save little
_PASSAGE_CHARS = 300
_OPENING_SHARE, _OPENING_CHARS = 1 / 4, range(300, 800)
_GAP = "…"


def is_long(memory: Memory) -> bool:
    return len(memory.text) > _LONG_CHARS


class Passages:
    """A note's sentences and lines. Secrets are masked first, since a piece of one may no longer be recognised."""

    def __init__(self, memory: Memory) -> None:
        self._text = mask(memory.text).text
        self.pieces = sentences(self._text)
        self._labels_of = cache(self._label_places)

    @cached_property
    def _labels(self) -> Labels:
        return Labels(self._text.split("\n"))

    @cached_property
    def _lines(self) -> list[int]:
        """The line on which each piece starts."""
        lines, start, end = [0], 0, 0
        for piece in self.pieces:
            previous, start = start, self._text.index(piece, end)
            lines.append(lines[-1] + self._text.count("\n", previous, start))
            end = start + len(piece)
        return lines[1:]

    def _label_places(self, at: int) -> list[int]:
        """The piece that says most of each label above a piece: a heading's first, and a paragraph's last."""
        labels = self._labels.above(self._lines[at])
        ends = (block.start + 1 if block.shape is Shape.HEADING else block.end for block in labels)
        return [bisect_left(self._lines, end) - 1 for end in ends]

    def excerpt(self, chosen: Iterable[int]) -> str:
        """The `chosen` pieces in their order, each under its labels, with a mark where something is left out."""
        places = {place for at in chosen for place in (*self._labels_of(at), at)}
        lines = []
        for at in sorted(places):
            if at > 0 and at - 1 not in places:
                lines.append(_GAP)
            lines.append(clip(self.pieces[at], _PASSAGE_CHARS))
        return "\n".join(lines)

    def outline(self) -> str:
        """Enough to tell what the note is about: how it starts, and then its headings, each with the piece after it."""
        pieces = self.pieces
        room = min(max(len(self._text) * _OPENING_SHARE, _OPENING_CHARS.start), _OPENING_CHARS.stop)
        after_headings = [at + 1 for at, piece in enumerate(pieces[:-1]) if is_heading(piece)]
        chosen: list[int] = []
        for at in dict.fromkeys([*range(min(2, len(pieces))), *after_headings, *range(len(pieces))]):
            if chosen and len(self.excerpt([*chosen, at])) > room:
                break
            chosen.append(at)
        return self.excerpt(chosen)
