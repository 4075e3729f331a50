"""How to tell that a record outside the Markdown holds something of an erased memory."""

import json
from collections.abc import Sequence

from exomemory.memory import Memory
from exomemory.text.normalise import one_line

_EXCERPT_CHARS = 20  # a few words
_TELLING_CHARS = 8  # a shorter line, such as a code fence, says nothing about where it came from


class ErasedText:
    def __init__(self, memories: Sequence[Memory]) -> None:
        self.ids = [memory.id for memory in memories]
        wholes = {
            text for memory in memories for text in (memory.text, memory.title, memory.summary, memory.quote) if text
        }
        wholes |= {cue for memory in memories for cue in memory.cues if len(cue.encode()) >= _TELLING_CHARS}
        lines = {line.strip() for text in wholes for line in text.split("\n")}
        telling = {line for line in lines if len(line.encode()) >= _TELLING_CHARS}
        self._in_text = telling | wholes | {f"id: {key} " for key in self.ids}
        # A short text or id counts only as a whole value, or erasing the memory `1` would empty the ledger.
        self._in_json = {json.dumps(text)[1:-1] for text in telling}
        self._in_json |= {json.dumps(text) for text in (*wholes, *self.ids)}
        self._in_json |= {json.dumps(f"“{text}”")[1:-1] for text in wholes}  # as a reason names a memory

    def in_text(self, text: str) -> bool:
        return any(needle in text for needle in self._in_text)

    def in_excerpt(self, text: str) -> bool:
        """`text` is on one line, and may have been cut short in the middle of a memory's words."""
        end = text.removesuffix("…")[-_EXCERPT_CHARS:]
        lines = [one_line(needle) for needle in self._in_text]
        return any(line in text or (len(end) >= _TELLING_CHARS and end in line) for line in lines)

    def in_json(self, encoded: str) -> bool:
        """`encoded` is what `json.dumps` gives by default."""
        return any(needle in encoded for needle in self._in_json)
