"""Memories, changes and messages as the page's JSON, with their secrets masked and their reasons translated."""

import re
import tomllib
from collections.abc import Mapping
from functools import cache, partial
from importlib.resources import files
from typing import Any

from exomemory.changes import Change, Finding, Op
from exomemory.memory import Memory, Status
from exomemory.reasons import Reason, because, edited
from exomemory.text.normalise import printable, title_of
from exomemory.text.secrets import mask

_UNUSED = ("type", "fixed", "files", "seq", "obvious_triggers", "judged_text")
# These may hold a piece of a secret that is in the text, too short or too bare to be known as one.
_ECHOES = ("summary", "keywords", "cues", "quote")
_CLIPPED_WORD = re.compile(r"(?<![!-~])[!-~]++…")
_WITHHELD = because("withheld")


def japanese(reason: str) -> str:
    """A judge's own words, and what an earlier release recorded, have no code and stay as they are."""
    if not isinstance(reason, Reason):
        return reason
    values = {name: japanese(value) if isinstance(value, str) else value for name, value in reason.values.items()}
    return translations()[reason.code].format_map(values)


@cache
def translations() -> dict[str, str]:
    return tomllib.loads(files(__package__).joinpath("reasons.toml").read_text(encoding="utf-8"))


class Masking:
    def __init__(self, rewritten: Mapping[str, str]) -> None:
        """`rewritten` says, by id, whether a memory whose status is `merged` was merged, promoted or shortened."""
        self.kinds: list[str] = []  # grows with every secret that is met
        self._rewritten = rewritten
        self._with_secrets: set[str] = set()
        self._mask = cache(mask)  # most texts are in the store and in a run too

    def value(self, value: Any) -> Any:
        if isinstance(value, str):
            masked = self._mask(value)
            self.kinds += masked.kinds
            return printable(masked.text)
        if isinstance(value, dict):
            return {name: self.value(item) for name, item in value.items()}
        return [self.value(item) for item in value] if isinstance(value, list) else value

    def message(self, english: str) -> list[str]:
        """In English, and then in Japanese if that differs."""
        masked = edited(english, self.value)
        return list(dict.fromkeys([masked, japanese(masked)]))

    def memory(self, memory: Memory) -> dict[str, Any]:
        met = len(self.kinds)
        fields = memory.to_json() | {"summary": memory.own_summary, "followed": memory.followed}
        fields["triggers"] = list(map(str, memory.all_triggers))
        record = {name: self.value(item) for name, item in fields.items() if item and name not in _UNUSED}
        if len(self.kinds) > met:
            self._with_secrets.add(memory.id)
            record = {name: item for name, item in record.items() if name not in _ECHOES}
            if memory.title.rstrip("…") in memory.text or "title" not in memory.fixed:
                record["title"] = title_of(record["text"])
        if memory.context:
            record["context"] = record["title"]
        if memory.status is Status.MERGED:
            record["status"] = self._rewritten.get(memory.id, record["status"])
        return record

    def change(self, change: Change) -> dict[str, Any]:
        met = len(self.kinds)
        before, after = ([self.memory(memory) for memory in side] for side in (change.before, change.after))
        # A reason may quote single words of its memories, and a repair's quotes a clipped title.
        reason = edited(change.reason, partial(_CLIPPED_WORD.sub, "…")) if change.op is Op.INDEX else change.reason
        reason = _WITHHELD if len(self.kinds) > met else reason
        names = {"id": change.id, "op": change.op.value, "judged_by": change.judged_by.value}
        names |= {"path": self.value(change.path)} if change.path else {}
        return names | {"reason": self.message(reason), "before": before, "after": after}

    def finding(self, finding: Finding) -> dict[str, Any]:
        """Its memories must have been through `memory`, since its message may quote single words of them."""
        message = finding.message if self._with_secrets.isdisjoint(finding.ids) else _WITHHELD
        return {"code": finding.code, "message": self.message(message), "ids": finding.ids}
