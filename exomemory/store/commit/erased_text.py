"""How to tell that a record outside the Markdown holds something of an erased memory."""

import json
import re
from collections.abc import Iterable, Sequence

from exomemory.memory import Memory
from exomemory.text.normalise import one_line, repeat_key

_EXCERPT_CHARS = 20  # a few words
_TELLING_CHARS = 8  # a shorter line, such as a code fence, says nothing about where it came from


def repeats_part_of(text: str, erased: Memory) -> bool:
    """Whether `text` still has the whole of an erased text, or any of its lines or sentences."""
    parts = [repeat_key(part) for part in re.split(r"\n|(?<=[.!?])\s|(?<=[。！？])", erased.text)]
    said = "".join(map(repeat_key, text.split("\n")))
    return "".join(parts) in said or any(part in said for part in parts if len(part.encode()) >= _TELLING_CHARS)


class ErasedText:
    def __init__(self, memories: Sequence[Memory], ids: Iterable[str] = (), texts: Iterable[str] = ()) -> None:
        """`ids` and `texts` are for memories of which no more than that is known."""
        self.ids = [*(memory.id for memory in memories), *ids]
        wholes = {
            text for memory in memories for text in (memory.text, memory.title, memory.summary, memory.quote) if text
        }
        wholes.update(texts)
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
